"""The names of the files in a model directory."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

DESCRIPTION_FILE = "model.json"
# The default name of each data file, by its key under `files` in the description.
DATA_FILES = {
    "weights": "weights.safetensors",
    "advisers": "advisers.safetensors",
    "language_model": "language_model.safetensors",
    "lexicon": "lexicon.lex",
}
STAGING_DIRECTORY = "astgen-unfinished"  # the checkpoint and the best model of a run in progress
CHECKPOINT_FILE = "checkpoint.safetensors"
LOCK_FILE = ".astgen-lock"
TRANSACTION_DIRECTORY = ".astgen-transaction"
TEMPORARY_NAMES = frozenset({STAGING_DIRECTORY, LOCK_FILE, TRANSACTION_DIRECTORY})


def format_file_name(key: str, number: int) -> str:
    """`weights.safetensors` for number 1, then `weights-2.safetensors` and so on."""
    default = PurePath(DATA_FILES[key])
    return default.name if number == 1 else f"{default.stem}-{number}{default.suffix}"


def is_data_file_name(key: str, name: object) -> bool:
    """Whether `format_file_name` can return `name`. No other path is ever read or deleted for a description."""
    return (
        key in DATA_FILES
        and isinstance(name, str)
        and re.sub(r"-[0-9]{1,9}(?=\.)", "", name, count=1) == DATA_FILES[key]
    )


def get_default_files(description: Mapping[str, Any]) -> dict[str, str]:
    """The data files that the JSON object `description` needs, under their default names."""
    if description.get("kind") == "ccg":
        keys = ["lexicon"]
    else:
        keys = ["weights", *filter(description.get, ("advisers", "language_model"))]
    return {key: DATA_FILES[key] for key in keys}
