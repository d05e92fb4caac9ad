"""What delimited text and spreadsheets have in common: a header, and records below it."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_REPR = reprlib.Repr(maxstring=60, maxother=60, maxlevel=2, maxlist=12)


class Record(NamedTuple):
    """A row of a table, or a JSON value."""

    origin: str  # the file and line, for messages
    value: Any
    error: str = ""  # why the record could not be read
    source: str = ""  # the JSON text of `value`, unless it is an item of an array


def normalize_column_name(name: object) -> str:
    return " ".join(str(name).strip("\ufeff\u200b").lower().split())


def is_header(cells: Iterable[object], columns: Sequence[str]) -> bool:
    """Whether `cells` name each of the normalized `columns` exactly once."""
    names = list(map(normalize_column_name, cells))
    return all(names.count(column) == 1 for column in columns)


def count_cells(cells: Sequence[object]) -> int:
    """The number of cells up to the last non-empty one."""
    return max((count for count, cell in enumerate(cells, 1) if str(cell).strip()), default=0)


def build_row(header: Sequence[str], cells: Sequence[object]) -> dict[str, object] | None:
    """Maps each named column to its cell. Returns None for an empty row and for a repeat of the header."""
    if not count_cells(cells) or all(
        name == normalize_column_name(cell) for name, cell in zip(header, [*cells, *[""] * len(header)], strict=False)
    ):
        return None
    return {name: cells[index] if index < len(cells) else "" for index, name in enumerate(header) if name}


def abbreviate_value(value: object) -> str:
    """A `repr` of bounded length, for messages."""
    return _REPR.repr(value)
