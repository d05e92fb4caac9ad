import json
from dataclasses import asdict

import pytest

import astgen
from astgen.encoding.components import Component, apply_rewrites, read_components
from astgen.errors import RequestError

COMPONENTS = [Component(**entry) for entry in astgen.dataset("hearthstone").components]
CARD = {
    "name": "Moss Golem",
    "cost": 4,
    "attack": 3,
    "health": 17,
    "type": "Minion",
    "class": "Druid",
    "rarity": "Rare",
    "description": "<b>Taunt</b>. Gain <i>2</i> Armor.",
}
TEXTS = ["Moss Golem", "4", "3", "17", "-1", "Minion", "Druid", "NIL", "Rare", CARD["description"]]


@pytest.mark.parametrize(
    "card",
    [
        CARD,
        json.dumps(CARD),
        {**{key.upper(): value for key, value in CARD.items()}, "TYPE": "minion", "race": None},
        {**CARD, "cost": 4.0, "durability": float("nan"), "race": ""},
        "Moss Golem NAME_END 3 ATK_END 17 DEF_END 4 COST_END -1 DUR_END Minion TYPE_END Druid PLAYER_CLS_END "
        f"NIL RACE_END Rare RARITY_END {CARD['description']}",
        "<name> Moss Golem </name> <cost> 4 </cost> <attack> 3 </attack> <defense> 17 </defense> "
        f"<desc> {CARD['description']} </desc> <rarity> rare </rarity> <class> Druid </class>",
        f"<name> Moss Golem <cost> 4 <attack> 3 <defense> 17 <desc> {CARD['description']} <rarity> Rare <class> Druid",
    ],
)
def test_every_request_form_gives_the_same_texts(card):
    assert read_components(card, COMPONENTS) == TEXTS


@pytest.mark.parametrize(
    ("given", "expected_type"),
    [
        ({"attack": 0, "health": 1}, "Minion"),
        ({"attack": 2, "durability": 2}, "Weapon"),
        ({"health": -1}, "Spell"),
        ({"type": "hero"}, "Hero"),
    ],
)
def test_missing_type_is_implied_by_the_numbers(given, expected_type):
    assert read_components({"name": "A", **given}, COMPONENTS)[5] == expected_type


def test_markup_in_a_closed_tag_stays_text():
    assert read_components("<desc>a <strong>big</strong> one</desc>", COMPONENTS)[-1] == "a <strong>big</strong> one"


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"name": "A", "colour": "red"}, "unknown component 'colour'; the components are: name, cost, attack"),
        ("<name> A </name> <colour> red </colour>", "unknown component 'colour'"),
        ("<name> A <colour> red", "unknown component 'colour'"),
        ("A NAME_END red COLOUR_END", "unknown component 'COLOUR_END'"),
        ({"health": 1, "defense": 2}, "'health' is given twice"),
        ({"name": ["A"]}, "must be text or a number"),
        ("<name> A </name> stray", "outside any tag"),
        ('{"name": ', "JSON"),
        ("a big minion", "give a JSON object"),
        ({**CARD, "attack": 2.5}, "'attack' must be an integer .* not '2.5'"),
        ({**CARD, "cost": "cheap"}, "'cost' must be an integer"),
        ({**CARD, "cost": "3kg"}, "'cost' must be an integer"),
        ({**CARD, "cost": True}, "'cost' must be an integer"),
        ({**CARD, "health": "1e99"}, "'health' must be an integer of at most 18 digits"),
        ({**CARD, "health": "3-4"}, "'health' must be an integer"),
        ({"name": "A", "attack": 3}, "'health' is required when type is 'Minion'"),
        ({"name": "A", "durability": 3}, "'attack' is required when type is 'Weapon'"),
        ({**CARD, "type": "Spell"}, "'attack' is '3', but applies only when type is Minion or Weapon or Hero"),
        ({}, "empty"),
        ("", "empty"),
    ],
)
def test_invalid_request_names_the_cause(card, message):
    with pytest.raises(RequestError, match=message):
        read_components(card, COMPONENTS)


@pytest.mark.parametrize(
    ("cost", "expected"),
    [(-3, "-3"), ("03", "3"), ("three", "3"), ("Minus Twelve", "-12"), ("+4", "4"), ("4.0", "4"), ("1,200", "1200")],
)
def test_integer_component_is_normalized(cost, expected):
    assert read_components({**CARD, "cost": cost}, COMPONENTS)[1] == expected


def test_bundled_model_has_the_components_of_its_dataset():
    bundled = astgen.load("hearthstone").components
    assert json.dumps(list(map(asdict, bundled))) == json.dumps(list(map(asdict, COMPONENTS)))


def test_a_rewrite_that_backtracks_without_end_is_an_error():
    with pytest.raises(RequestError, match="took over"):
        apply_rewrites("a" * 60 + "!", [("^(a|aa)+$", "")])
