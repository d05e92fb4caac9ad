"""CSV and TSV, as spreadsheets save them and as people type them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from astgen.data.tables import Record, abbreviate_value, build_row, count_cells, is_header, normalize_column_name
from astgen.errors import DataError
from astgen.resources import read_text

SEPARATORS = ",;\t|"
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")

_TSV_CELL = re.compile(r' *"(?P<quoted>(?:[^"]|"")*+)"(?=[\t\n]|\Z)|[^\t\n]+')
_REQUIRES_QUOTES = re.compile(r'["\t\n]')
_OPTIONALLY_QUOTED = ",; "  # some writers also quote a cell that contains one of these


class Header(NamedTuple):
    line_index: int
    separator: str
    names: list[str]  # normalized


class Row(NamedTuple):
    line_number: int
    cells: list[str]
    source: str  # the row's lines
    error: str = ""


@dataclass(frozen=True)
class DelimitedFile:
    path: str
    lines: list[str]  # with their line breaks

    @classmethod
    def read_file(cls, path: str | Path) -> DelimitedFile:
        return cls(str(path), io.StringIO(read_text(path)).readlines())

    @property
    def separators(self) -> list[str]:
        """In order of preference."""
        prefers_tab = Path(self.path).suffix.lower() in (".tsv", ".tab")
        return sorted(SEPARATORS, key=lambda separator: (separator == "\t") != prefers_tab)

    def find_headers(self, columns: Sequence[str]) -> Iterator[Header]:
        """The lines that name each of `columns` once. A header determines the separator."""
        for line_index, line in enumerate(self.lines):
            if len(line) > csv.field_size_limit() or columns[0] not in normalize_column_name(line):
                continue
            for separator in self.separators:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if is_header(cells, columns):
                    yield Header(line_index, separator, list(map(normalize_column_name, cells)))
                    break

    def parse_rows(self, separator: str, start_index: int = 0, has_quoting: bool = True) -> Iterator[Row]:
        """The rows from the line at `start_index` on, empty ones included."""
        reader = csv.reader(
            (self.lines[index] for index in range(start_index, len(self.lines))),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
        )
        while (first_index := start_index + reader.line_num) < len(self.lines):
            cells, error = [], ""
            try:
                cells = next(reader)
            except csv.Error as csv_error:
                # An unclosed quote consumes the following lines, so the message says which are affected.
                last_line = start_index + reader.line_num
                extent = f" (the row runs to line {last_line})" if last_line > first_index + 1 else ""
                error = f"{csv_error}{extent}; put the cell in double quotes and double those inside it"
            yield Row(first_index + 1, cells, "".join(self.lines[first_index : start_index + reader.line_num]), error)

    def read_records(self, header: Header) -> Iterator[Record]:
        """The non-empty rows below `header`, as mappings from column name to cell."""
        column_count, start_index = count_cells(header.names), header.line_index + 1
        has_quoting = (
            header.separator != "\t" or '"' in self.lines[header.line_index] or self.detect_tsv_quoting(start_index)
        )
        for row in self.parse_rows(header.separator, start_index, has_quoting):
            origin = f"{self.path}, line {row.line_number}"
            # With one column, a separator can only be part of the cell.
            cells = [row.source] if len(header.names) == 1 and count_cells(row.cells) > 1 else row.cells
            if row.error:
                yield Record(origin, None, row.error)
            elif count_cells(cells) > column_count:
                advice = f"put a cell that contains {header.separator!r} in double quotes"
                yield Record(origin, None, f"more cells than columns ({len(cells)} for {column_count}); {advice}")
            elif values := build_row(header.names, cells):
                yield Record(origin, values)

    def detect_tsv_quoting(self, start_index: int = 0) -> bool:
        """Whether double quotes delimit the cells from `start_index` on, rather than being part of their text.

        Plain TSV has no quoting, but spreadsheets and CSV libraries apply the quoting of CSV to it.

        Raises:
            DataError: The file fits both conventions, or mixes them.
        """
        content = "".join(islice(self.lines, start_index, None))
        if '"' not in content:
            return False
        cells = list(_TSV_CELL.finditer(content))
        quoted_cells = [cell for cell in cells if cell["quoted"] is not None]
        bare_cells = [cell for cell in cells if cell["quoted"] is None]
        if not quoted_cells:
            return False
        if not any(re.search(r"[^\d\s.+-]", cell[0]) for cell in bare_cells):  # every cell but numbers is quoted
            return True

        # A writer that quotes cells for containing a character quotes all of them.
        triggers = [char for char in _OPTIONALLY_QUOTED if not any(char in cell[0].strip() for cell in bare_cells)]
        escaped_cells = [cell for cell in quoted_cells if _REQUIRES_QUOTES.search(cell["quoted"])]
        literal_cells = [cell for cell in bare_cells if cell[0].lstrip().startswith('"')] + [
            cell
            for cell in quoted_cells
            if not _REQUIRES_QUOTES.search(cell["quoted"]) and not any(char in cell["quoted"] for char in triggers)
        ]
        if escaped_cells and not literal_cells:
            return True
        if not escaped_cells and (literal_cells or any('"' in cell[0] for cell in bare_cells)):
            return False
        ambiguous_cell = (literal_cells or quoted_cells)[0]
        line_number = start_index + content.count("\n", 0, ambiguous_cell.start()) + 1
        raise DataError(
            f"{self.path}, line {line_number}: the double quotes of {abbreviate_value(ambiguous_cell[0])} may be part "
            'of the text or may delimit the cell; write a literal "a" as """a""", or use .xlsx, .csv or .jsonl'
        )
