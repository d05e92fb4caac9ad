import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen.errors import CodeError
from astgen.semantics import (
    Apply,
    Constant,
    Lambda,
    Subtypes,
    Variable,
    alpha_equivalent,
    beta_reduce,
    parse_term,
    parse_type,
    show,
    substitute,
    type_of,
)

NAMES = st.sampled_from(["$0", "$1", "$x"])
TERMS = st.recursive(
    st.builds(Variable, NAMES) | st.just(Constant("c")),
    lambda inner: st.builds(Lambda, NAMES, st.just("e"), inner) | st.builds(Apply, inner, st.tuples(inner)),
)
SUBTYPES = Subtypes({"state": "place", "river": "place"})


@given(TERMS, NAMES, TERMS)
def test_substitution_avoids_capture(term, name, value):
    expected = (
        term.free_variables - {name} | value.free_variables if name in term.free_variables else term.free_variables
    )
    assert substitute(term, {name: value}).free_variables == expected


@given(TERMS)
def test_renaming_a_bound_variable_is_alpha_equivalent(body):
    assert alpha_equivalent(Lambda("$0", "e", body), Lambda("$new", "e", substitute(body, {"$0": Variable("$new")})))


def test_alpha_equivalence_distinguishes_binders():
    assert not alpha_equivalent(parse_term("(lambda $0 (lambda $1 $0))"), parse_term("(lambda $0 (lambda $1 $1))"))


@pytest.mark.parametrize(
    ("term", "normal"),
    [
        ("((lambda $0 (lambda $1 (likes $0 $1))) $1)", "(lambda $9 (likes $1 $9))"),
        ("((lambda $p:<e,t> (exists (lambda $0 ($p $0)))) (lambda $0 (sings $0)))", "(exists (lambda $0 (sings $0)))"),
        ("((lambda $0 (lambda $1 (likes $0 $1))) ann bob)", "(likes ann bob)"),
        ("((lambda $0 ann) ((lambda $0 ($0 $0)) (lambda $0 ($0 $0))))", "ann"),
    ],
)
def test_beta_reduction(term, normal):
    assert alpha_equivalent(beta_reduce(parse_term(term)), parse_term(normal))


def test_divergent_term_is_rejected():
    with pytest.raises(CodeError, match="no normal form"):
        beta_reduce(parse_term("((lambda $0 ($0 $0)) (lambda $0 ($0 $0)))"))


@pytest.mark.parametrize(
    ("term", "expected_type"),
    [
        ("(lambda $0:e (and:<t*,t> (big:<place,t> $0) (big:<place,t> ohio:state) true:t))", "<e,t>"),
        ("(count:<<e,t>,i> (lambda $0:state (big:<place,t> $0)))", "i"),
        ("(lambda $p:<v,t> (lambda $e:v ($p $e)))", "<<v,t>,<v,t>>"),
        ("(near:<place,<place,t>> ohio:state)", "<place,t>"),
    ],
)
def test_type_inference(term, expected_type):
    assert type_of(parse_term(term), SUBTYPES) == parse_type(expected_type)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("(long:<river,t> ohio:state)", "argument of type state"),
        ("(big:<e,t> a:e b:e)", "takes no argument"),
        ("(not:<t,t> a:e)", "argument of type e"),
        ("(big:<e,t> $0)", "not bound"),
        ("(big a:e)", "no type"),
        ("(big:<e,t a:e)", "not a type"),
    ],
)
def test_ill_typed_terms(term, message):
    with pytest.raises(CodeError, match=message):
        type_of(parse_term(term), SUBTYPES)


def test_functions_are_contravariant_in_their_argument():
    assert SUBTYPES.is_subtype(parse_type("<place,t>"), parse_type("<state,t>"))
    assert not SUBTYPES.is_subtype(parse_type("<state,t>"), parse_type("<place,t>"))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("(lambda $0:e (and (flight $0) (to $0 PRG:ci)))", "λx. flight(x) ∧ to(x, PRG)"),
        ("(forall (lambda $0 (not (and (p $0) (< (f $0) 3)))))", "∀x. ¬(p(x) ∧ f(x) < 3)"),
        ("(lambda $0 (and (exists (lambda $0 (p $0))) (q $0)))", "λx. (∃y. p(y)) ∧ q(x)"),
    ],
)
def test_mathematical_notation(term, expected):
    assert show(parse_term(term)) == expected
