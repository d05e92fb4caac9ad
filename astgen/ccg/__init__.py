"""Compositional semantics on a packed chart: context-free rules with attachments, and CCG with a learned lexicon."""

from astgen.ccg.categories import Category, parse_category
from astgen.ccg.derivation import Derivation
from astgen.ccg.entries import Entry
from astgen.ccg.lexicon import Lexicon
from astgen.ccg.parser import MAX_WORDS, Parser, parse
from astgen.ccg.phrase_structure import Fragment
from astgen.ccg.rules import RELAXED, STRICT, Combinators

__all__ = [
    "MAX_WORDS",
    "RELAXED",
    "STRICT",
    "Category",
    "Combinators",
    "Derivation",
    "Entry",
    "Fragment",
    "Lexicon",
    "Parser",
    "parse",
    "parse_category",
]
