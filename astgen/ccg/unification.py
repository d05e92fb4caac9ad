"""Unification of categories that have variables or features."""

from collections.abc import Callable
from functools import cache

from astgen.ccg.categories import (
    NO_FEATURES,
    Atom,
    Category,
    CategoryVariable,
    FeatureSet,
    Functor,
    create_atom,
    create_feature_set,
    create_functor,
    create_variable,
    is_modifier,
)

# Binding a repeated variable can double a category at each rule application.
MAX_DERIVED_CHARACTERS = 1_000


class _UnificationError(Exception):
    """The categories have no common instance of at most MAX_DERIVED_CHARACTERS."""


class _Unifier:
    """The variable bindings of one rule application."""

    def __init__(self) -> None:
        self._bindings: dict[Category, Category] = {}

    def unify(self, first: Category, second: Category) -> Category:
        """Return a category that has the features of both, and bind the variables that this requires."""
        first, second = self._follow_aliases(first), self._follow_aliases(second)
        if first is second:
            return first
        match first, second:
            case CategoryVariable(), _:
                return self._bind(first, second)
            case _, CategoryVariable():
                return self._bind(second, first)
            case Atom(), Atom() if first.name == second.name:
                return create_atom(first.name, self.unify(first.features, second.features))
            case FeatureSet(), FeatureSet() if _are_compatible(first.values, second.values):
                return create_feature_set(first.values | second.values)
            case Functor(), Functor() if first.slash == second.slash:
                result = self.unify(first.result, second.result)
                return create_functor(result, first.slash, self.unify(first.argument, second.argument))
        raise _UnificationError

    def substitute(self, category: Category) -> Category:
        """Return `category` with every bound variable replaced."""
        return _map_variables(
            category,
            lambda variable: self.substitute(self._bindings[variable]) if variable in self._bindings else variable,
        )

    def _follow_aliases(self, category: Category) -> Category:
        while isinstance(alias := self._bindings.get(category), CategoryVariable):
            category = alias
        return category

    def _bind(self, variable: Category, value: Category) -> Category:
        previous = self._bindings.pop(variable, None)
        if variable in _find_variables(self.substitute(value)):  # the occurs check
            raise _UnificationError
        if previous is not None:
            value = self.unify(previous, value)
        if value is not NO_FEATURES:
            self._bindings[variable] = value
        return variable


def match_argument(function: Functor, argument: Category) -> Functor | None:
    """Return `function` as instantiated by `argument`, or None if that does not unify with `function.argument`.

    A modifier such as `N/N` passes the features of its argument to its result.
    """
    return _instantiate(function, argument, is_composition=False)


def compose_categories(outer: Functor, inner: Functor) -> Category | None:
    """Return the category of `outer` composed with `inner`, or None if they do not unify.

    If `inner` is a modifier, its argument gets the features that `outer` requires of its result.
    """
    return _instantiate(outer, inner, is_composition=True)


def _instantiate(function: Functor, operand: Category, is_composition: bool) -> Functor | None:
    unifier = _Unifier()
    try:
        operand = _rename_apart(operand)
        inner = operand if is_composition and isinstance(operand, Functor) else None
        argument = unifier.unify(function.argument, inner.result if inner else operand)
        result = argument if is_modifier(function) else function.result
        slash = inner.slash if inner else function.slash
        remaining = inner.argument if inner and not is_modifier(inner) else argument
        instance = _normalize_variables(unifier.substitute(create_functor(result, slash, remaining)))
    except _UnificationError:
        return None
    assert isinstance(instance, Functor)
    return instance


def _are_compatible(first: frozenset[str], second: frozenset[str]) -> bool:
    """No attribute may have two values, and one set must include the other's values that have no attribute."""
    assignments = {value for value in first | second if "=" in value}
    attributes = {assignment.partition("=")[0] for assignment in assignments}
    first, second = first - assignments, second - assignments
    return len(attributes) == len(assignments) and (first <= second or second <= first)


@cache
def _find_variables(category: Category) -> tuple[Category, ...]:
    """Return the variables of `category` in order of first appearance."""
    if isinstance(category, Functor):
        return tuple(dict.fromkeys(_find_variables(category.result) + _find_variables(category.argument)))
    if isinstance(category, Atom):
        return _find_variables(category.features)
    return (category,) if isinstance(category, CategoryVariable) else ()


def _map_variables(category: Category, replace: Callable[[Category], Category]) -> Category:
    if not _find_variables(category):
        return category
    if isinstance(category, Atom):
        return create_atom(category.name, replace(category.features))
    if not isinstance(category, Functor):
        return replace(category)
    result, argument = _map_variables(category.result, replace), _map_variables(category.argument, replace)
    if len(result.text) + len(argument.text) > MAX_DERIVED_CHARACTERS:
        raise _UnificationError
    return create_functor(result, category.slash, argument)


def _rename_apart(category: Category) -> Category:
    return _map_variables(category, lambda variable: create_variable(f"{variable}'"))


def _normalize_variables(category: Category) -> Category:
    """Name the variables X, Y, Z, X1, … in order, so that equivalent categories are identical."""
    variables = _find_variables(category)

    def rename(variable: Category) -> Category:
        suffix, letter_index = divmod(variables.index(variable), 3)
        name = f"{'XYZ'[letter_index]}{suffix or ''}"
        return create_variable(f"[{name}]" if variable.text.startswith("[") else name)

    return _map_variables(category, rename)
