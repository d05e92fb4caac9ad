"""The records that relate a request to its context."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple


class Role(IntEnum):
    """What a name is. Saved weights depend on the values."""

    VARIABLE = 0
    COLUMN = 1
    KEY = 2


class Strength(IntEnum):
    """How closely a mention matches a name. Saved weights depend on the values."""

    NONE = 0
    APPROXIMATE = 1  # part of the name, abbreviated or misspelled
    PARTIAL = 2  # part of the name, or all of it abbreviated or misspelled
    NORMALIZED = 3  # in another letter case, naming convention, inflection or word order
    EXACT = 4


@dataclass(slots=True, eq=False)
class Entry:
    """A variable, or a column or key of one or more variables."""

    name: str
    role: Role
    type: str  # a variable's `Symbol.type`
    item_type: str  # a variable's `Symbol.item_type`, a column's dtype, or the type of a key's value
    owners: list[str]  # the variables that have this column or key; for a variable, itself


class Link(NamedTuple):
    """A mention of an entry, by the tokens from `first` to `last`."""

    entry: Entry
    first: int
    last: int
    strength: Strength


class ContextToken(NamedTuple):
    """An entry that the encoder reads after the request."""

    entry: Entry
    strength: Strength  # of its strongest link
    owns_linked_entry: bool
    is_type_mentioned: bool


class LinkedContext(NamedTuple):
    links: Sequence[Link] = ()  # strongest first
    tokens: Sequence[ContextToken] = ()
    owners: Sequence[str] = ()  # the variables that have columns or keys, most relevant first
