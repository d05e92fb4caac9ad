"""Completing a derivation within a budget of actions."""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count

from astgen.errors import AstgenError
from astgen.grammar import Tree
from astgen.transition.actions import REDUCE, Action, GenToken
from astgen.transition.state import State
from astgen.transition.system import TransitionSystem

# States expanded beyond those of the shortest completion. Backtracking is cheaper than a wider search, until the
# initial state is reached.
_MAX_EXPANSIONS = 30
_MAX_EXPANSIONS_FROM_START = 10_000


def complete_derivation(
    system: TransitionSystem, state: State, max_steps: int, accept: Callable[[Tree], object] = lambda _: True
) -> State:
    """Completes `state` by the cheapest legal actions, in at most `max_steps` actions from the start.

    Constraints can make the completion longer than the grammar's, or impossible (a `nonlocal` that is never bound).
    Then an earlier state is completed instead, twice as far back each time.
    """
    history = state.list_history()
    distance = 0
    while True:
        index = max(len(history) - 1 - distance, 0)
        max_expansions = _MAX_EXPANSIONS if index else _MAX_EXPANSIONS_FROM_START
        completed = _search_completion(system, history[index], max_steps, max_expansions)
        if completed is not None and completed.tree is not None and accept(completed.tree):
            return completed
        if index == 0:
            raise AstgenError(f"no tree of this language can be built in {max_steps} actions; raise `max_steps=`")
        distance = 2 * distance or 1


def _search_completion(system: TransitionSystem, start: State, max_steps: int, max_expansions: int) -> State | None:
    """Best-first search, which without constraints goes straight to the shortest completion.

    Remaining steps count double, so that it backtracks over its last few actions and not over all of them.
    """
    frontier: list[tuple[int, int, State, Iterator[State]]] = []
    order = count(0, -1)

    def push_next(states: Iterator[State]) -> None:
        state = next(states, None)
        if state is not None and state.min_total_steps <= max_steps:
            heappush(frontier, (state.min_total_steps + state.min_remaining_steps, next(order), state, states))

    push_next(iter([start]))
    for _ in range(start.min_remaining_steps + max_expansions):
        if not frontier:
            break
        *_, state, alternatives = heappop(frontier)
        if state.tree is not None:
            return state
        push_next(alternatives)
        push_next(filter(None, map(partial(system.try_apply, state), _iterate_actions_by_cost(state))))
    return None


def _iterate_actions_by_cost(state: State) -> Iterator[Action]:
    slot = state.frame.slot
    if state.can_reduce:
        yield REDUCE
    yield from (rule.action for rule in slot.rules.values())
    if slot.primitive is not None:
        if state.pieces:
            yield GenToken("")
        yield from map(GenToken, slot.primitive.examples)
        yield GenToken(f"{slot.primitive.examples[0]}{state.step_count}")  # a name that no earlier step generated
