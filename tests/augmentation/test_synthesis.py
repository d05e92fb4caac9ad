"""Alignment, list order, lexicon inference and synthesis, on a small menu and on generic calls."""

import re
from pathlib import Path
from random import Random

import pytest

import astgen
from astgen.augmentation.alignment import align_pairs
from astgen.augmentation.lexicon_inference import infer_lexicon
from astgen.augmentation.request_order import infer_unordered_fields, sort_by_request
from astgen.augmentation.synthesis import synthesize_pairs
from astgen.data.examples import BadRows
from astgen.data.lexicon import read_lexicon
from astgen.encoding.literals import parse_number_words
from astgen.languages.symbols import LexiconEntry

MENU = """
order = Order(item* items)
item = Wrap(slot* slots) | Juice(slot* slots)
slot = Count(int value) | Size(size value) | Filling(identifier value) | Without(slot value)
     | JuiceFlavor(identifier value)
size = Small | Large | ExtraLarge
"""
ORDERS = {
    "i want two large wraps with tofu and rice": "Wrap([Count(2), Filling(RICE), Filling(TOFU), Size(Large)])",
    "a small wrap with rice and baked beans please": "Wrap([Count(1), Filling(BEANS), Filling(RICE), Size(Small)])",
    "get me three tofu wraps": "Wrap([Count(3), Filling(TOFU)])",
    "i want one large wrap with egg": "Wrap([Count(1), Filling(EGG), Size(Large)])",
    "two small wraps with egg and two large wraps with egg": (
        "Wrap([Count(2), Filling(EGG), Size(Large)]), Wrap([Count(2), Filling(EGG), Size(Small)])"
    ),
    "four egg wraps and 3 rice wraps": "Wrap([Count(3), Filling(RICE)]), Wrap([Count(4), Filling(EGG)])",
}
FILLINGS = {"tofu": "TOFU", "rice": "RICE", "egg": "EGG", "baked beans": "BEANS", "spuds": "POTATO"}
FLAVORS = {"lemonade": "LEMON", "cider": "APPLE"}
SIZES = {"small": "Small", "extra large": "ExtraLarge", "large": "Large"}
CALLS = {
    "fly to Oslo on Monday": 'book_flight(city="Oslo", day="Monday")',
    "please fly to Lima": 'book_flight(city="Lima")',
    "get a flight to Cork on Friday": 'book_flight(city="Cork", day="Friday")',
    "cancel my flight on Sunday": 'cancel_flight(day="Sunday")',
    "cancel the flight to Bern": 'cancel_flight(city="Bern")',
}


def load_language(directory, text):
    (directory / "grammar.asdl").write_text(text)
    return astgen.language(grammar=directory / "grammar.asdl")


def parse_pairs(language, codes_by_text, code_format="{}"):
    return [(text, language.parse(code_format.format(code))) for text, code in codes_by_text.items()]


@pytest.fixture(scope="module")
def menu(tmp_path_factory):
    return load_language(tmp_path_factory.mktemp("menu"), MENU)


@pytest.fixture(scope="module")
def orders(menu):
    return parse_pairs(menu, ORDERS, "Order([{}])")


@pytest.fixture(scope="module")
def lexicon(menu, orders):
    return read_lexicon({"filling": FILLINGS, "juice flavor": FLAVORS}, menu, [tree for _, tree in orders], BadRows())


@pytest.fixture(scope="module")
def synthetic_orders(menu, orders, lexicon):
    return synthesize_pairs(menu.with_unordered(), orders, lexicon, 400, Random(0))


@pytest.fixture(scope="module")
def calls():
    return astgen.language(grammar=Path(__file__).parents[2] / "benchmarks" / "calls.lark")


def test_repeated_mentions_go_with_their_siblings(menu, orders, lexicon):
    pair = align_pairs(menu, orders, lexicon)[4]
    texts = [pair.text[slice(*item.text_range)] for item in pair.root.children]
    assert texts == ["two large wraps with egg", "two small wraps with egg"]


def test_sorted_lists_are_detected_reordered_and_restored(menu, orders, lexicon):
    pairs = align_pairs(menu, orders, lexicon)
    language = menu.with_unordered(infer_unordered_fields(menu, pairs))
    assert language.unordered_fields == {"Order.items", "Wrap.slots"}
    trees = [sort_by_request(language, pair) for pair in pairs]
    assert language.render(trees[0]) == "Order([Wrap([Count(2), Size(Large), Filling(TOFU), Filling(RICE)])])"
    assert list(map(language.normalize_order, trees)) == [tree for _, tree in orders]


@pytest.mark.parametrize(
    ("text_format", "code_format"),
    [
        ("{0} and {1}", "Run([{0}, {1}])"),
        ("{0} after {1}", "Run([{1}, {0}])"),
        ("subtract {0} from {1}", "Call(minus, [{1}, {0}])"),
    ],
)
def test_meaningful_order_is_kept(tmp_path, text_format, code_format):
    language = load_language(tmp_path, "plan = Run(int* steps) | Call(identifier name, int* operands)")
    numbers = [Random(seed).sample(range(2, 50), 2) for seed in range(20)]
    codes = {text_format.format(*pair): code_format.format(*pair) for pair in numbers}
    assert infer_unordered_fields(language, align_pairs(language, parse_pairs(language, codes))) == {}


def test_shuffled_keyword_arguments_are_unordered(calls):
    codes = {
        f"fly to C{index} on D{index}": "book({}, {})".format(
            *Random(index).sample([f'city="C{index}"', f'day="D{index}"'], 2)
        )
        for index in range(20)
    }
    assert infer_unordered_fields(calls, align_pairs(calls, parse_pairs(calls, codes))) == {"Call.argument": None}


def test_lexicon_is_inferred_from_repeated_wordings_only(menu, orders, lexicon):
    codes = {
        f"{count} {word} egg wraps": f"Count({count}), Size({size}), Filling(EGG)"
        for count, word, size in [
            (2, "jumbo", "ExtraLarge"),
            (3, "jumbo", "ExtraLarge"),
            (5, "jumbo", "ExtraLarge"),
            (4, "tiny", "Small"),
        ]
    }
    pairs = [*orders, *orders, *orders, *parse_pairs(menu, codes, "Order([Wrap([{}])])")]
    assert infer_lexicon(menu, pairs, lexicon) == [LexiconEntry("jumbo", "ExtraLarge", ("Size.value",), True)]


def read_order(text):
    """An independent reading of a request: its values in order, where a negation lasts until the next count."""
    values, is_negated = [], False
    phrases = {**FILLINGS, **FLAVORS, **SIZES}
    for word in re.findall(rf"{'|'.join(phrases)}|[\w']+", text):
        if word in phrases:
            values.append((phrases[word], is_negated))
        elif number := 1 if word == "a" else int(word) if word.isdigit() else parse_number_words(word):
            values.append((str(number), is_negated := False))
        elif word in ("no", "not", "without", "hold", "avoid", "skip", "leave", "exclude", "don't"):
            is_negated = True
    return values


def list_values(item, is_negated=False):
    if isinstance(item, str) or not item.children:
        return [(item if isinstance(item, str) else item.constructor, is_negated)]
    return [
        value for child in item.items() for value in list_values(child, is_negated or item.constructor == "Without")
    ]


def test_synthetic_trees_match_their_requests(synthetic_orders):
    assert len({text for text, _ in synthetic_orders} - set(ORDERS)) == 400
    for text, tree in synthetic_orders:
        assert list_values(tree) == read_order(text), text
        for item in tree.items():
            constructors = [slot.constructor for slot in item.items()]
            assert constructors.count("Count") == 1 >= constructors.count("Size"), text
            assert ("JuiceFlavor" in constructors) == (item.constructor == "Juice"), text


def test_synthesis_reaches_what_no_pair_shows(synthetic_orders):
    nodes = [node for _, tree in synthetic_orders for node in tree.nodes()]
    assert {node.constructor for node in nodes} >= {"Juice", "Without", "ExtraLarge"}
    assert {node.children[0] for node in nodes if node.constructor == "Filling"} == set(FILLINGS.values())
    assert {node.children[0] for node in nodes if node.constructor == "JuiceFlavor"} == set(FLAVORS.values())
    assert max(int(node.children[0]) for node in nodes if node.constructor == "Count") > 4
    assert max(len(node.items()) for node in nodes if node.constructor == "Wrap") > 4


def test_synthesis_is_reproducible(menu, orders, lexicon, synthetic_orders):
    assert synthesize_pairs(menu.with_unordered(), orders, lexicon, 400, Random(0)) == synthetic_orders


def test_generic_arguments_keep_their_values_and_intent(calls):
    pairs = parse_pairs(calls, CALLS)
    lexicon = read_lexicon(
        {"city": ["Oslo", "Lima", "Cork", "Bern", "Quito"]}, calls, [tree for _, tree in pairs], BadRows()
    )
    synthetic_pairs = synthesize_pairs(calls, pairs, lexicon, 60, Random(0))
    assert any("quito" in text.lower() for text, _ in synthetic_pairs)
    for text, tree in synthetic_pairs:
        name, arguments = tree.children
        assert (name == "cancel_flight") == ("cancel" in text)
        for key, value in (argument.values() for argument in arguments):
            assert f"{'to' if key == 'city' else 'on'} {value}" in text
            assert value.endswith("day") == (key == "day")


def test_unexplained_values_keep_their_words(tmp_path):
    language = load_language(tmp_path, "command = Timer(string label, int seconds)")
    codes = {"tea timer for 2 minutes": 'Timer("tea", 120)', "set an egg timer to an hour": 'Timer("egg", 3600)'}
    pairs = synthesize_pairs(language, parse_pairs(language, codes), [], 50, Random(0))
    assert {text: language.render(tree) for text, tree in pairs} == {
        "egg timer for 2 minutes": 'Timer("egg", 120)',
        "set an tea timer to an hour": 'Timer("tea", 3600)',
    }


@pytest.mark.parametrize("seed", range(4))
def test_random_trees_give_valid_pairs(menu, calls, seed):
    rng = Random(seed)
    for language in (menu, calls):
        trees = [language.sample(rng, max_steps=30) for _ in range(15)]
        pairs = [(" and ".join(tree.values()) + " now", tree) for tree in trees]
        synthetic_pairs = synthesize_pairs(language, pairs, [], 30, rng)
        assert synthetic_pairs
        assert all(language.parse(language.render(tree)) == tree for _, tree in synthetic_pairs)
