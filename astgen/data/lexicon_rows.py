"""The rows of a lexicon, from files, directories, mappings or rows in memory."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from astgen.data.delimited import DelimitedFile
from astgen.data.examples import BadRows
from astgen.data.files import Data, read_examples
from astgen.data.spreadsheets import SPREADSHEET_SUFFIXES
from astgen.data.tables import abbreviate_value
from astgen.errors import DataError
from astgen.languages.symbols import split_identifier
from astgen.resources import read_text

type LexiconSource = Data | Mapping[str, Any]

_ADVICE = (
    "`lexicon=` takes phrases and their values under those names, or a phrase, a tab and a value on each line; "
    "a CCG's entries go in the setting lexicons=FILE"
)
_TEXT_SUFFIXES = (".txt", ".tsv", ".tab")
_DIRECTORY_SUFFIXES = (*_TEXT_SUFFIXES, ".csv", ".json", ".jsonl", ".ndjson", *SPREADSHEET_SUFFIXES)


class LexiconRow(NamedTuple):
    phrase: str
    code: str
    origin: str
    field: str = ""  # as the user named it
    file_stem: str = ""


def read_lexicon_rows(source: LexiconSource, bad_rows: BadRows) -> list[LexiconRow]:
    """Reads `source`, which is as for `read_lexicon`. Rows that cannot be read go to `bad_rows`."""
    if isinstance(source, Mapping):
        if not source:
            raise DataError("`lexicon={}` contains no entries")
        return list(_read_mapping(source, "the lexicon", bad_rows))
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_dir():
            return _read_file(Path(source), bad_rows, allows_value_list=False)
        paths = sorted(
            path
            for path in Path(source).iterdir()
            if path.suffix.lower() in _DIRECTORY_SUFFIXES and not path.name.startswith((".", "~$"))
        )
        if not paths:
            raise DataError(
                f"`lexicon={os.fspath(source)!r}` has no file that ends in {', '.join(_DIRECTORY_SUFFIXES)}"
            )
        source = paths
    rows: Any = source if hasattr(source, "iloc") else list(source)
    if isinstance(rows, list) and rows and all(isinstance(row, str | os.PathLike) for row in rows):
        return [row for path in rows for row in _read_file(Path(path), bad_rows, allows_value_list=True)]
    return _read_table(rows, bad_rows)


def _read_file(path: Path, bad_rows: BadRows, allows_value_list: bool) -> list[LexiconRow]:
    """If `allows_value_list`, a text file may hold one value on each line."""
    rows: list[LexiconRow] | None = None
    if path.suffix.lower() in _TEXT_SUFFIXES:
        file = DelimitedFile.read_file(path)
        has_header = any(file.find_headers(("text", "code")))
        if not has_header and (allows_value_list or any("\t" in line.strip() for line in file.lines)):
            rows = list(_read_lines(file, bad_rows))
    elif path.suffix.lower() == ".json":
        try:
            document = json.loads(read_text(path))
        except json.JSONDecodeError, RecursionError:  # JSON Lines, or an error that `_read_table` reports
            document = None
        if isinstance(document, dict) and not {"text", "code"} <= {key.lower() for key in document}:
            rows = list(_read_mapping(document, str(path), bad_rows))
    return [row._replace(file_stem=path.stem) for row in rows or _read_table(path, bad_rows)]


def _read_lines(file: DelimitedFile, bad_rows: BadRows) -> Iterator[LexiconRow]:
    has_values_only = not any("\t" in line.strip() for line in file.lines)
    for line_number, line in enumerate(file.lines, 1):
        origin = f"{file.path}, line {line_number}"
        match [cell.strip() for cell in line.strip().split("\t")]:
            case [""]:
                pass
            case [value] if has_values_only:
                yield LexiconRow(_spell_value(value), value, origin)
            case [phrase, code, *field] if code and len(field) <= 1:
                yield LexiconRow(phrase, code, origin, "".join(field))
            case _:
                bad_rows.add_error(
                    origin, f"expected a phrase, a tab and a value, got {abbreviate_value(line.strip())}"
                )


def _read_table(data: Data, bad_rows: BadRows) -> list[LexiconRow]:
    examples = read_examples(data, bad_rows, advice=_ADVICE)
    try:
        fields = {row.origin: row.code for row in read_examples(data, BadRows(), code_column="field")}
    except DataError:  # there is no such column
        fields = {}
    # A (text, code) pair has no named columns, so its code was read as the field.
    return [
        LexiconRow(str(text), code, origin, "" if fields.get(origin, code) == code else fields[origin])
        for text, code, origin in examples
    ]


def _read_mapping(mapping: Mapping[Any, Any], source: str, bad_rows: BadRows, field: str = "") -> Iterator[LexiconRow]:
    for key, value in mapping.items():
        origin = f"{source}, key {key!r}"
        if isinstance(value, Mapping) and not field:
            yield from _read_mapping(value, origin, bad_rows, str(key))
            continue
        is_value_list = isinstance(value, list | tuple | set | frozenset) and not field
        for item in sorted(value, key=str) if is_value_list else [value]:
            code = str(item).strip()
            phrase = _spell_value(code) if is_value_list else str(key).strip()
            if isinstance(item, str | int | float) and code and phrase:
                yield LexiconRow(phrase, code, origin, str(key) if is_value_list else field)
            else:
                bad_rows.add_error(origin, f"expected a phrase with text or a number, got {abbreviate_value(item)}")


def _spell_value(value: str) -> str:
    """Returns the phrase for a value that is listed without one: `thin crust` for `THIN_CRUST`."""
    is_code = value.isidentifier() and value.isascii() and ("_" in value or not value.istitle())
    return " ".join(split_identifier(value)) if is_code else value
