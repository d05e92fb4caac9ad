"""Type checking of meanings, and their features: the sort of each argument and the roles of each variable."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from astgen.ccg.entries import get_sort
from astgen.semantics import Function, Subtypes, Type
from astgen.semantics.normal import BINDER, CONSTANT, LOGICAL_TYPES, NormalForm, split_function_type
from astgen.semantics.notation import parse_constant
from astgen.semantics.terms import COMMUTATIVE_OPERATORS

# Feature names, which saved models use as the keys of their weights.
REPEATED_ROLE, TYPE_MISMATCH, TYPE_CONFLICT = (
    "a variable has one role twice",
    "types differ",
    "a variable has two types",
)
_SELECTORS = ("the", "argmax", "argmin")  # their value is a member of their first argument
_CACHE_SIZE = 50_000


class Role(NamedTuple):
    variable: int  # its de Bruijn index
    slot: str  # `predicate/argument index`
    partner: str | int  # the sort of the other argument, or its index if it is a variable; "" if there is none


class Analysis(NamedTuple):
    result: str  # its type once it has all its arguments; "" if that is not known
    sort: str  # of the individual, or of a set's members
    roles: tuple[Role, ...]  # of the free variables
    features: tuple[str, ...]


@cache
def _parse_label(label: str) -> tuple[str, list[Type], str]:
    """Return a constant's name, and its parameter and result types where the label has them."""
    symbol = parse_constant(label)
    return symbol.name, *split_function_type(LOGICAL_TYPES.get(label) or symbol.type or "")


class Meanings:
    """A memoizing analyzer of normal forms.

    Args:
        subtypes: The type hierarchy. Without it, a mismatch between types of individuals is only a feature.
        sorts: For an untyped language, the sorts of name that each `predicate/argument index` allows.
    """

    def __init__(self, subtypes: Subtypes | None = None, sorts: Mapping[str, Sequence[str]] | None = None) -> None:
        self._subtypes, self._sorts = subtypes, sorts
        self.analyze = lru_cache(_CACHE_SIZE)(self._analyze)
        self._cached_variable_analysis = lru_cache(_CACHE_SIZE)(self._analyze_variable)

    def _analyze(self, form: NormalForm) -> Analysis | None:
        """Return the analysis of `form`, or None if it is ill-typed."""
        parts = []
        for part in form.parts:
            if (analysis := self.analyze(part)) is None:
                return None
            parts.append(analysis)
        if form.head == BINDER:
            return self._analyze_lambda(parts[0])
        if form.head == CONSTANT and form.label not in COMMUTATIVE_OPERATORS:
            return self._analyze_application(form, parts)
        roles: tuple[Role, ...] = ()
        features: tuple[str, ...] = ()
        for analysis in parts:
            roles += analysis.roles
            features += analysis.features
        if form.head != CONSTANT:
            return Analysis("", "", roles, features)
        if any(item.result not in ("t", "") for item in parts) or any(item.head == BINDER for item in form.parts):
            return None
        if form.label == "or":
            has_same_slots = len({frozenset(role.slot for role in item.roles) for item in parts}) == 1
            roles, features = tuple(dict.fromkeys(roles)), (*features, f"or, alike: {has_same_slots}")
        return Analysis("t", "", roles, features)

    def _analyze_lambda(self, body: Analysis) -> Analysis:
        local_roles = [
            (slot, partner if isinstance(partner, str) else "?") for index, slot, partner in body.roles if not index
        ]
        sort, features = self._cached_variable_analysis(tuple(local_roles))
        outer_roles = [
            Role(index - 1, slot, partner if isinstance(partner, str) else partner - 1 if partner else sort or "?")
            for index, slot, partner in body.roles
            if index
        ]
        return Analysis(body.result, sort, tuple(outer_roles), body.features + features)

    def _analyze_variable(self, roles: tuple[tuple[str, str], ...]) -> tuple[str, tuple[str, ...]]:
        """Return the sort and the features of a variable that has `roles`."""
        unary_slots = [slot for slot, partner in roles if not partner]
        features = [
            REPEATED_ROLE if first == second else f"{first} & {second}"
            for first, second in generate_pairs(index for index, _ in roles)
        ]
        features += [
            f"{unary_slot} & {slot} {partner}" for unary_slot in unary_slots for slot, partner in roles if partner
        ]
        sorts, variable_types = [], []
        for unary_slot in unary_slots:
            name, expected, _ = _parse_label(unary_slot.rpartition("/")[0])
            sorts.append(f":{expected[0]}" if expected else name)
            variable_types += expected[:1]
        if self._subtypes and any(
            not self._subtypes.is_compatible(*type_pair) for type_pair in combinations(variable_types, 2)
        ):
            features.append(TYPE_CONFLICT)
        supertypes = {f":{type_name}" for type_name in self._subtypes.parents.values()} if self._subtypes else ()
        return min(sorts, key=lambda sort: (sort in supertypes, sort), default=""), tuple(features)

    def _analyze_application(self, form: NormalForm, parts: list[Analysis]) -> Analysis | None:
        label, arguments = form.label, form.parts
        name, expected, result = _parse_label(label)
        if not arguments:
            return Analysis(result, get_sort(form), (), ())
        if expected and len(arguments) > len(expected):
            return None
        features, roles = [label], list[Role]()
        for argument_index, (argument, analysis) in enumerate(zip(arguments, parts, strict=True)):
            slot, other = f"{label}/{argument_index}", arguments[argument_index - 1]
            partner = (
                ""
                if len(arguments) == 1
                else other.head
                if other.is_variable
                else parts[argument_index - 1].sort or "?"
            )
            features += analysis.features
            if (
                argument.head == CONSTANT
                and len(argument.parts) == 1
                and argument.parts[0].is_variable
                and partner != ""
            ):
                # In `fare(x) < 100`, the comparison is part of the role of x.
                roles += [Role(role.variable, f"{role.slot} in {slot}", partner) for role in analysis.roles]
            else:
                roles += analysis.roles
            if argument.is_variable:
                roles += [] if argument.parts else [Role(argument.head, slot, partner)]
                continue
            if expected:
                is_compatible = self._check_argument(argument, analysis.result, expected[argument_index])
                if is_compatible is None:
                    return None
                features += [] if is_compatible else [TYPE_MISMATCH]
            elif argument.is_name and self._sorts is not None and analysis.sort not in self._sorts.get(slot, ()):
                return None
            if analysis.sort or not argument.free_depth:  # otherwise its sort depends on an unbound variable
                features.append(f"{slot} {analysis.sort}")
        if len(arguments) == 2 and arguments[1].head == BINDER and parts[0].sort:
            measure = arguments[1].parts[0].label
            features += [f"{label} by {measure}", f"{parts[0].sort} by {measure}"]
        sort = parts[0].sort if name in _SELECTORS else f":{result}" if expected else name
        return Analysis(result if expected else "", sort, tuple(roles), tuple(features))

    def _check_argument(self, argument: NormalForm, actual: str, expected: Type) -> bool | None:
        """Return True if `argument` has the `expected` type, None if not, and False if unknown subtypes decide."""
        if argument.head == BINDER and not isinstance(expected, Function):
            return None
        if actual and argument.head != BINDER and isinstance(expected, Function):
            return None
        while isinstance(expected, Function):
            expected = expected.result
        if not actual or (self._subtypes or Subtypes()).is_compatible(actual, expected):
            return True
        return None if self._subtypes or "t" in (actual, expected) else False


def generate_pairs(slots: Iterable[str]) -> Iterable[tuple[str, str]]:
    return combinations(sorted(slots), 2)
