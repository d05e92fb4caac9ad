"""The spans that the schema-guided network can copy, besides those of the tokenizer."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from astgen.encoding.literals import LiteralKind
from astgen.encoding.spans import CHUNK, KINDS, WORD, Span, Tokenized
from astgen.encoding.spellings import LEXICON_BAND

FRACTION_BAND = LEXICON_BAND  # the guided network matches a lexicon through symbols, so this band is free
IMPLIED_BAND, REWRITTEN_BAND = FRACTION_BAND + 1, FRACTION_BAND + 2
_ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
]
_IMPLIED_NUMBERS = {
    **{word: str(number) for number, word in enumerate(_ORDINALS, 1)},
    **dict.fromkeys(("a", "an", "single", "once"), "1"),
    **dict.fromkeys(("twice", "double", "couple", "pair", "both"), "2"),
    **dict.fromkeys(("thrice", "triple"), "3"),
    "rest": "0",
    "half": "0.5",
    "quarter": "0.25",
    "dozen": "12",
    "decade": "10",
}
_NUMERAL = re.compile(r"-?\d{1,18}(\.\d{1,30})?([eE][-+]?\d{1,3})?", re.ASCII)
_LABELLED_NUMBER = re.compile(r"[A-Za-z]{1,2}([1-9]\d{0,3})", re.ASCII)  # Q3, v2
_POWER_OF_TEN = re.compile(r"(?<![\w.])(?:(-?\d{1,6}(?:\.\d{1,12})?) ?[x*\u00d7] ?)?10\^\(?(-?\d{1,2})\)?", re.ASCII)
_RATIO = re.compile(r"(?<![\w./])(\d{1,3})/([1-9]\d{0,2})(?![\w/])", re.ASCII)


def format_number(value: float) -> str:
    """The shortest JSON spelling of `value`, without the rounding error of a conversion."""
    value = float(f"{value:.12g}")
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def normalize_numeral(text: str) -> str:
    """`21.50` is 21.5 and `007` is 7. Other text is unchanged."""
    if not (numeral := _NUMERAL.fullmatch(text)):
        return text
    if not numeral.lastindex:
        return str(int(text))
    value = float(text)
    if not math.isfinite(value):
        return text
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def create_span(request: Tokenized, text: str, kind: int, start: int, end: int) -> Span:
    """A span over the tokens that hold the characters from `start` to `end`."""
    first, last = (
        max(bisect_right(request.tokens, index, key=attrgetter("start")) - 1, 0) for index in (start, end - 1)
    )
    return Span(text, first, last, kind, start, end)


def list_spans(request: Tokenized) -> list[Span]:
    """The spans of `request` and the derived ones. A kind tells `4` for `four` from the text as typed."""
    return [
        span._replace(kind=span.kind + REWRITTEN_BAND * KINDS)
        if span.kind < KINDS and span.text != request.text[span.start : span.end]
        else span
        for span in (*request.spans, *_find_derived_spans(request))
    ]


def _find_derived_spans(request: Tokenized) -> Iterator[Span]:
    """Values that the request gives indirectly, such as 0.15 for `15%` and 2 for `twice`."""
    for span in request.spans:
        if span.last - span.first <= 1 and (numeral := normalize_numeral(span.text)) != span.text:
            yield span._replace(text=numeral)
    for literal in request.literals:
        if literal.kind == LiteralKind.NUMBER and literal.alternatives:
            fraction = normalize_numeral(literal.alternatives[0])
            yield create_span(request, fraction, FRACTION_BAND * KINDS + WORD, literal.start, literal.end)
        elif literal.kind == LiteralKind.PATH and literal.ambiguity:  # the path may end at its first space
            path = literal.value.partition(" ")[0]
            yield create_span(request, path, CHUNK, literal.start, literal.start + len(path))
    for index, token in enumerate(request.tokens):
        labelled = _LABELLED_NUMBER.fullmatch(token.text)
        if number := labelled[1] if labelled else _IMPLIED_NUMBERS.get(token.text.lower()):
            yield Span(number, index, index, IMPLIED_BAND * KINDS + WORD, token.start, token.end)
    for match in _POWER_OF_TEN.finditer(request.text):
        yield create_span(request, format_number(float(f"{match[1] or 1}e{match[2]}")), CHUNK, *match.span())
    for match in _RATIO.finditer(request.text):
        yield create_span(request, format_number(int(match[1]) / int(match[2])), CHUNK, *match.span())
