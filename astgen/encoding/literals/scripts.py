"""Skeletons: text of the same length with one character for each Unicode class, so that `re` serves every script."""

import unicodedata
from functools import lru_cache

UNSPACED_LETTER, UNSPACED_MARK = "□", "◌"  # `\w` matches neither, so a number or a quotation can touch them
LETTER, CAPITAL = "é", "É"
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "COMBINING KATAKANA")
_UNSPACED_SCRIPTS_WITH_MARKS = ("THAI", "LAO", "KHMER", "MYANMAR")
_EQUIVALENTS = {
    "\N{MINUS SIGN}": "-",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
    "\N{NON-BREAKING HYPHEN}": "-",
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{ARABIC THOUSANDS SEPARATOR}": ",",
    "\N{ZERO WIDTH NON-JOINER}": LETTER,
    "\N{ZERO WIDTH JOINER}": LETTER,
    UNSPACED_LETTER: "■",
    UNSPACED_MARK: "■",
}


def build_skeleton(text: str) -> str:
    """`text` with ASCII digits, `é` or `É` for other letters and marks, and `□` or `◌` in unspaced scripts."""
    return text if text.isascii() else "".join(map(_classify_character, text))


@lru_cache(maxsize=16_384)
def _classify_character(character: str) -> str:
    if character.isascii() or character in _EQUIVALENTS:
        return _EQUIVALENTS.get(character, character)
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if character.isspace():
        return " "
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category[0] not in "LM" or name.startswith("VARIATION SELECTOR"):
        return character
    if name.startswith((*_UNSPACED_SCRIPTS, *_UNSPACED_SCRIPTS_WITH_MARKS)):
        return UNSPACED_MARK if category[0] == "M" else UNSPACED_LETTER
    return CAPITAL if character.isupper() else LETTER
