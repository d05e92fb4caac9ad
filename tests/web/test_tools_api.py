import asyncio
import json
from contextlib import closing

import pytest

import astgen
from astgen.errors import ModelError
from astgen.web import catalog as catalog_module
from astgen.web.app import create_app
from astgen.web.batching import Batcher
from astgen.web.catalog import ServedModel, load_catalog
from astgen.web.config import WorkerConfig
from astgen.web.inference import run_batch
from astgen.web.messages import GenerateRequest
from astgen.web.tools import MAX_TOOLS_CHARACTERS, MAX_TOOLS_SYMBOLS, TOOLS_CACHE_SIZE
from astgen.web.workers import LocalWorker, WorkerProcess

TIMER_REQUEST = "timer for 25 minutes"
TIMER_CALL = {"name": "start_timer", "arguments": {"minutes": 25}}


@pytest.fixture
def served_tools_model(catalog):
    [served_model] = [entry for entry in catalog if entry.summary.name == "tools"]
    return served_model


@pytest.fixture
def tools_path(tmp_path, timer_tool):
    path = tmp_path / "tools.json"
    path.write_text(json.dumps([timer_tool]))
    return str(path)


def get_value(response):
    assert response.status == 200, response.body
    return json.loads(response.body)["candidates"][0]["value"]


@pytest.mark.parametrize("route", ["generate", "explain"])
def test_tools_select_the_model_and_candidates_have_values(client, timer_tool, route):
    for tools in ([timer_tool], timer_tool, {"tools": [{"type": "function", "function": timer_tool}]}):
        body = client.post_json(route, text=TIMER_REQUEST, tools=tools, min_confidence=0).body
        [candidate] = body["candidates"]
        assert (body["model"], candidate["code"]) == ("tools", "start_timer(minutes=25)")
        assert candidate["value"] == [TIMER_CALL]


def test_value_is_sent_unless_it_is_none(client):
    body = client.post_json("generate", text="no", tools={"const": False}, min_confidence=0).body
    assert body["candidates"][0]["value"] is False
    assert "value" not in client.post_json("generate", text="x", model="fake").body["candidates"][0]


def test_path_is_never_opened(client, tools_path):
    for tools in (tools_path, [tools_path], {"tools": tools_path}, {"$ref": tools_path}):
        response = client.post_json("generate", text=TIMER_REQUEST, tools=tools)
        assert response.status == 422
        assert "start_timer" not in response.body["error"]


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"tools": 7}, 422, "tools: input should be an array or an object of JSON definitions, got 7"),
        ({"tools": []}, 422, "tools is empty"),
        ({"tools": [{"name": "a"}] * 2}, 422, "repeats the tool name 'a'"),
        ({"tools": {"type": "integer", "minimum": "x"}}, 422, "minimum"),
        ({"tools": [{"name": "a"}], "model": "django"}, 422, "'django' does not accept tools; the models that"),
        ({"tools": [{"name": "a", "description": "x" * MAX_TOOLS_CHARACTERS}]}, 413, "the limit is 100,000"),
        ({"tools": {"enum": [f"v{index}" for index in range(MAX_TOOLS_SYMBOLS + 1)]}}, 422, "the limit is 2,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_tools_get_status_and_message(client, fields, status, message):
    response = client.post_json("generate", text=TIMER_REQUEST, **fields)
    assert response.status == status
    assert message in response.body["error"]


def test_tools_cache_is_bounded(served_tools_model):
    def select_model(index):
        return served_tools_model.select_model(json.dumps({"const": index}))

    models = [select_model(index) for index in range(TOOLS_CACHE_SIZE + 1)]
    assert select_model(1) is models[1]
    assert select_model(0) is not models[0]


def test_deferred_model_runs_on_first_worker_and_tool_lists_stay_apart(served_tools_model, served_fake_model):
    class RecordingWorker(LocalWorker):
        def __init__(self):
            self.model_names = set()

        def run_batch(self, served_model, requests):
            self.model_names.add(served_model.summary.name)
            return super().run_batch(served_model, requests)

    workers = [RecordingWorker(), RecordingWorker()]

    async def submit_requests():
        batcher = Batcher(workers)
        requests = [GenerateRequest(text="x", tools={"const": index % 2}, min_confidence=0) for index in range(4)]
        futures = [batcher.submit("a", served_tools_model, request) for request in requests]
        await batcher.submit("a", served_fake_model, GenerateRequest(text="x"))
        return await asyncio.wait_for(asyncio.gather(*futures), 60)

    assert list(map(get_value, asyncio.run(submit_requests()))) == [0, 1, 0, 1]
    assert [worker.model_names for worker in workers] == [{"tools"}, {"fake"}]


def test_default_catalog_loads_tools_model_on_first_request(monkeypatch, served_fake_model, served_tools_model):
    loaded_directories = []

    def record_load(directory, *_):
        loaded_directories.append(directory)
        return served_fake_model.model

    monkeypatch.setattr(catalog_module, "load", record_load)
    catalog = load_catalog([])
    assert len(loaded_directories) == 1
    create_app(catalog)
    assert len(loaded_directories) == len(catalog) - 1
    [deferred_model] = [entry for entry in catalog if entry.is_deferred]
    assert deferred_model.summary.tools == served_tools_model.model.language.list_tool_definitions()
    assert deferred_model.summary.can_decline == served_tools_model.model.can_decline
    for _ in range(2):
        assert run_batch(deferred_model, [GenerateRequest(text="x")])[0].status == 200
    assert len(loaded_directories) == len(catalog)


def test_failed_deferred_load_does_not_reveal_its_path(tmp_path):
    served_model = ServedModel("missing", lambda: astgen.load(tmp_path))
    [response] = run_batch(served_model, [GenerateRequest(text="x")])
    assert response.status == 500
    assert tmp_path.name not in response.body


def test_fixed_tools_apply_in_every_worker(start_server, tools_path, timer_tool):
    with closing(WorkerProcess(WorkerConfig((), tools_path=tools_path))) as process:
        catalog = load_catalog((), tools_path=tools_path)
        with start_server(catalog) as client:
            [summary] = client.send_request("GET", "/api/models").body
            assert (summary["tools"], summary["accepts_tools"]) == ([timer_tool], False)
            body = client.post_json("generate", text=TIMER_REQUEST, min_confidence=0).body
            assert body["candidates"][0]["value"] == [TIMER_CALL]
            assert "has a fixed list of tools" in client.post_json("generate", text="x", tools=[]).body["error"]
        assert tools_path in process.wait_until_loaded()
        [response] = process.run_batch(catalog[0], [GenerateRequest(text=TIMER_REQUEST, min_confidence=0)])
        assert get_value(response) == [TIMER_CALL]
        # A request's tools cross the pipe too.
        [response] = process.run_batch(catalog[0], [GenerateRequest(text="x", tools={"const": 3}, min_confidence=0)])
        assert get_value(response) == 3


def test_fixed_tools_need_a_model_that_supports_them(tools_path):
    with pytest.raises(ModelError, match="but the models are: geo"):
        load_catalog(["geo"], tools_path=tools_path)
