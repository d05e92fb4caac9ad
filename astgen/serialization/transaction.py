"""Replacing the model in a directory atomically.

The description names its data files, so replacing it is the only commit point. New data files get unused names.
A journal lists the files that a transaction creates or supersedes, so that the next writer can delete what a killed
one left behind without deleting a file of the user's.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any
lazy import hashlib
lazy import shutil

lazy import filelock

from astgen.errors import ModelError
from astgen.serialization.files import (
    DATA_FILES,
    DESCRIPTION_FILE,
    LOCK_FILE,
    STAGING_DIRECTORY,
    TEMPORARY_NAMES,
    TRANSACTION_DIRECTORY,
    format_file_name,
    get_default_files,
    is_data_file_name,
)

_JOURNAL_FILE = "journal.json"
_DESCRIPTION_PREFIX = b'{"format_version":'


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Excludes other writers. Creates `directory`, and removes it again if it stays empty.

    Raises:
        ModelError: `directory` is a file, or another writer holds the lock.
    """
    if directory.exists() and not directory.is_dir():
        raise ModelError(f"{directory} exists and is not a directory")
    created = list(takewhile(lambda path: not path.exists(), (directory, *directory.parents)))
    directory.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(directory / LOCK_FILE, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise ModelError(f"another training run or save is writing to {directory}; choose another directory") from None
    try:
        _remove_unreferenced_files(directory)
        yield
    finally:
        with suppress(OSError):  # filelock rejects a lock on an unlinked file, so this cannot admit two writers
            (directory / LOCK_FILE).unlink()
        lock.release()
        with suppress(OSError):
            for path in created:
                path.rmdir()


def require_empty(directory: Path, advice: str = "choose another directory") -> None:
    """Raises ModelError unless `directory` is absent or holds only temporary files of a run that saved nothing."""
    if not directory.exists():
        return
    if (
        not directory.is_dir()
        or any(path.name not in TEMPORARY_NAMES for path in directory.iterdir())
        or (directory / STAGING_DIRECTORY / DESCRIPTION_FILE).exists()
    ):
        raise ModelError(f"{directory} exists and is not an empty directory; {advice}")


def list_model_files(directory: Path) -> set[str]:
    """The names of the data files that the description in `directory` refers to.

    Raises:
        ModelError: astgen did not write the `model.json` there, so it must not be replaced.
    """
    path = directory / DESCRIPTION_FILE
    if not path.exists(follow_symlinks=False):
        return set()
    content = path.read_bytes() if path.is_file() else b""
    try:
        description = json.loads(content)
    except ValueError, RecursionError:
        if content.startswith(_DESCRIPTION_PREFIX):  # damaged, so any data file may be the user's
            return set()
        description = None
    if not isinstance(description, dict) or not {"format_version", "grammar"} <= description.keys():
        raise ModelError(f"{path} does not describe an astgen model and is not replaced; choose another directory")
    files = description.get("files", get_default_files(description))
    return {name for key, name in files.items() if is_data_file_name(key, name)} if isinstance(files, dict) else set()


def commit_model(directory: Path, description: Mapping[str, Any], contents: Mapping[str, bytes]) -> None:
    """Replaces the model in `directory`. If this is interrupted, either the old or the new model is there, complete.

    Args:
        directory: The model directory. The caller holds its lock, or that of its parent.
        description: The JSON object for `model.json`, without `files`.
        contents: The content of each data file, by its key in `DATA_FILES`.
    """
    directory.mkdir(parents=True, exist_ok=True)
    _remove_unreferenced_files(directory)
    names = _choose_file_names(directory, contents)
    _run_transaction(directory, description, contents, names)
    # Deleting the old model may have freed the default names. The new model is complete with either set of names.
    if any(name != DATA_FILES[key] and not os.path.lexists(directory / DATA_FILES[key]) for key, name in names.items()):
        with suppress(OSError):
            _run_transaction(directory, description, contents, _choose_file_names(directory, contents))


def write_atomically(path: Path, content: bytes, temporary_directory: Path | None = None) -> None:
    """Replaces `path` durably. The temporary file is written in `temporary_directory`, by default beside `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = (temporary_directory or path.parent) / f".{path.name}.{os.urandom(4).hex()}.partial"
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise
    # After a power failure, a later rename must not be on disk without this one.
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _choose_file_names(directory: Path, contents: Mapping[str, bytes]) -> dict[str, str]:
    referenced = list_model_files(directory)

    def choose_name(key: str) -> str:
        names = (format_file_name(key, number) for number in count(1))
        return next(name for name in names if name not in referenced and not os.path.lexists(directory / name))

    return {key: choose_name(key) for key in contents}


def _run_transaction(
    directory: Path, description: Mapping[str, Any], contents: Mapping[str, bytes], names: Mapping[str, str]
) -> None:
    transaction_directory = directory / TRANSACTION_DIRECTORY
    digests = {name: _hash_file(directory / name) for name in list_model_files(directory)}
    digests |= {names[key]: hashlib.sha256(content).hexdigest() for key, content in contents.items()}
    try:
        write_atomically(transaction_directory / _JOURNAL_FILE, json.dumps(digests).encode())
        for key, content in contents.items():
            write_atomically(directory / names[key], content, transaction_directory)
        description_json = json.dumps({**description, "files": names}).encode()
        write_atomically(directory / DESCRIPTION_FILE, description_json, transaction_directory)
    finally:
        _remove_unreferenced_files(directory)


def _remove_unreferenced_files(directory: Path) -> None:
    """Ends a transaction: deletes the old files if it committed, and the new ones if it did not."""
    journal_path = directory / TRANSACTION_DIRECTORY / _JOURNAL_FILE
    if journal_path.exists():
        referenced = list_model_files(directory)
        for name, digest in json.loads(journal_path.read_bytes()).items():
            is_unreferenced = name not in referenced and any(is_data_file_name(key, name) for key in DATA_FILES)
            if is_unreferenced and digest and _hash_file(directory / name) == digest:
                (directory / name).unlink()
    if journal_path.parent.exists():
        shutil.rmtree(journal_path.parent)


def _hash_file(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
