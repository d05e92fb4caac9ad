"""Matches the patterns of a user's grammar with a timeout, since backtracking can take exponential time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

import regex

from astgen.errors import CodeError
from astgen.languages.lark_grammar.regex_syntax import parse_regex, write_regex

TIMEOUT_SECONDS = 0.5  # of processor time
_SECONDS_PER_CHARACTER = 1e-5  # added to the timeout, so that a linear match of a long text finishes
_FAST_MATCH_SECONDS = 0.001  # a match that finishes within this time is not measured

type Match = regex.Match[str]


class MatchTimeoutError(CodeError):
    """A terminal's pattern backtracks past the timeout."""


@dataclass
class _Budget:
    remaining_seconds: float


_shared_budget: ContextVar[_Budget | None] = ContextVar("shared_budget", default=None)


def _create_budget(text_length: int) -> _Budget:
    return _Budget(TIMEOUT_SECONDS + _SECONDS_PER_CHARACTER * text_length)


@contextmanager
def share_timeout(text_length: int) -> Iterator[None]:
    """Apply one timeout to all the slow matches in the block, which reads a text of `text_length` characters."""
    with _shared_budget.set(_create_budget(text_length)):
        yield


class TimedRegex:
    """A compiled pattern whose methods raise MatchTimeoutError. lark's lexers use it as they would a `re.Pattern`."""

    def __init__(self, source: str, translation: str) -> None:
        """`source` is the pattern to show in errors, and `translation` is the pattern in the syntax of `regex`."""
        self._source = source
        self._compiled = regex.compile(translation, regex.VERSION0)

    def match(self, text: str, start: int = 0, end: int | None = None, partial: bool = False) -> Match | None:
        return self._run_match(self._compiled.match, text, start, end, partial)

    def fullmatch(self, text: str) -> Match | None:
        return self._run_match(self._compiled.fullmatch, text, 0, None, False)

    def measure_match(self, text: str) -> int:
        """Return the length of the match at the start of `text`, or 0 if there is none."""
        match = self.match(text)
        return match.end() if match else 0

    def _run_match(
        self, method: Callable[..., Match | None], text: str, start: int, end: int | None, partial: bool
    ) -> Match | None:
        # `regex` measures the time of the whole process, so the GIL is held to keep other threads out of it.
        try:
            return method(text, start, end, concurrent=False, partial=partial, timeout=_FAST_MATCH_SECONDS)
        except TimeoutError:
            budget = _shared_budget.get() or _create_budget(len(text))
        start_time = time.thread_time()
        try:
            timeout = max(budget.remaining_seconds, _FAST_MATCH_SECONDS)
            return method(text, start, end, concurrent=False, partial=partial, timeout=timeout)
        except TimeoutError:
            raise MatchTimeoutError(
                f"the terminal /{self._source}/ timed out on {text[start : start + 50]!r}: it backtracks too much; "
                "rewrite it so that its repetitions can match a text in only one way"
            ) from None
        finally:
            budget.remaining_seconds -= time.thread_time() - start_time


@lru_cache(maxsize=1024)
def compile_regex(pattern: str) -> TimedRegex:
    """Compile `pattern`, which has the syntax and the meaning of `re`. Raises `re.error` if it is invalid."""
    return TimedRegex(pattern, write_regex(parse_regex(pattern)))


class TimedRegexModule:
    """The functions of the `re` module that lark's lexers call. Their `flags` are always 0."""

    @staticmethod
    def compile(pattern: str, flags: int) -> TimedRegex:
        return compile_regex(pattern)

    @staticmethod
    def match(pattern: str, text: str, flags: int) -> Match | None:
        return compile_regex(pattern).match(text)
