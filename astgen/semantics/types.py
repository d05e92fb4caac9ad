"""Simple types with subtyping: `e`, `t`, any other name, and functions such as `<e,t>`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from astgen.errors import CodeError
from astgen.semantics.terms import Apply, Constant, Lambda, Term, Variable

_MAX_TYPE_LENGTH = 400


class Function(NamedTuple):
    argument: Type
    result: Type
    variadic: bool = False  # `<t*,t>` takes one argument or more

    def __str__(self) -> str:
        return f"<{self.argument}{'*' if self.variadic else ''},{self.result}>"


type Type = str | Function


@lru_cache(maxsize=4096)
def parse_type(text: str) -> Type:
    """Parse `text`, such as `e` or `<e,<e,t>>`.

    Returns:
        The name of an atomic type, or a `Function`.

    Raises:
        CodeError: `text` is not a type.
    """
    if re.fullmatch(r"\w+", text):
        return text
    if len(text) > _MAX_TYPE_LENGTH:
        raise CodeError(f"the type '{text[:40]}…' has {len(text):,} characters; the limit is {_MAX_TYPE_LENGTH}")
    is_bracketed = text.startswith("<") and text.endswith(">")
    depth = 0
    for index, character in enumerate(text):
        depth += (character == "<") - (character == ">")
        if character == "," and depth == 1 and is_bracketed:
            argument = text[1:index]
            return Function(
                parse_type(argument.removesuffix("*")), parse_type(text[index + 1 : -1]), argument.endswith("*")
            )
    raise CodeError(f"'{text}' is not a type")


@dataclass(frozen=True)
class Subtypes:
    """A type hierarchy.

    Args:
        parents: The parent of each type. A type without one, other than `t`, is a subtype of `e`.
    """

    parents: Mapping[str, str] = field(default_factory=dict)

    def is_subtype(self, subtype: Type, supertype: Type) -> bool:
        if isinstance(subtype, Function) and isinstance(supertype, Function):
            return self.is_subtype(supertype.argument, subtype.argument) and self.is_subtype(
                subtype.result, supertype.result
            )
        if isinstance(subtype, Function) or isinstance(supertype, Function):
            return False
        ancestors = [subtype]
        while ancestors[-1] not in ("e", "t") and (parent := self.parents.get(ancestors[-1], "e")) not in ancestors:
            ancestors.append(parent)
        return supertype in ancestors

    def is_compatible(self, actual: Type, expected: Type) -> bool:
        """Return whether either type is a subtype of the other: a variable of type `e` can be a state, but a river
        cannot.
        """
        if isinstance(actual, Function) and isinstance(expected, Function):
            return self.is_compatible(actual.argument, expected.argument) and self.is_compatible(
                actual.result, expected.result
            )
        return self.is_subtype(actual, expected) or self.is_subtype(expected, actual)


def type_of(term: Term, subtypes: Subtypes | None = None, variables: Mapping[str, Type] | None = None) -> Type:
    """Infer the type of a term.

    Args:
        term: A term whose constants all have types.
        subtypes: The type hierarchy. By default every atomic type but `t` is a direct subtype of `e`.
        variables: The types of the free variables of `term`.

    Returns:
        The type.

    Raises:
        CodeError: `term` is ill-typed, or has a free variable that is not in `variables`.
    """
    subtypes, variables = subtypes or Subtypes(), variables or {}
    match term:
        case Variable(name):
            if name not in variables:
                raise CodeError(f"the variable {name} is not bound")
            return variables[name]
        case Constant(name, type_name):
            if type_name is None:
                raise CodeError(f"the constant {name} has no type")
            return parse_type(type_name)
        case Lambda(variable, type_name, body):
            return Function(
                parse_type(type_name), type_of(body, subtypes, {**variables, variable: parse_type(type_name)})
            )
        case Apply(function, arguments):
            function_type = type_of(function, subtypes, variables)
            for index, argument in enumerate(arguments, 1):
                actual = type_of(argument, subtypes, variables)
                if not isinstance(function_type, Function):
                    raise CodeError(f"a term of type {function_type} takes no argument")
                if not subtypes.is_compatible(actual, function_type.argument):
                    raise CodeError(f"a function of type {function_type} is given an argument of type {actual}")
                if not function_type.variadic or index == len(arguments):
                    function_type = function_type.result
            return function_type
