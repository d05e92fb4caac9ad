"""Strings and numbers under the constraints of a schema, as primitive types."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, product
from math import ceil, floor, inf, isfinite, lcm
from typing import Any, Self
lazy from fractions import Fraction

from astgen.languages.json_schema.values import has_type, spell_value
lazy from astgen.languages.json_schema.formats import FORMATS
lazy from astgen.languages.json_schema.patterns import compile_pattern

_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,299})")
_NUMBER = re.compile(rf"{_INTEGER.pattern}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_MAGNITUDE = 10**300
_MAX_CANDIDATES = 400  # values that are tried as examples


@dataclass(frozen=True, slots=True)
class StringType:
    min_length: int = 0
    max_length: float = inf
    patterns: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    name = "string"

    @classmethod
    def from_schemas(cls, schemas: list[Mapping[str, Any]]) -> Self:
        """Return the type of the strings that satisfy all of `schemas`."""
        return cls(
            int(max(_collect_values(schemas, "minLength"), default=0)),
            min(_collect_values(schemas, "maxLength"), default=inf),
            _collect_values(schemas, "pattern"),
            tuple(name for name in _collect_values(schemas, "format") if name in FORMATS),
        )

    def is_empty(self) -> bool:
        return self.min_length > self.max_length

    def admits_piece(self, text: str) -> bool:
        return len(text) <= self.max_length and (text.isascii() or not _SURROGATE.search(text))

    def admits_text(self, text: str) -> bool:
        if len(text) < self.min_length or not self.admits_piece(text):
            return False
        if self.formats and not all(FORMATS[name].matches(text) for name in self.formats):
            return False
        return not self.patterns or all(compile_pattern(pattern).matches(text) for pattern in self.patterns)

    def admits_value(self, value: object) -> bool:
        return isinstance(value, str) and self.admits_text(value)

    def parse_text(self, text: str) -> str:
        return text

    def format_text(self, value: str) -> str:
        return value

    def generate_candidates(self) -> Iterator[str]:
        """Yield texts that the type probably admits."""
        format_examples = []
        for name in self.formats:
            format_examples.append(next(FORMATS[name].generate_examples(self.min_length)))
            yield from FORMATS[name].generate_examples(self.min_length)
        samplers = [compile_pattern(text).generate_samples(self.min_length, self.max_length) for text in self.patterns]
        for samples in zip(*samplers, strict=False):
            yield from (*samples, "".join(samples), "".join(reversed(samples)))
            for sample, example in product(samples, format_examples):
                yield from (sample + example[len(sample) :], example[: -len(sample)] + sample, f"a{sample}")
        for index in range(_MAX_CANDIDATES):
            yield f"{chr(ord('a') + index % 26)}{index // 26 or ''}".ljust(self.min_length, "a")
        yield from (character * length for length in (0, 1, 10, 100, 1_000) for character in "aA0 ")

    def __str__(self) -> str:
        keywords: list[tuple[str, object]] = [("minLength", self.min_length)] if self.min_length else []
        if self.max_length < inf:
            keywords.append(("maxLength", self.max_length))
        texts = [*(("pattern", text) for text in self.patterns), *(("format", name) for name in self.formats)]
        return _describe_type("a string", [*keywords, *texts])


@dataclass(frozen=True, slots=True)
class NumberType:
    name: str  # "integer" or "number"
    minimum: float = -inf
    maximum: float = inf
    exclusive_minimum: float = -inf
    exclusive_maximum: float = inf
    divisors: tuple[float, ...] = ()

    @classmethod
    def from_schemas(cls, name: str, schemas: list[Mapping[str, Any]]) -> Self:
        """Return the type of the numbers that satisfy all of `schemas`."""
        return cls(
            name,
            max(_collect_values(schemas, "minimum"), default=-inf),
            min(_collect_values(schemas, "maximum"), default=inf),
            max(_collect_values(schemas, "exclusiveMinimum"), default=-inf),
            min(_collect_values(schemas, "exclusiveMaximum"), default=inf),
            _collect_values(schemas, "multipleOf"),
        )

    def is_empty(self) -> bool:
        return not any(map(self.admits_text, self.generate_candidates()))

    def admits_piece(self, text: str) -> bool:
        return False

    def admits_text(self, text: str) -> bool:
        syntax = _INTEGER if self.name == "integer" else _NUMBER
        return syntax.fullmatch(text) is not None and self._satisfies_constraints(self.parse_text(text))

    def admits_value(self, value: Any) -> bool:
        return has_type(value, self.name) and self._satisfies_constraints(value)

    def parse_text(self, text: str) -> float:
        return int(text) if _INTEGER.fullmatch(text) else float(text)

    def format_text(self, value: float) -> str:
        """An integral value has no fraction, so that each number has one spelling."""
        is_integer = self.name == "integer" or isinstance(value, int) or (value.is_integer() and abs(value) < 1e15)
        return str(int(value)) if is_integer else repr(float(value))

    def generate_candidates(self) -> Iterator[str]:
        """Yield texts that the type probably admits, those nearest to 1 first."""
        if self == NumberType(self.name):
            yield from map(str, range(1, _MAX_CANDIDATES))
        lower, upper = max(self.minimum, self.exclusive_minimum), min(self.maximum, self.exclusive_maximum)
        divisors = [Fraction(str(divisor)) for divisor in self.divisors]
        if self.name == "integer":
            divisors.append(Fraction(1))
        if divisors:
            denominator = lcm(*(divisor.denominator for divisor in divisors))
            steps = [Fraction(lcm(*(int(divisor * denominator) for divisor in divisors)), denominator)]
        else:
            steps = [Fraction(1), Fraction(1, 2)]
            if lower < upper and isfinite(width := float(upper) - float(lower)):
                steps.append(Fraction(str(width)) / _MAX_CANDIDATES)
        for step in steps:
            first = ceil(Fraction(str(lower)) / step) if lower > -inf else -inf
            last = floor(Fraction(str(upper)) / step) if upper < inf else inf
            start = int(min(max(1, first), last))
            ascending = range(start, int(min(last + 1, start + _MAX_CANDIDATES)))
            descending = range(start - 1, int(max(first - 1, start - _MAX_CANDIDATES)), -1)
            distant = (start + sign * 10**exponent for exponent in range(3, 12) for sign in (1, -1))
            for number in (index * step for index in chain(ascending, descending, distant)):
                if abs(number) < _MAX_MAGNITUDE:
                    yield str(number) if number.is_integer() else repr(float(number))
        yield from (spell_value(bound) for bound in (lower, upper))

    def _satisfies_constraints(self, number: float) -> bool:
        return (
            abs(number) < _MAX_MAGNITUDE
            and self.minimum <= number <= self.maximum
            and self.exclusive_minimum < number < self.exclusive_maximum
            and (not self.divisors or all(_is_multiple(number, divisor) for divisor in self.divisors))
        )

    def __str__(self) -> str:
        bounds = {
            "minimum": self.minimum,
            "maximum": self.maximum,
            "exclusiveMinimum": self.exclusive_minimum,
            "exclusiveMaximum": self.exclusive_maximum,
        }
        keywords = [(name, bound) for name, bound in bounds.items() if abs(bound) != inf]
        keywords += [("multipleOf", divisor) for divisor in self.divisors]
        return _describe_type("an integer" if self.name == "integer" else "a number", keywords)


type ScalarType = StringType | NumberType


def create_scalar_type(name: str, schemas: list[Mapping[str, Any]]) -> ScalarType:
    """Return the type `name` ("string", "integer" or "number") under the constraints of all of `schemas`."""
    return StringType.from_schemas(schemas) if name == "string" else NumberType.from_schemas(name, schemas)


def _collect_values(schemas: list[Mapping[str, Any]], keyword: str) -> tuple[Any, ...]:
    return tuple([schema[keyword] for schema in schemas if keyword in schema])


def _is_multiple(number: float, divisor: float) -> bool:
    """Validators divide either decimals or floats, so a multiple must be one in both."""
    if not (Fraction(str(number)) / Fraction(str(divisor))).is_integer():
        return False
    try:
        return isinstance(divisor, int) or (number / divisor).is_integer()
    except OverflowError:
        return False


def _describe_type(noun: str, keywords: Iterable[tuple[str, object]]) -> str:
    constraints = ", ".join(f"{name} {value!r}" for name, value in keywords)
    return f"{noun} with {constraints}" if constraints else noun
