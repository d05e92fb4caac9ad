"""The word lists of datasets/idioms/slots.toml."""

import tomllib
from functools import cache
from random import Random
from typing import Any

from astgen.augmentation.idioms import SLOTS_FILE
from astgen.resources import get_resource_directory, read_text


@cache
def read_slot_tables() -> dict[str, Any]:
    """Returns the contents of slots.toml."""
    return tomllib.loads(read_text(get_resource_directory("datasets") / "idioms" / SLOTS_FILE))


@cache
def split_phrases(entry: str) -> list[str]:
    """Splits an entry whose items are separated by `|`."""
    return entry.replace("\n", "").split("|")


@cache
def split_words(entry: str) -> list[str]:
    """Splits an entry whose items are separated by white space."""
    return entry.split()


def sample_phrase(entry: str, rng: Random) -> str:
    return rng.choice(split_phrases(entry))


def sample_word(entry: str, rng: Random) -> str:
    return rng.choice(split_words(entry))


def sample_wording(key: str, rng: Random) -> str:
    """Returns a random phrase from the entry `key` of the `wording` table."""
    return sample_phrase(read_slot_tables()["wording"][key], rng)
