"""Pairs of a request and its code."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from astgen.context.records import ContextualRequest
from astgen.encoding.components import Request
from astgen.errors import DataError
from astgen.grammar import Tree
from astgen.languages import Language


class Example(NamedTuple):
    text: Request
    code: str
    origin: str = ""  # the file and line, for messages


class ParsedExample(NamedTuple):
    text: Request
    code: str
    origin: str
    tree: Tree


class BadRows:
    """Collects the errors of every stage of reading, so that one report lists them all."""

    def __init__(self) -> None:
        self._errors: dict[str, None] = {}

    def add_error(self, origin: str, cause: object) -> None:
        self._errors[f"{origin}: {cause}"] = None

    def convert_rows[Row: (Example, ParsedExample), T](
        self, rows: Iterable[Row], convert: Callable[[Row], T]
    ) -> Iterator[T]:
        """Yields `convert(row)` for each row, and records the rows on which it raises ValueError."""
        for row in rows:
            try:
                converted = convert(row)
            except ValueError as error:  # a user-defined language may raise any subclass
                self.add_error(row.origin, error)
            else:
                yield converted

    def filter_rows[Row: (Example, ParsedExample)](
        self, rows: Iterable[Row], check: Callable[[Row], object]
    ) -> list[Row]:
        """The rows on which `check` does not raise."""

        def check_row(row: Row) -> Row:
            check(row)
            return row

        return list(self.convert_rows(rows, check_row))

    def parse_examples(self, examples: Iterable[Example], language: Language) -> list[ParsedExample]:
        return list(self.convert_rows(examples, lambda example: ParsedExample(*example, language.parse(example.code))))

    def raise_errors(self, skip: bool = False, has_valid_rows: bool = False) -> None:
        """Raises DataError if there is a bad row, unless both `skip` and `has_valid_rows` are true."""
        if self and not (skip and has_valid_rows):
            raise DataError(
                f"{self}\nCorrect them, or pass `skip_bad_rows=True`." if has_valid_rows else str(self).rstrip()
            )

    def report_skipped(self) -> None:
        """Skipped rows are listed even in a quiet run."""
        if self:
            print(f"skipping {self}", file=sys.stderr)

    def __bool__(self) -> bool:
        return bool(self._errors)

    def __str__(self) -> str:
        count = len(self._errors)
        heading = "1 bad row:" if count == 1 else f"{count:,} bad rows:"
        return "\n  ".join([heading, *sorted(self._errors, key=_parse_origin)])


def _parse_origin(error: str) -> tuple[str, int]:
    """The file and the line number at the start of `error`."""
    match = re.match(r"(.*?)(\d+): ", error)
    return (match[1], int(match[2])) if match else (error, 0)


def get_request_key(request: Request) -> Hashable:
    """A dictionary key that distinguishes requests by their text and by their context."""
    return request if isinstance(request, str | ContextualRequest) else repr(request)


def deduplicate_examples[Row: (Example, ParsedExample)](rows: Iterable[Row]) -> list[Row]:
    """The first row of each distinct pair of request and code."""
    first_rows: dict[tuple[Hashable, str], Row] = {}
    for row in rows:
        first_rows.setdefault((get_request_key(row.text), row.code), row)
    return list(first_rows.values())
