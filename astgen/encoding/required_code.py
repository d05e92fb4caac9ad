"""The constraint that puts the values of a request's components at their positions in the answer.

A component's `output` is a fragment of code, such as `Minion($attack, $health)`. Its actions have two parts. The
*trigger* is the fixed beginning, here the call of `Minion`. When a derivation first produces the trigger, the remaining
actions are forced, so that no value can be wrong or misplaced. A finished derivation without the trigger is rejected.
"""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.errors import CodeError, ModelError
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.flat import Flat
from astgen.transition import Action, Copy, GenToken, Reduce, State


class _Requirement(NamedTuple):
    trigger: tuple[Action, ...]  # with one GenToken for each value
    continuation: tuple[Action, ...]


class RequiredCode(NamedTuple):
    """What a derivation has yet to produce. It is immutable, so hypotheses can share it."""

    requirements: tuple[_Requirement, ...]
    forced_actions: tuple[Action, ...] = ()  # the next actions
    recent_actions: tuple[Action, ...] = ()  # as many as the longest trigger has

    def advance(self, previous: State | None, state: State) -> RequiredCode | None:
        """What remains after the actions from `previous` to `state`, or None if nothing does."""
        remaining = self.advance(previous, state.previous) if state.previous not in (previous, None) else self
        return remaining._consume_action(state) if remaining and state.action else remaining

    def _consume_action(self, state: State) -> RequiredCode | None:
        requirements, forced_actions, recent_actions = self
        if forced_actions:
            return RequiredCode(requirements, forced_actions[1:]) if requirements or forced_actions[1:] else None
        action = state.action
        assert action is not None
        assert state.previous is not None
        if isinstance(action, GenToken | Copy):
            if not action.last:
                return self
            action = GenToken(state.previous.pieces + action.token)
        recent_actions = (*recent_actions, action)[-max(len(trigger) for trigger, _ in requirements) :]
        for index, (trigger, continuation) in enumerate(requirements):
            if recent_actions[-len(trigger) :] == trigger:
                return RequiredCode(requirements[:index] + requirements[index + 1 :], continuation)
        return RequiredCode(requirements, (), recent_actions)


def is_excluded(state: State, action: Action, excluded_symbols: frozenset[str]) -> bool:
    """Whether `action` at `state` writes one of the constructors or values in `excluded_symbols`."""
    if isinstance(action, GenToken | Copy):
        return action.last and f"{state.frame.slot.constructor}={state.pieces}{action.token}" in excluded_symbols
    return not isinstance(action, Reduce) and action.constructor in excluded_symbols


def build_required_code(request: EncodedRequest, vocabulary: Vocabulary) -> RequiredCode | None:
    """The constraint for the outputs of `request`, or None if it has none or the model writes tokens and not trees.

    Raises:
        ModelError: If a component's `output` is not code of the model's language.
    """
    language, requirements = vocabulary.language, []
    if isinstance(language, Flat):
        return None
    for output in request.source.outputs:
        trigger = _find_trigger(output.code, output.contrast, language)
        actions = vocabulary.derive_actions(_parse_fragment(output.code, language), request)
        while isinstance(actions[-1], Reduce):  # the model may add items, such as keyword arguments
            actions.pop()
        # A value may take several actions here, and takes one in the trigger.
        ends = [
            index for index, action in enumerate(actions, 1) if not isinstance(action, GenToken | Copy) or action.last
        ]
        continuation = tuple(actions[ends[min(len(trigger), len(ends)) - 1] :])
        with suppress(CodeError):  # a model that cannot copy has no way to write a character that it never saw
            for action in continuation:
                vocabulary.get_action_id(action, request)
            if continuation:
                requirements.append(_Requirement(trigger, continuation))
    return RequiredCode(tuple(requirements)) if requirements else None


def _find_trigger(code: str, contrast: str, language: Language) -> tuple[Action, ...]:
    """The actions that `code` and `contrast` share, up to the last value among them, or else the first action."""
    actions, other_actions = (language.actions(_parse_fragment(text, language)) for text in (code, contrast))
    length = 1
    for index, (action, other_action) in enumerate(zip(actions, other_actions, strict=False), 1):
        if action != other_action:
            break
        if isinstance(action, GenToken):
            length = index
    return tuple(actions[:length])


@lru_cache(maxsize=16)
def _parse_fragment(code: str, language: Language) -> Tree:
    """The tree of `code`, without the nodes that only wrap it, such as a module and a statement."""
    try:
        tree = language.parse(code)
    except ValueError as error:
        raise ModelError(
            f"a component's output gives {code!r}, which is not code of {language.name}: {error}"
        ) from None
    while len(items := tree.items()) == 1 and isinstance(items[0], Tree):
        tree = items[0]
    return tree
