import json

import pytest

import astgen
from astgen.data.examples import BadRows
from astgen.data.lexicon import read_lexicon
from astgen.errors import DataError
from astgen.languages.symbols import LexiconEntry

ASDL = """
order = Order(item* items)
item = Wrap(int count, identifier* fillings, identifier? left_out) | Juice(identifier fruit, cup? cup, volume? volume)
cup = PaperCup | Glass
volume = Volume(float amount, identifier unit)
"""
LARK = """
start: "(JUICE" FRUIT ")" "(CUP" ("PAPER_CUP" | "GLASS") ")" "(SIDE" NAME ")"
FRUIT: "LIME" | "BLOOD_ORANGE"
NAME: /[A-Z]+/
%ignore " "
"""


@pytest.fixture(scope="module")
def menu(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "menu.asdl"
    path.write_text(ASDL)
    return astgen.language(grammar=path)


def read_entries(source, language, codes=()):
    bad_rows = BadRows()
    entries = read_lexicon(source, language, map(language.parse, codes), bad_rows)
    bad_rows.raise_errors()
    return entries


def test_directory_of_catalogs(menu, tmp_path):
    (tmp_path / "a.txt").write_text("baked beans\tfilling(BEANS)\n\ntofu\tfilling(TOFU)\n")
    (tmp_path / "b.tsv").write_text("half a liter\tvolume(0.5, LITER)\nto go\tcupType(PAPER_CUP)")
    (tmp_path / "fruits.txt").write_text("BLOOD_ORANGE\n")
    (tmp_path / "README.md").write_text("Not a catalog.")
    assert read_entries(tmp_path, menu, ["Order([Wrap(1, [], TOFU)])"]) == [
        LexiconEntry("baked beans", "BEANS", ("Wrap.fillings", "Wrap.left_out")),
        LexiconEntry("tofu", "TOFU", ("Wrap.fillings", "Wrap.left_out")),
        LexiconEntry("half a liter", "0.5", ("Volume.amount",)),
        LexiconEntry("half a liter", "LITER", ("Volume.unit",)),
        LexiconEntry("to go", "PaperCup", ("Juice.cup",), is_constructor=True),
        LexiconEntry("blood orange", "BLOOD_ORANGE", ("Juice.fruit",)),
    ]


@pytest.mark.parametrize(
    "source",
    [
        {"fruit": {"lime": "LIME"}},
        {"Juice.fruit": ["LIME"]},
        {"lime": "fruit(LIME)"},
        [{"text": "lime", "code": "LIME", "Field": "fruits"}],
    ],
)
def test_sources_that_name_a_field(menu, source, tmp_path):
    (tmp_path / "words.json").write_text(json.dumps(source))
    expected = [LexiconEntry("lime", "LIME", ("Juice.fruit",))]
    assert read_entries(source, menu) == read_entries([tmp_path / "words.json"], menu) == expected


def test_ungrouped_rows_fit_any_field(menu, tmp_path):
    (tmp_path / "words.csv").write_text("text,code\nkey lime,LIME\ntofu,TOFU\n")
    expected = [LexiconEntry("key lime", "LIME"), LexiconEntry("tofu", "TOFU")]
    for source in (tmp_path / "words.csv", [("key lime", "LIME"), ("tofu", "TOFU")]):
        assert read_entries(source, menu, ["Order([Juice(LIME, None, None)])"]) == expected


def test_group_without_a_matching_name_uses_the_pairs(menu):
    entries = read_entries({"citrus": ["LIME", "YUZU"]}, menu, ["Order([Juice(LIME, None, None)])"])
    assert [entry.fields for entry in entries] == [("Juice.fruit",)] * 2


def test_lark_terminals_alternatives_and_keywords(tmp_path):
    (tmp_path / "juice.lark").write_text(LARK)
    language = astgen.language(grammar=tmp_path / "juice.lark")
    tree = language.parse("(JUICE BLOOD_ORANGE) (CUP PAPER_CUP) (SIDE NUTS)")
    entries = read_entries({"red": "fruit(BLOOD_ORANGE)", "to go": "cup(PAPER_CUP)", "nuts": "side(NUTS)"}, language)
    fields = language.grammar.constructors["Start"].fields
    assert [entry.value for entry in entries] == [tree.children[0].constructor, tree.children[1].constructor, "NUTS"]
    assert [entry.fields for entry in entries] == [(f"Start.{field.name}",) for field in fields]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"count": {"several": "MANY"}}, "key 'several': 'MANY' is not a value of Wrap.count"),
        ({"cup": ["MUG"]}, "'MUG' is not a value of Juice.cup"),
        ({"sauce": ["MAYO"]}, "'sauce' names no field"),
        ({"hot": "sauce(CHILI)"}, "'sauce' names no field"),
        ({"what": "?!"}, "'\\?!' is neither a constructor nor a value"),
        ({"lime": None}, "expected a phrase with text or a number, got None"),
        ({}, "contains no entries"),
    ],
)
def test_rows_that_fit_nothing(menu, source, message):
    with pytest.raises(DataError, match=message):
        read_entries(source, menu)


def test_line_without_a_value_is_a_bad_row(menu, tmp_path):
    (tmp_path / "words.tsv").write_text("lime\tLIME\nyuzu\n")
    with pytest.raises(DataError, match="line 2: expected a phrase, a tab and a value, got 'yuzu'"):
        read_entries(tmp_path / "words.tsv", menu)
