"""Runs the reader of each kind of literal over the text that earlier readers left."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from astgen.encoding.literals.number_words import CARDINALS
from astgen.encoding.literals.numbers import MAY_HOLD_DIGITS, read_digit_numbers, read_word_numbers
from astgen.encoding.literals.paths import MAY_HOLD_BARE_NAME, MAY_HOLD_PATH, read_bare_names, read_paths
from astgen.encoding.literals.quotes import OPENING_QUOTE, read_strings
from astgen.encoding.literals.records import CLAIMED, Literal, LiteralKind
from astgen.encoding.literals.scripts import UNSPACED_LETTER, UNSPACED_MARK, build_skeleton

_WORD = re.compile(rf"[\w{UNSPACED_LETTER}{UNSPACED_MARK}]+")
_PUNCTUATION_TO_SPACE = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_CARDINAL_BYTES = frozenset(word.encode() for word in CARDINALS)


def read_literals(text: str) -> list[Literal]:
    """The literals of `text`, from left to right. They do not overlap.

    Args:
        text: A request, or one component of a structured request.
    """
    skeleton = build_skeleton(text)
    literals: list[Literal] = []
    for may_apply, read in _READERS:
        if may_apply(skeleton) and (new_literals := list(read(text, skeleton))):
            literals += new_literals
            skeleton = _mark_claimed(skeleton, new_literals)
    return sorted(literals, key=attrgetter("start"))


def _mark_claimed(skeleton: str, literals: list[Literal]) -> str:
    parts: list[str] = []
    index = 0
    for literal in literals:
        parts += skeleton[index : literal.start], CLAIMED * (literal.end - literal.start)
        index = literal.end
    return "".join(parts) + skeleton[index:]


def _has_number_word(skeleton: str) -> bool:
    # Several times faster than a search for the alternatives.
    words = skeleton.encode(errors="replace").lower().translate(_PUNCTUATION_TO_SPACE).split()
    return not _CARDINAL_BYTES.isdisjoint(words)


def _read_names(text: str, skeleton: str) -> Iterator[Literal]:
    """Words outside ASCII, unless there are so many that they are the language of the request."""
    words = list(_WORD.finditer(skeleton))
    names = [word.span() for word in words if not word[0].isascii()]
    if 2 * len(names) <= len(words):
        for start, end in names:
            name = text[start:end]
            # Python and other languages normalize identifiers, so a name may have to be copied in that form.
            normalized = unicodedata.normalize("NFKC" if name.isidentifier() else "NFC", name)
            yield Literal(LiteralKind.NAME, name, start, end, (normalized,) if normalized != name else ())


# In order of precedence, each with a fast test that most requests fail.
_READERS: list[tuple[Callable[[str], object], Callable[[str, str], Iterable[Literal]]]] = [
    (OPENING_QUOTE.search, read_strings),
    (MAY_HOLD_PATH.search, read_paths),
    (MAY_HOLD_BARE_NAME.search, read_bare_names),
    (MAY_HOLD_DIGITS.search, read_digit_numbers),
    (_has_number_word, read_word_numbers),
    (lambda skeleton: not skeleton.isascii(), _read_names),
]
