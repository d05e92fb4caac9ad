"""The description of a scope. It holds names and types, and no reference to the user's objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Literal

# The kind of a column's or an array's dtype. The empty string is an unknown kind.
type DtypeKind = Literal["int", "float", "bool", "str", "datetime", "category", ""]


@dataclass(frozen=True, slots=True)
class Signature:
    positional: tuple[str, ...] = ()  # the parameters that can be passed by position, in order
    positional_only_count: int = 0
    keyword_only: tuple[str, ...] = ()
    required: frozenset[str] = frozenset()
    has_var_positional: bool = False
    has_var_keyword: bool = False

    def __repr__(self) -> str:
        return _format_record(self)


@dataclass(frozen=True, slots=True)
class Symbol:
    """What is known of one name.

    Attributes:
        type: A builtin type's name (`list`), a qualified name (`pandas.DataFrame`, `pandas.Series`, `numpy.ndarray`,
            `datetime.datetime`), `file`, `function`, `class`, `module`, or empty if it is unknown.
        item_type: In the same form, the common type of a collection's items or a dict's values. For an array or a
            series, its DtypeKind.
        columns: A data frame's string column labels.
        keys: The string keys of a dict, or of the dicts in a list; a sample if there are many. For a data frame, the
            names of its index levels.
        attributes: Every attribute of an instance or a class that astgen has no index of, or None if they are unknown.
        signature: Of a function or a class, if it is known.
        module: The qualified name of a module.
    """

    type: str = ""
    item_type: str = ""
    columns: Mapping[str, DtypeKind] | None = None
    keys: tuple[str, ...] = ()
    attributes: frozenset[str] | None = None
    signature: Signature | None = None
    module: str = ""

    def __repr__(self) -> str:
        return _format_record(self)


@dataclass(frozen=True, slots=True)
class Context:
    """The names in scope. It is a cache key, so `symbols` must not be mutated. Names and columns are ordered."""

    symbols: Mapping[str, Symbol] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(tuple(self.symbols))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.symbols == other.symbols and self._order == other._order

    @property
    def _order(self) -> list[tuple[str, ...]]:
        return [(name, *(symbol.columns or ())) for name, symbol in self.symbols.items()]


@dataclass(frozen=True, slots=True)
class ContextualRequest:
    """A request with its context. It can stand wherever the text of a request can."""

    text: str
    context: Context

    def __str__(self) -> str:
        return self.text


def attach_context(text: str, context: Context | None) -> str | ContextualRequest:
    return text if context is None else ContextualRequest(text, context)


def _format_record(record: Signature | Symbol) -> str:
    """Omits defaults and sorts sets, so that the text is the same in every process."""
    arguments = [
        f"{attribute.name}={f'frozenset({sorted(value)})' if isinstance(value, frozenset) else repr(value)}"
        for attribute in fields(record)
        if (value := getattr(record, attribute.name)) != attribute.default
    ]
    return f"{type(record).__name__}({', '.join(arguments)})"
