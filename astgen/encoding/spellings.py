"""The changes of spelling with which a span can be copied."""

import re
from collections.abc import Callable
from typing import Annotated, NamedTuple

lazy from pydantic import AfterValidator

from astgen.encoding.literals import NUMBER_WORDS, spell_number
lazy from astgen.settings import Names

__all__ = ["CASES", "LEXICON_BAND", "NAMES_BAND", "NUMBER_WORDS", "SPELLINGS", "Spelling", "Spellings"]

_DIGITS = {spell_number(value).replace(" ", separator): str(value) for value in range(100) for separator in " -"}


def _split_parts(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text))


def _convert_to_camel_case(text: str) -> str:
    """`7 Dwarves` is SevenDwarves and `101 Imps` is _101Imps, since an identifier cannot start with a digit."""
    parts = _split_parts(text)
    if len(parts) > 1 and parts[0].isdecimal() and parts[1][0].isupper():
        parts[:1] = spell_number(int(parts[0])).split() if len(parts[0]) <= 2 else [f"_{parts[0]}"]
    return "".join(part[0].upper() + part[1:] for part in parts)


def _convert_clock_time(text: str) -> str:
    """`7pm` is 1900 and `630am` is 630."""
    time = re.fullmatch(r"(1[0-2]|0?[1-9])([0-5][0-9])?([ap])m", text)
    if time is None:
        return ""
    hour = int(time[1]) % 12 + (12 if time[3] == "p" else 0)
    return str(100 * hour + int(time[2] or 0))


class Spelling(NamedTuple):
    band: int  # selects a range of span kinds; saved weights depend on it
    respell: Callable[[str], str]  # returns an empty string where it does not apply


SPELLINGS = {
    "CamelCase": Spelling(1, _convert_to_camel_case),
    "UPPER_SNAKE": Spelling(2, lambda text: "_".join(_split_parts(text)).upper()),
    "snake_case": Spelling(3, lambda text: "_".join(_split_parts(text)).lower()),
    "clock": Spelling(4, _convert_clock_time),
    "lower": Spelling(6, str.lower),
    "Title": Spelling(7, str.title),
    "digits": Spelling(8, lambda text: _DIGITS.get(text.lower(), "")),
}
NAMES_BAND, LEXICON_BAND = 5, 9  # the lexicon takes one band for each of its value types
CASES = ("CamelCase", "UPPER_SNAKE", "snake_case")


def _validate_spellings(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in SPELLINGS:
            raise ValueError(f"unknown spelling '{name}'; choose from: {', '.join(SPELLINGS)}")
    return names


type Spellings = Annotated[Names, AfterValidator(_validate_spellings)]
