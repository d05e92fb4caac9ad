from random import Random

import pytest

import astgen
from astgen.errors import CodeError, IllegalActionError
from astgen.languages.logic import PlainLambda
from astgen.semantics import Subtypes, type_of

FORMS = {
    "lambda": [
        "( lambda $0 e ( and ( train $0 ) ( to $0 ci0 ) ( not ( on $0 da0 ) ) ) )",
        "( argmin $0 ( exists $1 ( to $0 $1 ) ) ( price $0 ) )",
    ],
    "lambda-jia": [
        "( _lambda $0 e ( _and ( _train $0 ) ( _to $0 new_delhi:_ci ) ( _< ( _price $0 ) 50:_do ) ) )",
        "( _count $0 ( _or ( _train $0 ) ( _bus $0 ) ) )",
    ],
    "lambda-typed": [
        "(lambda $0:e (and:<t*,t> (lake:<l,t> $0) (not:<t,t> (in:<lo,<lo,t>> $0 kerala:s))))",
        "(argmax:<<e,t>,<<e,i>,e>> (lambda $0:e (lake:<l,t> $0)) (lambda $1:e (depth:<l,i> $1)))",
    ],
    "prolog": [
        "_answer ( A , ( _lake ( A ) , \\+ _in ( A , B ) , _const ( B , _town ( ' new delhi ' , _ ) ) ) )",
        "_answer ( A , _count ( B , ( _lake ( B ) ; _in ( B , C ) ) , A ) )",
    ],
    "dcs": [
        "( call pick ( ( lambda s ( call keep ( var s ) ( string ! = ) ( date 2020 1 -1 ) ) ) en.trip ) )",
        "( call keep en.trip ( number 3 en.hour ) ( time 9 30 ) )",
    ],
}
ONTOLOGY = ["((lo e) (l lo) (s lo)) // types", "(kerala:s chilika:l count:<<e,t>,i>)"]


def fit_language(name):
    language = astgen.language(name)
    return language.fit_to_trees(map(language.parse, FORMS[name]), ONTOLOGY if name == "lambda-typed" else ())


@pytest.mark.parametrize("name", FORMS)
def test_form_round_trip(name):
    language = fit_language(name)
    for form in FORMS[name]:
        assert language.render(language.replay(language.actions(language.parse(form)))) == form


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("create_language", [astgen.language, fit_language])
def test_samples_are_closed_and_round_trip(name, create_language):
    language, rng = create_language(name), Random(0)
    for _ in range(150):
        tree = language.sample(rng, 60)
        assert language.parse(language.render(tree)) == tree
        if isinstance(language, PlainLambda):
            assert not language.term(tree).free_variables
        if name == "lambda-typed":
            assert type_of(language.term(tree), Subtypes(language.signature.parents))


@pytest.mark.parametrize(
    ("name", "form", "reason"),
    [
        ("lambda", "( lambda $0 e ( train $1 ) )", "not bound"),
        ("lambda", "( lambda $0 e ( and ( exists $1 ( train $1 ) ) ( train $1 ) ) )", "not bound"),
        ("lambda", "( lambda $0 e ( train $0 $0 ) )", "at most 1"),
        ("lambda", "( lambda $0 e ( to $0 ) )", "needs more"),
        ("lambda", "( lambda $0 e ( to $0 da0 ) )", "ill-typed"),
        ("lambda", "( lambda $0 e ( price $0 ) )", "no formula price"),
        ("lambda-jia", "( _lambda $0 e ( _and $0 ) )", "cannot stand as a formula"),
        ("lambda-jia", "( _lambda $0 e ( _boat $0 ) )", "no formula _boat"),
        ("lambda-typed", "(depth:<l,i> kerala:s)", "type s stands where l"),
        ("lambda-typed", "(depth:<l,i> atlantis:l)", "expects symbol"),
        ("lambda-typed", "(in:<lo,<lo,t>> kerala:s)", "needs more"),
        ("lambda-typed", "(count:<<e,t>,i> (lambda $0:e (depth:<l,i> $0)))", "type i stands where t"),
        ("lambda-typed", "(count:<<e,t>,i> (lambda $0:s (lake:<l,t> $0)))", "type s stands where l"),
        ("prolog", "_answer ( A , ( _lake ( B ) ) )", "a variable that its goal lacks"),
        ("prolog", "_answer ( A , ( _in ( A ) ) )", "needs more"),
        ("dcs", "( ( lambda s ( var s ) ) ( var s ) )", "no variable is bound"),
        ("dcs", "( call pick ( time 1 2 ) en.trip )", "at most 1"),
    ],
)
def test_constraints_reject_invalid_forms(name, form, reason):
    language = fit_language(name)
    with pytest.raises(IllegalActionError, match=reason):
        language.replay(language.actions(language.parse(form)))


@pytest.mark.parametrize(
    ("name", "first", "second", "is_equivalent"),
    [
        ("lambda", "(lambda $0 e (and (to $0 a) (to $0 b)))", "(lambda $v0 e (and (to $v0 b) (to $v0 a)))", True),
        ("lambda", "(lambda $0 e (exists $1 (to $0 $1)))", "(lambda $1 e (exists $0 (to $0 $1)))", False),
        ("lambda", "(lambda $0 e (exists $1 (to $0 $1)))", "(lambda x e (exists y (to x y)))", True),
        ("lambda", "(< a b)", "(< b a)", False),
        ("lambda-typed", "(or:<t*,t> a:t b:t)", "(or:<t*,t> b:t a:t)", True),
        ("prolog", "ans(A, (p(A, B), p(B, C), q(C)))", "ans(X, (q(A), p(Y, A), p(X, Y))).", True),
        ("prolog", "ans(A, (p(A, B), q(B)))", "ans(A, (p(B, A), q(B)))", False),
        ("dcs", "((lambda s (var s)) a)", "((lambda x (var x)) a)", True),
        ("dcs", "(call f a b)", "(call f b a)", False),
    ],
)
def test_equivalence(name, first, second, is_equivalent):
    language = astgen.language(name)
    assert (language.canonical(language.parse(first)) == language.canonical(language.parse(second))) == is_equivalent


def test_pretty_prints_mathematical_notation():
    for name, form in (
        ("lambda", "( lambda $0 e ( and ( flight $0 ) ( to $0 PRG ) ) )"),
        ("lambda-jia", "( _lambda $0 e ( _and ( _flight $0 ) ( _to $0 PRG:_ci ) ) )"),
        ("lambda-typed", "(lambda $0:e (and:<t*,t> (flight:<e,t> $0) (to:<e,<e,t>> $0 PRG:e)))"),
    ):
        language = astgen.language(name)
        assert language.pretty(language.parse(form)) == "λx. flight(x) ∧ to(x, PRG)"


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    "code", ["", "( p ( a )", "( )", ") p (", "p(" * 1_500 + "a" + ")" * 1_500, "\\+ (" * 100 + "p(a)" + ")" * 101]
)
def test_malformed_code_raises_code_error(name, code):
    with pytest.raises(CodeError):
        astgen.language(name).parse(code)


@pytest.mark.parametrize("name", FORMS)
def test_saved_model_keeps_signature(name, tiny, tmp_path):
    rows = [(f"request {number}", form) for number, form in enumerate(FORMS[name])]
    model = astgen.train(data=rows, language=name, out=tmp_path, steps=1, settings=tiny, quiet=True)
    assert model.language.symbols
    for candidate in [*model.sample("kerala new delhi $7", 40, seed=0), *model.candidates("request")]:
        assert model.language.replay(model.language.actions(model.language.parse(candidate.code))) == candidate.tree
        applied = {node.children[0] for node in candidate.tree.walk() if getattr(node, "constructor", "") == "Apply"}
        assert {name for name in applied if not name.startswith("$")} <= set(model.language.symbols)


def test_dcs_filters_and_unions_commute():
    dcs = astgen.language("dcs")

    def parse_filters(inner, outer):
        return dcs.parse(f"( call SW.filter ( call SW.filter en.all {inner} ) {outer} )")

    red, near = "( string red )", "( string near ) ( string = ) ( call SW.concat {} {} )"
    first, second = parse_filters(red, near.format("en.a", "en.b")), parse_filters(near.format("en.b", "en.a"), red)
    assert dcs.canonical(first) == dcs.canonical(second) == dcs.canonical(dcs.sort_operands(first))
    assert dcs.sort_operands(parse_filters(red, "( string big )")) == dcs.sort_operands(
        parse_filters("( string big )", red)
    )
    assert dcs.canonical(first) != dcs.canonical(parse_filters(red, near.format("en.a", "en.c")))
