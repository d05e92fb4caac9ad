"""Lambda terms. Connectives and quantifiers are represented as ordinary constants."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from astgen.errors import CodeError

COMMUTATIVE_OPERATORS = ("and", "or")
_MAX_REDUCTIONS = 10_000


@dataclass(frozen=True)
class Variable:
    name: str

    @cached_property
    def free_variables(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Constant:
    name: str
    type: str | None = None  # as written, such as `<e,t>`

    @property
    def free_variables(self) -> frozenset[str]:
        return frozenset()


@dataclass(frozen=True)
class Apply:
    function: Term
    arguments: tuple[Term, ...]

    @cached_property
    def free_variables(self) -> frozenset[str]:
        return self.function.free_variables.union(*(argument.free_variables for argument in self.arguments))


@dataclass(frozen=True)
class Lambda:
    variable: str
    type: str
    body: Term

    @cached_property
    def free_variables(self) -> frozenset[str]:
        return self.body.free_variables - {self.variable}


type Term = Variable | Constant | Apply | Lambda


def apply_constant(name: str, *arguments: Term) -> Apply:
    return Apply(Constant(name), arguments)


def get_operator(term: Term) -> str:
    """Return the name of the constant that `term` applies, or "" if it is not such an application."""
    return term.function.name if isinstance(term, Apply) and isinstance(term.function, Constant) else ""


def require_closed(term: Term) -> Term:
    """Return `term`, or raise CodeError if it has a free variable."""
    if term.free_variables:
        raise CodeError(f"the variable {min(term.free_variables)} is not bound")
    return term


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """Replace free variables, renaming any binder that would capture a variable of a value.

    Args:
        term: The term in which to substitute.
        values: The replacement term for each variable name.

    Returns:
        The new term.
    """
    values = {name: value for name, value in values.items() if name in term.free_variables}
    match term:
        case Variable(name):
            return values.get(name, term)
        case Apply(function, arguments) if values:
            return Apply(substitute(function, values), tuple(substitute(argument, values) for argument in arguments))
        case Lambda(variable, type_name, body) if values:
            used_names = term.free_variables.union(*(value.free_variables for value in values.values()))
            if variable in used_names:
                fresh_name = next(name for name in (f"${index}" for index in count()) if name not in used_names)
                values, variable = {**values, variable: Variable(fresh_name)}, fresh_name
            return Lambda(variable, type_name, substitute(body, values))
    return term


def beta_reduce(term: Term) -> Term:
    """Return the normal form of `term`, by leftmost reduction.

    Raises:
        CodeError: `term` reaches no normal form in 10,000 reductions.
    """
    reduction_counter = count()

    def reduce_term(term: Term) -> Term:
        arguments: tuple[Term, ...] = ()
        while isinstance(term, Apply) or (arguments and isinstance(term, Lambda)):
            if isinstance(term, Apply):
                arguments = term.arguments + arguments
                term = term.function
            elif next(reduction_counter) < _MAX_REDUCTIONS:
                term, arguments = substitute(term.body, {term.variable: arguments[0]}), arguments[1:]
            else:
                raise RecursionError
        if isinstance(term, Lambda):
            return Lambda(term.variable, term.type, reduce_term(term.body))
        return Apply(term, tuple(map(reduce_term, arguments))) if arguments else term

    try:
        return reduce_term(term)
    except RecursionError:
        raise CodeError(f"the term reaches no normal form in {_MAX_REDUCTIONS:,} reductions") from None


def canonicalize_term(term: Term, ignore_order: bool = False, bound_names: tuple[str, ...] = ()) -> tuple[Any, ...]:
    """Return a sortable key that is equal for alpha-equivalent terms.

    With `ignore_order`, the key is also independent of the operand order of `and` and `or`.
    """
    if isinstance(term, Constant):
        return "constant", term.name, term.type or ""
    if isinstance(term, Variable):
        return ("bound", bound_names.index(term.name)) if term.name in bound_names else ("free", term.name)
    if isinstance(term, Lambda):
        return "lambda", term.type, canonicalize_term(term.body, ignore_order, (term.variable, *bound_names))
    arguments = [canonicalize_term(argument, ignore_order, bound_names) for argument in term.arguments]
    if ignore_order and get_operator(term) in COMMUTATIVE_OPERATORS:
        arguments.sort()
    return "apply", canonicalize_term(term.function, ignore_order, bound_names), *arguments


def alpha_equivalent(first: Term, second: Term) -> bool:
    """Return whether `first` and `second` differ only in the names of bound variables."""
    return canonicalize_term(first) == canonicalize_term(second)
