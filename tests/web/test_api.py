import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import astgen
from astgen.web import guards
from astgen.web.catalog import load_catalog
from astgen.web.explanation import build_explanation

SORT_REQUEST = "sort my_list in descending order"


def test_response_matches_python_api(client, catalog):
    text = "count the words in essay"
    response = client.post_json("generate", text=text, top=3)
    expected = catalog[0].model.candidates(text, top=3)
    assert (response.status, response.body["model"], response.body["declined"]) == (200, "python", None)
    actual = [
        (item["code"], item["imports"], pytest.approx(item["confidence"])) for item in response.body["candidates"]
    ]
    assert actual == [(candidate.code, candidate.imports, candidate.confidence) for candidate in expected]


def test_concurrent_clients_get_matching_responses(client):
    def generate_code(index):
        text = f"substitute item_{index} for total." if index % 8 else ""
        response = client.post_json("generate", text=text, model="Django")
        return response.body["candidates"][0]["code"] if response.status == 200 else response.status

    with ThreadPoolExecutor(32) as executor:
        results = list(executor.map(generate_code, range(64)))
    assert results == [f"total = item_{index}" if index % 8 else 422 for index in range(64)]


def test_every_example_gets_a_candidate(client):
    models = client.send_request("GET", "/api/models").body
    assert [model["name"] for model in models if not model["examples"]] == ["fake"]
    assert len(models) > 1
    for model in models:
        for example in model["examples"]:
            min_confidence = 0 if model["tools"] else None
            body = client.post_json("generate", model=model["name"], text=example, min_confidence=min_confidence).body
            assert len(body["candidates"]) == 1, (example, body)


@pytest.mark.parametrize("index", [0, 1])
def test_documented_response_matches_server(client, index):
    page = (Path(__file__).parents[2] / "docs/serve.md").read_text("utf-8")
    body, documented = re.findall(r"(?s)-d '(.*?)'\n```\s*```json\n(.*?)```", page)[index]
    actual, documented = client.send_request("POST", "/api/generate", body).body, json.loads(documented)
    for response in (actual, documented):  # scores change whenever the model is retrained
        assert 0 < response.pop("confidence") <= 1
        for candidate in response["candidates"]:
            assert isinstance(candidate.pop("score"), float)
            assert 0 < candidate.pop("confidence") <= 1
    assert documented == actual


def test_explanation_describes_requested_candidate(client, python):
    body = client.post_json("explain", text=SORT_REQUEST, top=3, candidate=1).body
    tree, steps = body["explanation"]["tree"], body["explanation"]["steps"]
    expected = python.parse(body["candidates"][1]["code"]).walk()
    assert [node["label"] for node in tree] == [getattr(item, "constructor", item) for item in expected]
    assert all(node["field"].startswith(tree[node["parent"]]["label"] + ".") for node in tree[1:])
    for step in steps:
        node = tree[step["node"]]
        assert (
            step["field"].startswith(node["label"] + ".")
            if step["action"] == "Reduce"
            else node["field"] == step["field"]
        )
    assert "my_list" in {SORT_REQUEST[slice(*step["span"])] for step in steps if step["span"]}


@pytest.mark.parametrize("decoder", ["transformer", "seq2seq"])
def test_tree_joins_tokens_of_a_value(create_random_model, python, decoder):
    model = create_random_model(python, "f(first_name, 'two words')", decoder=decoder)
    for candidate in model.sample("call f with first_name", n=10, seed=0):
        labels = [node.label for node in build_explanation(model, "call f with first_name", candidate).tree]
        assert labels == [getattr(item, "constructor", item) for item in candidate.tree.walk()]


def test_model_without_steps_explains_in_text_and_may_decline(client, fake_model):
    explanation = client.post_json("explain", model="fake", text="hello").body["explanation"]
    assert (explanation["steps"], explanation["text"]) == (None, "hello\n-----\nS")
    assert [node["parent"] for node in explanation["tree"]] == [None, 0, 1, 2]
    declined = client.post_json("explain", model="fake", text="decline")
    assert declined.status == 200
    assert [declined.body[key] for key in ("candidates", "declined", "explanation")] == [[], "no parse", None]
    assert client.post_json("generate", model="fake", text="").status == 422


def test_min_confidence_declines_a_single_answer_and_warns_about_several(client, fake_model):
    reason = "the best answer has confidence 0.9, below 0.95"
    body = client.post_json("generate", model="fake", text="hello", min_confidence=0.95).body
    assert (body["candidates"], body["declined"], body["confidence"]) == ([], reason, 0.9)
    assert [candidate["code"] for candidate in body["declined_candidates"]] == ["'hello'"]
    body = client.post_json("generate", model="fake", text="hello", min_confidence=0.95, top=2).body
    assert (len(body["candidates"]), body["declined"], body["warning"]) == (1, None, reason)
    assert client.post_json("generate", model="fake", text="hello", min_confidence=2).status == 422


def test_escaped_lone_surrogate_is_accepted(client):
    response = client.post_json("explain", text=r'print "a\ud800b"', top=5)
    assert response.status == 200
    assert response.body["candidates"][0]["code"].startswith("print(")


def test_model_exception_is_logged_and_not_sent(client, fake_model, caplog):
    response = client.post_json("generate", model="fake", text="crash")
    assert response.status == 500
    assert "private" not in response.body["error"]
    assert "/a/private/path" in caplog.text


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("", 400, "not UTF-8 JSON"),
        ('{"text": "x"', 400, "line 1"),
        ('{"text": "café"}'.encode("latin-1"), 400, "not UTF-8 JSON"),
        ('{"text": ' + "[" * 50_000, 400, "recursion limit"),
        (r'{"text": "\ud800"}', 400, "escape"),
        ('{"text": "x", "beam": ' + "9" * 5_000 + "}", 400, "out of range"),
        ('{"text": {"cost": NaN}, "model": "hearthstone"}', 422, "finite numbers"),
        ('{"text": {"cost": [1]}, "model": "hearthstone"}', 422, "text: input should be a string"),
        ('{"text": {"colour": "red"}, "model": "hearthstone"}', 422, "unknown component 'colour'"),
        ('{"text": {"name": "x"}}', 422, "plain text"),
        ("[]", 422, "the body: input should be an object"),
        ("{}", 422, "text: field required"),
        ('{"txt": "x"}', 422, "unknown key 'txt'; the keys are: text, model"),
        ('{"text": 7}', 422, "text: input should be a string"),
        ('{"text": " "}', 422, "empty"),
        (json.dumps({"text": "x " * 1_001}), 422, "the limit is 1,000"),
        (json.dumps({"text": "😀" * 20_001}), 422, "the limit is 20,000"),
        ('{"text": "x", "beam": 21}', 422, "beam: input should be less than or equal to 20, got 21"),
        ('{"text": "x", "beam": NaN}', 422, "beam: input should be a valid integer"),
        ('{"text": "x", "top": true}', 422, "top: input should be a valid integer"),
        ('{"text": "x", "top": 0}', 422, "top: input should be greater"),
        ('{"text": "x", "candidate": 1}', 422, "candidate count 1, got 1"),
        ('{"text": "x", "model": "mine"}', 404, "the models are: python, "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_request_gets_status_and_message(client, body, status, message):
    response = client.send_request("POST", "/api/explain", body)
    assert response.status == status
    assert message in response.body["error"]


@settings(max_examples=15)
@given(st.text(max_size=20), st.integers(1, 20), st.integers(1, 10))
def test_valid_request_matches_python_api(client, catalog, suffix, beam, top):
    text = f"append row to queue {suffix}"
    response = client.post_json("explain", model="django", text=text, beam=beam, top=top)
    assert response.status == 200, response.body
    [model] = [entry.model for entry in catalog if entry.summary.name == "django"]
    expected = [candidate.code for candidate in model.candidates(text, beam, top)]
    assert [candidate["code"] for candidate in response.body["candidates"]] == expected
    assert response.body["explanation"]["tree"][0]["label"] == "Module"


@settings(max_examples=40)
@given(
    st.sampled_from(["beam", "top", "candidate"]),
    st.text() | st.floats() | st.booleans() | st.none() | st.integers(max_value=-1) | st.integers(21, 10**9),
)
def test_invalid_option_is_rejected_by_name(client, key, value):
    valid_fields = {"model": "fake", "text": "x", key: 0 if key == "candidate" else 1}
    assert client.post_json("explain", **valid_fields).status == 200
    response = client.post_json("explain", **valid_fields | {key: value})
    assert response.status == 422
    assert re.match(f"{key}: .*, got ", response.body["error"])


def test_tree_is_the_same_with_and_without_steps(client, catalog):
    model = catalog[0].model
    candidate = model.generate(SORT_REQUEST)
    model_without_steps = SimpleNamespace(language=model.language, explain=lambda *_: "layout")
    expected = build_explanation(model, SORT_REQUEST, candidate).tree
    assert build_explanation(model_without_steps, SORT_REQUEST, candidate).tree == expected


def test_byte_order_mark_and_charset_are_accepted(client):
    body, headers = (
        json.dumps({"text": SORT_REQUEST}).encode("utf-8-sig"),
        {"Content-Type": "Application/JSON; charset=utf-8"},
    )
    response = client.send_request("POST", "/api/generate", body, headers)
    assert response.body["candidates"][0]["code"] == "sorted(my_list, reverse=True)"


def test_request_cannot_load_a_model_directory(client, tmp_path, create_random_model, python):
    create_random_model(python, "x").save(tmp_path)
    assert client.post_json("generate", text="x", model="fake").status == 200
    response = client.post_json("generate", text="x", model=str(tmp_path))
    assert response.status == 404
    assert "there is no model" in response.body["error"]


@pytest.mark.parametrize(
    ("header", "start", "status"),
    [
        (("Content-Length", "1000000000"), b"", 413),
        (("Transfer-Encoding", "chunked"), b"fffff\r\n" + b" " * (guards.MAX_BODY_BYTES + 1), 413),
        (("Content-Length", "100"), b"{", 408),
    ],
    ids=["declared", "chunked", "stalled"],
)
def test_oversized_or_stalled_body_is_rejected_early(client, monkeypatch, header, start, status):
    monkeypatch.setattr(guards, "BODY_TIMEOUT_SECONDS", 0.05 if status == 408 else 60)
    connection = client.open_connection()
    connection.putrequest("POST", "/api/generate")
    connection.putheader("Content-Type", "application/json")
    connection.putheader(*header)
    connection.endheaders(start)
    assert client.read_response(connection).status == status


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:8000", "LOCALHOST", "[::1]:8000", "named.test:80")],
        *[(host, 403) for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "[", "")],
    ],
)
def test_only_allowed_hosts_are_served(client, host, status):
    assert client.send_request("GET", "/api/models", headers={"Host": host}).status == status


def test_cross_origin_requests_are_not_allowed(client):
    origin = {"Origin": "http://other.test", "Access-Control-Request-Method": "POST"}
    plain = client.send_request(
        "POST", "/api/generate", json.dumps({"text": SORT_REQUEST}), {**origin, "Content-Type": "text/plain"}
    )
    responses = [
        plain,
        client.send_request("OPTIONS", "/api/generate", headers=origin),
        client.send_request("GET", "/", headers=origin),
    ]
    assert [response.status for response in responses] == [415, 405, 200]
    for response in responses:
        assert not any(name.lower().startswith("access-control") for name in response.headers)
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_openapi_schema_matches_responses_and_docs_pages_are_disabled(client):
    schema = client.send_request("GET", "/openapi.json").body
    assert set(schema["paths"]) == {"/api/generate", "/api/explain", "/api/models"}
    request_schema = schema["paths"]["/api/generate"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert (request_schema["required"], request_schema["properties"]["beam"]["maximum"]) == (["text"], 20)
    step_properties = schema["components"]["schemas"]["Step"]["properties"]
    assert set(step_properties) == set(client.post_json("explain", text=SORT_REQUEST).body["explanation"]["steps"][0])
    assert "code points" in step_properties["span"]["description"]
    assert [client.send_request("GET", path).status for path in ("/docs", "/redoc")] == [404, 404]


def test_directories_are_served_under_their_base_names(tmp_path, create_random_model, python):
    directories = [tmp_path / "one" / "django", tmp_path / "two" / "Django"]
    create_random_model(python, "x").save(directories[0])
    shutil.copytree(*directories)
    summaries = [entry.summary for entry in load_catalog([*map(str, directories), f"{directories[0]}/"])]
    assert [(summary.name, summary.examples) for summary in summaries] == [("django", []), ("Django-2", [])]
    assert tmp_path.name not in repr(summaries)
    with pytest.raises(astgen.AstgenError, match="there is no model"):
        load_catalog([str(tmp_path)])
