"""The numbers that a mention's text can stand for."""

import re
from decimal import Decimal

from astgen.encoding.literals.number_words import SCALES, parse_number_words

_DIGITS = re.compile(
    rf"((?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?|\.\d+)(e[-+]?\d{{1,2}})?(?: ?({'|'.join(SCALES)}|k))?"
)
_PERCENT = re.compile(r"(.+?) ?(?:%|per ?cent)")
_SIGN = re.compile(r"(?:-|minus |negative )(.+)")
_FRACTION = re.compile(r"(\d+)/([1-9]\d*)")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_QUANTITY_WORDS = {
    **{word: str(value) for value, word in enumerate(_ORDINAL_WORDS.split(), 1)},
    **dict.fromkeys(["a", "an", "once", "single", "a single"], "1"),
    **dict.fromkeys(["twice", "double", "both", "pair", "a pair", "couple", "a couple"], "2"),
    **dict.fromkeys(["thrice", "triple"], "3"),
    **dict.fromkeys(["half", "a half", "half a", "half an"], "0.5"),
    **dict.fromkeys(["quarter", "a quarter"], "0.25"),
    **{word: str(value) for word, value in SCALES.items()},
}


def list_readings(text: str) -> list[Decimal]:
    """The numbers that `text` spells, the literal one first. `5%` spells 5 and 0.05."""
    text = text.lower()
    if percent := _PERCENT.fullmatch(text):
        return [reading for number in list_readings(percent[1]) for reading in (number, number / 100)]
    if sign := _SIGN.fullmatch(text):
        return [-number for number in list_readings(sign[1])]
    if digits := _DIGITS.fullmatch(text):
        mantissa, exponent, scale = digits.groups("")
        return [Decimal(mantissa.replace(",", "") + exponent) * (1000 if scale == "k" else SCALES.get(scale, 1))]
    if fraction := _FRACTION.fullmatch(text):
        return [Decimal(fraction[1]) / Decimal(fraction[2])]
    if ordinal := _ORDINAL.fullmatch(text):
        return [Decimal(ordinal[1])]
    number = Decimal(_QUANTITY_WORDS[text]) if text in _QUANTITY_WORDS else parse_number_words(text)
    return [] if number is None else [number]


def convert_number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
