import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import astgen
from astgen.data.dataset_spec import list_dataset_names
from astgen.data.formats import complete_header
from astgen.errors import DataError

RECORDS = [
    {"question_id": index // 3, "intent": f"ask {index}", "rewritten_intent": None, "snippet": f"f({index})"}
    for index in range(120)
]


@pytest.fixture
def local_server(tmp_path, monkeypatch):
    """CoNaLa's spec with test files on a loopback server, the served directory, and the request log."""
    content = json.dumps(RECORDS).encode()
    (directory := tmp_path / "served").mkdir()
    (directory / "records.json").write_bytes(content)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("ASTGEN_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
        source = {
            "url": f"http://127.0.0.1:{server.server_port}/records.json",
            "sha256": hashlib.sha256(content).hexdigest(),
        }
        spec = astgen.dataset("conala")
        yield replace(spec, files=dict.fromkeys(spec.files, source), recipe={}), directory, requests
        server.shutdown()


def test_files_are_fetched_once_and_only_when_needed(local_server):
    spec, _, requests = local_server
    assert len(spec.examples("test")) == len(RECORDS)
    assert len(requests) == 1
    assert all(json.loads(path.read_text()) == RECORDS for path in spec.fetch_files() + spec.fetch_files())
    assert len(requests) == 2


def test_training_fetches_missing_files(local_server, tiny, tmp_path, monkeypatch):
    spec, _, requests = local_server
    monkeypatch.setattr("astgen.training.train.dataset_card", lambda _: spec)
    astgen.train("conala", out=tmp_path / "model", steps=2, settings=tiny, quiet=True)
    assert len(requests) == 1


@pytest.mark.parametrize(("content", "message"), [("[]", "SHA256"), (None, "404")])
def test_a_changed_or_missing_download_is_rejected(local_server, tmp_path, content, message):
    spec, directory, _ = local_server
    (directory / "records.json").write_text(content) if content else (directory / "records.json").unlink()
    with pytest.raises(DataError, match=message):
        spec.fetch_files()
    assert not list((tmp_path / "cache").rglob("*.json"))


def test_a_local_directory_replaces_the_download(local_server, tmp_path, monkeypatch):
    spec, directory, requests = local_server
    monkeypatch.setenv("ASTGEN_DATA", str(tmp_path))
    with pytest.raises(DataError, match="does not exist"):
        spec.examples("test")
    (tmp_path / "conala").mkdir()
    local = (directory / "records.json").rename(tmp_path / "conala" / "conala-test.json")
    assert spec.examples("test")[1][:2] == ("ask 1", "f(1)")
    local.write_text("[]")
    with pytest.raises(DataError, match="SHA-256 differs"):
        spec.examples("test")
    assert not requests


def test_no_question_is_in_both_train_and_dev(local_server):
    train, dev = (
        {int(example.text.split()[1]) // 3 for example in local_server[0].examples(split)} for split in ("train", "dev")
    )
    assert dev
    assert not train & dev
    assert len(train | dev) == 40


@pytest.mark.parametrize(
    ("line", "completed"),
    [
        ("for x in y :", "for x in y : pass"),
        ("else :", "if True: pass\nelse : pass"),
        ("try :", "try : pass\nexcept: pass"),
        ("finally :", "try: pass\nfinally : pass"),
        ("@ property", "@ property\ndef dummy(): pass"),
        ("exception = try_again", "exception = try_again"),
    ],
)
def test_bare_headers_are_completed(line, completed):
    assert complete_header(line) == completed


OVERNIGHT = {
    "basketball": (1_561, 391),
    "blocks": (1_596, 399),
    "calendar": (669, 168),
    "housing": (752, 189),
    "publications": (640, 161),
    "recipes": (864, 216),
    "restaurants": (1_325, 332),
    "socialnetwork": (3_535, 884),
}
SIZES = {
    "django": (16_000, 1_000, 1_805),
    "conala": (2_215, 164, 500),
    "apidocs": (1_599,),
    "hearthstone": (533, 66, 66),
    "atis": (4_434, 491, 448),
    "atis_jia": (4_473, 497, 448),
    "jobs": (500, 140),
    **dict.fromkeys(("geo", "geo880_jia", "geo880_ccg"), (600, 280)),
    **{f"overnight_{domain}": sizes for domain, sizes in OVERNIGHT.items()},
}


@pytest.mark.parametrize("name", [name for name in list_dataset_names() if name not in ("overnight", "python")])
def test_every_example_round_trips(benchmark_data, name):
    spec = benchmark_data(name)
    language = astgen.language(spec.language)
    splits = [spec.examples(split) for split in spec.splits]
    assert tuple(map(len, splits)) == SIZES[name]
    for code in {example.code for split in splits for example in split}:
        tree = language.parse(code)
        assert language.parse(language.render(language.replay(language.actions(tree)))) == tree


def test_the_parts_of_a_dataset_are_also_one_spec(benchmark_data):
    assert len(benchmark_data("overnight").examples("test")) == sum(test for _, test in OVERNIGHT.values())


def test_a_specs_lexicon_is_read_in_its_notation(benchmark_data):
    phrases = benchmark_data("atis_jia").read_phrases()
    assert len(phrases) == 981
    assert ("3pm", "1500:_ti") in phrases
