import json
import math
from dataclasses import dataclass
from typing import Literal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import astgen
from astgen.errors import ModelError


def set_timer(seconds: int, label: str | None = None):
    """Start a countdown timer.

    Args:
        seconds: The length of the timer.
        label: What the timer is for.
    """


def convert_currency(amount: float, source: str, target: str):
    """Convert money from one currency to another."""


@dataclass
class SetFanSpeed:
    """Change the speed of the fan."""

    speed: Literal["low", "medium", "high"]


TOOLS = [set_timer, convert_currency, SetFanSpeed]


@pytest.fixture(scope="module")
def base():
    return astgen.load("tools")


@pytest.fixture(scope="module")
def assistant(base):
    return base.with_tools(TOOLS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("timer for 25 minutes", "set_timer(seconds=1500)"),
        ("convert 20.50 from EUR to JPY", "convert_currency(amount=20.5, source='EUR', target='JPY')"),
        ("put the fan on high", "SetFanSpeed(speed='high')"),
        ("who painted the Mona Lisa?", ""),
    ],
)
def test_answers_without_training(assistant, text, expected):
    assert assistant.generate(text).code == expected


def test_value_is_plain_data(assistant):
    answers = assistant.generate_batch(["timer for 2 hours", "who painted the Mona Lisa?", ""])
    assert [answer.value for answer in answers] == [[{"name": "set_timer", "arguments": {"seconds": 7200}}], [], None]


def test_inconvertible_quantity_gives_no_call(assistant):
    assert not assistant.generate_batch(["timer for 2 months"])[0].value


@pytest.mark.parametrize("text", ["set a timer", "convert 20 euros"])
def test_missing_argument_is_declined_and_not_invented(assistant, text):
    assert "required argument" in assistant.generate_batch([text])[0].declined


def test_unused_literal_is_a_doubt(assistant):
    assert "it omits '4417'" in assistant.generate("put fan 4417 on high", min_confidence=0).doubts
    assert not assistant.generate("timer for 1 hour 30 minutes").doubts


def test_prohibition_is_declined(assistant):
    assert assistant.generate_batch(["do not put the fan on high"])[0].declined


def test_with_tools_leaves_the_base_unchanged(base, assistant):
    assert base.language.list_tool_definitions() != assistant.language.list_tool_definitions()


def test_other_models_reject_tools(model):
    with pytest.raises(ModelError, match="only `tools`"):
        model.with_tools(TOOLS)


def test_schema_without_training(base):
    schema = {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}}}
    answer = base.with_language(astgen.language(schema=schema)).generate("my name is Priya and my age is 31")
    assert answer.value == json.loads(answer.code) == {"name": "Priya", "age": 31}


def test_search_agrees_with_teacher_forcing_and_batching(assistant):
    texts = ["convert 5 USD to CHF", "egg timer, 3 minutes please", "fan low"]
    for text, batched in zip(texts, assistant.generate_batch(texts, min_confidence=0), strict=True):
        single = assistant.generate(text, min_confidence=0)
        assert (batched.code, batched.score) == (single.code, pytest.approx(single.score, abs=2e-2))
        assert assistant.explain(text, single).score == pytest.approx(single.score, abs=1e-3)


def test_probabilities_of_legal_actions_sum_to_one(assistant):
    derivation = assistant.begin("egg timer for 5 minutes")
    while derivation.tree is None:
        moves = derivation.moves(None)
        total = math.fsum(move.probability for move in moves)
        # A required field also has a probability that its value is missing.
        assert total < 1.001 if derivation.field.endswith(".seconds") else total == pytest.approx(1, abs=1e-3)
        derivation = derivation.apply(moves[0])


def test_saved_model_keeps_its_tools(assistant, tmp_path):
    assistant.save(tmp_path / "assistant")
    expected, actual = (
        model.generate("timer for 9 minutes") for model in (assistant, astgen.load(tmp_path / "assistant"))
    )
    assert (actual.value, actual.score) == (expected.value, pytest.approx(expected.score, abs=1e-3))


@settings(max_examples=25)
@given(st.text(min_size=1, max_size=40).filter(str.strip), st.integers(0, 99))
def test_samples_validate_for_any_request(assistant, text, seed):
    schemas = {tool["name"]: tool["parameters"] for tool in assistant.language.list_tool_definitions()}
    for sample in assistant.sample(f"set {text}", 2, temperature=5.0, seed=seed, max_steps=40):
        assert assistant.language.convert_to_value(assistant.language.parse(sample.code)) == sample.value
        for call in sample.value:
            jsonschema.validate(call["arguments"], schemas[call["name"]])


def test_command_line(assistant, run, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(assistant.language.list_tool_definitions()))
    status, output, _ = run("generate", "timer for 25 minutes", "--tools", tmp_path / "tools.json", "--json")
    assert status == 0
    assert json.loads(output)["candidates"][0]["value"] == [{"name": "set_timer", "arguments": {"seconds": 1500}}]
    assert "no tool fits" in run("generate", "who painted the Mona Lisa?", "--tools", tmp_path / "tools.json")[2]
