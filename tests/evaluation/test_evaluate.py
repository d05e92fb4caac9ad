import json

import pytest

import astgen
from astgen.data.examples import BadRows, Example
from astgen.evaluation import Prediction, score_predictions

PAIRS = [("what is the capital of texas", "(capital:<s,c> texas:s)"), ("what is the capital of ohio", "ohio:s")]


@pytest.fixture(scope="module")
def geo():
    return astgen.load("geo")


def test_scores_equal_those_of_full_beams():
    model = astgen.load("django")
    texts = ["call the function f with an argument x", "return x", "substitute a for b", "raise an exception"]
    beams = [[candidate.code for candidate in model.candidates(text)] for text in texts]
    references = [beams[0][0], beams[1][2], "b = z", "f(a=1, a=2)"]
    examples = BadRows().parse_examples(map(Example, texts, references, strict=True), model.language)
    expected = score_predictions(model.language, examples, [Prediction(beam) for beam in beams])
    report = astgen.evaluate(model, data=zip(texts, references, strict=True))
    assert [outcome.miss for outcome in report.outcomes] == [None, "ranked lower", "wrong value", "excluded"]
    assert (report.exact, report.within_beam, report.bleu) == (expected.exact, expected.within_beam, expected.bleu)


def test_errors_name_python_parameters(geo):
    with pytest.raises(astgen.AstgenError, match="`skip_bad_rows=True`"):
        astgen.evaluate(geo, data=[*PAIRS, ("a", "(")])


def test_predictions_replace_an_earlier_predictions_file(geo, tmp_path):
    (path := tmp_path / "predictions.jsonl").touch()
    for pairs in (PAIRS, PAIRS[:1]):
        report = astgen.evaluate(geo, data=pairs, predictions=path)
        assert list(map(json.loads, path.read_text().splitlines())) == report.rows()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "content", [b"my notes\n", b'{"format_version": 3}', b'{"text": "a", "code": "b"}\n', b"\xff\x00\x80", b"[1]"]
)
@pytest.mark.parametrize("follows_predictions", [False, True])
def test_other_files_are_rejected_before_decoding(geo, tmp_path, monkeypatch, content, follows_predictions):
    path = tmp_path / "notes.txt"
    if follows_predictions:
        astgen.evaluate(geo, data=PAIRS, predictions=path)
        content = path.read_bytes() + content
    path.write_bytes(content)
    monkeypatch.setattr(type(geo), "stream", lambda *_: pytest.fail("decoding started"))
    with pytest.raises(astgen.AstgenError, match="is not a predictions file"):
        astgen.evaluate(geo, data=PAIRS, predictions=path)
    assert path.read_bytes() == content


@pytest.mark.parametrize(("name", "message"), [(".", "not a predictions file"), ("missing/a.jsonl", "not writable")])
def test_unwritable_predictions_path_is_rejected(geo, tmp_path, name, message):
    with pytest.raises(astgen.AstgenError, match=message):
        astgen.evaluate(geo, data=PAIRS, predictions=tmp_path / name)


def test_failed_write_keeps_the_earlier_predictions(geo, tmp_path, monkeypatch):
    path = tmp_path / "predictions.jsonl"
    astgen.evaluate(geo, data=PAIRS, predictions=path)
    content = path.read_bytes()

    def raise_disk_full(_descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises((OSError, astgen.AstgenError), match="No space"):
        astgen.evaluate(geo, data=PAIRS[:1], predictions=path)
    assert path.read_bytes() == content
