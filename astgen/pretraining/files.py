"""Locates and reads the corpus's resources and the public data that datasets/tools/sources.toml pins."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from astgen.data.dataset_spec import DatasetSpec
from astgen.errors import DataError
from astgen.resources import get_resource_directory, read_text


def get_tools_directory() -> Path:
    return get_resource_directory("datasets") / "tools"


def read_resource(file_name: str) -> dict[str, Any]:
    return tomllib.loads(read_text(get_tools_directory() / file_name))


def read_public_file(path: str) -> str:
    """The verified text of `path`, such as "sgd/train.jsonl".

    Raises:
        DataError: The file cannot be fetched, has another checksum, or is derived and ASTGEN_DATA is not set.
    """
    name = path.partition("/")[0]
    spec = DatasetSpec(name, language="", format="", splits={}, **read_resource("sources.toml")[name])
    if "url" not in spec.files[path] and not os.environ.get("ASTGEN_DATA"):
        raise DataError(
            f"{path} is a derived file and cannot be downloaded: set ASTGEN_DATA to a directory that contains it; "
            f"{get_tools_directory() / 'README.md'} describes the derivation"
        )
    return read_text(spec.fetch_file(path))


def read_public_rows(path: str) -> list[dict[str, Any]]:
    """The records of a JSON Lines file."""
    return [json.loads(line) for line in read_public_file(path).split("\n") if line]
