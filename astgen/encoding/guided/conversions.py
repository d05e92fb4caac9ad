"""Values that a field needs in another form than the request has: in its own unit, or as a formatted date or time."""

import re
from calendar import Month
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from typing import NamedTuple

from astgen.encoding.guided.units import Quantity, Unit, find_field_unit, find_quantities, is_continuation, read_unit
from astgen.encoding.guided.values import create_span, format_number
from astgen.encoding.spans import PHRASE, WORD, Span, Tokenized
from astgen.languages import Language
from astgen.languages.symbols import split_identifier
from astgen.transition.tables import Slot

_MONTHS = {month.name[:3].lower(): month.value for month in Month}
_MONTH = rf"(?P<month>{'|'.join(f'{month.name[:3]}(?:{month.name[3:]})?' for month in Month)}|sept)\.?"
_DAY, _YEAR = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", r"(?P<year>\d{4})\b"
_DATES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b{_MONTH} (?:the )?{_DAY},? {_YEAR}",
        rf"\b{_DAY} (?:of )?{_MONTH},? {_YEAR}",
        r"\b(?P<year>\d{4})[-/](?P<month>\d{1,2})[-/](?P<day>\d{1,2})\b",
    )
]
_TIME = re.compile(r"\b(1[0-2]|0?[1-9])(?::([0-5]\d))? ?([ap])(?:m\b|\.m\.?)|\b(noon|midnight)\b", re.IGNORECASE)
_DATE_LAYOUT = re.compile(r"yyyy([-/.])mm\1dd|(?:mm([-/.])dd\2|dd([-/.])mm\3)yyyy")
_TIME_LAYOUT = re.compile(r"\bhh:mm(:ss)?\b(?! ?[ap]m)|\b24[- ]?h(?:ou)?r? (?:format|time|clock)")


class ValueFormat(NamedTuple):
    """What a primitive field expects."""

    is_number: bool = False
    unit: Unit | None = None
    sibling_units: frozenset[Unit] = frozenset()  # of fields such as `hours` beside `minutes`, which take their own
    date_format: str = ""  # for strftime
    time_format: str = ""

    @property
    def can_convert(self) -> bool:
        return bool(self.unit or self.date_format or self.time_format)


class Conversion(NamedTuple):
    replaced: range  # the characters whose spans the field must not copy
    span: Span | None  # None if the value cannot be converted


def find_value_format(language: Language, slot: Slot) -> ValueFormat:
    field = language.describe_symbol(str(slot))
    if field.kind == "string" and slot.primitive:
        description, admits = field.description.lower(), slot.primitive.admits
        if layout := _DATE_LAYOUT.search(description):
            return ValueFormat(date_format=layout[0].replace("yyyy", "%Y").replace("mm", "%m").replace("dd", "%d"))
        if layout := _TIME_LAYOUT.search(description):
            return ValueFormat(time_format="%H:%M:%S" if layout[1] else "%H:%M")
        if not admits("March 5, 2001") and not admits("7:30pm"):  # a format or a pattern
            time_formats = (pattern for pattern in ("%H:%M", "%H:%M:%S") if admits(time(19, 30).strftime(pattern)))
            return ValueFormat(
                date_format="%Y-%m-%d" if admits("2001-03-05") else "", time_format=next(time_formats, "")
            )
    if field.kind not in ("integer", "number"):
        return ValueFormat()
    if not (unit := find_field_unit(field)):
        return ValueFormat(is_number=True)
    fields = language.grammar.constructors[slot.constructor].fields
    siblings = [language.describe_symbol(f"{slot.constructor}.{sibling.name}") for sibling in fields]
    if any({"unit", "units"}.intersection(split_identifier(sibling.name)) for sibling in siblings):
        return ValueFormat(is_number=True)
    named_units = {
        find_field_unit(sibling._replace(description=""))
        for sibling in siblings
        if split_identifier(sibling.name)[:-1] == split_identifier(field.name)[:-1]
    }
    return ValueFormat(True, unit, frozenset(other for other in named_units if other and other != unit))


def find_conversions(request: Tokenized, value_format: ValueFormat) -> Iterator[Conversion]:
    if value_format.unit:
        yield from _convert_quantities(request, value_format.unit, value_format.sibling_units)
    if value_format.date_format:
        for match in (*pattern.finditer(request.text) for pattern in _DATES):
            with suppress(ValueError):  # February 30
                month = _MONTHS.get(match["month"][:3].lower()) or int(match["month"])
                text = date(int(match["year"]), month, int(match["day"])).strftime(value_format.date_format)
                yield _replace_match(request, match, text)
    if value_format.time_format:
        for match in _TIME.finditer(request.text):
            is_afternoon = (match[3] or match[4]).lower() in ("p", "noon")
            clock_time = time(int(match[1] or 0) % 12 + (12 if is_afternoon else 0), int(match[2] or 0))
            yield _replace_match(request, match, clock_time.strftime(value_format.time_format))


def _replace_match(request: Tokenized, match: re.Match[str], text: str) -> Conversion:
    return Conversion(range(*match.span()), create_span(request, text, PHRASE, *match.span()))


def _convert_quantities(request: Tokenized, expected: Unit, sibling_units: frozenset[Unit]) -> Iterator[Conversion]:
    groups: list[list[Quantity]] = []
    for quantity in find_quantities(request):
        quantity = quantity._replace(unit=read_unit(quantity, expected))
        if quantity.unit in sibling_units:
            yield Conversion(range(quantity.start, quantity.end), None)
        elif quantity.unit.dimension == expected.dimension:
            if groups and is_continuation(request, groups[-1][-1], quantity):
                groups[-1].append(quantity)
            else:
                groups.append([quantity])
    for group in groups:
        first, span = group[0], None
        if first.unit.scale == expected.scale:
            total = expected.convert_from_base(sum(part.unit.convert_to_base(part.value) for part in group))
            # The span lies on the number's last token, where the network expects a number.
            span = create_span(request, format_number(round(total, 9)), WORD, first.number_end - 1, first.number_end)
            span = span._replace(start=first.start, end=group[-1].end)
        yield Conversion(range(first.start, group[-1].end), span)
