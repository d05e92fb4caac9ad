"""Indexed storage for the facts of a world."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from astgen.errors import CodeError
from astgen.semantics.terms import Constant

type Row = tuple[Any, ...]
type Values = frozenset[Any]

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Table:
    """The rows of one relation at one arity, with a hash index on each column."""

    def __init__(self, arity: int) -> None:
        self._rows: dict[Row, None] = {}
        self._indexes: list[dict[Any, list[Row]]] = [defaultdict(list) for _ in range(arity)]

    def add_row(self, row: Row) -> None:
        if row not in self._rows:
            self._rows[row] = None
            for index, value in zip(self._indexes, row, strict=True):
                index[value].append(row)

    def select_rows(self, columns: Sequence[Values | None]) -> Iterable[Row]:
        """Return the rows in which each column has one of the values in `columns`. None matches any value."""
        rows: list[Row] | None = None
        for column, values in enumerate(columns):
            if values is None:
                continue
            if rows is None:
                index = self._indexes[column]
                rows = [row for value in values for row in index.get(value, ())]
            else:
                rows = [row for row in rows if row[column] in values]
        return self._rows if rows is None else rows


class Database:
    """Relations and constants. With `allow_unknown`, an undeclared relation is empty instead of an error."""

    def __init__(self, constants: Mapping[str, Iterable[Hashable]], allow_unknown: bool = False) -> None:
        self.constants = {name: frozenset(individuals) for name, individuals in constants.items()}
        self.allow_unknown = allow_unknown
        self.tables: dict[str, dict[int, Table]] = {}  # by relation name, then arity
        self.individuals: dict[Any, None] = {}  # an ordered set

    def add_relation(self, name: str, rows: Iterable[Any] | bool) -> None:
        """Add `rows` to the relation `name`. A bool is the truth value of a proposition."""
        tables = self.tables.setdefault(name, {})
        if isinstance(rows, bool):
            tables.setdefault(0, Table(0))
            rows = [()] if rows else []
        for item in rows:
            row = item if isinstance(item, tuple) else (item,)
            if len(row) not in tables:
                tables[len(row)] = Table(len(row))
            tables[len(row)].add_row(row)
            self.individuals.update(dict.fromkeys(row))

    def has_table(self, name: str, arity: int) -> bool:
        return arity in self.tables.get(name, ())

    def select_rows(self, name: str, columns: Sequence[Values | None]) -> Iterable[Row]:
        """Return the rows of the relation `name` that match `columns`, as in `Table.select_rows`."""
        tables = self.tables.get(name)
        if tables is None:
            if self.allow_unknown:
                return ()
            raise CodeError(f"the world has no relation '{name}'")
        table = tables.get(len(columns))
        return table.select_rows(columns) if table else ()

    def resolve_constant(self, constant: Constant) -> Values:
        """Return the individuals declared under `name:type` or `name`, or else the number or the name itself."""
        for key in (f"{constant.name}:{constant.type}", constant.name):
            if key in self.constants:
                return self.constants[key]
        return frozenset([float(constant.name) if _NUMBER.fullmatch(constant.name) else constant.name])

    def is_individual(self, name: str) -> bool:
        """Return whether `name` is a number, a declared constant, or a value in some row."""
        return name in self.individuals or name in self.constants or bool(_NUMBER.fullmatch(name))
