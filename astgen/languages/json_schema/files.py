"""Schemas and tool lists as JSON data, from files or from Python values."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from astgen.errors import AstgenError, CodeError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.values import parse_json
from astgen.resources import read_text


def read_json_file(path: Path) -> Any:
    """Return the value of a JSON file, or the list of the values of a JSON Lines file."""
    with suppress(OSError):  # `read_text` reports it
        if (size := path.stat().st_size) > limits.MAX_FILE_BYTES:
            raise AstgenError(f"{path} has {size:,} bytes, which exceeds the limit of {limits.MAX_FILE_BYTES:,}")
    text = read_text(path)
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    if len(lines) > 1 and _is_json(next(iter(lines.values()))):
        return [_parse_part(line, f"{path}, line {number}") for number, line in lines.items()]
    return _parse_part(text, str(path))


def copy_as_json(value: object, name: str) -> Any:
    """Return a copy of `value` made of dicts and lists. `name` identifies it in the error if it is not JSON."""
    try:
        return json.loads(json.dumps(value))
    except RecursionError:
        raise AstgenError(f"{name} is nested deeper than the limit of {limits.MAX_NESTING} levels") from None
    except (TypeError, ValueError) as error:
        raise AstgenError(f"{name} must be JSON data: {error}") from None


def _is_json(text: str) -> bool:
    try:
        parse_json(text)
    except CodeError:
        return False
    return True


def _parse_part(text: str, location: str) -> Any:
    try:
        return parse_json(text)
    except CodeError as error:
        raise AstgenError(f"{location}: {error}") from None
