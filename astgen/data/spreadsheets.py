"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

lazy import python_calamine

from astgen.data.tables import Record, build_row, count_cells, is_header, normalize_column_name
from astgen.errors import DataError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_CELLS = 10_000_000  # in the used range of a sheet


class Sheet(NamedTuple):
    path: str
    name: str
    rows: dict[int, list[object]]  # the non-empty ones, by row number

    def format_origin(self, row_number: int) -> str:
        return f"{self.path}, sheet {self.name!r}, row {row_number}"

    def find_header(self, columns: Sequence[str]) -> int | None:
        """The number of the first row that names each of `columns` once."""
        return next((row_number for row_number, cells in self.rows.items() if is_header(cells, columns)), None)

    def read_records(self, header_row_number: int) -> Iterator[Record]:
        """The rows below the header, as mappings from column name to cell."""
        header = list(map(normalize_column_name, self.rows[header_row_number]))
        for row_number, cells in self.rows.items():
            if row_number > header_row_number and (values := build_row(header, cells)):
                yield Record(self.format_origin(row_number), values)


def read_sheets(path: str | Path) -> list[Sheet]:
    """The visible, non-empty worksheets.

    Raises:
        DataError: The file is missing, encrypted or not a workbook.
    """
    try:
        with open(path, "rb") as file, python_calamine.load_workbook(file) as workbook:
            sheets = [
                Sheet(
                    str(path),
                    metadata.name,
                    _read_rows(workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)),
                )
                for metadata in workbook.sheets_metadata
                if metadata.visible == python_calamine.SheetVisibleEnum.Visible
                and metadata.typ == python_calamine.SheetTypeEnum.WorkSheet
            ]
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}") from None
    except python_calamine.CalamineError as error:
        raise DataError(f"cannot read {path} as a spreadsheet: {error}") from None
    return [sheet for sheet in sheets if sheet.rows]


def find_table(sheets: Sequence[Sheet], columns: Sequence[str]) -> tuple[Sheet, int] | None:
    """The sheet that has a header with `columns`, and the header's row number.

    Raises:
        DataError: Several sheets have one. They may be different splits, so they are not merged.
    """
    tables = [(sheet, row_number) for sheet in sheets if (row_number := sheet.find_header(columns))]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet, _ in tables)
        raise DataError(
            f"{sheets[0].path} has the column {columns[0]!r} in several sheets ({names}); hide or delete all but one"
        )
    return tables[0] if tables else None


def _read_rows(sheet: python_calamine.CalamineSheet) -> dict[int, list[object]]:
    if sheet.height * sheet.width > MAX_CELLS:
        raise DataError(
            f"the sheet {sheet.name!r} spans {sheet.height:,} rows and {sheet.width:,} columns, "
            f"above the limit of {MAX_CELLS:,} cells"
        )
    first_row_index, _ = sheet.start or (0, 0)
    rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    return {
        row_number: list(map(_convert_cell, cells))
        for row_number, cells in enumerate(rows, first_row_index + 1)
        if count_cells(cells)
    }


def _convert_cell(cell: object) -> object:
    """Numbers and booleans become text. Dates and error values keep their types, since the typed text is lost."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    return str(cell) if isinstance(cell, int | float) else cell
