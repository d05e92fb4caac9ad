"""Contexts in files: a JSON file, and the `context` column of a row."""

from collections.abc import Mapping
from pathlib import Path

from astgen.context.reader import read_context, read_json_context
from astgen.context.records import Context
from astgen.errors import DataError, RequestError
from astgen.resources import read_text

CONTEXT_COLUMN = "context"


def read_context_file(path: str | Path) -> Context:
    """Raises AstgenError if the file is unreadable, or is not the JSON form of a context."""
    try:
        return read_json_context(read_text(path))
    except RequestError as error:
        raise DataError(f"{path}: {error}") from None


def read_context_cell(cell: object) -> Context | None:
    """Returns None for a cell that is not a mapping or a JSON object, since the column may have another purpose.

    Raises:
        RequestError: `cell` is an invalid context.
    """
    if isinstance(cell, Context | Mapping):
        return read_context(cell)
    return read_json_context(cell) if isinstance(cell, str) and cell.lstrip().startswith("{") else None
