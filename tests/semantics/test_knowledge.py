import pytest

from astgen import CodeError
from astgen.semantics import KnowledgeBase, parse_term

LIKING_IS_KNOWING = "(forall (lambda $x (forall (lambda $y (implies (likes $x $y) (knows $x $y))))))"


def build_knowledge_base(*statements):
    world = KnowledgeBase()
    for statement in statements:
        world.tell(parse_term(statement))
    return world


def find_satisfiers(world, condition):
    return world.ask(parse_term(f"(lambda $x {condition})"))


@pytest.mark.parametrize("order", [1, -1])
def test_postulates_apply_in_any_order(order):
    known_is_famous = "(forall (lambda $y (implies (exists (lambda $x (knows $x $y))) (famous $y))))"
    world = build_knowledge_base(*[LIKING_IS_KNOWING, known_is_famous, "(likes ann bob)"][::order])
    assert (find_satisfiers(world, "(knows $x bob)"), find_satisfiers(world, "(famous $x)")) == ({"ann"}, {"bob"})
    assert world.ask(parse_term("(knows bob ann)")) is False


def test_exists_creates_witness_only_if_unsatisfied():
    someone_sings = "(exists (lambda $x (sings $x)))"
    assert find_satisfiers(build_knowledge_base("(sings bob)", someone_sings), "(sings $x)") == {"bob"}
    assert find_satisfiers(build_knowledge_base(someone_sings, someone_sings), "(sings $x)") == {"_1"}


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("(and (sings ann) (likes ann bob))", "contradiction: knows.ann, bob."),
        ("(and (sings ann) (not (sings cy)))", "contradiction"),
        ("(and (sings ann) (or (dances ann) (dances bob)))", "does not say which facts hold"),
        ("(lambda $x (sings $x))", "cannot be told"),
        ("(sings $x)", "not bound"),
        ("(and (sings ann) false)", "contradiction"),
        ("(and (sings ann) rain (not rain))", "contradiction: rain"),
        ("(and (sings ann) (or rain snow))", "does not say which facts hold"),
        ("cy", "not a formula; write cy:t"),
        ("42", "not a formula"),
        ("sings:<e,t>", "not a formula"),
        ("(forall (lambda $x (implies (sings $x) (exists (lambda $y (and (sings $y) (taught $y $x)))))))", "still"),
    ],
)
def test_rejected_statement_is_rolled_back(statement, message):
    world = build_knowledge_base(LIKING_IS_KNOWING, "(not (knows ann bob))", "(sings cy)")
    with pytest.raises(CodeError, match=message):
        world.tell(parse_term(statement))
    world.tell(parse_term("(sings di)"))
    assert find_satisfiers(world, "(sings $x)") == {"cy", "di"}
    assert world.ask(parse_term("rain")) is False


@pytest.mark.parametrize(
    ("statements", "question", "expected"),
    [
        (["rain"], "rain", True),
        (["rain:t"], "rain", True),
        (["rain"], "rain:t", True),
        ([], "rain", False),
        (["rain"], "(and rain (not snow))", True),
        (["(and rain wind)"], "wind", True),
        (["(implies rain wet)"], "wet", False),
        (["(implies wet (slips bob))", "(implies rain wet)", "rain"], "(slips bob)", True),
        (["(forall (lambda $x (implies (sings $x) noise)))", "(sings bob)"], "noise", True),
        (["rain", "(or rain snow)"], "snow", False),
        (["rain"], "(rain paris)", False),
        (["(rain paris)"], "rain", False),
        (["rain", "(likes ann rain)"], "(lambda $x (likes ann $x))", {"rain"}),
        (["(sings bob)"], "bob", {"bob"}),
    ],
)
def test_propositions(statements, question, expected):
    assert build_knowledge_base(*statements).ask(parse_term(question)) == expected
