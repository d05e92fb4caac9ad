"""Reads the literals of a request into typed spans with their values."""

from astgen.encoding.literals.number_words import NUMBER_WORDS, parse_number_words, spell_number
from astgen.encoding.literals.numbers import GROUPED_OR_DECIMAL
from astgen.encoding.literals.quotes import decode_escapes, find_quotations
from astgen.encoding.literals.reader import read_literals
from astgen.encoding.literals.records import Literal, LiteralKind, Substitute
from astgen.encoding.literals.scripts import UNSPACED_LETTER, UNSPACED_MARK, build_skeleton

__all__ = [
    "GROUPED_OR_DECIMAL",
    "NUMBER_WORDS",
    "UNSPACED_LETTER",
    "UNSPACED_MARK",
    "Literal",
    "LiteralKind",
    "Substitute",
    "build_skeleton",
    "decode_escapes",
    "find_quotations",
    "parse_number_words",
    "read_literals",
    "spell_number",
]
