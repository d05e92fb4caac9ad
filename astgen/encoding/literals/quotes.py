"""Quoted strings, and whether their backslashes are escapes."""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from astgen.encoding.literals.records import PATH_NOUNS, Literal, LiteralKind, get_words_before

_CLOSING_QUOTES = dict(zip("'\"`“‘«„「『", "'\"`”’»“」』", strict=True))  # noqa: RUF001
OPENING_QUOTE = re.compile(f"[{''.join(_CLOSING_QUOTES)}]")
# An apostrophe inside a word opens nothing, but a string prefix may come before a quote.
_PREFIX = re.compile(r"(?<!\w)[rbuf]{0,2}\Z")
_POSSESSIVE = re.compile(r"[`)\]]'s\b")
_ESCAPE = re.compile(r"\\(?:[\\'\"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})")
# The escapes that mean a character wherever they occur. `\b` is usually a word boundary, and `\1` a backreference.
_CHARACTER_ESCAPE = re.compile(
    r"\\(?:[\\'\"afnrtv]|0|[1-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})"
)
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:\\(?!n['\"])|\\\\[\w.$?-]+\\\w|(?:\.\.?|~|%\w+%)\\\w\w")
_WINDOWS_FILE = re.compile(r"[\w .-]*(?:\\[\w -][\w .-]*)+(?<=\w)")
_EXTENSION = re.compile(r"\w\.[A-Za-z]\w{0,4}\Z")


class Quotation(NamedTuple):
    start: int  # of the prefix or the opening quote
    content_start: int
    content_end: int
    end: int


def find_quotations(skeleton: str, start: int, end: int) -> Iterator[Quotation]:
    """The outermost quotations between the offsets `start` and `end`, from left to right."""
    unclosed: set[str] = set()  # a quote that found no closing quote is not tried again, which keeps the time linear
    index = start
    while opening := OPENING_QUOTE.search(skeleton, index, end):
        quote_start, index = opening.span()
        prefix = _PREFIX.search(skeleton, max(quote_start - 2, start), quote_start)
        if prefix is None or (quote_start and _POSSESSIVE.match(skeleton, quote_start - 1)):
            continue
        for quote in (opening[0] * 3, opening[0]):
            if quote in unclosed or not skeleton.startswith(quote, quote_start):
                continue
            content_start = quote_start + len(quote)
            has_escapes = not _WINDOWS_ROOT.match(skeleton, content_start, end)
            if content := _compile_content(quote, has_escapes).match(skeleton, content_start, end):
                yield Quotation(prefix.start(), content_start, content.end(1), content.end())
                index = content.end()
                break
            unclosed.add(quote)


@cache
def _compile_content(quote: str, has_escapes: bool) -> re.Pattern[str]:
    closing = _CLOSING_QUOTES[quote[0]] * len(quote)
    # First a backslash or a quote alone, as in `'\'` and `'''`.
    content = rf"[\\{closing}](?={closing}(?![^\s,.)]))|(?:\\.|[^\\])*?" if has_escapes else ".*?"
    return re.compile(rf"({content}){closing}(?!\w)", re.DOTALL)


def read_strings(text: str, skeleton: str) -> Iterator[Literal]:
    for start, content_start, content_end, end in find_quotations(skeleton, 0, len(skeleton)):
        content = value = text[content_start:content_end]
        alternatives: tuple[str, ...] = ()
        if "\\" in content and "r" not in skeleton[start:content_start]:
            value, alternatives = _resolve_backslashes(content, get_words_before(skeleton, start)[-2:])
        kind = LiteralKind.CODE if skeleton[end - 1] == "`" else LiteralKind.STRING
        yield Literal(kind, value, start, end, alternatives)


def _resolve_backslashes(content: str, previous_words: list[str]) -> tuple[str, tuple[str, ...]]:
    """The value of `content`, and its other reading if a language without escapes might need that."""
    if "raw" in previous_words or "\\" in _CHARACTER_ESCAPE.sub("", content):  # a regular expression or a template
        return content, ()
    has_single_backslash = "\\" in content.replace("\\\\", "")
    if has_single_backslash and _WINDOWS_ROOT.match(content):
        return content, ()
    is_named_path = _EXTENSION.search(content) or not PATH_NOUNS.isdisjoint(previous_words[-1:])
    if is_named_path and _WINDOWS_FILE.fullmatch(content):
        return content, ()
    return decode_escapes(content), (content,)


def decode_escapes(text: str) -> str:
    """Decodes the backslash escapes of `text` as a Python string literal does."""
    return _ESCAPE.sub(_decode_escape, text)


def _decode_escape(match: re.Match[str]) -> str:
    escape = match[0]
    # The codec warns of an octal escape above 255.
    return chr(int(escape[1:], 8)) if escape[1].isdigit() else codecs.decode(escape, "unicode_escape")
