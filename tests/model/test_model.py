import json
import shutil
from pathlib import Path

import pytest
import torch

import astgen
from astgen.errors import ModelError, RequestError

EARLIER_FORMATS = sorted(Path(__file__).parent.glob("format_*/*/"))  # written by astgen 0.1.0, 0.2.0 and 0.3.0


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("call zebra_7 with Quux", "zebra_7(Quux)"),
        ("set limit to 90210", "limit = 90210"),
        ('set city to "São Tomé"', "city = 'São Tomé'"),
        ("append thing to others", "others.append(thing)"),
    ],
)
def test_values_never_seen_are_copied_exactly(model, text, code):
    best = model.generate(text)
    assert (best.code, best.closed_early) == (code, False)
    copies = [action for action in best.actions if isinstance(action, astgen.Copy)]
    assert copies
    assert all(text[slice(*copy.span)] == copy.token for copy in copies)


def test_a_batch_gives_the_same_answers_as_one_at_a_time(model, pairs):
    texts = [pair["text"] for pair in pairs[:15]] + ["?", "call " + "a and " * 100]
    alone = [model.generate(text, min_confidence=0) for text in texts]
    together = model.generate_batch(iter(texts), min_confidence=0)
    assert [best.code for best in together] == [best.code for best in alone]
    assert [best.score for best in together] == pytest.approx([best.score for best in alone], abs=1e-3)


def test_a_bad_request_costs_the_others_nothing(model):
    results = model.generate_batch(["call f with x", "", "x " * 5_000, None, "set n to 4"])
    assert [result.code for result in results] == ["f(x)", None, None, None, "n = 4"]
    assert [bool(result) for result in results] == [True, False, False, False, True]
    assert "limit is 1,000" in results[2].error
    assert model.generate_batch([]) == []
    with pytest.raises(RequestError, match="empty"):
        model.generate(" ")
    with pytest.raises(RequestError, match="list of requests"):
        model.generate_batch("call f with x")


def test_a_request_at_the_limit_is_answered(model):
    assert model.language.is_well_formed(model.generate("a.b " * 500, min_confidence=0).code)


def test_bfloat16_agrees_on_clear_requests(tiny_model_directory):
    assert astgen.load(tiny_model_directory, precision="bfloat16").generate("call f with x").code == "f(x)"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("decoder", ["transformer", "asn", "lstm", "seq2seq"])
def test_a_gpu_trains_and_agrees_with_the_cpu(pairs, tiny, tmp_path, decoder):
    settings = {**tiny, "precision": "auto", "learning_rate": 0.02}
    options = {"steps": 100, "decoder": decoder, "settings": settings, "device": "cuda"}
    on_gpu = astgen.train(data=pairs, language="python", out=tmp_path, **options)
    for loaded in (on_gpu, astgen.load(tmp_path)):
        assert [best.code for best in loaded.generate_batch(p["text"] for p in pairs)] == [p["code"] for p in pairs]
    assert on_gpu.sample("call f with x", 3, seed=1) == on_gpu.sample("call f with x", 3, seed=1)


def test_a_moved_model_ranks_alike_in_a_new_process(model, tmp_path, command):
    model.save(tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "second")
    assert sorted(path.name for path in moved.iterdir()) == ["model.json", "weights.safetensors"]
    printed = json.loads(command("generate", "call f with x", "--model", moved, "--top", 5, "--json").stdout)
    expected = model.candidates("call f with x")
    assert [entry["code"] for entry in printed["candidates"]] == [candidate.code for candidate in expected]
    assert [entry["score"] for entry in printed["candidates"]] == pytest.approx(
        [candidate.score for candidate in expected], abs=1e-4
    )
    with pytest.raises(ModelError, match="not an empty directory"):
        model.save(moved)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda content: content[:1000], "damaged"),
        ("model.json", lambda content: content[:50], "damaged"),
        ("model.json", lambda content: b"[]", "damaged"),
        ("model.json", lambda content: content.replace(b'"words"', b'"wrods"'), "lacks 'words'"),
        ("model.json", lambda content: content.replace(b'"width": 32', b'"width": 64'), "damaged"),
        ("model.json", lambda content: content.replace(b'"format_version": 4', b'"format_version": 99'), "upgrade"),
        ("model.json", lambda content: content.replace(b'"slope": 1.0', b'"slope": null'), "damaged"),
        ("model.json", lambda content: content.replace(b'"language": "python"', b'"language": "x"'), "damaged"),
        ("model.json", lambda content: content.replace(b"Module(", b"Module(("), "damaged"),
        ("weights.safetensors", lambda content: b"", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_a_clear_error(tiny_model_directory, tmp_path, name, damage, message):
    directory = shutil.copytree(tiny_model_directory, tmp_path / "copy")
    (directory / name).write_bytes(damage((directory / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        astgen.load(directory)


def test_evaluate_on_pairs_writes_the_predictions(model, tmp_path):
    data = [("call f with x", "f(x)"), ("call g with y", "pass")]
    report = astgen.evaluate(model, data=data, predictions=tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert report.exact == 50
    assert rows[1] == {"text": "call g with y", "expected": "pass", "produced": "g(y)", "correct": False} | {
        "confidence": pytest.approx(model.generate("call g with y").confidence, abs=1e-4),
        "miss": "wrong shape",
    }
    with pytest.raises(astgen.AstgenError, match="would overwrite"):
        astgen.evaluate(model, data=tmp_path / "out.jsonl", predictions=tmp_path / "out.jsonl")


@pytest.mark.parametrize("directory", EARLIER_FORMATS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_model_of_an_earlier_release_answers_as_it_did(directory):
    loaded = astgen.load(directory)
    for text, expected in json.loads((directory.parent / "answers.json").read_text())[directory.name].items():
        candidates = loaded.candidates(text, top=2)
        assert [[candidate.code, pytest.approx(candidate.score, abs=1e-3)] for candidate in candidates] == expected


def test_a_batch_large_enough_for_the_other_kernels_gives_the_same_answers(model, pairs):
    texts = [pair["text"] for pair in pairs]
    alone = [model.generate(text) for text in texts[:10]]
    together = model.generate_batch(texts * 3)[:10]
    assert [(best.code, pytest.approx(best.score, abs=1e-3)) for best in together] == [(b.code, b.score) for b in alone]


def test_a_model_loads_in_inference_mode_and_under_a_float64_default(tiny_model_directory):
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            models = [astgen.load(tiny_model_directory, precision=precision) for precision in ("float32", "bfloat16")]
        assert [model.generate("call f with x").code for model in models] == ["f(x)", "f(x)"]
    finally:
        torch.set_default_dtype(torch.float32)


def test_training_works_under_a_float64_default(pairs, tiny, tmp_path):
    torch.set_default_dtype(torch.float64)
    try:
        settings = {**tiny, "learning_rate": 0.02}
        model = astgen.train(data=pairs[:5], language="python", out=tmp_path, steps=40, settings=settings, quiet=True)
    finally:
        torch.set_default_dtype(torch.float32)
    assert model.generate(pairs[0]["text"]).code == pairs[0]["code"]
