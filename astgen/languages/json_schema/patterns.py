"""The keyword `pattern`, which has the syntax of Python's `re` and is matched with a timeout."""

import re
from collections.abc import Iterator
from functools import lru_cache

from astgen.errors import AstgenError, CodeError
from astgen.languages.json_schema import limits
from astgen.languages.lark_grammar.automaton import Automaton
from astgen.languages.lark_grammar.matching import MatchTimeoutError, TimedRegex
from astgen.languages.lark_grammar.regex_syntax import parse_regex, write_regex

_NAMED_GROUP = re.compile(r"(?<!\\)\(\?<(?=\w)")  # in ECMAScript's syntax
_MAX_PADDED_POSITIONS = 8


class Pattern:
    def __init__(self, source: str) -> None:
        """Raises AstgenError if `source` is invalid or too large."""
        if len(source) > limits.MAX_PATTERN_LENGTH:
            raise AstgenError(f"its {len(source):,} characters exceed the limit of {limits.MAX_PATTERN_LENGTH:,}")
        self._source = source
        try:
            root = parse_regex(_NAMED_GROUP.sub("(?P<", source))
            self._automaton = Automaton(root)
            # The translation escapes a literal `$`. As in ECMAScript, the anchor does not match before a newline.
            self._regex = TimedRegex(source, "(?s:.*?)" + write_regex(root).replace("$", r"\Z"))
        except (re.error, OverflowError, RecursionError) as error:
            raise AstgenError(f"{source!r} is not a supported regular expression: {error}") from None

    def matches(self, text: str) -> bool:
        """Return whether the pattern occurs in `text`. Raises CodeError if matching times out."""
        try:
            return self._regex.match(text) is not None
        except MatchTimeoutError:
            raise CodeError(
                f"the pattern {self._source!r} timed out on {text[:50]!r}: it backtracks too much; "
                "rewrite it so that its repetitions can match a text in only one way"
            ) from None

    def generate_samples(self, min_length: int, max_length: float) -> Iterator[str]:
        """Yield texts that probably match. A text shorter than `min_length` is padded in several ways."""
        for index, sample in enumerate(self._automaton.generate_samples()):
            if index == 0 and len(sample) > min(max_length, limits.MAX_REQUIRED_LENGTH):
                return  # the first sample is the shortest
            if len(sample) >= min_length:
                yield sample
                continue
            yield sample.ljust(min_length, "a")
            yield (sample * min_length)[:min_length]
            for position in range(len(sample))[-_MAX_PADDED_POSITIONS:]:
                yield sample[:position] + sample[position] * (min_length - len(sample)) + sample[position:]


@lru_cache(maxsize=1024)
def compile_pattern(source: str) -> Pattern:
    return Pattern(source)
