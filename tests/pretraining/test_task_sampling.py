"""Tests of the augmentation and the samplers that need no public data."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astgen.errors import DataError
from astgen.pretraining.catalogues import pluralize_noun, read_catalogues
from astgen.pretraining.corpus import generate_tasks
from astgen.pretraining.exclusions import is_excluded, remove_excluded
from astgen.pretraining.files import read_public_file
from astgen.pretraining.intent_tasks import IntentTaskSampler
from astgen.pretraining.intents import convert_utterance
from astgen.pretraining.order_requests import generate_order
from astgen.pretraining.records import build_arguments
from astgen.pretraining.spelled_numbers import list_readings
from astgen.pretraining.tool_files import parse_tool_file
from astgen.pretraining.tool_tasks import ToolTaskSampler
from astgen.pretraining.variation import add_variants, join_utterances

TOOLS = parse_tool_file(
    """
@ convert_currency | Convert money between currencies.
amount* number | The amount.
target* string | The currency to convert to.
fee number | The commission as a fraction.
> Convert [amount 1,250.50] to [target Euros] with a fee of [fee 2.5%=0.025].
> Please change [amount forty] into [target Yen].
- Who prints banknotes?
@ currency_convert | Exchange money.
amount* number | The amount.
> Exchange [amount 30] for me.
@ order_bouquets | Order bouquets.
bouquets* array<object> | The bouquets.
bouquets.count integer | How many.
bouquets.flowers array<enum(rose, tulip)> | The flowers.
> [bouquets.0.flowers Roses=rose] times [bouquets.0.count two], and [bouquets.1.flowers tulips=tulip]
""",
    "shop",
).tools
CONVERSION, _, BOUQUETS = TOOLS
check_seeds = settings(max_examples=25, derandomize=True, deadline=None)


@check_seeds
@given(st.integers())
def test_variants_keep_values_consistent_with_text(seed):
    [examples] = add_variants([CONVERSION], 5, Random(seed))
    assert len(examples.utterances) > len(CONVERSION.utterances)
    for utterance in examples.utterances:
        [arguments] = build_arguments(utterance, [examples.tool])
        assert arguments["target"] in utterance.text
        assert 0 < arguments.get("fee", 0.01) < 0.1
        for mention in utterance.mentions:
            assert mention.value in [mention.text, *map(float, list_readings(mention.text))]


def test_joined_request_has_both_calls():
    first, second = CONVERSION.utterances
    joined = join_utterances(second, first, Random(0))
    assert build_arguments(joined, [CONVERSION.tool] * 2) == [
        {"amount": 40, "target": "Yen"},
        {"amount": 1250.5, "target": "Euros", "fee": 0.025},
    ]


def test_request_has_no_call_only_if_no_present_tool_serves_it():
    sampler, no_call_texts = ToolTaskSampler("shop", TOOLS, Random(0)), set()
    for _ in range(150):
        source, language, pairs, _ = sampler.sample_task()
        if source == "shop":
            names = [tool["name"].lower() for tool in language.list_tool_definitions()]
            assert sum("currency" in name for name in names) <= 1
            if any("currency" in name for name in names):
                no_call_texts |= {text for text, tree in pairs if language.convert_to_value(tree) == []}
    assert no_call_texts == {"Who prints banknotes?", BOUQUETS.utterances[0].text}


def test_intent_grammars_nest_objects_in_request_order():
    sampler = IntentTaskSampler("shop", [[convert_utterance(BOUQUETS.utterances[0], BOUQUETS.tool)]], Random(0))
    tasks = [sampler.sample_task() for _ in range(40)]
    codes = {task.language.render(tree) for task in tasks for _, tree in task.pairs}
    assert "OrderBouquets([Bouquets(Bouquet([Flowers(Rose), Count(2)])), Bouquets(Bouquet([Flowers(Tulip)]))])" in codes
    assert (
        'Call(order_bouquets, [Argument(bouquets, Call(bouquet, [Argument(flowers, String("Roses")), '
        'Argument(count, String("two"))])), Argument(bouquets, Call(bouquet, [Argument(flowers, String("tulips"))]))])'
    ) in codes


def test_order_slots_follow_request_order():
    rng = Random(0)
    for catalogue in read_catalogues():
        for _ in range(20):
            text, items = generate_order(catalogue, rng)
            remainder = text.lower()
            for entry in [slot.entry for item in items for slot in item.slots if slot.entry]:
                phrases = [phrase for phrase in (*entry, *map(pluralize_noun, entry)) if phrase in remainder]
                assert phrases, (text, entry)
                remainder = remainder[min(remainder.index(phrase) + len(phrase) for phrase in phrases) :]


@pytest.mark.parametrize(
    "text",
    [
        "Remind me to call Sam",
        "don't let me forget the keys",
        "Will it rain in Oslo?",
        "what's the temperature in Rome",
        "[IN:GET_WEATHER today ]",
        "two large pizzas",
        "book a table for four",
        "add this song to my playlist",
        "rate this book five stars",
        "Which films are on tonight?",
    ],
)
def test_evaluation_domain_is_excluded(text):
    assert is_excluded(text)


@pytest.mark.parametrize("text", ["book a flight", "the train to Ukraine", "set the oven temperature to 200"])
def test_similar_words_are_not_excluded(text):
    assert not is_excluded(text)


def test_tool_is_excluded_by_name_or_description():
    tools = parse_tool_file("@ getWeather | Conditions.\n@ rate_book | Rate it.\n@ eat | Find a restaurant.", "").tools
    assert remove_excluded([*tools, CONVERSION]) == [CONVERSION]


def test_derived_file_needs_data_directory(monkeypatch):
    monkeypatch.delenv("ASTGEN_DATA", raising=False)
    with pytest.raises(DataError, match=r"sgd/train\.jsonl is a derived file .* set ASTGEN_DATA"):
        read_public_file("sgd/train.jsonl")


def test_modified_public_file_is_rejected(monkeypatch, tmp_path):
    (tmp_path / "hwu64").mkdir()
    (tmp_path / "hwu64/train.jsonl").write_text("{}")
    monkeypatch.setenv("ASTGEN_DATA", str(tmp_path))
    with pytest.raises(DataError, match="SHA-256 differs"):
        read_public_file("hwu64/train.jsonl")


def test_unknown_split_is_rejected():
    with pytest.raises(DataError, match="split='test'"):
        generate_tasks("test", 10, 0)
