"""A partial derivation. States are never modified, and share all but their newest frame."""

from dataclasses import dataclass
from typing import Any

from astgen.grammar import Tree, Value
from astgen.transition.actions import Action, ApplyRule
from astgen.transition.tables import Slot


@dataclass(slots=True, eq=False, repr=False)
class Frame:
    """An open node, and the field of it that is being filled."""

    slot: Slot
    item_count: int  # the field's finished items
    items: Any  # those items as a linked list: (newest, rest) or None
    siblings: tuple[Value, ...]  # the node's finished fields
    scope: object
    node_scope: object
    parent: Frame | None
    depth: int
    outer_cost: int  # the fewest actions that finish the tree once this node is closed


class State:
    """`frame` is the frontier. Once `tree` is set, the derivation is complete."""

    __slots__ = ("action", "can_reduce", "facts", "frame", "pieces", "previous", "step_count", "tree")

    def __init__(
        self,
        frame: Frame,
        facts: object,
        previous: State | None = None,
        action: Action | None = None,
        pieces: str = "",
        tree: Tree | None = None,
    ) -> None:
        self.frame = frame
        self.facts = facts
        self.previous = previous
        self.action = action
        self.pieces = pieces  # the text of an unfinished value
        self.tree = tree
        self.step_count: int = previous.step_count + 1 if previous else 0
        self.can_reduce = (frame.item_count > 0 or not frame.slot.required) and not pieces

    @property
    def forced_action(self) -> ApplyRule | None:
        """The next action, if the grammar leaves no choice."""
        return None if self.can_reduce or self.tree is not None else self.frame.slot.only_rule

    @property
    def min_total_steps(self) -> int:
        """The fewest actions, those so far included, with which the grammar can complete the tree."""
        if self.tree is not None:
            return self.step_count
        frame = self.frame
        slot = frame.slot
        field_cost = 1 if self.can_reduce else slot.item_cost + slot.repeated
        return self.step_count + field_cost + slot.later_cost + frame.outer_cost

    @property
    def min_remaining_steps(self) -> int:
        return self.min_total_steps - self.step_count

    def list_history(self) -> list[State]:
        """Every state from the start to this one."""
        states = [state := self]
        while state.previous is not None:
            states.append(state := state.previous)
        return states[::-1]

    @property
    def actions(self) -> list[Action]:
        return [state.action for state in self.list_history() if state.action is not None]

    def __repr__(self) -> str:
        return f"<State after {self.step_count} actions, {'complete' if self.tree else f'at {self.frame.slot}'}>"
