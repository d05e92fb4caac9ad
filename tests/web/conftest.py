import http.client
import json
import threading
from contextlib import contextmanager
from typing import NamedTuple

import pytest

import astgen
from astgen.geoquery import answers
from astgen.geoquery.facts import read_geobase
from astgen.web import geography, server
from astgen.web.app import create_app
from astgen.web.catalog import ServedModel, load_catalog

SMALL_GEOBASE = read_geobase("""
state('texas','tx','ost',5000,10,1,'ost','a','b','c').
state('fen','fe','reed',70,7,2,'reed','a','b','c').
state('north mark','nm','sund',900,30,3,'sund','a','b','c').
border('texas','tx',['north mark','fen']).
border('fen','fe',['texas']).
border('north mark','nm',['texas']).
""")


class FakeModel:
    """Returns each request as a string literal. The requests "decline", "crash" and "block" do what they say."""

    can_decline = True
    min_confidence = 0.0
    components = ()
    apply_threshold, find_decline_reason = astgen.Model.apply_threshold, astgen.Model.find_decline_reason

    def __init__(self):
        self.language = astgen.language("python")
        self.batches, self.thread_ids = [], set()
        self.blocked, self.released = threading.Event(), threading.Event()

    def stream(self, texts, beam, top, min_confidence):
        self.batches.append(texts)
        self.thread_ids.add(threading.get_ident())
        if "block" in texts:
            self.blocked.set()
            assert self.released.wait(60)
        if "crash" in texts:
            raise RuntimeError("/a/private/path")
        refusals = {
            "": astgen.Refusal("the request is empty"),
            "decline": astgen.Refusal("declined: no parse", declined="no parse"),
        }
        return [refusals[text] if text in refusals else [self._build_candidate(text)] for text in texts]

    def _build_candidate(self, text):
        tree = self.language.parse(repr(text))
        return astgen.Candidate(repr(text), -0.1, tree, self.language.actions(tree), confidence=0.9)

    def explain(self, text, code=None):
        return f"{text}\n-----\nS"

    def reset_state(self):
        self.batches.clear()
        self.thread_ids.clear()
        self.blocked.clear()
        self.released.clear()


class Response(NamedTuple):
    status: int
    headers: dict
    body: object


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def open_connection(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send_request(self, method, path, body=None, headers=()):
        connection = self.open_connection()
        connection.request(method, path, body, {"Content-Type": "application/json", **dict(headers)})
        return self.read_response(connection)

    def read_response(self, connection):
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        is_json = response.headers.get_content_type() == "application/json"
        return Response(response.status, response.headers, json.loads(body) if is_json else body)

    def post_json(self, route, **fields):
        return self.send_request("POST", f"/api/{route}", json.dumps(fields))


@pytest.fixture(scope="session")
def served_fake_model():
    return ServedModel("fake", FakeModel)


@pytest.fixture(scope="session")
def catalog(served_fake_model):
    return [*load_catalog([]), served_fake_model]


@pytest.fixture
def fake_model(served_fake_model):
    served_fake_model.model.reset_state()
    yield served_fake_model.model
    served_fake_model.model.released.set()


@contextmanager
def run_server(catalog, port=0):
    """Yields a client of a real server on a loopback port."""
    with server.create_listener("127.0.0.1", port) as listener:
        http_server = server.create_http_server(create_app(catalog, ["Named.test"]))
        thread = threading.Thread(target=http_server.run, args=([listener],), daemon=True)
        _, port = listener.getsockname()
        thread.start()
        try:
            yield Client(port)
        finally:
            http_server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def start_server():
    return run_server


@pytest.fixture(scope="session")
def client(catalog):
    with run_server(catalog) as client:
        yield client


@pytest.fixture(autouse=True)
def use_small_geobase(monkeypatch):
    """Replaces the GeoQuery facts, which would be downloaded."""
    for module in (answers, geography):
        monkeypatch.setattr(module, "load_geobase", lambda: SMALL_GEOBASE)


@pytest.fixture(scope="session")
def timer_tool():
    properties = {"minutes": {"type": "integer", "description": "The length of the timer in minutes."}}
    parameters = {"type": "object", "properties": properties, "required": ["minutes"]}
    return {"name": "start_timer", "description": "Start a countdown timer.", "parameters": parameters}
