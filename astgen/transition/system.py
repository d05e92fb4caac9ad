"""One step of a derivation."""

from collections.abc import Iterable
from typing import Any

from astgen.collector import pause_garbage_collection
from astgen.errors import IllegalActionError
from astgen.grammar import DEPTH_LIMIT_MESSAGE, MAX_DEPTH, Grammar, Tree, Value
from astgen.transition.actions import REDUCE, Action, ApplyRule, Reduce
from astgen.transition.constraints import Constraints, Hook, Site
from astgen.transition.state import Frame, State
from astgen.transition.tables import Slot, compile_slots


class TransitionSystem:
    """Applies actions to immutable states, under `grammar` and `constraints`."""

    def __init__(self, grammar: Grammar, constraints: Constraints | None = None) -> None:
        self.grammar = grammar
        self.constraints = constraints or Constraints()
        self.slots = compile_slots(grammar, self.constraints)

    def start(self, generating: bool = False) -> State:
        """The empty derivation. With `generating`, the root has the constraints' scope for generated trees."""
        scope = self.constraints.generating if generating else self.constraints.scope
        return State(Frame(self.slots[0], 0, None, (), scope, scope, None, 0, 0), self.constraints.facts)

    def apply(self, state: State, action: Action) -> State:
        """The state after `action` in `state`. Raises IllegalActionError with the reason if it is not legal."""
        if state.tree is not None:
            raise IllegalActionError(f"{action} comes after the tree is complete")
        frame = state.frame
        site: Site[Any, Any] = Site()
        site.facts = state.facts
        if isinstance(action, ApplyRule):
            return _open_node(state, action, site)
        if isinstance(action, Reduce):
            if not state.can_reduce:
                raise _create_mismatch_error(state, action)
            return _add_item(state, action, frame, site, None)
        primitive = frame.slot.primitive
        if primitive is None:
            raise _create_mismatch_error(state, action)
        text = state.pieces + action.token
        if action.last and primitive.admits(text):
            return _add_item(state, action, frame, site, text)
        if not action.last and action.token and primitive.admits_piece(text):
            return State(frame, state.facts, state, action, text)
        raise IllegalActionError(f"{frame.slot} expects {frame.slot.field.type}, which {text!r} is not")

    def try_apply(self, state: State, action: Action) -> State | None:
        """The state after `action` in `state`, or None if it is not legal."""
        try:
            return self.apply(state, action)
        except IllegalActionError:
            return None

    def apply_forced(self, state: State) -> State | None:
        """The state after every action that the grammar forces, or None if the constraints reject one."""
        while action := state.forced_action:
            successor = self.try_apply(state, action)
            if successor is None:
                return None
            state = successor
        return state

    def legal_moves(self, state: State, tokens: Iterable[Action] = ()) -> list[Action]:
        """The ApplyRule and Reduce actions that are legal in `state`, and those of `tokens` that are."""
        actions = [*(rule.action for rule in state.frame.slot.rules.values()), *tokens, REDUCE]
        return [action for action in actions if self.try_apply(state, action)]

    @pause_garbage_collection()
    def run(self, actions: Iterable[Action], generating: bool = False) -> State:
        """The state after `actions`, with `generating` as in `start`. Raises IllegalActionError if one is illegal."""
        state = self.start(generating)
        for action in actions:
            state = self.apply(state, action)
        return state

    def replay(self, actions: Iterable[Action]) -> Tree:
        """The tree that `actions` build. Raises IllegalActionError if one is not legal or the tree is incomplete."""
        state = self.run(actions)
        if state.tree is None:
            raise _create_mismatch_error(state, "the end of the actions")
        return state.tree


def _open_node(state: State, action: ApplyRule, site: Site[Any, Any]) -> State:
    frame = state.frame
    slot = frame.slot
    rule = slot.rules.get(action.constructor)
    if rule is None:
        raise _create_mismatch_error(state, action)
    if frame.depth + rule.height > MAX_DEPTH:
        raise IllegalActionError(DEPTH_LIMIT_MESSAGE)
    scope = frame.scope
    if slot.on_add:
        scope = _run_hooks(slot.on_add, site, frame, scope, action.constructor)
        if scope is not frame.scope:
            frame = _update_frame(frame, frame.item_count, frame.items, scope)
    if rule.on_open:
        scope = _run_hooks(rule.on_open, site, frame, scope, action.constructor)
    if rule.first_slot is None:
        return _add_item(state, action, frame, site, rule.leaf)
    outer_cost = frame.outer_cost + slot.later_cost + slot.repeated
    return State(_begin_field(rule.first_slot, (), scope, frame, outer_cost, site), site.facts, state, action)


def _begin_field(
    slot: Slot, siblings: tuple[Value, ...], node_scope: object, parent: Frame, outer_cost: int, site: Site[Any, Any]
) -> Frame:
    site.scope, site.siblings = node_scope, siblings
    for hook in slot.on_begin:
        hook(site)
    return Frame(slot, 0, None, siblings, site.scope, node_scope, parent, parent.depth + 1, outer_cost)


def _add_item(state: State, action: Action, frame: Frame, site: Site[Any, Any], item: Tree | str | None) -> State:
    """Puts `item` in the frontier field, or reduces it on None, and closes every node that this finishes."""
    while True:
        slot, scope, parent = frame.slot, frame.scope, frame.parent
        value: Value = item
        if item is not None:
            if slot.on_fill:
                scope = _run_hooks(slot.on_fill, site, frame, scope, item)
            if slot.repeated:
                frame = _update_frame(frame, frame.item_count + 1, (item, frame.items), scope)
                return State(frame, site.facts, state, action)
        elif slot.repeated:
            value = _collect_items(frame.items)
        if slot.on_end:
            _run_hooks(slot.on_end, site, frame, scope, value)
        if parent is None:
            assert isinstance(value, Tree)
            return State(frame, site.facts, state, action, tree=value)
        values = (*frame.siblings, value)
        if slot.next is not None:
            frame = _begin_field(slot.next, values, frame.node_scope, parent, frame.outer_cost, site)
            return State(frame, site.facts, state, action)
        item, frame = Tree(slot.constructor, values), parent


def _update_frame(frame: Frame, item_count: int, items: Any, scope: object) -> Frame:
    return Frame(
        frame.slot,
        item_count,
        items,
        frame.siblings,
        scope,
        frame.node_scope,
        frame.parent,
        frame.depth,
        frame.outer_cost,
    )


def _run_hooks(hooks: tuple[Hook, ...], site: Site[Any, Any], frame: Frame, scope: object, value: object) -> object:
    site.scope, site.value, site.siblings, site.count = scope, value, frame.siblings, frame.item_count
    site.previous = frame.items and frame.items[0]
    for hook in hooks:
        hook(site)
    return site.scope


def _collect_items(items: Any) -> tuple[Tree | str, ...]:
    newest_first = []
    while items is not None:
        item, items = items
        newest_first.append(item)
    return tuple(reversed(newest_first))


def _create_mismatch_error(state: State, actual: object) -> IllegalActionError:
    slot = state.frame.slot
    expected = f"ApplyRule of {', '.join(slot.rules)}" if slot.rules else "GenToken or Copy"
    or_reduce = ", or Reduce" if state.can_reduce else ""
    return IllegalActionError(f"{slot} ({slot.field.type}) expects {expected}{or_reduce}; found {actual}")
