import json
import pickle
from pathlib import Path

import pytest

import astgen
from astgen.errors import AstgenError, RequestError, TrainingError

UNRELATED_REQUESTS = ["thanks", "Zähle die Wörter im Aufsatz", "wake me up at 7", "where did grandma hide the cookies"]


@pytest.fixture(scope="module")
def python_model():
    return astgen.load("python")


@pytest.mark.parametrize("name", ["python", "django", "atis", "geo"])
def test_bundled_models_decline_unrelated_requests(name):
    refusals = astgen.load(name).generate_batch(UNRELATED_REQUESTS)
    assert [bool(refusal) for refusal in refusals] == [False] * len(UNRELATED_REQUESTS)
    assert all(refusal.confidence == refusal.candidates[0].confidence < 0.5 for refusal in refusals)


def test_error_carries_the_refusal(python_model):
    with pytest.raises(RequestError, match=r"declined: the request is out of scope.*'thanks'") as error_info:
        python_model.generate("thanks")
    refusal = pickle.loads(pickle.dumps(error_info.value)).refusal
    assert refusal.declined in str(error_info.value)
    assert refusal.candidates[0].code == python_model.generate("thanks", min_confidence=0).code


def test_only_single_best_answers_are_declined(python_model):
    assert not next(python_model.stream(["thanks"]))
    assert next(python_model.stream(["thanks"], top=2))[0].objection
    assert python_model.candidates("thanks", top=1)
    assert python_model.sample("thanks", seed=0)
    assert python_model.explain("thanks").steps
    assert python_model.begin("thanks").finish().code


def test_min_confidence_overrides_the_threshold(python_model):
    text = "sort my_list in descending order"
    confidence = python_model.generate(text).confidence
    assert python_model.generate(text, min_confidence=confidence)
    [refusal] = python_model.generate_batch([text], min_confidence=1)
    assert (refusal.confidence, refusal.request) == (confidence, text)
    assert "below 1" in refusal.declined


@pytest.mark.parametrize("min_confidence", [-0.1, 1.5, float("nan")])
def test_invalid_min_confidence_is_rejected(python_model, min_confidence):
    with pytest.raises(AstgenError, match=f"min_confidence={min_confidence}"):
        python_model.generate("sort x", min_confidence=min_confidence)


@pytest.mark.parametrize("prefix", ["do not", "Don't", "please never", "make sure not to", "you must not"])
def test_prohibition_is_declined(python_model, prefix):
    assert python_model.generate('delete the file "a.txt"')
    assert not python_model.generate_batch([f'{prefix} delete the file "a.txt"'])[0]


@pytest.mark.parametrize("text", ["check if key is not in settings", "print hello world"])
def test_negated_conditions_and_copied_everyday_words_are_answered(python_model, text):
    assert python_model.generate_batch([text])[0]


def test_ambiguous_literal_is_declined_with_advice(python_model):
    text = "delete the folder /home/me/My Files"
    ambiguity = python_model.vocabulary.tokenizer(text).ambiguity
    assert ambiguity
    assert python_model.generate_batch([text])[0].declined == ambiguity


def test_model_of_an_earlier_format_does_not_decline():
    directory = min((Path(__file__).parents[1] / "model" / "format_2").rglob("model.json")).parent
    assert all(astgen.load(directory).generate_batch(UNRELATED_REQUESTS))


def test_report_scores_declined_answers_and_counts_them(python_model):
    texts = ["thanks", "sort my_list in descending order"]
    rows = [(answer.request, answer.code) for answer in python_model.generate_batch(texts, min_confidence=0)]
    report = astgen.evaluate(python_model, data=rows)
    assert (report.exact, report.declined, report.precision, report.recall) == (100, 1, 100, 50)
    assert astgen.evaluate(python_model, data=rows, min_confidence=0).declined == 0


def test_command_line_declines_with_the_reason(run):
    status, output, errors = run("generate", "thanks")
    assert (status, output) == (1, "")
    assert "out of scope" in errors
    result = json.loads(run("generate", "thanks", "--json")[1])
    assert result["candidates"] == []
    assert result["confidence"] == result["declined_candidates"][0]["confidence"]
    for options in (["--min-confidence", 0], ["--top", 2]):
        status, output, _ = run("generate", "thanks", *options)
        assert (status, bool(output)) == (0, True)


def test_model_without_dev_data_declines_unrelated_requests_and_accepts_new_names(model):
    assert not any(model.generate_batch(UNRELATED_REQUESTS))
    assert all(model.generate_batch(["call f with x", "append milk to groceries", "set speed to 12"]))


def test_model_of_three_pairs_answers_similar_requests(pairs, tiny, tmp_path):
    model = astgen.train(data=pairs[:3], language="python", out=tmp_path, steps=5, settings=tiny, quiet=True)
    assert all(model.generate_batch([pairs[0]["text"], "call the function with my list", "set y to 4"]))


def test_supplied_requests_narrow_the_scope(pairs, tiny, model, tmp_path):
    path = tmp_path / "unrelated.txt"
    path.write_text("".join(f"call {name} with skype\n" for name in ("ann", "bob", "zyxwv", "dee", "eve")))
    narrowed_model = astgen.train(
        data=pairs, out_of_scope=path, language="python", out=tmp_path / "model", steps=1, settings=tiny, quiet=True
    )
    text = "call fay with skype"
    assert model.candidates(text)[0].objection is None
    assert "'skype'" in narrowed_model.candidates(text)[0].objection
    assert narrowed_model.candidates(pairs[0]["text"])[0].objection is None
    assert "zyxwv" not in (tmp_path / "model" / "model.json").read_text()


def test_invalid_out_of_scope_requests_are_reported(pairs, tmp_path):
    with pytest.raises(AstgenError, match="out_of_scope, item 2"):
        astgen.train(data=pairs, out_of_scope=["hello", ""], language="python", out=tmp_path, steps=1)
    with pytest.raises(TrainingError, match="out_of_scope="):
        astgen.train(data=[("a", "a")], out_of_scope=["hello"], language="lambda", decoder="ccg", out=tmp_path)


def test_fine_tuning_extends_the_scope(model, tmp_path):
    rows = [(f"water the plants for {minutes} minutes", f"water({minutes})") for minutes in range(3, 23)]
    tuned_model = astgen.train(data=rows, base=model, out=tmp_path, steps=1, quiet=True)
    texts = ["water the plants for 40 minutes", "append row to queue", "thanks"]
    assert [model.candidates(text)[0].objection is None for text in texts] == [False, True, False]
    assert [tuned_model.candidates(text)[0].objection is None for text in texts] == [True, True, False]
