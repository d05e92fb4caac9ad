"""The texts that a terminal matches: whole tokens, their prefixes and their substrings."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from astgen.languages.lark_grammar.automaton import Automaton
from astgen.languages.lark_grammar.matching import TimedRegex
from astgen.languages.lark_grammar.regex_syntax import parse_regex, strip_context, write_regex


class Pattern:
    """A terminal's regular expression, without its conditions on the text before and after the token."""

    def __init__(self, source: str) -> None:
        """Raises `re.error` if `source` is invalid or too large."""
        self._source = source
        self._root = strip_context(parse_regex(source))
        self._automaton = Automaton(self._root)

    def matches(self, text: str) -> bool:
        """Return whether a lexer reads all of `text` as one token: `".*?"` stops at the second quote."""
        match = self._token_regex.match(text)
        return match is not None and match.end() == len(text)

    def can_begin(self, text: str) -> bool:
        """Return whether `text` is a token or the start of one."""
        return self._prefix_regex.match(text, partial=True) is not None

    def can_contain(self, text: str, needs_continuation: bool = False) -> bool:
        """Return whether a token can contain `text`, before its last character if `needs_continuation` is set."""
        return self._automaton.accepts_substring(text, needs_continuation)

    def enumerate_words(self) -> list[str]:
        """Return every token if the pattern lists a few without ranges, and otherwise none."""
        return list(filter(self.matches, self._automaton.enumerate_words()))

    def generate_samples(self) -> Iterator[str]:
        """Yield tokens: first the shortest, then increasingly random ones."""
        return filter(self.matches, self._automaton.generate_samples())

    def find_simplest_match(self) -> str | None:
        """Return the text to print for a terminal whose text is not in the tree."""
        return next(chain(filter(self.matches, " \n\t"), self.enumerate_words(), self.generate_samples()), None)

    def find_boundary_characters(self) -> set[str]:
        return self._automaton.find_boundary_characters()

    @cached_property
    def _token_regex(self) -> TimedRegex:
        return TimedRegex(self._source, write_regex(self._root))

    @cached_property
    def _prefix_regex(self) -> TimedRegex:
        """A pattern that matches only partially, when the terminal reaches the end of the text.

        The atomic group discards the paths that a lexer does not try once it has a match. Assertions depend on text
        that is still to come, so they are skipped, and then any path may be the first to match.
        """
        opening = "(?>" if self._automaton.is_exact else "(?:"
        return TimedRegex(self._source, rf"{opening}{write_regex(self._root, for_prefix=True)})\Z(?s:.)")
