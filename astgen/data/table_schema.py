"""Describes a table file as the data frame that pandas would read from it."""

import csv
import datetime
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from astgen.context.limits import MAX_COLUMNS
from astgen.context.records import DtypeKind, Symbol
from astgen.data.delimited import DelimitedFile
from astgen.data.spreadsheets import SPREADSHEET_SUFFIXES, read_sheets
from astgen.data.tables import count_cells
from astgen.errors import DataError
from astgen.resources import read_line_batches

_SAMPLE_ROW_COUNT = 50
_SAMPLE_LINE_COUNT = 1_000  # a quoted cell can span lines
_MISSING_VALUES = frozenset(["", "na", "n/a", "nan", "null", "none", "#n/a", "<na>"])
_CELL_PATTERNS: dict[DtypeKind, re.Pattern[str]] = {
    "bool": re.compile(r"true|false"),
    "int": re.compile(r"[-+]?\d+"),
    "float": re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf)"),
    "datetime": re.compile(r"\d{4}-\d\d-\d\d(?:[ t]\d\d:\d\d.*)?"),
}


def describe_table_file(path: str | Path) -> Symbol:
    """Reads the header of a CSV, TSV or spreadsheet file, and infers each column's dtype from the first rows.

    Raises:
        AstgenError: The file is unreadable or empty, or has too many columns.
    """
    is_spreadsheet = Path(path).suffix.lower() in SPREADSHEET_SUFFIXES
    rows = _sample_sheet(path) if is_spreadsheet else _sample_delimited_file(path)
    if not rows:
        raise DataError(f"{path} has no header row")
    header, *records = rows
    if len(header) > MAX_COLUMNS:
        raise DataError(f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
    columns: dict[str, DtypeKind] = {}
    duplicate_counts: dict[str, int] = {}
    for index, cell in enumerate(header):
        # pandas names blank and repeated labels in this way.
        label = base_label = str(cell) or f"Unnamed: {index}"
        while label in columns:
            duplicate_counts[base_label] = duplicate_counts.get(base_label, 0) + 1
            label = f"{base_label}.{duplicate_counts[base_label]}"
        columns[label] = _infer_dtype(record[index] for record in records if index < len(record))
    return Symbol("pandas.DataFrame", columns=columns)


def _sample_sheet(path: str | Path) -> list[Sequence[object]]:
    sheets = read_sheets(path)
    return list(islice(sheets[0].rows.values(), 1 + _SAMPLE_ROW_COUNT)) if sheets else []


def _sample_delimited_file(path: str | Path) -> list[Sequence[object]]:
    """Reads only the start of the file. The separator is the one that splits the header into the most cells."""
    lines = [f"{line}\n" for line in islice((*batch for batch in read_line_batches(path)), _SAMPLE_LINE_COUNT)]
    file = DelimitedFile(str(path), lines)
    start_index = next((index for index, line in enumerate(lines) if line.strip()), None)
    if start_index is None:
        return []
    headers = {separator: next(file.parse_rows(separator, start_index)) for separator in file.separators}
    separator = max(headers, key=lambda separator: len(headers[separator].cells))
    header = headers[separator]
    if header.error:
        raise DataError(f"{path}, line {header.line_number}: {header.error}")
    _, *rows = islice(file.parse_rows(separator, start_index), 1 + _SAMPLE_ROW_COUNT)
    # Unlike `parse_rows`, pandas keeps the spaces at the start of a label.
    labels = next(csv.reader(lines[start_index:], delimiter=separator))
    return [
        labels if len(labels) == len(header.cells) else header.cells,
        *(row.cells for row in rows if count_cells(row.cells)),
    ]


def _infer_dtype(cells: Iterable[object]) -> DtypeKind:
    texts = {cell.isoformat() if isinstance(cell, datetime.date) else str(cell) for cell in cells}
    texts = {text.strip().lower() for text in texts} - _MISSING_VALUES
    if not texts:
        return ""
    return next((kind for kind, pattern in _CELL_PATTERNS.items() if all(map(pattern.fullmatch, texts))), "str")
