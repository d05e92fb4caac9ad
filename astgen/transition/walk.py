"""Random derivations under a language's constraints."""

from collections import Counter
from random import Random

from astgen.transition.actions import REDUCE, Action, GenToken
from astgen.transition.closing import complete_derivation
from astgen.transition.state import State
from astgen.transition.system import TransitionSystem

# Most grammars branch faster than they end, so costly actions grow rarer with depth and with the steps taken.
_DEPTH_DAMPING = 0.04
_LENGTH_DAMPING = 0.5


def sample_derivation(system: TransitionSystem, rng: Random, max_steps: int) -> State:
    """A complete derivation of at most `max_steps` actions. Every legal action can be drawn at every step."""
    state = system.start(generating=True)
    while state.tree is None:
        for action in _shuffle_actions(system, state, rng, max_steps):
            successor = system.try_apply(state, action)
            if successor is not None and successor.min_total_steps <= max_steps:
                state = successor
                break
        else:
            return complete_derivation(system, state, max_steps)
    return state


def _shuffle_actions(system: TransitionSystem, state: State, rng: Random, max_steps: int) -> list[Action]:
    slot = state.frame.slot
    weights: dict[Action, float]
    if slot.primitive is not None:
        weights = {GenToken(example): 1.0 for example in slot.primitive.examples}
    else:
        damping = _DEPTH_DAMPING * max(state.frame.depth - 1, 0) + _LENGTH_DAMPING * state.step_count / max_steps
        # Included types share the draw, so that a type with one constructor is not lost among those with many.
        declared_in = [system.grammar.constructors[name].type for name in slot.rules]
        sizes = Counter(declared_in)
        weights = {
            rule.action: (1 + rule.cost - slot.item_cost) ** (-4 * damping) / sizes[type_name] ** 0.4
            for rule, type_name in zip(slot.rules.values(), declared_in, strict=True)
        }
    if state.can_reduce:
        weights[REDUCE] = sum(weights.values()) * (1.0 if state.frame.item_count else 0.6)
    # Sorting by exponential variates draws without replacement, in proportion to the weights.
    return sorted(weights, key=lambda action: rng.expovariate(1.0) / weights[action])
