import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen import Tree
from astgen.errors import CodeError
from astgen.grammar import read_grammar
from astgen.languages.notation import Notation

LANGUAGE = Notation(
    read_grammar("""
    colour
    scene = Scene(thing* things, thing? focus, identifier? name)
    thing = None | Box(int side, float? weight) | Label(string text, colour ink) | Group(thing+ parts) | Pair(pair)
    pair = (thing?* first, string* second)
    """)
)


@given(st.integers())
def test_sample_round_trip(seed):
    tree = LANGUAGE.sample(seed)
    assert LANGUAGE.parse(LANGUAGE.render(tree)) == tree


def test_samples_reach_every_constructor():
    reached = {getattr(node, "constructor", "") for seed in range(60) for node in LANGUAGE.sample(seed).walk()}
    assert reached >= set(LANGUAGE.grammar.constructors)


@given(st.text(), st.text())
def test_arbitrary_text_round_trip(text, ink):
    tree = Tree("Scene", ((Tree("Label", (text, ink)),), Tree("None"), "None"))
    assert LANGUAGE.parse(LANGUAGE.render(tree)) == tree


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("Scene([Ball], None, None)", "expected thing .*found Ball"),
        ("Scene(None, None, None)", "needs a list"),
        ("Scene([Box(1)], None, None)", "given 1 values"),
        ("Scene([Box([], 1)], None, None)", "expected int"),
        ("Scene([", "not constructor notation"),
    ],
)
def test_parse_error_names_cause(code, message):
    with pytest.raises(CodeError, match=message):
        LANGUAGE.parse(code)


SAY = Notation(read_grammar("t = Say(string text)"))


@given(st.text('a\\"\né😀\ufeff\U0010ffff'))
def test_json_escapes_are_decoded(text):
    assert SAY.parse(f"Say({json.dumps(text)})") == Tree("Say", (text,))


@pytest.mark.parametrize("escapes", [r"\ud83d", r"\ude00\ud83d", r"\ud83d \ude00"])
def test_unpaired_surrogate_is_rejected(escapes):
    with pytest.raises(CodeError, match="unpaired surrogate"):
        SAY.parse(f'Say("{escapes}")')


@pytest.mark.filterwarnings("error")
def test_unknown_escape_keeps_backslash():
    assert SAY.parse(r'Say("\d\\d\t")') == Tree("Say", ("\\d\\d\t",))


def test_bool_is_true_or_false(asdl):
    language = asdl("t = Set(bool on, bool? dim, bool* flags)")
    assert {value for seed in range(20) for value in language.sample(seed).values()} == {"True", "False"}
    assert language.render(language.parse("Set(True, None, [False])")) == "Set(True, None, [False])"
    with pytest.raises(CodeError, match=r"bool.*'maybe'"):
        language.check(language.parse("Set(maybe, None, [])"))


@pytest.mark.parametrize("grammar", ["bool\nt = Set(bool on)", "t = Set(bool on)\nbool = Yes | No"])
def test_grammar_can_define_bool(asdl, grammar):
    language = asdl(grammar)
    assert language.render(language.replay(language.actions(language.parse("Set(Yes)")))) == "Set(Yes)"


def test_model_generates_bool(asdl, tiny, tmp_path):
    rows = [
        (f"turn {state} the {name}", f"Set({name}, {state == 'on'})")
        for name in ("lamp", "fan", "oven")
        for state in ("on", "off")
    ]
    language, settings = asdl("t = Set(identifier name, bool on)"), {**tiny, "learning_rate": 0.02}
    astgen.train(data=rows, language=language, out=tmp_path / "model", steps=40, settings=settings, quiet=True)
    model = astgen.load(tmp_path / "model")
    assert [model.generate(text).code for text, _ in rows] == [code for _, code in rows]
