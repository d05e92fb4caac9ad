"""Pairs of a request and its code, from a file or from rows in memory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

lazy from pydantic_core import to_json

from astgen.context.records import ContextualRequest, attach_context
from astgen.data.contexts import CONTEXT_COLUMN, read_context_cell
from astgen.data.delimited import DELIMITED_SUFFIXES, DelimitedFile
from astgen.data.examples import BadRows, Example
from astgen.data.json_records import JSON_SUFFIXES, read_json_records
from astgen.data.spreadsheets import SPREADSHEET_SUFFIXES, find_table, read_sheets
from astgen.data.tables import Record, abbreviate_value, is_header, normalize_column_name
from astgen.errors import DataError, RequestError

type Data = str | os.PathLike[str] | Iterable[Any]

_COLUMN_ADVICE = "name other columns with `text_column=` and `code_column=`"


class _Columns(NamedTuple):
    text: str
    code: str


def read_examples(
    data: Data,
    bad_rows: BadRows,
    text_column: str = "text",
    code_column: str = "code",
    advice: str = _COLUMN_ADVICE,
    accepts_values: bool = False,
) -> list[Example]:
    """Reads pairs.

    Args:
        data: A path, a data frame, or rows that are mappings or (text, code) pairs. A mapping may have a
            `context`: a mapping as for `read_context`, or its JSON text.
        bad_rows: Receives the rows that cannot be read.
        text_column: The column or key of the requests, in any letter case.
        code_column: The column or key of the code.
        advice: The end of the error message for data that lacks those columns.
        accepts_values: Whether the code may be a JSON value, or empty text for no call.

    Raises:
        DataError: `data` is unreadable or empty, or lacks the columns.
    """
    columns = _Columns(normalize_column_name(text_column), normalize_column_name(code_column))
    if columns.text == columns.code:
        raise DataError(f"`text_column={text_column!r}` and `code_column={code_column!r}` must differ")
    if isinstance(data, str | os.PathLike):
        source, records = os.fspath(data), _read_file(Path(data), columns, advice)
    else:
        frame: Any = data
        rows = frame.to_dict("records") if hasattr(data, "iloc") else data
        source, records = "the data", [Record(f"row {number}", row) for number, row in enumerate(rows, 1)]
    if not records:
        raise DataError(f"{source} contains no examples")
    if all(isinstance(record.value, Mapping) for record in records):
        keys = dict.fromkeys(normalize_column_name(key) for record in records for key in record.value)
        if missing_columns := [column for column in columns if column not in keys]:
            raise DataError(f"{source} has no {missing_columns[0]!r}, only {abbreviate_value(list(keys))}; {advice}")
    examples = []
    for record in records:
        try:
            examples.append(_build_example(record, columns, accepts_values))
        except (DataError, RequestError) as error:
            bad_rows.add_error(record.origin, error)
    return examples


def _build_example(record: Record, columns: _Columns, accepts_values: bool) -> Example:
    row, context = record.value, None
    if record.error:
        raise DataError(record.error)
    if isinstance(row, Example):
        return row._replace(origin=row.origin or record.origin)
    if isinstance(row, Mapping):
        values = {normalize_column_name(key): value for key, value in row.items()}
        row = [values.get(column) for column in columns]
        context = None if CONTEXT_COLUMN in columns else read_context_cell(values.get(CONTEXT_COLUMN))
    if not isinstance(row, list | tuple) or len(row) != len(columns):
        raise DataError(
            f"expected an object with {columns.text!r} and {columns.code!r}, or a [text, code] pair, "
            f"got {abbreviate_value(row)}"
        )
    text, code = row
    if not isinstance(text, str | Mapping | ContextualRequest):
        raise DataError(_describe_invalid_value(columns.text, text))
    if accepts_values and code is not None and not isinstance(code, str):
        code = _serialize_value(columns.code, code)
    if not isinstance(code, str) or not (code.strip() or accepts_values):
        raise DataError(_describe_invalid_value(columns.code, code))
    if isinstance(text, str):
        text = attach_context(text.strip(), context)
    elif context is not None:
        raise DataError(f"a row with {CONTEXT_COLUMN!r} needs text in {columns.text!r}, got {abbreviate_value(text)}")
    return Example(text, code.strip(), record.origin)


def _serialize_value(column: str, value: object) -> str:
    try:
        return to_json(value).decode()
    except ValueError as error:
        raise DataError(f"{column!r} must be text or a JSON value, got {abbreviate_value(value)}: {error}") from None


def _describe_invalid_value(column: str, value: object) -> str:
    if value is None or isinstance(value, str):
        return f"{column!r} is missing or empty"
    return f"{column!r} must be text, got {abbreviate_value(value)}"


def _read_file(path: Path, columns: _Columns, advice: str) -> list[Record]:
    suffix = path.suffix.lower()
    if suffix in SPREADSHEET_SUFFIXES:
        if not (sheets := read_sheets(path)):
            return []
        if table := find_table(sheets, columns):
            sheet, header_row_number = table
            return list(sheet.read_records(header_row_number))
        first_row: object = next(iter(sheets[0].rows.values()))
    else:
        file = DelimitedFile.read_file(path)
        if not (first_row := (first_line := next(filter(str.strip, file.lines), "").strip())):
            return []
        if suffix in JSON_SUFFIXES or (suffix not in DELIMITED_SUFFIXES and first_line.startswith(("{", "["))):
            return _read_json(str(path), file.lines, columns)
        if header := next(file.find_headers(columns), None):
            return list(file.read_records(header))
    raise DataError(
        f"{path} has no header row that names the columns {columns.text!r} and {columns.code!r} once each "
        f"(its first row is {abbreviate_value(first_row)}); {advice}"
    )


def _read_json(path: str, lines: list[str], columns: _Columns) -> list[Record]:
    records = list(read_json_records(path, lines))
    match [record.value for record in records]:
        case [str() | dict(), str()] as pair if sum(1 for line in lines if line.strip()) == 1:
            return [Record(f"{path}, line 1", pair)]  # JSON Lines with a single pair is also a JSON array
        case [list() as header, _, *_] if is_header(header, columns):
            return [
                record._replace(value=dict(zip(map(str, header), record.value, strict=True)))
                if isinstance(record.value, list) and len(record.value) == len(header)
                else record
                for record in records[1:]
            ]
    return records
