"""Dataset specs: the sources of a benchmark's files, its splits, and its training settings."""

import hashlib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy import pooch

from astgen.data.examples import Example
from astgen.data.formats import READERS, read_noun_phrases
from astgen.errors import DataError
from astgen.resources import get_resource_directory, read_text


@dataclass(frozen=True)
class DatasetSpec:
    """A benchmark dataset: its `name`, `summary`, `credit`, `licence`, `language` and `splits`."""

    name: str
    summary: str
    credit: str
    licence: str
    language: str
    format: str
    files: Mapping[str, Mapping[str, str]]  # path in the data directory: url, sha256
    splits: Mapping[str, Mapping[str, Any]]
    protocol: Mapping[str, Any] = field(default_factory=dict)  # how the papers score it
    components: list[Mapping[str, Any]] = field(default_factory=list)
    ontology: list[str] = field(default_factory=list)  # files
    lexicon: Mapping[str, str] = field(default_factory=dict)  # its file, and the `mark` that precedes a type
    recipe: Mapping[str, Any] = field(default_factory=dict)  # training settings

    def examples(self, split: str) -> list[Example]:
        """Reads a split, and downloads its files if they are not cached.

        Args:
            split: One of `splits`, such as "train".

        Returns:
            A (text, code, origin) tuple for each example.

        Raises:
            DataError: The split is unknown, or a file cannot be fetched or has another checksum.
        """
        if split not in self.splits:
            raise DataError(f"{self.name} has no `split={split!r}`; its splits are: {', '.join(self.splits)}")
        entry = self.splits[split]
        examples = READERS[self.format]([self.fetch_file(path) for path in entry.get("files", ())], entry)
        return examples + [example for name in entry.get("with", ()) for example in dataset(name).examples(split)]

    def read_phrases(self) -> list[tuple[str, str]]:
        """Each phrase of the dataset's lexicon, with its value."""
        return read_noun_phrases(self.fetch_file(self.lexicon["file"]), self.lexicon["mark"]) if self.lexicon else []

    def fetch_files(self) -> list[Path]:
        """Fetches the files of this dataset and of those that it includes, and returns their paths."""
        included_names = [name for entry in self.splits.values() for name in entry.get("with", ())]
        included_names += self.recipe.get("extra_datasets", ())
        included_paths = [path for name in included_names for path in dataset(name).fetch_files()]
        return [*map(self.fetch_file, self.files), *included_paths]

    def fetch_file(self, path: str) -> Path:
        """Returns the verified local copy of `path`, which is a key of `files`."""
        source = self.files[path]
        if data_directory := os.environ.get("ASTGEN_DATA"):
            local_path = Path(data_directory, path)
            if not local_path.is_file():
                raise DataError(f"ASTGEN_DATA is set, but {local_path} does not exist")
            if hashlib.sha256(local_path.read_bytes()).hexdigest() != source["sha256"]:
                raise DataError(f"{local_path} is not the file that {self.name} pins: its SHA-256 differs")
            return local_path
        target = Path(pooch.os_cache("astgen"), path)
        try:
            return Path(pooch.retrieve(source["url"], f"sha256:{source['sha256']}", target.name, target.parent))
        except (OSError, ValueError) as error:
            raise DataError(f"cannot fetch {source['url']}: {error}") from None


def _list_spec_files() -> list[Path]:
    return sorted(get_resource_directory("datasets").glob("*.toml"))


def _read_spec_file(path: Path) -> dict[str, dict[str, Any]]:
    """The specs in a file, by name. A file with `parts` has one for each part, `name_part`, and one for their union."""
    entry = tomllib.loads(read_text(path))
    parts = entry.pop("parts", {})
    union = entry | _merge_parts(list(parts.values())) if parts else entry
    return {path.stem: union} | {f"{path.stem}_{name}": entry | part for name, part in parts.items()}


def _merge_parts(parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "files": {path: source for part in parts for path, source in part["files"].items()},
        "splits": {
            split: {"files": [path for part in parts for path in part["splits"][split]["files"]]}
            for split in parts[0]["splits"]
        },
    }


def list_dataset_names() -> list[str]:
    return [name for path in _list_spec_files() for name in _read_spec_file(path)]


def dataset(name: str) -> DatasetSpec:
    """Returns the spec of a benchmark dataset. Nothing is downloaded.

    Args:
        name: A name that `astgen data list` prints, in any letter case.

    Raises:
        DataError: No dataset has this name.
    """
    key = name.lower()
    for path in _list_spec_files():
        if key.startswith(path.stem) and (entry := _read_spec_file(path).get(key)):
            return DatasetSpec(key, **entry)
    raise DataError(f"unknown dataset {name!r}; the datasets are: {', '.join(list_dataset_names())}")
