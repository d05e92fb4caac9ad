"""Coverage: which literals of a request an answer omits or alters, and which literals it invents."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from astgen.encoding.context_records import Role, Strength
from astgen.encoding.literals import Literal, LiteralKind
from astgen.encoding.spans import KINDS, Tokenized
from astgen.encoding.tree_values import TreeValues, collect_values, has_negation, parse_number
from astgen.grammar import Tree
from astgen.languages import Language

# In nats. docs/literals.md says how often each signal fires on reference answers.
_OMISSION_PENALTIES = {
    LiteralKind.NUMBER: 10.0,
    LiteralKind.RANGE_BOUND: 10.0,
    LiteralKind.STRING: 8.0,
    LiteralKind.PATH: 10.0,
    LiteralKind.URL: 10.0,
    LiteralKind.FILE_NAME: 4.0,
    LiteralKind.CODE: 1.0,
    LiteralKind.NAME: 1.0,
    LiteralKind.COMPOUND: 1.0,
    LiteralKind.ORDINAL: 0.5,
    LiteralKind.COUNT: 0.0,
}
_PLAIN_INTEGER_PENALTY = 6.0  # networks seldom lose these by mistake, and code may imply one: `rotate by 90 degrees`
_SMALL_NUMBER_PENALTY = 2.0  # for 0, 1 and 2, which code often implies: `x[0]`, `is not None`, `utf-8`
_ALTERATION_PENALTY = 1.0  # added to that of an omission, since a wrong value is harder to notice than none
_TRANSFORMATION_PENALTY = 2.0
_INVENTION_PENALTY = 0.25
_SUBSTITUTION_PENALTY = 3.0

_NUMBER_KINDS = frozenset([LiteralKind.NUMBER, LiteralKind.RANGE_BOUND, LiteralKind.COUNT, LiteralKind.ORDINAL])
_BENIGN_NUMBERS = frozenset(map(Decimal, ["-1", "0", "1", "2", "0.5", "10", "100"]))
_MAX_BENIGN_LETTERS = 2  # of a string, such as a separator, a file mode or a format
_UNIT_FACTORS = (60, 100, 1000, 1024, 3600)
_NEGATION_CUE = re.compile(
    r"\b(?:last|end|back|backwards?|ago|earlier|before|right|left|down|revers|negat|minus|subtract|decre|lower|reduc"
    r"|nearest|final|trailing|tail|largest|biggest|high|desc|top|rotate|shift|less|below|under|south|west)",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_INTEGER = re.compile(r"(?<![\d.])\d+")
_DIGIT_RUN = re.compile(r"\d+")


class Coverage(NamedTuple):
    """How the literals of an answer differ from those of its request."""

    omitted: tuple[Literal, ...] = ()
    altered: tuple[Literal, ...] = ()  # the answer holds part of it, loses its sign, or holds another value instead
    transformed: tuple[Literal, ...] = ()  # the answer holds a value that may be derived from it: 11 or -10 for 10
    invented: tuple[str, ...] = ()  # numbers and strings of the answer that do not come from the request
    penalty: float = 0.0  # in nats; never negative; it also counts a substituted variable of the context


class _Match(Enum):
    EXACT = auto()
    TRANSFORMED = auto()
    ALTERED = auto()
    NONE = auto()


_COMPLETE = Coverage()


def measure_coverage(request: Tokenized, tree: Tree, language: Language) -> Coverage:
    """Compares the literals of a request with the values of an answer.

    Args:
        request: The tokenized request.
        tree: A complete tree of `language`.
        language: The language of the answer.

    Returns:
        The omitted, altered, transformed and invented literals, and the penalty for them.
    """
    values = collect_values(tree, language)
    has_literals = request.literals or values.numbers or values.strings
    coverage = _Comparison(request, tree, language, values).measure() if has_literals else _COMPLETE
    if _substitutes_variable(request, tree):
        return coverage._replace(penalty=coverage.penalty + _SUBSTITUTION_PENALTY)
    return coverage


def _substitutes_variable(request: Tokenized, tree: Tree) -> bool:
    """Whether `tree` omits a variable that the request names, and reads one that nothing in the request links to."""
    if not (request.linked_context and request.context):
        return False
    links = request.linked_context.links
    used_names = {value.partition(".")[0] for value in tree.values()}
    unlinked_names = used_names.intersection(request.context.symbols) - {*link.entry.owners for link in links}
    return any(request.context.symbols[name].type != "module" for name in unlinked_names) and any(
        link.entry.role == Role.VARIABLE and link.strength >= Strength.NORMALIZED and link.entry.name not in used_names
        for link in links
    )


class _Comparison:
    def __init__(self, request: Tokenized, tree: Tree, language: Language, values: TreeValues) -> None:
        self._request, self._tree, self._language, self._values = request, tree, language, values
        self._explained_numbers: set[Decimal | None] = set()

    @cached_property
    def _code(self) -> str:
        return self._language.render(self._tree)

    @cached_property
    def _request_numbers(self) -> set[Decimal | None]:
        return {parse_number(literal.value) for literal in self._request.literals}

    def measure(self) -> Coverage:
        mismatches = [
            (literal, match)
            for literal in self._request.literals
            if (match := self._match_literal(literal)) is not _Match.EXACT
        ]
        invented_numbers, invented_strings = list(self._find_invented_numbers()), list(self._find_invented_strings())
        if not (mismatches or invented_numbers or invented_strings):
            return _COMPLETE
        omitted, altered, transformed = [], [], []
        penalty = _INVENTION_PENALTY * (len(invented_numbers) + len(invented_strings))
        for literal, match in mismatches:
            weight = _get_omission_penalty(literal)
            is_replaced = invented_numbers if literal.kind in _NUMBER_KINDS else invented_strings
            if match is _Match.TRANSFORMED:
                transformed.append(literal)
                penalty += min(_TRANSFORMATION_PENALTY, weight / 2)
            elif match is _Match.ALTERED or (is_replaced and weight > _ALTERATION_PENALTY):
                altered.append(literal)
                penalty += weight + _ALTERATION_PENALTY
            else:
                omitted.append(literal)
                penalty += weight
        invented = (*invented_numbers, *invented_strings)
        return Coverage(tuple(omitted), tuple(altered), tuple(transformed), invented, penalty)

    def _match_literal(self, literal: Literal) -> _Match:
        number = parse_number(literal.value) if literal.kind in _NUMBER_KINDS else None
        return self._match_text(literal) if number is None else self._match_number(literal, number)

    def _match_number(self, literal: Literal, number: Decimal) -> _Match:
        numbers, texts = self._values.numbers, self._values.texts
        typed = self._request.text[literal.start : literal.end]
        if number in numbers:
            self._explained_numbers.add(number)
            # In a string, `007` is not 7.
            is_stripped = typed.isdigit() and typed.startswith("0") and typed != literal.value in self._values.strings
            return _Match.TRANSFORMED if is_stripped else _Match.EXACT
        if derived := numbers.intersection(map(parse_number, literal.alternatives)):
            self._explained_numbers.update(derived)
            return _Match.EXACT
        if -number in numbers and -number not in self._request_numbers:
            self._explained_numbers.add(-number)
            return self._match_negation(literal, number)
        if not texts.isdisjoint(literal.alternatives) or self._holds_offered_text(literal):
            return _Match.EXACT
        if any(_compile_number(literal.value).search(text) for text in texts if parse_number(text) is None):
            return _Match.EXACT  # as in the format `.2f`, or the name `gate_7`
        if derived := numbers.intersection(_derive_numbers(number)) - self._request_numbers:
            self._explained_numbers.update(derived)
            return _Match.EXACT if literal.kind == LiteralKind.ORDINAL else _Match.TRANSFORMED
        return _Match.NONE

    def _match_negation(self, literal: Literal, number: Decimal) -> _Match:
        if number < 0:
            # A grammar may have the sign as punctuation or as a word.
            has_sign = not has_negation(self._language) and re.search(rf"-\s*{re.escape(str(-number))}", self._code)
            return _Match.EXACT if has_sign else _Match.ALTERED
        if literal.kind == LiteralKind.RANGE_BOUND:
            return _Match.ALTERED
        # Many words imply a sign, as in `withdraw 50`, so an added one is only weak evidence of a mistake.
        return _Match.EXACT if _NEGATION_CUE.search(self._request.text) else _Match.TRANSFORMED

    def _holds_offered_text(self, literal: Literal) -> bool:
        """Whether the answer holds a span that contains `literal`: as typed, respelled, or as a lexicon's value."""
        texts = self._values.texts
        return any(
            span.text in texts and span.text != literal.value
            for span in self._request.spans
            if span.start <= literal.start and span.end >= literal.end
        )

    def _match_text(self, literal: Literal) -> _Match:
        texts, value = self._values.texts, literal.value
        if value in texts:
            return _Match.EXACT
        if not texts.isdisjoint(literal.alternatives):
            return _Match.TRANSFORMED if literal.kind == LiteralKind.STRING else _Match.EXACT
        if not value:
            return _Match.NONE
        if literal.kind in (LiteralKind.PATH, LiteralKind.URL, LiteralKind.STRING):
            return self._match_string(literal)
        if self._holds_offered_text(literal):
            return _Match.EXACT
        # The other kinds may be spread over several values, as a date or an expression is.
        parts = _DIGIT_RUN.findall(value) if literal.kind == LiteralKind.COMPOUND else _WORD.findall(value)
        joined = " ".join(texts)
        return _Match.EXACT if all(part.lstrip("0") in joined for part in parts) else _Match.NONE

    def _match_string(self, literal: Literal) -> _Match:
        texts, value = self._values.texts, literal.value
        words = [word.casefold() for word in _WORD.findall(value.replace("_", " "))]
        if self._holds_respelling(literal):
            return _Match.EXACT
        if any(value in text.split(".") for text in texts - self._values.strings):
            return _Match.EXACT  # an attribute
        if "{" in value and (f"'{value}'" in self._code or f'"{value}"' in self._code):
            return _Match.EXACT  # an f-string
        if any(value in text for text in texts):
            return _Match.TRANSFORMED
        if "%" in value or "{" in value:  # a template, whose placeholders may be written in another way
            joined = " ".join(texts).casefold()
            if all(word in joined for word in words if len(word) > 1):
                return _Match.TRANSFORMED
        is_cut = any(len(text) > 1 and text in value for text in self._values.strings)
        return _Match.ALTERED if is_cut else _Match.NONE

    def _holds_respelling(self, literal: Literal) -> bool:
        """Whether the answer holds the content of `literal` in another spelling, or a lexicon's value for it."""
        quote_length = 1 if literal.kind == LiteralKind.STRING else 0
        return any(
            span.kind >= KINDS and span.text in self._values.texts
            for span in self._request.spans
            if span.start <= literal.start + quote_length and span.end >= literal.end - quote_length
        )

    def _find_invented_numbers(self) -> Iterator[str]:
        for number in sorted(self._values.numbers - self._explained_numbers - _BENIGN_NUMBERS):
            if not self._is_in_request(str(abs(number))):
                yield str(number)

    def _find_invented_strings(self) -> Iterator[str]:
        for text in sorted(self._values.strings):
            if sum(map(str.isalpha, text)) > _MAX_BENIGN_LETTERS and not self._is_in_request(text):
                yield text

    def _is_in_request(self, value: str) -> bool:
        if value.isdigit() and any(value == digits.lstrip("0") for digits in _INTEGER.findall(self._request.text)):
            return True
        if not value.isdigit() and value.casefold() in self._request.text.casefold():
            return True
        return any(value in (span.text, span.text.partition(":")[0]) for span in self._request.spans)


def _get_omission_penalty(literal: Literal) -> float:
    if literal.kind == LiteralKind.NUMBER and literal.value in ("0", "1", "2"):
        return _SMALL_NUMBER_PENALTY
    if literal.kind == LiteralKind.NUMBER and literal.value.isdigit() and not literal.substitutes:
        return _PLAIN_INTEGER_PENALTY
    return _OMISSION_PENALTIES[literal.kind]


def _derive_numbers(number: Decimal) -> Iterator[Decimal]:
    """What a correct answer may hold for `number`: an index or an exclusive bound, another unit, or a clock time."""
    if number == number.to_integral_value():
        yield from (number - 1, number + 1)
    if 0 < number <= 12:
        yield from (number + 12, 100 * (number + 12))
    if 100 <= number < 1200:
        yield number + 1200
    for factor in _UNIT_FACTORS:
        yield from (number * factor, number / factor)


@lru_cache(maxsize=256)
def _compile_number(value: str) -> re.Pattern[str]:
    """Matches `value` where it is not part of a longer number."""
    return re.compile(rf"(?<!\d)(?<!\d[.,])0*{re.escape(value)}(?![.,]?\d)")
