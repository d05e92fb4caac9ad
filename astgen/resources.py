"""Locating the package's resources, and reading text files."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from astgen.errors import AstgenError

_CHUNK_SIZE = 1 << 20  # bytes


def get_resource_directory(name: str) -> Path:
    """A wheel has the directory inside the package; a checkout has it beside the package."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def read_text(path: str | Path) -> str:
    """Reads a UTF-8 file with universal newlines. The `path` "-" is standard input.

    Raises:
        AstgenError: The file cannot be read, or is not UTF-8.
    """
    return "".join(_read_chunks(path))


def read_line_batches(path: str | Path) -> Iterator[list[str]]:
    """Like `read_text`, but yields the complete lines of each read, so a pipe's lines arrive without delay."""
    unfinished_line: list[str] = []
    for chunk in _read_chunks(path):
        *lines, remainder = chunk.split("\n")
        if lines:
            yield ["".join([*unfinished_line, lines[0]]), *lines[1:]]
            unfinished_line.clear()
        unfinished_line.append(remainder)
    if last_line := "".join(unfinished_line):
        yield [last_line]


def _read_chunks(path: str | Path) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
    try:
        with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            while chunk := file.read(_CHUNK_SIZE):
                yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise AstgenError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise AstgenError(f"cannot read {path}: {error.strerror}") from None
