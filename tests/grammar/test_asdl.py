import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astgen.errors import GrammarError
from astgen.grammar import Grammar, read_grammar

CPYTHON_STYLE = """
-- größe
module Shapes version "1" {
    drawing = Drawing(shape* shapes, point?* anchors) attributes (int line, int? column)
    shape = Line(point, point) | Dot(point) | Blank
    point = (int x, int y) attributes (int line)
}
"""
TRANX_STYLE = """
# primitive types
var, ent, num

expr = Variable(var name)  # a comment
     | Entity(ent name)
     | Apply(ent predicate, expr* arguments)
"""


def test_cpython_dialect():
    grammar = read_grammar(CPYTHON_STYLE)
    assert grammar.root == "drawing"
    assert [member.name for member in grammar.types["shape"]] == ["Line", "Dot", "Blank"]
    assert str(grammar.constructors["point"]) == "point(int x, int y)"
    assert len({field.name for field in grammar.constructors["Line"].fields}) == 2
    assert str(grammar.constructors["optional_point"]) == "optional_point(point? value)"


def test_grammar_file_is_utf8_under_c_locale(command, tmp_path):
    (tmp_path / "shapes.asdl").write_text(CPYTHON_STYLE, encoding="utf-8")
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = command("sample", "--grammar", tmp_path / "shapes.asdl", env=environment)
    assert result.stdout.startswith("Drawing(")


def test_tranx_dialect():
    grammar = read_grammar(TRANX_STYLE)
    assert (grammar.root, grammar.primitives) == ("expr", ("var", "ent"))


def test_type_inclusion():
    grammar = read_grammar("item = atom | Star(atom a)\natom = One | Two | item")
    assert {member.name for member in grammar.types["atom"]} == {"One", "Two", "Star"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\nt = Wrap(t inner)", 2, "no finite tree"),
        ("t = A(t+ items)", 1, "no finite tree"),
        ("t = u\nu = t", 1, "no finite tree"),
        ("t = A\n  | B(\n u x)", 3, "'u' is not defined"),
        ("t = A | B\n\nu = A", 3, "'A' is already defined on line 1"),
        ("t = A\nt = B", 2, "'t' is already defined"),
        ("t = A(int x,\n int x)", 2, "'x' is already defined"),
        ("t = A | lower", 1, "starts with a capital"),
        ("t = A(int x\nu = B", 2, "expected"),
        ("t = A;", 1, "unexpected character"),
        ("", 1, "found the end"),
        ("".join(f"t{n} = A{n}(t{n + 1} x)\n" for n in range(200)) + "t200 = End", 1, "too deep"),
    ],
)
def test_invalid_grammar_error_has_line(text, line, cause):
    with pytest.raises(GrammarError, match=f"mine.asdl, line {line}: .*{cause}"):
        read_grammar(text, "mine.asdl")


WORDS = ["module", "attributes", "version", '"1"', "t", "u", "A", "B", "int", "optional_t", "é", "\n", "--", "#"]
SYMBOLS = [*"=|(){},?*+", "?*"]


@st.composite
def mutate_grammar(draw):
    text = draw(st.sampled_from([CPYTHON_STYLE, TRANX_STYLE]))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(st.sampled_from(["", *WORDS, *SYMBOLS])) + text[start + draw(st.integers(0, 8)) :]


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(WORDS + SYMBOLS)).map(" ".join) | mutate_grammar())
def test_arbitrary_text_parses_or_raises_with_line(text):
    try:
        result = read_grammar(text)
    except GrammarError as error:
        result = error
    assert isinstance(result, Grammar) or 1 <= result.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("line", "syntax", "dialect"),
    [
        ("t = A(List[string] names)", "List[string]", "Oils"),
        ("t = A(Dict[string, List[int]] table)", "Dict[string, List[int]]", "Oils"),
        ("t = (Optional[int] size)", "Optional[int]", "Oils"),
        ("t = A | Quoted %word", "Quoted %word", "Oils"),
        ("t = A | B generate [integers]", "generate [integers]", "Oils"),
        ("use core value { Obj }", "use core value {", "Oils"),
        ("t = A(list<int> sizes)", "list<int>", "generic-type"),
        ("t = A(string[] names)", "string[]", "generic-type"),
        ("t = A(Other.name name)", "Other.name", "Zephyr"),
    ],
)
def test_unsupported_dialect_is_named(line, syntax, dialect):
    with pytest.raises(GrammarError, match=rf"line 2: '{re.escape(syntax)}' belongs to the {dialect} dialect"):
        read_grammar(f"module M {{\n{line}\n}}")


def test_keywords_are_valid_field_and_constructor_names():
    grammar = read_grammar("t = A(int module, int attributes, version v)\nversion = V")
    assert str(grammar.constructors["A"]) == "A(int module, int attributes, version v)"


def test_restoring_an_asdl_language_does_not_import_lark():
    script = (
        "import sys; from astgen.languages import restore_language;"
        "language = restore_language('asdl', 't = A(int x)', {}); language.render(language.sample(0));"
        "print('lark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
