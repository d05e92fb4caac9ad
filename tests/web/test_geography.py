import json

from astgen.errors import DataError
from astgen.web import geography
from astgen.web.catalog import load_catalog
from astgen.web.inference import run_batch
from astgen.web.messages import GenerateRequest

QUESTION = "Which states border Texas?"


def test_only_geography_candidates_have_answers(client):
    [candidate] = client.post_json("generate", model="geo", text=QUESTION).body["candidates"]
    assert candidate["answer"] == ["fen", "north mark"]
    [candidate] = client.post_json("generate", model="atis", text="flights from Denver to Boston").body["candidates"]
    assert not {"answer", "answer_error"} & candidate.keys()


def test_missing_facts_leave_the_form_and_are_retried_after_a_delay(monkeypatch, caplog):
    def fail_download():
        raise DataError("/a/private/path does not exist")

    def generate_candidate():
        [response] = run_batch(served_model, [GenerateRequest(text=QUESTION)])
        return json.loads(response.body)["candidates"][0]

    [served_model] = load_catalog(["geo"])
    with monkeypatch.context() as patch:
        patch.setattr(geography, "load_geobase", fail_download)
        candidate = generate_candidate()
    assert "texas:s" in candidate["code"]
    assert "private" not in candidate["answer_error"]
    assert "/a/private/path" in caplog.text
    assert "answer" not in generate_candidate()
    later_time = geography.time.monotonic() + geography.RETRY_DELAY_SECONDS
    monkeypatch.setattr(geography.time, "monotonic", lambda: later_time)
    assert generate_candidate()["answer"] == ["fen", "north mark"]
