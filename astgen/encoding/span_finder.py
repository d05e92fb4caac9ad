"""The spans of one component that cover more than a word, or whose value is not the text as typed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from astgen.encoding.literals import (
    UNSPACED_LETTER,
    UNSPACED_MARK,
    Literal,
    LiteralKind,
    decode_escapes,
    find_quotations,
)
from astgen.encoding.spans import (
    CHUNK,
    DOT,
    DOTTED,
    PHRASE,
    QUOTED,
    SPACE,
    TOUCHING,
    UNESCAPED,
    WHOLE_DOTTED,
    WORD,
    Span,
    Tokenized,
)

_CHUNK = re.compile(rf"""[^\s'"`“”‘’,;<>()\[\]{{}}{UNSPACED_LETTER}{UNSPACED_MARK}]+""")  # noqa: RUF001
_INNER_SYMBOL = re.compile(r"\w[^\w.]|[^\w.]\w|^\.\w")
_MAX_CHAIN_LENGTH = 8  # of a longer dotted name, only the prefixes and the suffixes are spans
_MAX_UNSPACED_LENGTH = 12  # tokens of a span in an unspaced script


class SpanFinder:
    """Finds spans among the tokens of `request` from the index `first` on, which cover the characters in `bounds`."""

    def __init__(self, request: Tokenized, skeleton: str, first: int, bounds: range) -> None:
        self._text, self._tokens, self._skeleton = request.text, request.tokens, skeleton
        self._first, self._bounds = first, bounds

    @cached_property
    def _starts(self) -> list[int]:
        return [token.start for token in self._tokens[self._first :]]

    def _locate_token(self, offset: int) -> int:
        return self._first + max(bisect_right(self._starts, offset) - 1, 0)

    def _build_span(self, text: str, kind: int, start: int, end: int) -> Span:
        return Span(text, self._locate_token(start), self._locate_token(end - 1), kind, start, end)

    def join_tokens(self, first: int, last: int, kind: int) -> Span:
        start, end = self._tokens[first].start, self._tokens[last].end
        return Span(self._text[start:end], first, last, kind, start, end)

    def find_dotted_names(self) -> Iterator[Span]:
        tokens, head = self._tokens, self._first
        for last in range(self._first, len(tokens)):
            if tokens[last].joint != DOT:
                head = last
                continue
            is_end = last + 1 == len(tokens) or tokens[last + 1].joint != DOT
            for first in range(head, last) if is_end or last - head < _MAX_CHAIN_LENGTH else [head]:
                yield self.join_tokens(first, last, WHOLE_DOTTED if is_end and first == head else DOTTED)

    def find_chunks(self) -> Iterator[Span]:
        """Runs without spaces, such as `utf-8`."""
        for match in _CHUNK.finditer(self._skeleton, self._bounds.start, self._bounds.stop):
            if not match[0].isalnum() and _INNER_SYMBOL.search(chunk := match[0].rstrip(".:?!")):
                start, end = match.start(), match.start() + len(chunk)
                yield self._build_span(self._text[start:end], CHUNK, start, end)

    def find_phrases(self, max_words: int) -> Iterator[Span]:
        tokens = self._tokens
        for first in range(self._first, len(tokens)):
            for last in range(first, min(first + max_words, len(tokens))):
                if not tokens[last].text[0].isalnum():
                    break
                if last > first and tokens[last].joint == SPACE:
                    span = self.join_tokens(first, last, PHRASE)
                    yield span._replace(text=" ".join(span.text.split()))  # normalizes doubled and no-break spaces

    def find_free_phrases(self, max_tokens: int) -> Iterator[Span]:
        """Each symbol, and each run of up to `max_tokens` tokens or up to the end. None starts or ends with a comma."""
        tokens = self._tokens
        for first in range(self._first, len(tokens)):
            if tokens[first].text == ",":
                continue
            if not tokens[first].text[0].isalnum():
                yield self.join_tokens(first, first, CHUNK)
            end = min(first + max_tokens, len(tokens))
            for last in (*range(first + 1, end), *range(max(end, len(tokens) - 2), len(tokens))):
                if tokens[last].text != ",":
                    yield self.join_tokens(first, last, PHRASE)

    def find_unspaced_words(self) -> Iterator[Span]:
        """Every short sequence of characters in an unspaced script, since any of them may be a word."""
        tokens = self._tokens
        for first in range(self._first, len(tokens)):
            for last in range(first, min(first + _MAX_UNSPACED_LENGTH, len(tokens))):
                if self._skeleton[tokens[last].start] != UNSPACED_LETTER:
                    break
                if last > first:
                    if tokens[last].joint != TOUCHING:
                        break
                    yield self.join_tokens(first, last, WORD)

    def find_literal_spans(self, literal: Literal) -> Iterator[Span]:
        """The spans through which Copy takes `literal` whole."""
        kind, value, start, end = literal.kind, literal.value, literal.start, literal.end
        if literal.substitutes:
            yield from self._find_number_spans(literal)
        elif kind in (LiteralKind.STRING, LiteralKind.CODE):
            yield from self._find_quoted_spans(literal)
        elif kind in (LiteralKind.PATH, LiteralKind.URL):
            yield self._build_span(value, CHUNK, start, end)
        elif kind in (LiteralKind.NAME, LiteralKind.COMPOUND):
            yield from (self._build_span(text, WORD, start, end) for text in literal.alternatives)
        elif kind != LiteralKind.FILE_NAME and value != self._text[start:end]:  # `three`, `3rd`
            yield self._build_span(value, WORD, start, end)

    def _find_number_spans(self, literal: Literal) -> Iterator[Span]:
        is_negative = literal.value.startswith("-")
        magnitude, start, end = literal.substitutes[1 if is_negative else 0]
        index = self._locate_token(start)
        typed = self._text[start:end]
        if typed != magnitude:  # a string or a terminal may need `007`, `0x1F` or `twenty one` as typed
            is_word = typed.isalpha() or (typed.isdigit() and typed.isascii())
            yield Span(typed, index, index, WORD if is_word else PHRASE if " " in typed else CHUNK, start, end)
        # A language with a unary minus copies the magnitude, and one with signed numbers the value.
        yield Span(magnitude, index, index, WORD, start, end)
        if is_negative:
            yield Span(literal.value, index, index, WORD, literal.start, end)
            yield Span(literal.value, index - 1, index, CHUNK, literal.start, end)
        suffix, suffix_start, suffix_end = literal.substitutes[-1]
        if suffix_start == end and suffix == self._text[suffix_start:suffix_end]:  # a unit
            yield Span(suffix, index + 1, index + 1, WORD, suffix_start, suffix_end)
            yield self._build_span(self._text[literal.start : suffix_end], WORD, literal.start, suffix_end)

    def _find_quoted_spans(self, literal: Literal) -> Iterator[Span]:
        outer = next(find_quotations(self._skeleton, literal.start, literal.end))
        start, end = outer.content_start, outer.content_end
        first, last = self._locate_token(start - 1), self._locate_token(end)
        content = self._text[start:end]
        yield Span(content, first, last, QUOTED, start, end)
        if literal.value != content:
            yield Span(literal.value, first, last, UNESCAPED, start, end)
        for _, inner_start, inner_end, _ in find_quotations(self._skeleton, start, end):
            first, last = self._locate_token(inner_start - 1), self._locate_token(inner_end)
            if content := self._text[inner_start:inner_end]:
                yield Span(content, first, last, QUOTED, inner_start, inner_end)
                if (unescaped := decode_escapes(content)) != content:
                    yield Span(unescaped, first, last, UNESCAPED, inner_start, inner_end)


def drop_fragments(spans: list[Span], literals: Sequence[Literal]) -> list[Span]:
    """`spans` without those that lie inside a path, a URL or a rewritten number, or that start or end inside one."""
    atoms = [item for item in literals if item.substitutes or item.kind in (LiteralKind.PATH, LiteralKind.URL)]
    if not atoms:
        return spans
    starts, extents = [atom.start for atom in atoms], {(atom.start, atom.end) for atom in atoms}

    def is_inside(offset: int) -> bool:
        index = bisect_left(starts, offset)
        return index > 0 and offset < atoms[index - 1].end

    return [
        span
        for span in spans
        if not (is_inside(span.start) or is_inside(span.end) or (span.start, span.end) in extents)
    ]
