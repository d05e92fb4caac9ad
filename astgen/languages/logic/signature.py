"""The arities and argument sorts of a dataset's predicates, read from an ontology or induced from its forms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from astgen.errors import CodeError
from astgen.grammar import Tree, get_items
from astgen.semantics.sexpression import parse_expressions

# The syntactic roles of a term.
ROOT, FORMULA, VALUE = "root", "formula", "value"

# The role of each field, by constructor and field index. A field that is not listed inherits the role of its node.
type FieldRoles = Mapping[tuple[str, int], str]


@dataclass(frozen=True)
class Signature:
    """An empty signature admits any predicate."""

    arities: Mapping[str, Mapping[str, Sequence[int]]] = field(default_factory=dict)  # by predicate, then role
    # The constructors and sorts that may fill each slot. A slot is a role or `predicate/argument index`.
    fillers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    binders: Sequence[str] = ()  # Prolog predicates whose leading variables must occur in their goal argument
    constants: Sequence[str] = ()  # if not empty, the only constants that are allowed
    parents: Mapping[str, str] = field(default_factory=dict)  # the supertype of each type


@lru_cache(maxsize=4096)
def get_sort(constant: str) -> str:
    """Return the sort of `constant`: `:_ci` for `boston:_ci`, `:ci` for the placeholder `ci0`, or else `:`."""
    match = re.fullmatch(r".+:(\w+)|([a-z]+)\d", constant)
    return f":{match[1] or match[2]}" if match else ":"


def induce_signature(roots: Iterable[Tree], field_roles: FieldRoles, initial: Signature) -> Signature:
    """Return the arities and fillers of `initial`, extended with those that occur in `roots`."""
    arities: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for name, roles in initial.arities.items():
        arities[name].update({role: set(role_arities) for role, role_arities in roles.items()})
    fillers = defaultdict(set, {slot: set(names) for slot, names in initial.fillers.items()})
    pending = [(root, ROOT, ROOT) for root in roots]
    while pending:
        node, role, slot = pending.pop()
        fillers[role].add(node.constructor)
        match node:
            case Tree("Constant", (str(name),)):
                fillers[slot].add(get_sort(name))
            case Tree("Apply", (str(name), tuple(arguments))):
                arities[name][role].add(len(arguments))
                child_role = field_roles.get(("Apply", 1), role)
                pending += [
                    (argument, child_role, f"{name}/{index}")
                    for index, argument in enumerate(arguments)
                    if isinstance(argument, Tree)
                ]
            case _:
                for index, child in enumerate(node.children):
                    child_role = field_roles.get((node.constructor, index), role)
                    pending += [(item, child_role, child_role) for item in get_items(child) if isinstance(item, Tree)]
    return Signature(
        {
            name: {role: sorted(role_arities) for role, role_arities in sorted(roles.items())}
            for name, roles in sorted(arities.items())
        },
        {slot: sorted(names) for slot, names in sorted(fillers.items())},
    )


def parse_ontology(texts: Iterable[str]) -> tuple[list[str], dict[str, str]]:
    """Return the typed symbols and each type's parent, from `texts` of `name:type` symbols and `(type parent)`
    pairs.
    """
    symbols, parents = [], {}
    for text in texts:
        pending = parse_expressions(re.sub("//.*", "", text))[::-1]
        while pending:
            match pending.pop():
                case [str(type_name), str(parent)] if ":" not in type_name + parent:
                    parents[type_name] = parent
                case list(items):
                    pending += reversed(items)
                case str(symbol):
                    if ":" not in symbol:
                        raise CodeError(f"'{symbol}' in the ontology has no type; write name:type")
                    symbols.append(symbol)
    return symbols, parents
