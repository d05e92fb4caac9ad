"""Matches the arguments of a call to a signature."""

from collections.abc import Iterable, Sequence
from typing import Any

from astgen.context.records import Signature
from astgen.errors import IllegalActionError
from astgen.grammar import Tree


def read_parameters(parameters: Iterable[Any]) -> Signature:
    """The signature for the `parameter` nodes of a function definition."""
    positional: list[str] = []
    keyword_only: list[str] = []
    names, positional_only_count, required, kinds = positional, 0, set(), set()
    for parameter in parameters:
        kinds.add(kind := parameter.constructor.removeprefix("Typed"))
        if kind == "Slash":
            positional_only_count = len(positional)
        elif kind in ("Star", "VarParam", "KwParam"):
            names = keyword_only
        else:
            name, *_ = parameter.children
            names.append(name)
            if kind == "Param":
                required.add(name)
    return Signature(
        positional=tuple(positional),
        positional_only_count=positional_only_count,
        keyword_only=tuple(keyword_only),
        required=frozenset(required),
        has_var_positional="VarParam" in kinds,
        has_var_keyword="KwParam" in kinds,
    )


def count_positional(arguments: Iterable[Tree]) -> int:
    """The minimum number of positional arguments."""
    return sum(argument.constructor != "Starred" for argument in arguments)


def check_positional_count(signature: Signature, count: int) -> None:
    if count > len(signature.positional) and not signature.has_var_positional:
        raise IllegalActionError(f"the call has {count} positional arguments; the limit is {len(signature.positional)}")


def list_keywords(signature: Signature, positional_count: int) -> tuple[str, ...]:
    """The parameters that can still be passed by keyword."""
    return signature.positional[max(positional_count, signature.positional_only_count) :] + signature.keyword_only


def check_keyword(signature: Signature, positional_count: int, name: str) -> None:
    if name in signature.positional[signature.positional_only_count : positional_count]:
        raise IllegalActionError(f"the argument {name!r} is passed both by position and by keyword")
    if not signature.has_var_keyword and name not in list_keywords(signature, positional_count):
        raise IllegalActionError(f"the function has no keyword parameter {name!r}")


def bind_arguments(signature: Signature, arguments: Sequence[Tree], keywords: Sequence[Any]) -> dict[str, Any]:
    """The argument nodes by parameter name. Raises IllegalActionError if no unpacked values make the call fit."""
    count = count_positional(arguments)
    check_positional_count(signature, count)
    has_starred, has_unpacked_keywords = count < len(arguments), False
    bound = {} if has_starred else dict(zip(signature.positional, arguments, strict=False))
    for keyword in keywords:
        if keyword.constructor == "KeywordUnpack":
            has_unpacked_keywords = True
            continue
        name, value = keyword.children
        check_keyword(signature, count, name)
        if name not in signature.positional[: signature.positional_only_count]:
            bound[name] = value
    for name in signature.required.difference(bound):
        can_be_unpacked = (has_starred and name in signature.positional) or (
            has_unpacked_keywords and name in list_keywords(signature, 0)
        )
        if not can_be_unpacked:
            raise IllegalActionError(f"the call lacks the required argument {name!r}")
    return bound
