"""The four actions. A primitive value is one or more pieces, and the piece with `last` closes it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ApplyRule:
    """Opens a node of `constructor`."""

    constructor: str

    def __str__(self) -> str:
        return f"ApplyRule({self.constructor})"


@dataclass(frozen=True, slots=True)
class GenToken:
    """Appends the vocabulary piece `token` to a primitive value, and closes the value if `last` is set."""

    token: str
    last: bool = True

    def __str__(self) -> str:
        return f"GenToken({self.token!r}){'' if self.last else ' ...'}"


@dataclass(frozen=True, slots=True)
class Copy:
    """Appends text from the request to a primitive value.

    Attributes:
        token: The text, perhaps respelled.
        span: Its start and end offsets in the request. Empty for a name that only the context has.
        last: Whether this piece closes the value.
    """

    token: str
    span: tuple[int, int]
    last: bool = True

    def __str__(self) -> str:
        return f"Copy({self.token!r}){'' if self.last else ' ...'}"


@dataclass(frozen=True, slots=True)
class Reduce:
    """Closes a repeated field, or leaves an optional field empty."""

    def __str__(self) -> str:
        return "Reduce"


REDUCE = Reduce()

type Action = ApplyRule | GenToken | Copy | Reduce
