"""Case styles, and unique names for generated grammars."""

from collections.abc import Callable
from functools import cache

from astgen.grammar.check import BUILTIN_PRIMITIVES
from astgen.languages.symbols import split_identifier

type CaseStyle = Callable[[str], str]


@cache
def format_snake_case(name: str) -> str:
    return "_".join(split_identifier(name))


def format_upper_snake_case(name: str) -> str:
    return format_snake_case(name).upper()


@cache
def format_pascal_case(name: str) -> str:
    return "".join(map(str.capitalize, split_identifier(name)))


def format_camel_case(name: str) -> str:
    pascal_case = format_pascal_case(name)
    return pascal_case[:1].lower() + pascal_case[1:]


class Namespace:
    """Allocates distinct ASDL identifiers."""

    def __init__(self, *reserved_names: str) -> None:
        self._names = {*BUILTIN_PRIMITIVES, *reserved_names}

    def allocate_name(self, preferred_name: str) -> str:
        stem = preferred_name if preferred_name.isidentifier() else f"V{preferred_name}"
        name, suffix = stem, 1
        while name in self._names:
            suffix += 1
            name = f"{stem}{suffix}"
        self._names.add(name)
        return name
