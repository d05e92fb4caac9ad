"""Tables of requests. A header is optional there, so a table must be told from a plain list of requests."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from astgen.data.delimited import SEPARATORS, DelimitedFile, Header, Row
from astgen.data.spreadsheets import find_table, read_sheets
from astgen.data.tables import Record, abbreviate_value, count_cells
from astgen.errors import DataError

DEFAULT_COLUMN = "text"

_SAMPLE_ROW_COUNT = 50  # rows that are inspected to classify a file
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_LIST_ADVICE = "if every line is a request, use a .txt file"


def read_delimited_requests(path: str, column: str, components: Sequence[str]) -> Iterator[Record]:
    """The rows below a header that names `column` or a component, or else one request for each row.

    Raises:
        DataError: The file is a table without that column, or it is ambiguous.
    """
    file = DelimitedFile.read_file(path)
    for name in (column, *components):
        for header in islice(file.find_headers([name]), _SAMPLE_ROW_COUNT):
            if _confirm_header(file, header):
                if _has_preamble(file, header):
                    _report_preamble(f"{path}, line {header.line_index + 1}")
                return file.read_records(header)
    records = list(_read_single_column(file))
    if records and (
        column != DEFAULT_COLUMN
        or _starts_with_label(records)
        or any(_has_several_columns(file, separator) for separator in SEPARATORS)
    ):
        raise _build_missing_column_error(path, column, records[0].value)
    return iter(records)


def read_spreadsheet_requests(path: str, column: str, components: Sequence[str]) -> Iterator[Record]:
    """Like `read_delimited_requests`, for a workbook."""
    sheets = read_sheets(path)
    for name in (column, *components):
        if table := find_table(sheets, [name]):
            sheet, row_number = table
            if row_number > min(sheet.rows):
                _report_preamble(sheet.format_origin(row_number))
            return sheet.read_records(row_number)
    rows = [(sheet.format_origin(number), cells) for sheet in sheets for number, cells in sheet.rows.items()]
    records = [Record(origin, cells[0]) for origin, cells in rows]
    if rows and (
        column != DEFAULT_COLUMN
        or len(sheets) > 1
        or _starts_with_label(records)
        or any(count_cells(cells) > 1 for _, cells in rows)
    ):
        raise _build_missing_column_error(path, column, next(iter(sheets[0].rows.values())))
    return iter(records)


def _confirm_header(file: DelimitedFile, header: Header) -> bool:
    """Whether a line that names the column is a header, and not a request such as `join title, text, footer`."""
    if len(header.names) == 1:
        return True
    line = file.lines[header.line_index].strip()
    rows = _sample_rows(file, header.separator, header.line_index + 1)
    min_cell_count = max(count_cells(header.names), 2)
    rows_fit = 2 * sum(len(row.cells) >= min_cell_count for row in rows) > len(rows)
    if (rows_fit or not _has_preamble(file, header)) and not _is_sentence(line, header.separator):
        return True
    if not rows_fit and " " in line:
        return False
    raise DataError(
        f"{file.path}, line {header.line_index + 1}: {abbreviate_value(line)} may be a header or a request; start "
        f"the file with the header and put no space after its separators, or, {_LIST_ADVICE}"
    )


def _has_preamble(file: DelimitedFile, header: Header) -> bool:
    return any(line.strip(f"{SEPARATORS} \n") for line in islice(file.lines, header.line_index))


def _report_preamble(header_origin: str) -> None:
    print(f"note: {header_origin} is the header, so the rows above it are not requests", file=sys.stderr)


def _sample_rows(file: DelimitedFile, separator: str, start_index: int = 0) -> list[Row]:
    rows = file.parse_rows(separator, start_index)
    return list(islice((row for row in rows if count_cells(row.cells)), _SAMPLE_ROW_COUNT))


def _is_sentence(line: str, separator: str) -> bool:
    """Whether `separator` is punctuation in `line`: several words precede it, and a space follows it."""
    before, _, after = line.partition(separator)
    return separator != "\t" and len(before.split()) > 1 and after.startswith(" ") and not line.startswith('"')


def _has_several_columns(file: DelimitedFile, separator: str) -> bool:
    """Whether the first row is a list of labels, or most rows have the same number of cells, above one."""
    rows = _sample_rows(file, separator)
    table_rows = [row for row in rows if count_cells(row.cells) > 1 and not _is_sentence(row.source, separator)]
    if not table_rows:
        return False
    if table_rows[0] is rows[0] and all(re.fullmatch(r"[\w#.-]*", cell.strip()) for cell in rows[0].cells):
        return True
    return 2 * max(Counter(len(row.cells) for row in table_rows).values()) >= len(rows)


def _starts_with_label(records: Sequence[Record]) -> bool:
    """Whether the first row is one word above rows of several words, as the header of another column would be."""
    first, *others = (str(record.value).strip() for record in records[:_SAMPLE_ROW_COUNT])
    return first.isidentifier() and 2 * sum(" " in text for text in others) > len(others)


def _read_single_column(file: DelimitedFile) -> Iterator[Record]:
    """A spreadsheet quotes some cells, which may then span lines, and may end a row with separators."""
    has_quoting = file.separators[0] != "\t" or file.detect_tsv_quoting()
    line_index = 1 if file.lines and re.fullmatch(r"sep=.\n", file.lines[0]) else 0  # Excel's separator line
    while line_index < len(file.lines):
        text, line_count = file.lines[line_index], 1
        if has_quoting and text.startswith('"') and text.count('"') % 2:
            row = next(file.parse_rows(",", line_index))
            if count_cells(row.cells) == 1:
                text, line_count = row.source, len(row.source.removesuffix("\n").split("\n"))
        text = text.strip().rstrip(SEPARATORS)
        if has_quoting and (match := _QUOTED_CELL.fullmatch(text)):
            text = match[1].replace('""', '"')
        if text.strip():
            yield Record(f"{file.path}, line {line_index + 1}", text)
        line_index += line_count


def _build_missing_column_error(path: str, column: str, first_row: object) -> DataError:
    return DataError(
        f"{path} has no header row that names the column {column!r} once (its first row is "
        f"{abbreviate_value(first_row)}); name the column of the requests with `text_column=`, or, {_LIST_ADVICE}"
    )
