"""A grammar and its constraints, compiled so that a step only follows pointers."""

from dataclasses import dataclass

from astgen.errors import AstgenError
from astgen.grammar import Field, Grammar, Tree
from astgen.grammar.measure import compute_min_actions, compute_min_heights, count_field_actions
from astgen.transition.actions import ApplyRule
from astgen.transition.constraints import Constraints, Event, Hook, Primitive


@dataclass(slots=True, eq=False, repr=False)
class Rule:
    """A constructor."""

    action: ApplyRule
    cost: int  # the fewest actions that build it
    height: int  # of its lowest tree
    leaf: Tree  # the finished node, if it has no fields
    on_open: tuple[Hook, ...]
    first_slot: Slot | None = None


@dataclass(slots=True, eq=False, repr=False)
class Slot:
    """A field of a constructor, or the position of the root."""

    id: int
    constructor: str
    field: Field
    repeated: bool
    required: bool
    rules: dict[str, Rule]  # cheapest first; empty for a primitive
    primitive: Primitive | None
    item_cost: int  # the fewest actions that build one item
    later_cost: int  # and that fill the constructor's later fields
    next: Slot | None
    on_begin: tuple[Hook, ...]
    on_add: tuple[Hook, ...]
    on_fill: tuple[Hook, ...]
    on_end: tuple[Hook, ...]
    only_rule: ApplyRule | None  # the type's constructor, if it has just one

    def __repr__(self) -> str:
        return f"{self.constructor}.{self.field.name}" if self.constructor else "the root"


def compile_slots(grammar: Grammar, constraints: Constraints) -> list[Slot]:
    """Slots by id; the root's is first."""
    unused = dict(constraints.hooks)

    def pop_hooks(event: Event, name: str) -> tuple[Hook, ...]:
        return tuple(unused.pop((event, name), ()))

    costs, heights = compute_min_actions(grammar), compute_min_heights(grammar)
    rules = {
        name: Rule(ApplyRule(name), int(costs[name]), int(heights[name]), Tree(name), pop_hooks("open", name))
        for name in grammar.constructors
    }
    choices = {
        type_name: {name: rules[name] for name in sorted((member.name for member in members), key=costs.__getitem__)}
        for type_name, members in grammar.types.items()
    }
    slots: list[Slot] = []

    def add_slot(constructor: str, field: Field, next_slot: Slot | None) -> Slot:
        name, options = f"{constructor}.{field.name}", choices.get(field.type, {})
        cheapest = next(iter(options.values()), None)
        slot = Slot(
            id=len(slots),
            constructor=constructor,
            field=field,
            repeated=field.repeated,
            required=field.required,
            rules=options,
            primitive=None if options else constraints.primitives.get(field.type, Primitive()),
            item_cost=cheapest.cost if cheapest else 1,
            later_cost=next_slot.later_cost + int(count_field_actions(next_slot.field, next_slot.item_cost))
            if next_slot
            else 0,
            next=next_slot,
            on_begin=pop_hooks("begin", name),
            on_add=pop_hooks("add", name),
            on_fill=pop_hooks("fill", name),
            on_end=pop_hooks("end", name),
            only_rule=cheapest.action if cheapest and len(options) == 1 else None,
        )
        slots.append(slot)
        return slot

    add_slot("", Field("root", grammar.root), None)
    for name, constructor in grammar.constructors.items():
        for field in reversed(constructor.fields):
            rules[name].first_slot = add_slot(name, field, rules[name].first_slot)
    if unused:
        names = ", ".join(name for _, name in unused)
        raise AstgenError(f"the constraints name constructors or fields that the grammar lacks: {names}")
    return slots
