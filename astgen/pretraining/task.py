"""The unit of the corpus."""

from typing import NamedTuple

from astgen.grammar import Tree
from astgen.languages.base import Language
from astgen.languages.symbols import LexiconEntry


class Task(NamedTuple):
    """A small grammar with pairs of a request and its tree. Tasks may have the same `language` object."""

    source: str
    language: Language
    pairs: list[tuple[str, Tree]]
    lexicon: list[LexiconEntry]
