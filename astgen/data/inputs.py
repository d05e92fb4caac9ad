"""A file of requests: one per line, or a column of a table, or JSON."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

from astgen.context.records import Context
from astgen.data.delimited import DELIMITED_SUFFIXES
from astgen.data.json_records import JSON_SUFFIXES, read_json_records
from astgen.data.request_tables import DEFAULT_COLUMN, read_delimited_requests, read_spreadsheet_requests
from astgen.data.spreadsheets import SPREADSHEET_SUFFIXES
from astgen.data.tables import Record, abbreviate_value, normalize_column_name
from astgen.encoding.components import Request
from astgen.errors import RequestError
from astgen.resources import read_line_batches
lazy from astgen.data.contexts import CONTEXT_COLUMN, read_context_cell

_BATCH_SIZE = 4_096


class Entry(NamedTuple):
    origin: str  # the file and line, for messages
    request: Request
    error: str = ""  # why the row could not be read
    context: Context | None = None


def read_request_batches(
    path: str, text_column: str = DEFAULT_COLUMN, components: Sequence[str] = ()
) -> Iterator[Sequence[Entry]]:
    """Reads requests in batches. A batch of plain lines ends where reading more from a pipe could block.

    Args:
        path: A file, or "-" for standard input. Its suffix selects the format.
        text_column: The column or key of the requests. Any but the default makes a file of unknown suffix a table.
        components: The names of the model's components. A row or an object of them is one request.

    Raises:
        AstgenError: The file is unreadable or ambiguous, or is a table without `text_column`.
    """
    suffix, column = Path(path).suffix.lower(), normalize_column_name(text_column)
    if suffix in SPREADSHEET_SUFFIXES:
        records = read_spreadsheet_requests(path, column, components)
    elif suffix in JSON_SUFFIXES:
        records = read_json_records(path, chain.from_iterable(read_line_batches(path)))
    elif suffix in DELIMITED_SUFFIXES or column != DEFAULT_COLUMN:
        records = read_delimited_requests(path, column, components)
    else:
        return _read_plain_lines(path)
    return batched((_build_entry(record, column, components) for record in records), _BATCH_SIZE, strict=False)


def _read_plain_lines(path: str) -> Iterator[list[Entry]]:
    line_count = 0
    for lines in read_line_batches(path):
        numbered_lines = enumerate(map(str.strip, lines), line_count + 1)
        line_count += len(lines)
        if entries := [Entry(f"{path}, line {line_number}", line) for line_number, line in numbered_lines if line]:
            yield entries


def _build_entry(record: Record, column: str, components: Sequence[str]) -> Entry:
    origin, value, error, source = record
    context = None
    if error:
        return Entry(origin, "", error)
    if isinstance(value, dict) and column not in components:
        values = {normalize_column_name(key): item for key, item in value.items()}
        if column not in values and not components:
            keys = abbreviate_value(list(value))
            return Entry(origin, "", f"{column!r} is missing from the keys {keys}; name another with `text_column=`")
        value = values.get(column, value)
        if column in values and CONTEXT_COLUMN not in (column, *components):
            try:
                context = read_context_cell(values.get(CONTEXT_COLUMN))
            except RequestError as context_error:
                return Entry(origin, "", str(context_error))
    if isinstance(value, str):
        return Entry(origin, value.strip(), context=context)
    if isinstance(value, dict):
        return Entry(origin, source if source and value is record.value else value, context=context)
    shape = "the array " if isinstance(value, list) else ""
    return Entry(origin, "", f"expected a string or an object with {column!r}, got {shape}{abbreviate_value(value)}")
