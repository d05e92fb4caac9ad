"""A transition system that enforces the minimum and maximum item counts of repeated fields."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

from astgen.errors import IllegalActionError
from astgen.grammar import Field, Grammar
from astgen.grammar.measure import compute_min_actions
from astgen.languages.json_schema.codecs import FieldCodec
from astgen.transition import Action, Constraints, Reduce, Slot, State, TransitionSystem


class _CountedState(State):
    """A state whose lower bound includes the items that its open fields still need."""

    __slots__ = ("missing_item_cost",)

    missing_item_cost: int

    @property
    def min_total_steps(self) -> int:
        return super().min_total_steps + self.missing_item_cost


class CountConstraints(Constraints):
    """Also holds, in the codec of each `Constructor.field`, the item counts that `SchemaSystem` enforces."""

    def __init__(self, fields: Mapping[str, FieldCodec]) -> None:
        super().__init__()
        self.fields = fields


class SchemaSystem(TransitionSystem):
    """Minimum counts are part of the costs, so that closing a tree early adds the missing items without a search."""

    def __init__(self, grammar: Grammar, constraints: Constraints | None = None) -> None:
        assert isinstance(constraints, CountConstraints)
        super().__init__(grammar, constraints)
        codecs = {slot: constraints.fields[repr(slot)] for slot in self.slots if slot.repeated}
        self._min_counts = {slot: codec.min_count for slot, codec in codecs.items() if codec.min_count > 1}
        self._max_counts = {slot: codec.max_count for slot, codec in codecs.items() if codec.max_count < inf}
        if self._min_counts:
            self._update_costs()

    def apply(self, state: State, action: Action) -> State:
        frame = state.frame
        if frame.item_count >= self._max_counts.get(frame.slot, inf) and not isinstance(action, Reduce):
            raise IllegalActionError(f"{frame.slot} holds at most {frame.item_count} items")
        successor = super().apply(state, action)
        return self._count_missing_items(successor) if self._min_counts and successor.tree is None else successor

    def _count_missing_items(self, state: State) -> State:
        counted = _CountedState(state.frame, state.facts, state.previous, state.action, state.pieces)
        frame = state.frame
        if 0 < frame.item_count < self._min_counts.get(frame.slot, 0):
            counted.can_reduce = False
        counted.missing_item_cost = 0
        # The base class counts the item that is open, or that must come next, in each frame.
        ancestor = frame.parent if counted.can_reduce else frame
        while ancestor is not None:
            missing_count = self._min_counts.get(ancestor.slot, 0) - ancestor.item_count - 1
            counted.missing_item_cost += max(missing_count, 0) * ancestor.slot.item_cost
            ancestor = ancestor.parent
        return counted

    def _update_costs(self) -> None:
        """Recompute the costs from a grammar in which each further required item is a field."""
        extra_fields: dict[str, list[Field]] = {}
        for slot, min_count in self._min_counts.items():
            if slot.required:
                extra_fields.setdefault(slot.constructor, []).extend([Field("", slot.field.type)] * (min_count - 1))
        constructors = {
            name: replace(constructor, fields=(*constructor.fields, *extra_fields.get(name, ())))
            for name, constructor in self.grammar.constructors.items()
        }
        types = {name: tuple(constructors[item.name] for item in items) for name, items in self.grammar.types.items()}
        costs = compute_min_actions(replace(self.grammar, types=types, constructors=constructors))
        rules_by_type = {slot.field.type: slot.rules for slot in self.slots}
        for type_name, rules in rules_by_type.items():
            for name, rule in rules.items():
                rule.cost = int(costs[name])
            rules_by_type[type_name] = dict(sorted(rules.items(), key=lambda item: costs[item[0]]))
        for slot in self.slots:  # a constructor's later fields precede its earlier ones
            slot.rules = rules_by_type[slot.field.type]
            slot.item_cost = next((rule.cost for rule in slot.rules.values()), 1)
            slot.later_cost = slot.next.later_cost + self._count_field_actions(slot.next) if slot.next else 0

    def _count_field_actions(self, slot: Slot) -> int:
        return self._min_counts.get(slot, 1) * slot.item_cost + slot.repeated if slot.required else 1
