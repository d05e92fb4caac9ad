import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import ApplyRule, AstgenError, Copy, GenToken, Reduce, Tree
from astgen.errors import CodeError, IllegalActionError
from astgen.grammar import MAX_DEPTH, read_grammar
from astgen.transition import Constraints, TransitionSystem, complete_derivation, sample_derivation

ROBOT = """
plan = Plan(move+ moves, string? note)
move = Step(int count) | Loop(int times, move* body) | Turn(side side) | Say(identifier name, string* words)
side = Left | Right
"""


@pytest.fixture(scope="module")
def robot():
    return TransitionSystem(read_grammar(ROBOT))


def test_the_oracle_goes_top_down_and_left_to_right(asdl):
    language = asdl(ROBOT)
    actions = language.actions(language.parse("Plan([Loop(3, [Step(1)])], None)"))
    opening = [ApplyRule("Plan"), ApplyRule("Loop"), GenToken("3"), ApplyRule("Step"), GenToken("1")]
    assert actions == [*opening, Reduce(), Reduce(), Reduce()]


def test_a_value_is_put_together_from_pieces(robot):
    pieces = [Copy("4", (0, 1), last=False), GenToken("2")]
    tree = robot.replay([ApplyRule("Plan"), ApplyRule("Step"), *pieces, Reduce(), Reduce()])
    assert tree == Tree("Plan", ((Tree("Step", ("42",)),), None))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (
            [ApplyRule("Plan"), ApplyRule("Turn"), Reduce()],
            r"Turn.side \(side\) expects ApplyRule of Left, Right; found Re",
        ),
        ([ApplyRule("Plan"), Reduce()], "Plan.moves .* expects ApplyRule of .*Step"),
        ([ApplyRule("Plan"), ApplyRule("Step"), ApplyRule("Left")], "expects GenToken or Copy"),
        ([ApplyRule("Plan"), GenToken("x")], "found GenToken"),
        (
            [ApplyRule("Plan"), ApplyRule("Step"), GenToken("1"), Reduce(), GenToken("a", False), Reduce()],
            "found Reduce",
        ),
        ([ApplyRule("Plan")], "found the end of the actions"),
        ([ApplyRule("Plan"), ApplyRule("Step"), GenToken("1"), Reduce(), Reduce(), Reduce()], "is complete"),
    ],
)
def test_an_illegal_action_says_what_was_expected(robot, actions, message):
    with pytest.raises(IllegalActionError, match=message):
        robot.replay(actions)


def test_a_state_can_be_continued_in_two_ways(robot):
    fork = robot.run([ApplyRule("Plan"), ApplyRule("Turn")])
    assert robot.legal_moves(fork) == [ApplyRule("Left"), ApplyRule("Right")]
    trees = [complete_derivation(robot, robot.apply(fork, move), 10).tree for move in robot.legal_moves(fork)]
    assert list(map(repr, trees)) == ["Plan([Turn(Left)], None)", "Plan([Turn(Right)], None)"]


@given(st.integers(0, 10_000), st.integers(5, 60))
def test_shortest_is_the_length_of_the_closing_from_every_state(robot, seed, budget):
    walked = sample_derivation(robot, Random(seed), budget)
    assert walked.step_count <= budget
    for state in walked.list_history():
        assert complete_derivation(robot, state, budget).step_count == state.step_count + state.min_remaining_steps


def test_a_budget_below_the_smallest_tree_is_refused(robot):
    with pytest.raises(AstgenError, match="in 4 actions"):
        sample_derivation(robot, Random(0), 4)


def test_the_work_of_a_step_does_not_grow_with_the_list(python):
    def instructions(items):
        actions = python.actions(python.parse(f"f([{'x, ' * items}], {', '.join(f'k{n}=0' for n in range(items))})"))
        events = []
        previous = sys.getprofile()
        sys.setprofile(lambda *_: events.append(None))
        try:
            state = python.system.run(actions)
        finally:
            sys.setprofile(previous)
        assert state.tree is not None
        return len(events) / len(actions)

    assert instructions(2_000) < 1.1 * instructions(50)


def test_a_step_shares_the_items_before_it(python):
    states = python.system.run(python.actions(python.parse(f"[{'None, ' * 2000}]"))).list_history()
    assert states[1501].frame.items[1] is states[1500].frame.items


def test_deep_nesting_meets_a_clear_limit(asdl):
    language = asdl("e = Add(e l, e r) | One")

    def nested(depth):
        return "Add(" * (depth - 1) + "One" + ", One)" * (depth - 1)

    tree = language.parse(nested(MAX_DEPTH))
    assert language.replay(language.actions(tree)) == tree
    assert language.render(tree) == nested(MAX_DEPTH)
    with pytest.raises(CodeError, match="150 nodes deep"):
        language.parse(nested(1_500))
    with pytest.raises(CodeError, match="150 nodes deep"):
        language.replay([ApplyRule("Add")] * 1_500)
    for _ in range(1_500):
        tree = Tree("Add", (tree, Tree("One")))
    with pytest.raises(CodeError, match="150 nodes deep"):
        language.render(tree)


def test_constraints_inherit_scope_and_thread_facts():
    rules = Constraints(scope=0, facts=frozenset())

    @rules.on("open", "Loop")
    def one_level(site):
        site.require(site.scope == 0, "loops do not nest")
        site.scope = 1

    @rules.on("fill", "Say.name")
    def once(site):
        site.require(site.value not in site.facts, "said twice")
        site.facts |= {site.value}

    system = TransitionSystem(read_grammar(ROBOT), rules)
    inside = system.run([ApplyRule("Plan"), ApplyRule("Loop"), GenToken("2")])
    assert ApplyRule("Loop") not in system.legal_moves(inside)
    assert ApplyRule("Loop") in system.legal_moves(system.apply(inside, Reduce()))
    again = system.run([*inside.actions, ApplyRule("Say"), GenToken("a"), Reduce(), Reduce(), ApplyRule("Say")])
    assert system.legal_moves(again, [Copy("a", (0, 1)), GenToken("b")]) == [GenToken("b")]


def test_a_hook_on_an_unknown_field_is_refused():
    rules = Constraints()
    rules.on("fill", "Say.nmae")(print)
    with pytest.raises(AstgenError, match=r"Say\.nmae"):
        TransitionSystem(read_grammar(ROBOT), rules)


def test_closing_steps_back_from_a_debt_that_it_cannot_pay(python):
    actions = python.actions(python.parse("def f():\n def g():\n  nonlocal late\n late = 1"))
    owing = python.system.run(actions[: actions.index(GenToken("late")) + 3])
    closed = complete_derivation(python.system, owing, 40)
    assert closed.step_count <= 40
    assert python.render(closed.tree).startswith("def f():\n\n    def g():")
    compile(python.render(closed.tree), "closed", "exec")
