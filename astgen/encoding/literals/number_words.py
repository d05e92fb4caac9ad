"""English cardinal numbers in words."""

import re
from collections.abc import Sequence
from decimal import Decimal

NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS_WORDS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_UNITS = {word: value for value, word in enumerate(NUMBER_WORDS)}
_TENS = {word: 10 * decade for decade, word in enumerate(_TENS_WORDS, 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
CARDINALS = frozenset([*_UNITS, *_TENS, *SCALES])
_AND_A_HALF = ["and", "a", "half"]


def parse_number_words(text: str) -> Decimal | None:
    """The value of `text`, such as `two hundred and five` or `one point five`, or None if it is not one number."""
    words = re.split(r"[\s-]+", text.lower())
    if words[-3:] == _AND_A_HALF:
        whole = _parse_integer(words[:-3])
        return None if whole is None else whole + Decimal("0.5")
    if "point" not in words:
        whole = _parse_integer(words)
        return None if whole is None else Decimal(whole)
    index = words.index("point")
    scale = SCALES.get(words[-1], 1)
    whole, digits = _parse_integer(words[:index]), words[index + 1 : -1 if scale > 1 else None]
    if digits and all(_UNITS.get(word, 10) < 10 for word in digits):
        fraction = "".join(str(_UNITS[word]) for word in digits)
    else:
        fraction = str(_parse_below_hundred(digits) or "")
    return Decimal(f"{whole}.{fraction}") * scale if whole is not None and fraction else None


def _parse_integer(words: Sequence[str], max_scale: int = 10**12) -> int | None:
    """Splits `words` at their largest scale word, which must be at most `max_scale`."""
    scale, index = max(((SCALES.get(word, 0), index) for index, word in enumerate(words)), default=(0, 0))
    if not scale:
        return _parse_below_hundred(words)
    if scale > max_scale:
        return None
    head, tail = list(words[:index]), list(words[index + 1 :])
    if head == ["half", "a"] and not tail:
        return scale // 2
    multiplier = 1 if head == ["a"] else _parse_integer(head, scale - 1)
    remainder = _parse_integer(tail[1:] if tail[0] == "and" else tail, scale - 1) if tail else 0
    return None if multiplier is None or remainder is None or remainder >= scale else multiplier * scale + remainder


def _parse_below_hundred(words: Sequence[str]) -> int | None:
    match words:
        case [word]:
            return _UNITS.get(word, _TENS.get(word))
        case [tens, units] if tens in _TENS and 0 < _UNITS.get(units, 0) < 10:
            return _TENS[tens] + _UNITS[units]
    return None


def spell_number(value: int) -> str:
    """`value`, which is below 100, in words."""
    if value < len(NUMBER_WORDS):
        return NUMBER_WORDS[value]
    decade, units = divmod(value, 10)
    return f"{_TENS_WORDS[decade - 2]} {NUMBER_WORDS[units]}" if units else _TENS_WORDS[decade - 2]
