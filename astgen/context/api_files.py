"""Finds the source files of a library without importing it."""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

from astgen.context.reader import is_variable_name
from astgen.errors import DataError

MAX_MODULES = 2_000
MAX_FILE_BYTES = 2_000_000
MAX_TOTAL_BYTES = 20_000_000
MAX_PACKAGE_DEPTH = 20
SIZE_ADVICE = "name a subpackage, or leave modules out with `api_exclude=`"

_SOURCE_SUFFIXES = (".py", ".pyi")  # in order of preference
_SKIPPED_NAMES = ("__init__", "__main__", "__pycache__", "conftest", "setup", "tests", "test_*")


class ModuleFile(NamedTuple):
    name: str
    path: Path | None  # None for a namespace package or a compiled module
    is_package: bool


def find_module_files(api: str | Path, exclude: Sequence[str]) -> list[ModuleFile]:
    """The modules of `api`, except those that match a pattern in `exclude`. No file is opened.

    Raises:
        DataError: `api` has no source, exceeds a limit, or has no module that matches one of the patterns.
    """
    finder = _ModuleFinder(exclude)
    modules, total_bytes = [], 0
    try:
        for module in finder.walk_root(api):
            modules.append(module)
            size = module.path.stat().st_size if module.path else 0
            total_bytes += size
            for count, limit, unit in (
                (len(modules), MAX_MODULES, "modules"),
                (size, MAX_FILE_BYTES, f"bytes in the module {module.name}"),
                (total_bytes, MAX_TOTAL_BYTES, "bytes of source"),
            ):
                if count > limit:
                    raise DataError(f"`api={str(api)!r}` has more than {limit:,} {unit}; {SIZE_ADVICE}")
    except OSError as error:
        raise DataError(f"`api={str(api)!r}` cannot be read: {error}") from None
    for pattern in exclude:
        if pattern not in finder.matched_patterns:
            raise DataError(
                f"`api_exclude={pattern!r}` matches no module of `api={str(api)!r}`; give a dotted module name"
            )
    if not any(module.path for module in modules):
        raise DataError(f"`api={str(api)!r}` has no Python source file")
    return modules


class _ModuleFinder:
    def __init__(self, exclude: Sequence[str]) -> None:
        self._exclude = exclude
        self.matched_patterns: set[str] = set()

    def walk_root(self, api: str | Path) -> Iterator[ModuleFile]:
        path = Path(api).expanduser()
        if not str(api) or not path.exists():
            return self._walk_module(str(api), _locate_parents(str(api)))
        path = path.resolve()
        if path.is_dir() and not _find_source(path, "__init__"):
            return self._walk_directories("", [path])
        if path.stem == "__init__":
            path = path.parent
        packages = []
        for parent in path.parents:
            if not _find_source(parent, "__init__"):
                break
            packages.append(parent.name)
        parts = [*reversed(packages), path.name if path.is_dir() else path.stem]
        if not all(map(is_variable_name, parts)):
            raise DataError(f"`api={str(api)!r}` has the module name {'.'.join(parts)!r}, which cannot be imported")
        return self._walk_module(".".join(parts), [path.parent])

    def _walk_module(self, name: str, parents: Sequence[Path]) -> Iterator[ModuleFile]:
        if patterns := [pattern for pattern in self._exclude if fnmatchcase(name, pattern)]:
            self.matched_patterns.update(patterns)
            return
        if name.count(".") > MAX_PACKAGE_DEPTH:
            raise DataError(f"the module {name} of `api=` is nested more than {MAX_PACKAGE_DEPTH} packages deep")
        stem = name.rpartition(".")[2]
        for parent in parents:
            if path := _find_source(parent / stem, "__init__"):
                yield ModuleFile(name, path, is_package=True)
                yield from self._walk_directories(f"{name}.", [parent / stem])
                return
            path = _find_source(parent, stem)
            if path or any((parent / f"{stem}{suffix}").is_file() for suffix in EXTENSION_SUFFIXES):
                yield ModuleFile(name, path, is_package=False)
                return
        submodules = self._walk_directories(f"{name}.", [parent / stem for parent in parents])
        if first := next(submodules, None):
            yield from (ModuleFile(name, None, is_package=True), first)
            yield from submodules

    def _walk_directories(self, prefix: str, directories: Iterable[Path]) -> Iterator[ModuleFile]:
        directories = [path for path in directories if path.is_dir() and not (path / "pyvenv.cfg").exists()]
        # A link to a directory is not followed, since it may form a cycle.
        entries = (*directory.iterdir() for directory in directories)
        stems = {entry.name.partition(".")[0] for entry in entries if not (entry.is_symlink() and entry.is_dir())}
        for stem in sorted(filter(is_variable_name, stems)):
            if not any(fnmatchcase(stem, pattern) for pattern in _SKIPPED_NAMES):
                yield from self._walk_module(prefix + stem, directories)


def _find_source(directory: Path, stem: str) -> Path | None:
    return next(filter(Path.is_file, (directory / f"{stem}{suffix}" for suffix in _SOURCE_SUFFIXES)), None)


def _locate_parents(name: str) -> list[Path]:
    """The directories that may hold the module `name`. The working directory takes precedence over `sys.path`."""
    parts = name.split(".")
    if all(map(is_variable_name, parts)):
        root, *_ = parts
        if _find_source(Path(), root) or Path(root).is_dir():
            return [Path(*parts[:-1])]
        try:
            spec = importlib.util.find_spec(root)  # for a dotted name, it would import the parent packages
        except ValueError:
            spec = None
        if spec and spec.submodule_search_locations:
            return [Path(location, *parts[1:]).parent for location in spec.submodule_search_locations]
        if spec and spec.has_location and spec.origin and name == root:
            return [Path(spec.origin).parent]
    raise DataError(f"`api={name!r}` is neither an existing path nor an installed module with source files")
