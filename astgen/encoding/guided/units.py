"""Units of measurement: the one that a field expects, and the quantities that a request states."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from astgen.encoding.literals import LiteralKind
from astgen.encoding.spans import Tokenized
from astgen.languages.symbols import SymbolDescription, split_identifier


class Unit(NamedTuple):
    dimension: str
    scale: str  # units convert exactly within a scale; a month has no fixed number of days
    factor: float
    offset: float = 0.0

    def convert_to_base(self, value: float) -> float:
        return (value + self.offset) * self.factor

    def convert_from_base(self, value: float) -> float:
        return value / self.factor - self.offset


_SCALES: dict[tuple[str, str], dict[str, float]] = {
    ("time", "seconds"): {
        "microsecond": 1e-6,
        "millisecond milli ms msec": 1e-3,
        "second sec s": 1,
        "minute min": 60,
        "hour hr h": 3_600,
        "day": 86_400,
        "week wk": 604_800,
    },
    ("time", "months"): {"month": 1, "year yr": 12, "decade": 120},
    ("length", "metres"): {
        "nanometer nanometre nm": 1e-9,
        "millimeter millimetre mm": 1e-3,
        "centimeter centimetre cm": 1e-2,
        "meter metre m": 1,
        "kilometer kilometre km": 1e3,
        "inch inches": 0.0254,
        "foot feet ft": 0.3048,
        "yard yd": 0.9144,
        "mile mi": 1_609.344,
    },
    ("mass", "grams"): {
        "milligram mg": 1e-3,
        "gram g": 1,
        "kilogram kilo kg": 1e3,
        "tonne": 1e6,
        "ounce oz": 28.349523125,
        "pound lb": 453.59237,
    },
    ("volume", "litres"): {"milliliter millilitre ml": 1e-3, "liter litre l": 1},
    ("money", "cents"): {"cent": 1, "dollar $ euro \u20ac": 100},
    ("data", "kilobytes"): {"kilobyte kb": 1},  # the others may be powers of 1000 or of 1024
    ("data", "bytes"): {"byte": 1},
    ("data", "megabytes"): {"megabyte mb": 1},
    ("data", "gigabytes"): {"gigabyte gb": 1},
    ("data", "terabytes"): {"terabyte tb": 1},
}
_UNITS = {
    name + suffix: Unit(dimension, scale, factor)
    for (dimension, scale), factors in _SCALES.items()
    for names, factor in factors.items()
    for name in names.split()
    for suffix in (("", "s") if len(name) > 1 else ("",))
} | {
    **dict.fromkeys(("celsius", "\u00b0c"), Unit("temperature", "kelvin", 1, 273.15)),
    **dict.fromkeys(("fahrenheit", "\u00b0f"), Unit("temperature", "kelvin", 5 / 9, 459.67)),
    "kelvin": Unit("temperature", "kelvin", 1),
}
_MINUTE = _UNITS["minute"]
# As a field's name or its last word, these are more often a date, an index or a variable than a unit.
_AMBIGUOUS_NAMES = frozenset(
    [
        "s",
        "m",
        "g",
        "h",
        "l",
        "min",
        "second",
        "minute",
        "hour",
        "day",
        "week",
        "month",
        "year",
        "decade",
        "foot",
        "kilo",
    ]
)
_NOT_COMPOUND = r"(?![\w/^\u00b2\u00b3])(?! ?(?:per|squared|cubed|an hour|a second)\b)"
_UNIT_AFTER_NUMBER = re.compile(rf"[ -]?(?:(?:degrees?|more) )?(\u00b0?[a-z]+){_NOT_COMPOUND}( and a half)?")
_UNIT_IN_DESCRIPTION = re.compile(
    rf"(?:\b(?:in|number of|how many) (?:degrees? )?|\()([a-z]+){_NOT_COMPOUND}(?!,? or )"
)
_IMPLIED_AMOUNT = re.compile(r"\b(?:(half an?|a half)|((?:a )?quarter of an?)|an?)\b")
_PACKED_DURATION = re.compile(r"(?:\d{1,4}[hms]){2,3}")
_JOINT = re.compile(r",? ?(?:and )?")


class Quantity(NamedTuple):
    value: float
    unit: Unit
    unit_name: str
    start: int  # character offset of the number
    number_end: int
    end: int


def find_field_unit(field: SymbolDescription) -> Unit | None:
    """The unit in a name such as `delay_ms`, or in a description such as `the length in seconds`."""
    words = split_identifier(field.name)
    if "per" in words:
        return None
    if words and words[-1] in _UNITS and words[-1] not in _AMBIGUOUS_NAMES:
        return _UNITS[words[-1]]
    units = {_UNITS[name] for name in _UNIT_IN_DESCRIPTION.findall(field.description.lower()) if name in _UNITS}
    return units.pop() if len(units) == 1 else None


def read_unit(quantity: Quantity, expected: Unit) -> Unit:
    """The unit of `quantity`, where `5m` is minutes if a time is expected."""
    return _MINUTE if quantity.unit_name == "m" and expected.dimension == "time" else quantity.unit


def find_quantities(request: Tokenized) -> list[Quantity]:
    """The numbers of `request` that have a unit, from left to right."""
    text = "".join(character.lower()[0] for character in request.text)  # keeps the offsets
    quantities: dict[int, Quantity] = {}  # by their end, so that `half an hour` takes precedence over `an hour`
    for value, start, end in _list_amounts(request, text):
        if (match := _UNIT_AFTER_NUMBER.match(text, end)) and match[1] in _UNITS:
            amount = value + 0.5 if match[2] else value
            quantities.setdefault(match.end(), Quantity(amount, _UNITS[match[1]], match[1], start, end, match.end()))
        elif (symbol := text[start - 1 : start]) in ("$", "\u20ac"):
            quantities[end] = Quantity(value, _UNITS[symbol], symbol, start, end, end)
    for duration in _PACKED_DURATION.finditer(text):
        for part in re.compile(r"(\d+)([hms])").finditer(text, *duration.span()):
            unit = _MINUTE if part[2] == "m" else _UNITS[part[2]]
            quantities[part.end()] = Quantity(int(part[1]), unit, part[2], part.start(), part.end(1), part.end())
    return sorted(quantities.values(), key=lambda quantity: quantity.start)


def _list_amounts(request: Tokenized, text: str) -> Iterator[tuple[float, int, int]]:
    for literal in request.literals:
        if literal.kind in (LiteralKind.NUMBER, LiteralKind.COUNT) and re.fullmatch(r"-?[\d.]{1,18}", literal.value):
            suffix = literal.substitutes[-1] if literal.substitutes else None
            end = suffix.start if suffix and suffix.text.isalpha() and suffix.start > literal.start else literal.end
            yield float(literal.value), literal.start, end
    for match in _IMPLIED_AMOUNT.finditer(text):
        yield 0.5 if match[1] else 0.25 if match[2] else 1, *match.span()


def is_continuation(request: Tokenized, previous: Quantity, quantity: Quantity) -> bool:
    """Whether two quantities form one, as in `1 hour and 30 minutes`."""
    is_smaller = previous.unit.scale == quantity.unit.scale and quantity.unit.factor < previous.unit.factor
    return is_smaller and bool(_JOINT.fullmatch(request.text, previous.end, max(quantity.start, previous.end)))
