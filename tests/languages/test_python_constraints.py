"""The constraints admit only code that CPython compiles."""

import ast
import dataclasses
import textwrap
from pathlib import Path
from random import Random

import pytest

from astgen import ApplyRule, Copy, GenToken, Reduce
from astgen.errors import CodeError, IllegalActionError
from astgen.languages import restore_language
from astgen.languages.python.primitives import PRIMITIVES
from astgen.transition import sample_derivation

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

SPECIAL_NAMES = ("A", "__x", "_A__x", "super", "__class__", "__classdict__", "__conditional_annotations__", "lazy")


def is_compilable(code):
    """The definition of well-formed, implemented independently of the compile check."""
    nested = textwrap.indent(code, "  ")
    for source in (code, f"def f():\n while 1:\n{nested}", f"async def f():\n while 1:\n{nested}"):
        try:
            compile(source, "test", "exec", dont_inherit=True)
        except SyntaxError, SystemError:
            continue
        return True
    return False


@pytest.mark.parametrize(
    "source",
    [
        "f(a=1, a=2)",
        "def f(a, a): pass",
        "lambda a, *a: 0",
        "class C: return",
        "class C: yield",
        "def f(): break",
        "def f(): await x",
        "def f():\n async for x in y: pass",
        "async def f():\n yield\n return 1",
        "await x\nyield from y",
        "return\nfrom a import *",
        "while x:\n try: pass\n except* E: break",
        "try: pass\nexcept: pass\nexcept E: pass",
        "*a, *b = c",
        "__debug__ = 1",
        "[(yield) for x in y]",
        "[x := 1 for x in y]",
        "[x for x in (y := z)]",
        "class C: [y := 1 for x in z]",
        "x = 1\nglobal x",
        "def f(x):\n global x",
        "def f():\n global x\n x: int",
        "nonlocal x",
        "def f():\n def g():\n  nonlocal x",
        "pass\nfrom __future__ import annotations",
        "match x:\n case a: pass\n case 1: pass",
        "match x:\n case [a, a]: pass",
        "match x:\n case [a] | [b]: pass",
        "match x:\n case _ | 1: pass",
        "match x:\n case {1: a, 1.0: b}: pass",
        "match x:\n case C(k=1, k=2): pass",
        "".join(f"{' ' * n}while x:\n" for n in range(25)) + " " * 25 + "pass",
        "def f[T, T](): pass",
        "type A = (yield)",
        "def f(): lazy import a",
        "class C: lazy from a import b",
        "return\nlazy import a",
        "lazy import a\nawait b",
        "try: lazy import a\nfinally: pass",
        "try: pass\nfinally: lazy import a",
        "try: pass\nexcept* E: lazy import a",
        "try: pass\nexcept: pass\nelse:\n if x: lazy from a import b",
        "from .__future__ import x\nfrom __future__ import annotations",
        "{**(yield) for x in y}",
        "[*(x := y) for x in z]",
        "match x:\n case {+1: a, 1: b}: pass",
        f"match x:\n case 1{'0' * 400} + 1j: pass",
        "class A[__classdict__]: pass",
        "def f[**__classdict__](): pass",
        "type A[*__classdict__] = int",
        "class A:\n def f(x: int): pass\n global __classdict__",
        "class A:\n if y: x: int\n global __conditional_annotations__",
        "def f():\n super()\n global __class__",
        "class A:\n def f(__x, _A__x): pass",
        "class __A:\n def f():\n  if y: lambda _A__x, *__x: 0",
        "class A:\n def f[__x, _A__x](): pass",
        "class A[__x, _A__x]: pass",
        "class A[__x](lambda __x, _A__x: 0): pass",
        "class B:\n class A(lambda __x, _B__x: 0): pass",
        "class A:\n __x = 1\n global _A__x",
        "class A:\n def f(_A__x):\n  global __x",
        "class A:\n global _A__x\n __x: int",
        "class A:\n def f(): [__x := 1 for _A__x in y]",
        "def f():\n __x = 1\n class A:\n  def g():\n   nonlocal __x",
        "def f():\n _A__x = 1\n class A[__x]:\n  nonlocal _A__x",
    ],
    ids=lambda source: source[:60],
)
def test_constraints_reject_code_that_does_not_compile(python, source):
    assert not is_compilable(source)
    assert not python.is_well_formed(source)
    with pytest.raises(IllegalActionError):
        python.replay(python.actions(python.parse(source)))


@pytest.mark.parametrize(
    "binding",
    [
        "class __classdict__: pass",
        "__classdict__ = 1",
        "del __classdict__",
        "__\N{FULLWIDTH LATIN SMALL LETTER C}lassdict__ = 1",
        "import __classdict__.a",
        "from a import b as __classdict__",
        "match a:\n  case {**__classdict__}: pass",
    ],
)
def test_code_that_can_crash_the_compiler_is_rejected(python, binding):
    source = f"class A:\n {binding}\n class B[T]: pass"
    assert not python.is_well_formed(source)
    with pytest.raises(IllegalActionError, match="reserved inside a class"):
        python.check(python.parse(source))


def test_reserved_name_is_allowed_as_an_attribute_or_text(python):
    source = "class A:\n b.__classdict__ = '__classdict__'"
    python.check(python.parse(source))
    assert python.is_well_formed(source)


NAME = [ApplyRule("Name"), GenToken("x")]
FUNCTION = [ApplyRule("FunctionDef"), GenToken("f"), Reduce()]


@pytest.mark.parametrize(
    "actions",
    [
        [ApplyRule("Assign"), ApplyRule("Int")],
        [ApplyRule("If"), *NAME, Reduce()],
        [ApplyRule("Expr"), ApplyRule("And"), *NAME, Reduce()],
        [ApplyRule("Try"), ApplyRule("Pass"), Reduce(), Reduce()],
        [ApplyRule("Expr"), ApplyRule("Starred")],
        [ApplyRule("ClassDef"), GenToken("class")],
        [ApplyRule("ClassDef"), GenToken("cl", last=False), GenToken("ass")],
        [ApplyRule("ClassDef"), Copy("2nd-try", (0, 7))],
        [ApplyRule("Expr"), ApplyRule("Name"), GenToken("a..b")],
        [ApplyRule("Expr"), ApplyRule("Int"), GenToken("007")],
        [ApplyRule("ImportFrom"), GenToken("__future__"), ApplyRule("alias"), GenToken("braces")],
        [ApplyRule("ImportFrom"), GenToken("__future__"), ApplyRule("alias"), GenToken("barry_as_FLUFL")],
        [ApplyRule("LazyImportFrom"), GenToken("__future__")],
        [*FUNCTION, ApplyRule("Slash")],
        [*FUNCTION, ApplyRule("Star"), Reduce()],
        [*FUNCTION, ApplyRule("DefaultParam"), GenToken("a"), *NAME, ApplyRule("Param")],
        [*FUNCTION, ApplyRule("KwParam"), GenToken("a"), ApplyRule("Param")],
    ],
)
def test_last_action_is_illegal(python, actions):
    state = python.system.run([ApplyRule("Module"), *actions[:-1]])
    assert python.system.try_apply(state, actions[-1]) is None


def test_lazy_import_is_masked_in_a_function(python):
    def list_legal_actions(*actions):
        return python.system.legal_moves(python.system.run([ApplyRule("Module"), *actions]))

    assert ApplyRule("LazyImport") in list_legal_actions()
    assert ApplyRule("LazyImport") not in list_legal_actions(*FUNCTION, Reduce(), Reduce())


@pytest.mark.parametrize("source", ["", "x", "y", "x!r", "x:", "x=", "x}{x", "x}'''; t'''{x", "x # c\n", "(x", "\0"])
def test_template_source_must_spell_its_expression(python, source):
    actions = [*map(ApplyRule, ("Module", "Expr", "TemplateStr", "Interpolation")), *NAME]
    state = python.system.run(actions)
    assert python.system.try_apply(state, GenToken("(x) "))
    assert python.system.try_apply(state, GenToken(source)) is None


@pytest.mark.parametrize("template", ["[{}]", "f(k={})", "lambda: {}", "{{1: {}}}", "-{}", "x[{}:]"])
def test_deepest_trees_print_and_compile(python, template):
    source = "x"
    with pytest.raises(CodeError, match="deep"):  # noqa: PT012
        for _ in range(200):
            tree = python.parse(source)
            source = template.format(source)
    assert python.replay(python.actions(tree)) == tree
    assert is_compilable(python.render(tree))


@pytest.mark.parametrize(
    "template",
    [
        "[{} for x in y]",
        "[await x async for x in {}]",
        "{{1: {} async for x in y}}",
        "[*{} async for x in y]",
        "{{**{} async for x in y}}",
    ],
)
def test_comprehension_nesting_is_limited(python, template):
    source = "x"
    with pytest.raises(IllegalActionError, match="too many nested"):  # noqa: PT012
        for _ in range(30):
            assert is_compilable(python.render(python.replay(python.actions(python.parse(source)))))
            source = template.format(source)


def assert_walks_compile(language, walk_count):
    rng = Random(0)
    for _ in range(walk_count):
        tree = sample_derivation(language.system, rng, 200).tree
        code = language.render(tree)
        assert code
        assert is_compilable(code), code
        module = ast.parse(code)
        normalized_code = language.render(language.parse(code))
        assert ast.dump(ast.parse(normalized_code)) == ast.dump(module)
        # The printer differs from `ast.unparse` on purpose for these constructors.
        if not any(node.constructor in ("JoinedStr", "TemplateStr", "withitem") for node in tree.nodes()):
            assert normalized_code == ast.unparse(module)


def test_random_walks_compile_and_print_as_ast_unparse_does(python):
    assert_walks_compile(python, 300)


def test_random_walks_compile_under_the_saved_grammar():
    grammar = Path(__file__).with_name("python_0_3_1.asdl").read_text(encoding="utf-8")
    assert_walks_compile(restore_language("python", grammar, {}), 100)


def test_random_walks_compile_with_private_and_reserved_names(python, monkeypatch):
    for name in ("identifier", "dotted"):
        monkeypatch.setitem(PRIMITIVES, name, dataclasses.replace(PRIMITIVES[name], examples=SPECIAL_NAMES))
    assert_walks_compile(restore_language("python", python.grammar.text, {}), 200)
