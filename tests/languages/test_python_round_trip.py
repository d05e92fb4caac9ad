"""Source text to actions and back, under the current grammar and under the grammar of saved models."""

import ast
import json
import sysconfig
import tokenize
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen import Tree
from astgen.errors import CodeError, IllegalActionError
from astgen.languages import restore_language
from astgen.languages.python.ast_schema import KNOWN_FIELDS

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

SOURCES = [
    "",
    "f()",
    "return",
    "continue",
    "await x",
    "def f(a, /, *, b, c=1): ...",
    "async def f(a: int = 1, *rest: *Ts, key, **more: str) -> None:\n async with a as b, c: pass",
    "{**base, 1: 2}",
    "match cmd:\n case [head, *_]: pass",
    "match x:\n case {1: a, **b} | C(a, k=b) if b: pass\n case -1 | 2 - 3j | None | m.N: pass\n case _ as y: pass",
    "try: pass\nexcept* (A, B) as e: pass",
    "try: pass\nexcept A: pass\nexcept: pass\nelse: pass\nfinally: pass",
    '[1, 1.0, True, "1", b"1", u"1", 1e999, 2j, "", " ", ..., b"\\xff"]',
    'def f():\n """Two  spaces.\n\n And a blank line.\n """',
    r"""print(f"{row['id']}: \"x\"")""",
    r"f'{x!r:>{width}}{{}}\n{(lambda: 1)()}{ {1}}{y=}'",
    "[y for x in z if (y := f(x))]",
    "(await x async for x in y)",
    "with ((a, b)): pass",
    "(x): int\nx.y: int = 1\ndel a, (b, [c.d]), e[1:2, ::3]",
    "a, *b = c = yield",
    "from __future__ import annotations\nfrom .. import a as b\nfrom os import *\nimport a.b as c",
    "def f():\n def g():\n  nonlocal x\n x = 1",
    "@a.b\n@c(1)\nclass C(B, metaclass=M): pass",
    "if a: pass\n" + "elif b: pass\n" * 60 + "else: pass",
    "type A[T: int, *Ts, **P] = list[T]\ndef f[T](x: T): pass",
    r"""f'{"\n".join(f'{x}' for x in y)}'""",
    "class C[T = int]: pass",
    "t'{x!r:>{y}} and'",
    "from .__future__ import x\nfrom .__future__ import *",
    "x = a + b - c * d @ e / f % g // h ** i << j >> k | m ^ n & -o, +p, ~q, not r",
    "x = a == b != c < d <= e > f >= g is h is not i in j not in k",
    "x += (a and b or c if d else {e}), {k: v for k in y}, {k for k in y}, (a or b)[c].d",
    "(a + b).c, d[e], [f, *g] = h(*i, **j, k=(yield from m))",
    "while a: break\nelse: assert b, c\nfor a in b: raise c from d\nraise",
    "async def f():\n global g\n async for a in b: return a",
    "try: pass\nexcept A, B: pass",
    "try: pass\nfinally: pass",
    "x: int = yield y",
    "try: pass\nexcept* A: pass\nelse: pass\nfinally: pass",
    "for a in b: pass\nelse: pass\nasync for a in b: pass\nelse: pass\nwith a as b: pass",
    "@a\ndef f[T = int, *Ts = *a, **P = b](a, b=False, *c, d, **e) -> T: return f'{a!s}{b!a}'",
    "@a\nasync def f[T](): pass\nclass C[T]: pass",
    "match x:\n case [True, *a] as b: pass",
    "match x:\n case -1 + 2j | {a.b: _} | C(): pass",
    "t'{a * b}{ {1}}{(lambda: 1)}'",
    "class A:\n def f(__x, _B__x, __y__, _A__y__): pass",
    "def f():\n _A__x = 1\n class A:\n  def g():\n   nonlocal __x",
    "try: pass\nexcept: global x\nelse: x = 1",
]
# Each source, and a description of the construct that the grammar of release 0.3.1 lacks.
NEW_SOURCES = {
    "lazy import csv, os.path as p": "lazy import",
    "if a:\n with b:\n  lazy from ..c import d as e": "lazy from",
    "lazy from .__future__ import x": "lazy from",
    "try: pass\nfinally: pass\nlazy import __future__": "lazy import",
    "[*row for row in grid]": "unpacking in a comprehension",
    "{*(a or b) for a in c}": "unpacking in a comprehension",
    "f(*a async for a in b)": "unpacking in a comprehension",
    "{**(a or b) for a in c if a}": "unpacking in a comprehension",
    "match x:\n case +1: pass": "unary plus",
    "match x:\n case {+1.5: a, -1.5: b} | [+2j, a, b]: pass": "unary plus",
    "match x:\n case +1 - 2j: pass": "unary plus",
    't"{price*qty}"': "source text of a t-string",
    't"{ a !r:>{b}} {c = } {(d)} {0x1F} {e, f} {1_0}"': "source text of a t-string",
    't\'{"a"}{t"{b+c}" }\'': "source text of a t-string",
    "if x:\n t'''{a  # comment\n + b}'''": "source text of a t-string",
}


@pytest.fixture(scope="module")
def saved_python():
    """Python under the grammar of release 0.3.1."""
    return restore_language("python", Path(__file__).with_name("python_0_3_1.asdl").read_text(encoding="utf-8"), {})


def assert_round_trip(language, source):
    printed = language.render(language.replay(language.actions(language.parse(source))))
    assert ast.dump(ast.parse(printed)) == ast.dump(ast.parse(source))
    return printed


def list_node_classes(base):
    return [cls for child in base.__subclasses__() for cls in list_node_classes(child)] or [base]


# Other parser modes, comments, contexts and deprecated classes, none of which the reader visits.
UNVISITED_CLASSES = {"Interactive", "Expression", "FunctionType", "TypeIgnore", "Load", "Store", "Del"}
NODE_CLASSES = [
    cls
    for cls in list_node_classes(ast.AST)
    if cls.__module__ == "ast" and cls.__name__ not in UNVISITED_CLASSES and not cls.__doc__.startswith("Deprecated")
]


@pytest.mark.parametrize("source", [*SOURCES, *NEW_SOURCES])
def test_round_trip(python, source):
    assert_round_trip(python, source)


def test_saved_grammar_round_trip(saved_python):
    for source in SOURCES:
        assert_round_trip(saved_python, source)


@pytest.mark.parametrize(("source", "construct"), NEW_SOURCES.items())
def test_saved_grammar_rejects_new_syntax_by_name(saved_python, source, construct):
    with pytest.raises(CodeError, match=f"grammar cannot represent .*{construct}"):
        saved_python.parse(source)


def test_bundled_grammars_round_trip():
    configs = [json.loads(path.read_bytes()) for path in Path(astgen.__file__).parent.glob("bundled/*/model.json")]
    grammars = {config["grammar"] for config in configs if config["language"] == "python"}
    assert grammars
    for grammar in grammars:
        assert_round_trip(restore_language("python", grammar, {}), "import a\nprint(t'{[b for b in a]}')")


def test_sources_cover_every_constructor(python):
    trees = map(python.parse, [*SOURCES, *NEW_SOURCES])
    assert set(python.grammar.constructors) - {node.constructor for tree in trees for node in tree.nodes()} == set()


def test_reader_knows_every_ast_class_and_field():
    assert {cls: cls._fields for cls in NODE_CLASSES} == KNOWN_FIELDS


def test_sources_cover_every_ast_class_and_field():
    nodes = [node for source in [*SOURCES, *NEW_SOURCES] for node in ast.walk(ast.parse(source))]
    assert set(NODE_CLASSES) <= set(map(type, nodes))
    covered = {(type(node), field) for node in nodes for field, value in ast.iter_fields(node) if value}
    uncovered = {(cls, field) for cls in NODE_CLASSES for field in cls._fields} - covered
    assert {(cls, field) for cls, field in uncovered if field not in ("type_comment", "type_ignores")} == set()


def test_unknown_node_field_or_operator_is_rejected_by_name(python, monkeypatch):
    """Alters each node of each source in turn, so that no path through the reader can skip the check."""
    parse = ast.parse
    for source in [*SOURCES, *NEW_SOURCES]:
        module = parse(source)
        with monkeypatch.context() as patch:
            patch.setattr(ast, "parse", lambda _, module=module: module)
            for node in [node for node in ast.walk(module) if type(node) in NODE_CLASSES][:100]:
                cls = type(node)
                with monkeypatch.context() as node_patch:
                    node_patch.setitem(vars(node), "_fields", (*cls._fields, "is_eager"))
                    with pytest.raises(CodeError, match=rf"ast\.{cls.__name__}\.is_eager"):
                        python.parse(source)
                with monkeypatch.context() as node_patch:
                    node_patch.delitem(KNOWN_FIELDS, cls)
                    with pytest.raises(CodeError, match=rf"unknown node or operator ast\.{cls.__name__}$"):
                        python.parse(source)


@pytest.mark.parametrize(
    ("pattern", "operator"), [("-1", ast.Invert()), ("1 + 2j", ast.Mult())], ids=["unary", "binary"]
)
def test_unexpected_pattern_operator_is_rejected_by_name(python, monkeypatch, pattern, operator):
    module = ast.parse(f"match x:\n case {pattern}: pass")
    module.body[0].cases[0].pattern.value.op = operator
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda _: module)
        with pytest.raises(CodeError, match=type(operator).__name__):
            python.parse("")


@given(st.text() | st.binary() | st.integers(min_value=0) | st.floats(min_value=0, allow_infinity=False))
def test_literal_keeps_its_value(python, value):
    assert ast.literal_eval(assert_round_trip(python, f"[{value!r}]")) == [value]


@given(st.lists(st.sampled_from(["", " ", "\t", "\n", "\\\n", " # comment\n"]), min_size=4, max_size=4))
def test_template_string_keeps_expression_whitespace(python, gaps):
    assert_round_trip(python, "t'''{{{}a{}*{}'b'{}}}'''".format(*gaps))


@pytest.mark.parametrize(
    ("first", "second"), [("import csv", "lazy import csv"), ("t'{a*b}'", "t'{a * b}'"), ("1", "1.0"), ("1", "True")]
)
def test_different_code_is_not_an_exact_match(python, first, second):
    assert python.canonical(python.parse(first)) != python.canonical(python.parse(second))


def test_very_long_integer_is_printed_in_hexadecimal(python):
    assert python.render(python.parse("0x" + "f" * 5000)) == "0x" + "f" * 5000


def test_negative_constant_is_parenthesized(python):
    power = Tree("BinOp", (Tree("Int", ("-2",)), Tree("Pow"), Tree("Int", ("2",))))
    module = Tree("Module", ((Tree("Expr", (power,)),),))
    assert python.render(module) == "(-2) ** 2"
    with pytest.raises(IllegalActionError):
        python.replay(python.actions(module))


@pytest.mark.parametrize(
    "source",
    ["x = (", "a\0b", "'\ud800'", "+".join("x" * 200), "-" * 100_000 + "x", "lazy from a import *", "x = *a"],
    ids=lambda source: ascii(source[:20]),
)
def test_unreadable_code_raises_code_error(python, source):
    with pytest.raises(CodeError):
        python.parse(source)


def test_stdlib_round_trip(python):
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[::25]
    assert len(paths) > 3
    for path in paths:
        with tokenize.open(path) as file:
            assert_round_trip(python, file.read())
