from hypothesis import given
from hypothesis import strategies as st

from astgen.semantics import Apply, Constant, Lambda, Variable, parse_term
from astgen.semantics.normal import apply, compose, convert_to_term, normalize_term
from astgen.semantics.notation import write_term
from astgen.semantics.terms import apply_constant

NAMES = ["$a", "$b", "$c"]


@st.composite
def formulas(draw, bound, sets=(), depth=3):
    """`sets` are variables that stand for properties. Binders reuse names, to provoke variable capture."""
    individual = st.sampled_from([*map(Variable, bound), Constant("k")])
    node_type = draw(st.sampled_from(["relation", *sets, *(["and", "or", "exists"] if depth else [])]))
    if node_type == "relation":
        return apply_constant(draw(st.sampled_from("pq")), draw(individual), draw(individual))
    if node_type in sets:
        return Apply(Variable(node_type), (draw(individual),))
    if node_type == "exists":
        name = draw(st.sampled_from(NAMES))
        return apply_constant(node_type, Lambda(name, "e", draw(formulas([*bound, name], sets, depth - 1))))
    return apply_constant(node_type, *(draw(formulas(bound, sets, depth - 1)) for _ in range(2)))


properties = formulas(["$a"]).map(lambda body: Lambda("$a", "e", body))
modifiers = formulas(["$b"], ["$f"]).map(lambda body: Lambda("$f", "<e,t>", Lambda("$b", "e", body)))


@given(modifiers, modifiers, properties)
def test_apply_and_compose_match_beta_reduction(outer, inner, noun):
    expected = normalize_term(Apply(outer, (Apply(inner, (noun,)),)))
    assert apply(normalize_term(outer), apply(normalize_term(inner), normalize_term(noun))) == expected
    assert apply(compose(normalize_term(outer), normalize_term(inner)), normalize_term(noun)) == expected


@given(modifiers, st.booleans())
def test_normal_form_round_trip(term, typed):
    assert normalize_term(parse_term(write_term(convert_to_term(normalize_term(term), typed)))) == normalize_term(term)


def test_equivalent_terms_have_equal_normal_forms():
    assert normalize_term("(lambda $x (and (q $x) (and:<t*,t> true (p $x) (q $x))))") == normalize_term(
        "(lambda $y (and (p $y) (q $y)))"
    )
    assert normalize_term("size:<lo,i>") == normalize_term("(lambda $x:e (size:<lo,i> $x))")
    assert normalize_term("(lambda $x (lambda $y (p $x $y)))") != normalize_term("(lambda $x (lambda $y (p $y $x)))")
    assert normalize_term("(and a (or b c))") != normalize_term("(or a (and b c))")
