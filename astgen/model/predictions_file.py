"""The JSON Lines file of an evaluation's outcomes."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from astgen.errors import AstgenError
from astgen.evaluation import Outcome
from astgen.serialization.transaction import write_atomically

_MAX_LINE_BYTES = 1 << 24


def validate_predictions_path(path: Path) -> None:
    """Checks that `path` is writable, and is new, empty, a stream or an earlier predictions file.

    Raises:
        AstgenError: It is not.
    """
    parameter = f"`predictions={str(path)!r}`"
    if _is_stream(path):
        return
    if path.exists() and not (path.is_file() and _contains_only_predictions(path)):
        raise AstgenError(f"{parameter} exists and is not a predictions file; name another file, or delete it")
    directory = path.resolve().parent
    if not directory.is_dir() or not os.access(directory, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise AstgenError(f"{parameter} is not writable: it is read-only, or its directory is missing or read-only")


def write_predictions(path: Path, outcomes: Iterable[Outcome]) -> None:
    """Replaces the file atomically. `path` is validated again, since it may have changed during decoding."""
    validate_predictions_path(path)
    content = "".join(json.dumps(outcome._asdict(), default=str) + "\n" for outcome in outcomes).encode()
    if _is_stream(path):
        path.write_bytes(content)
    else:
        write_atomically(path.resolve(), content)


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _contains_only_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        while line := file.readline(_MAX_LINE_BYTES):
            try:
                row = json.loads(line)
            except ValueError, RecursionError:
                return False
            if not isinstance(row, dict) or row.keys() != set(Outcome._fields):
                return False
    return True
