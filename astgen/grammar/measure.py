"""The size of the smallest tree under each constructor, which is infinite if there is no finite tree."""

from collections.abc import Callable
from math import inf

from astgen.grammar.schema import Constructor, Field, Grammar

type _Measure = Callable[[Constructor, dict[str, float]], float]  # the second argument maps types to their sizes


def compute_min_heights(grammar: Grammar) -> dict[str, float]:
    """Return the height of the lowest tree for each constructor name."""

    def compute_height(constructor: Constructor, heights: dict[str, float]) -> float:
        return 1 + max([heights.get(field.type, 0) for field in constructor.fields if field.required], default=0)

    return _minimize_measure(grammar, compute_height)


def compute_min_actions(grammar: Grammar) -> dict[str, float]:
    """Return the length of the shortest derivation for each constructor name."""

    def count_actions(constructor: Constructor, counts: dict[str, float]) -> float:
        return 1 + sum([count_field_actions(field, counts.get(field.type, 1)) for field in constructor.fields])

    return _minimize_measure(grammar, count_actions)


def count_field_actions(field: Field, item_actions: float) -> float:
    """Return the minimum number of actions that fill `field`, including its Reduce, if an item takes `item_actions`."""
    return item_actions + field.repeated if field.required else 1


def _minimize_measure(grammar: Grammar, measure: _Measure) -> dict[str, float]:
    """Iterate to a fixed point, from the last type to the first, since a type mostly refers to later ones."""
    type_sizes = dict.fromkeys(grammar.types, inf)
    changed = True
    while changed:
        changed = False
        constructor_sizes: dict[str, float] = {}  # a constructor may belong to several types
        for name, members in reversed(list(grammar.types.items())):
            for member in members:
                if member.name not in constructor_sizes:
                    constructor_sizes[member.name] = measure(member, type_sizes)
                if constructor_sizes[member.name] < type_sizes[name]:
                    type_sizes[name], changed = constructor_sizes[member.name], True
    return {name: constructor_sizes[name] for name in grammar.constructors}
