"""The scorers of benchmarks/bfcl.py and benchmarks/few_shot.py, on rows written for these tests."""

import importlib
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import astgen

BENCHMARKS_DIRECTORY = Path(__file__).parents[2] / "benchmarks"
PROPERTIES = {
    "port": {"type": "string"},
    "tons": {"type": "float"},
    "crates": {"type": "integer"},
    "stops": {"type": "array", "items": {"type": "string"}},
    "weights": {"type": "array", "items": {"type": "float"}},
    "owner": {"type": "dict"},
    "crew": {"type": "array", "items": {"type": "dict"}},
}
FUNCTIONS = [{"name": "cargo.ship", "parameters": {"type": "dict", "properties": PROPERTIES, "required": ["port"]}}]
ANSWER = {
    "cargo.ship": {
        "port": ["St. John's", "Saint John"],
        "tons": [2.0],
        "crates": ["", 1],
        "stops": ["", ["Cork", "La Paz"]],
        "weights": ["", [1.0, 2.5]],
        "owner": ["", {"name": ["Ann Lee"], "age": ["", 30]}],
        "crew": ["", [{"name": ["Bo"]}, {"name": ["Cy"]}]],
    }
}


@pytest.fixture
def import_benchmark(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS_DIRECTORY)
    return importlib.import_module


def create_call(**arguments):
    return {"name": "cargo.ship", "arguments": {"port": "saint-john", "tons": 2} | arguments}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, True),
        ({"port": 'st john"s'}, True),
        ({"port": "John"}, False),
        ({"tons": "2.0"}, False),
        ({"crates": 1}, True),
        ({"crates": 1.0}, False),
        ({"crates": True}, False),
        ({"crates": 2}, False),
        ({"flag": "x"}, False),
        ({"stops": ["cork", "lapaz"]}, True),
        ({"stops": ["La Paz", "Cork"]}, False),
        ({"stops": []}, True),
        ({"weights": [1.0, 2.5]}, True),
        ({"weights": [1, 2.5]}, False),
        ({"owner": {"name": "ann lee"}}, True),
        ({"owner": {"age": 30}}, False),
        ({"owner": {"name": "Ann Lee", "city": "Cork"}}, False),
        ({"crew": [{"name": "bo"}, {"name": "cy"}]}, True),
        ({"crew": [{"name": "bo"}]}, False),
    ],
)
def test_bfcl_argument_rules(import_benchmark, arguments, expected):
    assert import_benchmark("bfcl").is_correct([create_call(**arguments)], [ANSWER], FUNCTIONS) is expected


def test_bfcl_call_rules(import_benchmark):
    is_correct = import_benchmark("bfcl").is_correct
    answers = [ANSWER, {"cargo.ship": {"port": ["Cork"], "tons": [2.0]}}]
    assert is_correct([create_call(port="Cork"), create_call()], answers, FUNCTIONS)
    assert not is_correct([create_call(), create_call()], answers, FUNCTIONS)
    assert not is_correct([create_call(), create_call()], [ANSWER], FUNCTIONS)
    assert not is_correct([{"name": "cargo.ship", "arguments": {"port": "Saint John"}}], [ANSWER], FUNCTIONS)
    assert not is_correct([create_call() | {"name": "cargo.sink"}], [ANSWER], FUNCTIONS)


def test_bfcl_totals_count_refusals_as_no_call(import_benchmark, tmp_path):
    results = {"call": SimpleNamespace(value=[create_call()]), "empty": SimpleNamespace(value=[])}
    tools_model = SimpleNamespace(generate_batch=lambda texts: [results.get(texts[0], astgen.Refusal("declined"))])
    model = SimpleNamespace(with_tools=lambda _functions: tools_model)
    records = [{"question": [[{"content": text}]], "function": FUNCTIONS} for text in ("call", "empty", "other")]
    for stem in ("irrelevance", "simple_python"):
        (tmp_path / f"BFCL_v4_{stem}.json").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "possible_answer").mkdir()
    answer_lines = [json.dumps({"ground_truth": [ANSWER]})] * 3
    (tmp_path / "possible_answer" / "BFCL_v4_simple_python.json").write_text("\n".join(answer_lines))
    score_category = import_benchmark("bfcl").score_category
    assert score_category(model, tmp_path, "simple") == (3, 1, 2, 0)
    assert score_category(model, tmp_path, "irrelevance") == (3, 2, 2, 0)


def test_slot_f1(import_benchmark):
    predicted_calls = [[{"arguments": {"city": "Cork", "day": "today"}}], []]
    expected_calls = [[{"arguments": {"city": "Cork"}}], [{"arguments": {"day": "today"}}]]
    assert import_benchmark("few_shot").compute_slot_f1(predicted_calls, expected_calls) == 50


def test_pizza_score_ignores_order(import_benchmark, capsys):
    few_shot = import_benchmark("few_shot")
    rows = [{"text": "two hams", "code": "(ORDER (PIZZAORDER (NUMBER 2 ) (TOPPING HAM ) ) )"}] * 2
    task = few_shot.Task([], rows, {"grammar": BENCHMARKS_DIRECTORY / "pizza.lark"}, ignores_order=True)
    few_shot.print_scores(task, ["(ORDER (PIZZAORDER (TOPPING HAM) (NUMBER 2)))", None])
    assert "exact match 50.0, in the reference's order 0.0" in capsys.readouterr().out
