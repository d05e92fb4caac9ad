"""Numbers in digits and in words, with their signs, separators, units and ranges."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from astgen.encoding.literals.number_words import CARDINALS, SCALES, parse_number_words
from astgen.encoding.literals.records import (
    Literal,
    LiteralKind,
    Substitute,
    get_next_word,
    get_previous_word,
    get_words_before,
)

_FRACTIONS = "¼½¾⅛⅜⅝⅞"
_MAX_LENGTH = 400  # characters of a number that arithmetic is done on
_DASH = "[-\N{EN DASH}\N{EM DASH}]"
MAY_HOLD_DIGITS = re.compile(f"[0-9{_FRACTIONS}]")
GROUPED_OR_DECIMAL = re.compile(r"(?<![\w.,])\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![\d,]\d|\d)|(?<![\w.])\d+\.\d+(?![\w.]\w)")
# Everything that is joined to a leading digit. `_read_run` decides what it is.
_RUN = re.compile(
    rf"(?=[0-9.{_FRACTIONS}])(?<![\w.])(?:\d{{1,3}}(?= 0\d\d\b)(?: \d{{3}}\b)+(?:\.\d+)?"
    rf"|(?:(?<![)\]])\.)?[0-9{_FRACTIONS}]"
    rf"(?:\w|(?:[.,:/']|\.\.|{_DASH}|(?<=\d[eE])\+)(?=\d)|{_DASH}\.(?=\d))*)"
)
_DECIMAL = r"(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_GROUPED = r"(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"
_NUMBER = re.compile(rf"(?P<digits>{_GROUPED}|{_DECIMAL})(?P<suffix>[^\W\d_{_FRACTIONS}]*)")
_RANGE = re.compile(rf"({_GROUPED}|{_DECIMAL})(?:{_DASH}|\.\.)({_GROUPED}|{_DECIMAL})([^\W\d_]*)")
_RADIX = re.compile(r"0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_FRACTION = re.compile(rf"([1-9]\d?)/(2|4|5|8|10|100)|(\d*)([{_FRACTIONS}])")
_DOT_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|\.\d{3}\.\d{3})")
_SIGN = re.compile(r"(?<![\w)\]%\0-])[-\N{EN DASH}][$€£]?\Z|\b(?i:negative|minus) \Z")
_SCALE = re.compile(rf" ({'|'.join(SCALES)})\b", re.IGNORECASE)
_PERCENT = re.compile(r" ?(?:%|per ?cent)")
_LIST_NEIGHBOUR_BEFORE, _LIST_NEIGHBOUR_AFTER = re.compile(r"\d, \Z"), re.compile(r", -?\d")
_COUNTED_NOUN = re.compile(r" (?:(?:argument|parameter)s?\b|(?:element|item|value|string)s?:|entries:)")
_CARDINAL = rf"(?:{'|'.join(sorted(CARDINALS, key=len, reverse=True))})\b"
_SCALE_WORD = rf"(?:{'|'.join(SCALES)})\b"
_WORD_RUN = re.compile(
    rf"(?<![\w.])(?:(?:half )?a (?={_SCALE_WORD}))?{_CARDINAL}(?:(?:[ -]| point |(?<=[dn]) and ){_CARDINAL}){{0,30}}"
    r"(?: and a half\b)?(?![.(]\w)"
)
_AND = re.compile(" and ")
_MAX_COUNT_WORD = 12  # up to this, a number word is read as typed, since models know these words


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = _split_words("""
    ns us ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours day days w wk wks week weeks mo
    month months y yr yrs year years mm cm km in ft yd mi mg g kg lb lbs oz ml l kb mb gb tb kib mib gib bit bits byte
    bytes px pt em rem dpi deg degrees rad hz khz mhz ghz mph kph kmh rpm fps v kw kwh x pcs usd eur gbp""")
_ORDINAL_SUFFIXES = _split_words("st nd rd th")
_ORDINAL_WORDS = _split_words("first second third fourth fifth sixth seventh eighth ninth")
_MONTHS = _split_words("january february march april may june july august september october november december")
_OPERAND_CUES = _split_words("by than plus minus times add subtract multiply divide equals")
_SIGN_CUES = _OPERAND_CUES | _split_words("to is of with and or between from at below above under over be append = ,")
_RANGE_CUES = _split_words("between from range within in number numbers integer integers int")
_LIST_CUES = _split_words("list tuple array numbers integers values sum max maximum min minimum mean average between")
_COORDINATE_CUES = _split_words("position point coordinate coordinates cell pixel goto go move size shape rgb")


def read_digit_numbers(text: str, skeleton: str) -> Iterator[Literal]:
    bracket_depth = previous_end = 0
    for run in _RUN.finditer(skeleton):
        start, end = run.span()
        if "," in skeleton:
            gap = skeleton[previous_end:start]
            bracket_depth += sum(map(gap.count, "([{")) - sum(map(gap.count, ")]}"))
            previous_end = end
        yield from _read_run(text, skeleton, start, end, bracket_depth > 0)


def _read_run(text: str, skeleton: str, start: int, end: int, is_bracketed: bool) -> list[Literal]:
    run = skeleton[start:end]
    if len(run) > _MAX_LENGTH and "," not in run:
        return [Literal(LiteralKind.COMPOUND, text[start:end], start, end)]
    if skeleton[start - 1 : start] == "-" and skeleton[max(start - 2, 0) : start - 1].isalpha():  # `utf-8`, `x-5`
        return [Literal(LiteralKind.COMPOUND, text[start:end], start, end)]
    if bounds := _RANGE.fullmatch(run):
        return _read_range(text, skeleton, start, bounds)
    if "," in run:
        return _read_commas(text, skeleton, start, end, is_bracketed)
    if _RADIX.fullmatch(run):
        return [_build_number(text, skeleton, str(int(run, 0)), start, end)]
    if _NUMBER.fullmatch(run):
        return [_read_number(text, skeleton, start, end)]
    fraction = _FRACTION.fullmatch(run)
    if fraction and (fraction[4] or get_previous_word(skeleton, start) in _OPERAND_CUES):
        numerator, denominator, whole, glyph = fraction.groups()
        value = (
            int(whole or 0) + Decimal(unicodedata.numeric(glyph)) if glyph else Decimal(numerator) / int(denominator)
        )
        return [_build_number(text, skeleton, format_number(value), start, end)]
    ambiguity = _describe_separators(run) if _DOT_GROUPED.fullmatch(run) else None
    return [Literal(LiteralKind.COMPOUND, text[start:end], start, end, ambiguity=ambiguity)]


def _read_number(text: str, skeleton: str, start: int, end: int) -> Literal:
    """Reads a run that `_NUMBER` matches."""
    number = _NUMBER.fullmatch(skeleton, start, end)
    assert number is not None
    magnitude, suffix = _normalize_digits(number["digits"]), number["suffix"].lower()
    if suffix in _ORDINAL_SUFFIXES:
        return Literal(LiteralKind.ORDINAL, magnitude, start, end)
    if suffix == "k":
        return _build_number(text, skeleton, format_number(Decimal(magnitude) * 1000), start, end)
    if suffix in _UNITS:
        literal = _build_number(text, skeleton, magnitude, start, number.end("digits"), is_substituted=True)
        unit = Substitute(text[literal.end : end], literal.end, end)
        return literal._replace(end=end, substitutes=(*literal.substitutes, unit))
    if suffix:
        return Literal(LiteralKind.COMPOUND, text[start:end], start, end, alternatives=(magnitude,))
    if scale := _SCALE.match(skeleton, end):
        magnitude, end = format_number(Decimal(magnitude) * SCALES[scale[1].lower()]), scale.end()
    return _build_number(text, skeleton, magnitude, start, end)


def _build_number(
    text: str, skeleton: str, magnitude: str, start: int, end: int, is_substituted: bool = False
) -> Literal:
    """The literal for the `magnitude` that is typed from `start` to `end`, with the sign before it."""
    is_count = _COUNTED_NOUN.match(skeleton, end) or get_previous_word(skeleton, start) == "python"
    kind = LiteralKind.COUNT if is_count else LiteralKind.NUMBER
    value, substitutes = magnitude, [Substitute(magnitude, start, end)]
    if (sign_start := _find_sign(skeleton, start)) is not None:
        substitutes.insert(0, Substitute("-", sign_start, start))
        value, start = f"-{magnitude}", sign_start
    alternatives: tuple[str, ...] = ()
    if _PERCENT.match(skeleton, end):
        fraction = Decimal(value) / 100
        odds = [1 / fraction] if fraction and 1 / fraction == int(1 / fraction) else []  # 25% is one in 4
        alternatives = tuple(map(format_number, (fraction, 1 + fraction, 1 - fraction, *odds)))
    is_as_typed = not is_substituted and magnitude == text[start:end]
    return Literal(kind, value, start, end, alternatives, () if is_as_typed else tuple(substitutes))


def _find_sign(skeleton: str, start: int) -> int | None:
    sign = _SIGN.search(skeleton, max(start - len("negative "), 0), start)
    if sign is None:
        return None
    # `x minus 5` is a subtraction, and `times minus 5` has a sign.
    is_operator = sign[0].lower() == "minus " and get_previous_word(skeleton, sign.start()) not in _SIGN_CUES
    return None if is_operator else sign.start()


def _read_range(text: str, skeleton: str, start: int, bounds: re.Match[str]) -> list[Literal]:
    low_end, high_start, end = start + bounds.end(1), start + bounds.start(2), start + bounds.end()
    if re.match(r"0\d", bounds[1]) or re.match(r"0\d", bounds[2]) or bounds[3].lower() not in {"", *_UNITS}:
        return [Literal(LiteralKind.COMPOUND, text[start:end], start, end)]  # `2024-01`, `9-5pm`
    low = _build_number(text, skeleton, _normalize_digits(bounds[1]), start, low_end, is_substituted=True)
    high = _read_number(text, skeleton, high_start, end)
    cue = get_previous_word(skeleton, low.start)
    if cue in _RANGE_CUES:
        conjunction = Substitute("and" if cue == "between" else "to", low_end, high_start)
        low = low._replace(end=high_start, substitutes=(*low.substitutes, conjunction))
    # Without a cue the dash stays, since it may also be a subtraction or part of a code. It is never a sign.
    alternatives = (text[start:end],)
    return [bound._replace(kind=LiteralKind.RANGE_BOUND, alternatives=alternatives) for bound in (low, high)]


def _read_commas(text: str, skeleton: str, start: int, end: int, is_bracketed: bool) -> list[Literal]:
    """Reads a run whose commas separate thousands, or items, or a decimal fraction."""
    run, words_before = skeleton[start:end], get_words_before(skeleton, start)[-3:]
    groups = run.split(",")
    if len(run) <= _MAX_LENGTH and _NUMBER.fullmatch(run):
        number = _read_number(text, skeleton, start, end)
        if any(group.startswith("0") for group in groups) or skeleton[start - 1 : start] in ("$", "€", "£"):
            return [number]
        is_list = is_bracketed and len(groups[0]) == len(groups[1])
        if not is_list and _COORDINATE_CUES.isdisjoint(words_before[-2:]):
            if is_bracketed or _is_in_list(skeleton, start, end, words_before):
                choices = f"{run.replace(',', '')} or {', '.join(groups)}"
                return [number._replace(ambiguity=f"{run} may be one number or a list; write {choices}, or use quotes")]
            return [number]
    elif _DOT_GROUPED.fullmatch(run) or (
        len(groups) == 2 and not is_bracketed and not _OPERAND_CUES.isdisjoint(words_before[-1:])
    ):
        return [Literal(LiteralKind.COMPOUND, text[start:end], start, end, ambiguity=_describe_separators(run))]
    items = []
    for group in groups:
        items += _read_run(text, skeleton, start, start + len(group), is_bracketed)
        start += len(group) + 1
    return items


def _is_in_list(skeleton: str, start: int, end: int, words_before: list[str]) -> bool:
    if _LIST_NEIGHBOUR_AFTER.match(skeleton, end) or _LIST_NEIGHBOUR_BEFORE.search(skeleton, max(start - 3, 0), start):
        return True
    # `the sum of 1,234` needs several numbers, and `the sum of 1,234 and 5` has them.
    cues = [word for word in words_before if word != "of"][-1:]
    return not _LIST_CUES.isdisjoint(cues) and get_next_word(skeleton, end) not in ("and", "to")


def _describe_separators(run: str) -> str:
    return (
        f"the separators of {run} have two readings; write a number with a decimal point and no other separator, "
        "a list with a space after each comma, or text in quotes"
    )


def _normalize_digits(digits: str) -> str:
    """`digits` without separators and with exactly one leading zero before a decimal point or none otherwise."""
    digits = re.sub("[,_' ]", "", digits).lstrip("0")
    return digits if digits[:1].isdigit() else f"0{digits}"


def format_number(value: Decimal) -> str:
    """`value` without an exponent or trailing zeros."""
    digits = f"{value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def read_word_numbers(text: str, skeleton: str) -> Iterator[Literal]:
    skeleton = skeleton.lower()
    for run in _WORD_RUN.finditer(skeleton):
        # `between one hundred and two hundred` is two numbers, and `one hundred and two` is one.
        parts, start = [run[0]] if _is_one_number(skeleton, run) else _AND.split(run[0]), run.start()
        for part in parts:
            if literal := _read_words(text, skeleton, start, start + len(part)):
                yield literal
            start += len(part) + len(" and ")


def _is_one_number(skeleton: str, run: re.Match[str]) -> bool:
    if " and " not in run[0]:
        return True
    needs_two = get_previous_word(skeleton, run.start()) == "between" and get_next_word(skeleton, run.end()) != "and"
    return not needs_two and parse_number_words(run[0]) is not None


def _read_words(text: str, skeleton: str, start: int, end: int) -> Literal | None:
    words = skeleton[start:end]
    value = parse_number_words(words)
    if value is None:  # a sequence, as in `seven thirty`
        return None if words in SCALES else Literal(LiteralKind.COMPOUND, text[start:end], start, end)
    next_word = get_next_word(skeleton, end + 1 if skeleton.startswith("-", end) else end)
    if (words.endswith("ty") and next_word in _ORDINAL_WORDS) or get_previous_word(skeleton, start) in _MONTHS:
        return Literal(LiteralKind.COMPOUND, text[start:end], start, end, alternatives=(str(value),))
    literal = _build_number(text, skeleton, format_number(value), start, end)
    if value <= _MAX_COUNT_WORD and words.isalpha() and literal.start == start:
        is_operand = get_previous_word(skeleton, start) in _OPERAND_CUES and value > 1
        return literal._replace(kind=LiteralKind.NUMBER if is_operand else LiteralKind.COUNT, substitutes=())
    return literal
