"""The idiom corpus: templates of Python code, each with templates of requests for it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template, digits
from typing import NamedTuple

from astgen.context.records import ContextualRequest
from astgen.resources import get_resource_directory, read_text

SLOTS_FILE = "slots.toml"


class IdiomPair(NamedTuple):
    """A generated request and its code."""

    text: str | ContextualRequest
    code: str
    origin: str  # identifies the pair in messages


@dataclass(frozen=True)
class Idiom:
    """One `[[idiom]]` table. The fields after `origin` are its keys, which datasets/idioms/README.md documents."""

    origin: str  # the file and the idiom's position in it
    code: str
    say: Sequence[str]
    given: Mapping[str, str]
    check: str
    noun: Sequence[str] = ()
    gives: str = ""
    setup: str = ""

    @property
    def slots(self) -> list[str]:
        return Template(self.code).get_identifiers()


def get_slot_kind(slot: str) -> str:
    """Returns `slot` without its numeric suffix: `list` for `list2`."""
    return slot.rstrip(digits)


def read_idioms(topic: str = "*") -> list[Idiom]:
    """Returns the idioms of the files whose stem matches the glob pattern `topic`, in a fixed order."""
    paths = sorted(
        path for path in get_resource_directory("datasets").glob(f"idioms/{topic}.toml") if path.name != SLOTS_FILE
    )
    return [
        Idiom(f"{path.name}, idiom {position}", **entry)
        for path in paths
        for position, entry in enumerate(tomllib.loads(read_text(path))["idiom"], 1)
    ]
