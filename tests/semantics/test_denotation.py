from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen.errors import CodeError
from astgen.semantics import World, parse_term

WORLD = World(
    {
        "person": ["ann", "bob", "cy"],
        "likes": [("ann", "bob"), ("bob", "cy"), ("cy", "bob"), ("ann", "cy")],
        "age": [("ann", 30), ("bob", 41), ("cy", 41)],
        "singing": ["e1", "e2"],
        "agent": [("e1", "ann"), ("e2", "bob")],
        "loud": ["e2"],
        "rain": True,
        "snow": False,
    }
)


@pytest.mark.parametrize(
    ("term", "denotation"),
    [
        ("(likes ann bob)", True),
        ("ann", {"ann"}),
        ("rain", True),
        ("snow", False),
        ("true", True),
        ("(and rain (not snow) (not false))", True),
        ("(lambda $0 (and (person $0) (implies rain (likes cy $0))))", {"bob"}),
        ("(lambda $0 (and (not (likes $0 cy)) (person $0)))", {"cy"}),
        ("(forall (lambda $0 (or (not (person $0)) (exists (lambda $1 (likes $0 $1))))))", True),
        ("(exists (lambda $1 (forall (lambda $0 (or (not (person $0)) (likes $0 $1))))))", False),
        ("(count (lambda $0 (likes ann $0)))", {2}),
        ("(argmax (lambda $0 (person $0)) (lambda $0 (age $0)))", {"bob", "cy"}),
        ("(age (argmin (lambda $0 (person $0)) age))", {30}),
        ("(argmax (lambda $0 (person $0)) (lambda $0 (count (lambda $1 (likes $0 $1)))))", {"ann"}),
        ("(sum (lambda $0 (person $0)) age)", {112}),
        ("(lambda $0 (> (age $0) 35))", {"bob", "cy"}),
        ("(lambda $0 (= $0 (the (lambda $1 (likes cy $1)))))", {"bob"}),
        ("(lambda $0 (lambda $1 (and (likes $0 $1) (likes $1 $0))))", {("bob", "cy"), ("cy", "bob")}),
        ("(lambda $0 (exists (lambda $e:v (and (singing $e) (agent $e $0) (loud $e)))))", {"bob"}),
        ("((lambda $p:<e,t> (count (lambda $0 ($p $0)))) person)", {3}),
    ],
)
def test_denotation(term, denotation):
    assert WORLD.denote(parse_term(term)) == denotation


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("(likes $0 ann)", "not bound"),
        ("(hates ann bob)", "no relation 'hates'"),
        ("(and rain hail)", "no relation 'hail'"),
        ("(age (not rain))", "expected a value, got ¬rain"),
        ("(not 5:i)", "expected a formula, got 5"),
    ],
)
def test_invalid_term_is_rejected(term, message):
    with pytest.raises(CodeError, match=message):
        WORLD.denote(parse_term(term))


ARGUMENTS = st.sampled_from(["$0", "$1", "a"])
FORMULAS = st.recursive(
    st.tuples(st.sampled_from(["r", "="]), ARGUMENTS, ARGUMENTS),
    lambda inner: (
        st.tuples(st.sampled_from(["and", "or", "implies"]), inner, inner)
        | st.tuples(st.just("not"), inner)
        | st.tuples(st.sampled_from(["exists", "forall"]), st.sampled_from(["$0", "$1"]), inner)
    ),
    max_leaves=8,
)


def format_formula(formula):
    if isinstance(formula, str):
        return formula
    if formula[0] in ("exists", "forall"):
        return f"({formula[0]} (lambda {formula[1]} {format_formula(formula[2])}))"
    return f"({' '.join(map(format_formula, formula))})"


def evaluate_by_enumeration(formula, rows, values):
    operator, *operands = formula
    if operator in ("r", "="):
        pair = tuple(values.get(operand, operand) for operand in operands)
        return pair in rows if operator == "r" else pair[0] == pair[1]
    if operator in ("exists", "forall"):
        truths = [
            evaluate_by_enumeration(operands[1], rows, {**values, operands[0]: individual}) for individual in "abc"
        ]
    else:
        truths = [evaluate_by_enumeration(operand, rows, values) for operand in operands]
    if operator == "implies":
        condition, consequence = truths
        return not condition or consequence
    return not truths[0] if operator == "not" else all(truths) if operator in ("and", "forall") else any(truths)


@given(FORMULAS, st.sets(st.sampled_from(list(product("abc", repeat=2)))))
def test_solver_matches_enumeration(formula, rows):
    world = World({"thing": "abc", "r": rows})
    expected = {
        (x, y) for x, y in product("abc", repeat=2) if evaluate_by_enumeration(formula, rows, {"$0": x, "$1": y})
    }
    assert world.denote(parse_term(f"(lambda $0 (lambda $1 {format_formula(formula)}))")) == expected
