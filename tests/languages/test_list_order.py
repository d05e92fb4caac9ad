import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen.languages import restore_language
from astgen.languages.list_order import SortOrder

ASDL = """
plan = Plan(step* steps)
step = Pack(item* items)  -- unordered
     | Visit(identifier* cities)
     -- unordered
     | Tag(identifier* tags)
item = Tent(int size) | Rope | Map(identifier area)
"""
LARK = """
start: step+
step: "pack" NAME+ ";" -> pack  // unordered
    | "visit" NAME+ ("|" | "or") ";" -> visit
    // unordered
    | "tag" ("(" NAME+ ")" INT)? ";"
NAME: /[A-Z]+/
%import common.INT
%ignore " "
"""


def load_language(directory, name, text):
    (directory / name).write_text(text)
    return astgen.language(grammar=directory / name)


def restore(language):
    return restore_language(language.name, language.grammar.text, json.loads(json.dumps(language.to_config())))


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    return load_language(tmp_path_factory.mktemp("grammar"), "plan.asdl", ASDL)


def test_asdl_comments_mark_lists(plans):
    assert plans.unordered_fields == restore(plans).unordered_fields == {"Pack.items", "Tag.tags"}


def test_lark_comments_mark_alternatives(tmp_path):
    language = load_language(tmp_path, "plan.lark", LARK)
    for variant in (language, restore(language), language.fit_to_trees([language.parse("pack A ;")])):
        keys = [
            variant.canonical(variant.parse(f"pack {a}; tag ({b}) 1; visit {c} or;"))
            for a, b, c in [("A B", "A B", "A B"), ("B A", "B A", "A B"), ("A B", "A B", "B A")]
        ]
        assert keys[0] == keys[1] != keys[2]


@given(st.permutations(["Rope", "Tent(2)", "Tent(10)", "Map(alps)", "Rope"]))
def test_canonical_ignores_order_but_not_repetition(plans, items):
    def get_key(codes):
        return plans.canonical(plans.parse(f"Plan([Pack([{', '.join(codes)}])])"))

    assert get_key(items) == get_key(sorted(items)) != get_key(set(items))


@pytest.mark.parametrize("names", [["Visit.cities"], ["visit"], ["CITIES"], "cities"])
def test_with_unordered_returns_a_copy(plans, names):
    assert plans.with_unordered(names).unordered_fields - plans.unordered_fields == {"Visit.cities"}


def test_with_unordered_selects_all_lists_and_rejects_unknown_names(plans):
    assert len(plans.with_unordered(True).unordered_fields) == 4
    with pytest.raises(astgen.AstgenError, match=r"unordered has 'size'.*Plan\.steps"):
        plans.with_unordered(["size"])


def test_sort_order_is_saved(plans):
    language = restore(plans.with_unordered({"Pack.items": SortOrder(("Tent", "Map", "Rope"))}))
    tree = language.normalize_order(language.parse("Plan([Pack([Rope, Map(b), Map(a), Tent(1)]), Tag([b, a])])"))
    assert language.render(tree) == "Plan([Pack([Tent(1), Map(a), Map(b), Rope]), Tag([b, a])])"


def test_lark_symbols_are_described_by_keywords(tmp_path):
    grammar = 'start: "(ROOM" KIND ")" "(FLOOR" INT ")"\nKIND: "TWIN_BED" | "SUITE"\n%import common.INT\n%ignore " "'
    language = load_language(tmp_path, "room.lark", grammar)
    tree = language.parse("(ROOM TWIN_BED) (FLOOR 2)")
    fields = language.grammar.constructors["Start"].fields
    assert [language.describe_symbol(f"Start.{field.name}").name for field in fields] == ["ROOM", "FLOOR"]
    assert language.describe_symbol(tree.children[0].constructor).name == "TWIN_BED"
