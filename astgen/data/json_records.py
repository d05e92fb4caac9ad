"""JSON Lines and JSON arrays."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from astgen.data.tables import Record
from astgen.errors import DataError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_json_records(path: str, lines: Iterable[str]) -> Iterator[Record]:
    """The values of JSON Lines, which are read lazily, or the items of a JSON array. The content decides which.

    Raises:
        DataError: The file is one JSON document, and it is malformed.
    """
    lines, lookahead = tee(lines)
    first_lines = list(islice(filter(str.strip, lookahead), 2))
    del lookahead  # or `tee` would buffer the whole file
    if not first_lines:
        return iter(())
    if len(first_lines) > 1 and not _parse_record(path, first_lines[0]).error:
        return _parse_lines(path, lines)
    all_lines = [line.removesuffix("\n") for line in lines]
    document = _parse_record(path, "\n".join(all_lines))
    if isinstance(document.value, list):
        return (Record(f"{path}, item {number}", item) for number, item in enumerate(document.value, 1))
    if not document.error:
        return _parse_lines(path, all_lines) if len(first_lines) == 1 else iter([document])
    if not path.lower().endswith(".json") and first_lines[0].strip() not in ("[", "{"):  # JSON Lines with a bad line
        return _parse_lines(path, all_lines)
    raise DataError(f"{path}: {document.error}")


def _parse_lines(path: str, lines: Iterable[str]) -> Iterator[Record]:
    for line_number, line in enumerate(lines, 1):
        if line.strip():
            yield _parse_record(f"{path}, line {line_number}", line.strip().removeprefix("\ufeff"))


def _parse_record(origin: str, text: str) -> Record:
    try:
        return Record(origin, json.loads(text), source=text)
    except (ValueError, RecursionError) as error:
        return Record(origin, None, f"not JSON: {error}")
