"""What a schema-guided network reads about the constructors and fields of a grammar."""

import re
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


class SymbolDescription(NamedTuple):
    name: str  # as the user spelled it; empty for a node or a field that only gives the grammar its shape
    description: str = ""
    kind: str = ""  # of a field's value: "string", "integer", "number", "boolean", "enum", "array", "object" or ""
    values: tuple[str, ...] = ()  # that a primitive field may take although the request does not contain them


class LexiconEntry(NamedTuple):
    """A phrase that stands for a primitive value or, if `is_constructor`, for the constructor named `value`."""

    phrase: str
    value: str
    fields: tuple[str, ...] = ()  # each `Constructor.field` to which the value belongs; empty for any
    is_constructor: bool = False


def split_identifier(name: str) -> list[str]:
    """The lower-case words of a name in any case style: `getHTTPStatus_2` gives get, http, status and 2."""
    return [word.lower() for word in _WORD.findall(name)]
