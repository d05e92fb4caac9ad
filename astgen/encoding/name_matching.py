"""Compares the words of a request with names: case folding, stemming, abbreviations and typos."""

import re
import unicodedata
from functools import lru_cache

STOP_WORDS = frozenset(
    """a all an and any are as at be by each for from has have how i if in into is it its me my no not of on or per s
    that the their them then this to was what when where which with""".split()  # noqa: SIM905
)
MIN_COMPOUND_PART_LENGTH = 4  # of the last word of a compound such as `firstname`

_CACHE_SIZE = 50_000
_MIN_ABBREVIATION_LENGTH = 3
_MIN_TYPO_LENGTH = 5
_ALPHANUMERIC_RUN = re.compile(r"\d+|[^\W\d_]+")
_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_INFLECTION = re.compile(r"(?:(?<=..[^su])s|(?<=^id)s|(?<=^[^aeiou].)s|(?<=...)ing|(?<=...)ed)$")
_STEM_ENDING = re.compile(r"(?<=...)(?:ie|[eiy])$")
_VOWELS = frozenset("aeiou")


@lru_cache(maxsize=_CACHE_SIZE)
def split_name(name: str) -> tuple[str, ...]:
    """The words and numbers of a name in any naming convention, without case and accents."""
    if not name.isascii():
        name = "".join(char for char in unicodedata.normalize("NFKD", name) if unicodedata.category(char)[0] != "M")
    return tuple(part.casefold() for run in _ALPHANUMERIC_RUN.findall(name) for part in _CASE_BOUNDARY.split(run))


@lru_cache(maxsize=_CACHE_SIZE)
def fold_name(name: str) -> str:
    """`unit_price`, `Unit Price` and `unitPrice` all become `unitprice`."""
    return "".join(split_name(name))


@lru_cache(maxsize=_CACHE_SIZE)
def stem_word(word: str) -> str:
    """Removes English inflection from a lowercase word: `city` and `cities` both become `cit`."""
    return word if word in STOP_WORDS else _STEM_ENDING.sub("", _INFLECTION.sub("", word))


@lru_cache(maxsize=_CACHE_SIZE)
def is_approximate_match(word: str, part: str) -> bool:
    """Whether `word` and `part` differ by abbreviation or by a typo, or `part` is a compound that ends with `word`."""
    word_stem, part_stem = stem_word(word), stem_word(part)
    if len(word) >= MIN_COMPOUND_PART_LENGTH and len(part_stem) > len(word_stem) + 1 and part_stem.endswith(word_stem):
        return True
    short, long = sorted((word, part), key=len)
    if len(short) < _MIN_ABBREVIATION_LENGTH or short[0] != long[0]:
        return False
    if long.startswith(short) or (len(short) > _MIN_TYPO_LENGTH and long.startswith(stem_word(short))):
        return True
    if _VOWELS.isdisjoint(short[1:]) and len(short) < len(long):  # `qty`, `amt`
        letters = iter(long)
        return all(letter in letters for letter in short)
    return len(long) >= _MIN_TYPO_LENGTH and _differs_by_one_edit(short, long)


def _differs_by_one_edit(short: str, long: str) -> bool:
    """An edit is an insertion, a substitution, or a transposition of adjacent letters."""
    index = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    if len(short) < len(long):
        return short[index:] == long[index + 1 :]
    is_transposed = short[index : index + 2] == long[index : index + 2][::-1]
    return short[index + 1 :] == long[index + 1 :] or (is_transposed and short[index + 2 :] == long[index + 2 :])
