"""The record of a literal, and access to the words around one."""

import re
from enum import StrEnum
from typing import NamedTuple

CLAIMED = "\0"  # replaces, in a skeleton, each character of a literal that has been read
_CONTEXT_LENGTH = 40  # characters; bounded so that reading takes linear time
_NEXT_WORD = re.compile(r" ?([^\W\d_]{1,40})")

PATH_NOUNS = frozenset(["file", "folder", "directory", "dir", "path"])


class LiteralKind(StrEnum):
    NUMBER = "number"  # `-1.5`, `10,000`, `twenty five`, the `45` of `45s`
    RANGE_BOUND = "range bound"  # either number of `10-20`
    COUNT = "count"  # a number that usually describes the code's shape: `two lists`, `3 arguments`
    ORDINAL = "ordinal"  # `3rd`
    COMPOUND = "compound"  # digits that are not one number: `2024-01-05`, `10:30`, `7pm`, `1.2.3`
    STRING = "string"  # in quotes
    CODE = "code"  # in backticks
    PATH = "path"
    URL = "URL"  # or an email address
    FILE_NAME = "file name"  # `notes.txt`, which may also be an attribute
    NAME = "name"  # a word with letters outside ASCII


class Substitute(NamedTuple):
    """A token that the network reads instead of the characters from `start` to `end`."""

    text: str
    start: int
    end: int


class Literal(NamedTuple):
    """A value that the request states, at the characters from `start` to `end` (sign and quotes included)."""

    kind: LiteralKind
    value: str  # a number in ASCII digits with its sign; text with its quotes and escapes resolved
    start: int
    end: int
    alternatives: tuple[str, ...] = ()  # other values that a correct answer may use, such as 0.15 for `15%`
    substitutes: tuple[Substitute, ...] = ()  # empty if the network reads the literal as typed
    ambiguity: str | None = None  # if there is a second reading: a message that says how to select one


def get_words_before(skeleton: str, index: int) -> list[str]:
    """The last few space-separated words before `index`, in lower case."""
    return skeleton[max(index - _CONTEXT_LENGTH, 0) : index].lower().split()


def get_previous_word(skeleton: str, index: int) -> str:
    words = get_words_before(skeleton, index)
    return words[-1] if words else ""


def get_next_word(skeleton: str, index: int) -> str:
    match = _NEXT_WORD.match(skeleton, index)
    return match[1].lower() if match else ""
