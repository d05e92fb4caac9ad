"""Finds the words of a request that can denote a value or a constructor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from astgen.augmentation.english import stem_word
from astgen.augmentation.entities import TextRange
from astgen.encoding.literals import UNSPACED_LETTER, UNSPACED_MARK, LiteralKind, build_skeleton, read_literals
from astgen.languages.symbols import LexiconEntry, split_identifier

NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_WORD = re.compile(rf"\d+\.\d+|[^\W_]+|{UNSPACED_LETTER}{UNSPACED_MARK}*")
_NUMBER_KINDS = (LiteralKind.NUMBER, LiteralKind.COUNT, LiteralKind.RANGE_BOUND, LiteralKind.ORDINAL)


class Source(Enum):
    """Why a mention denotes its value."""

    COPY = auto()  # exactly
    NUMBER = auto()
    LEXICON = auto()
    NAME = auto()  # the same words, in another case or inflection


class Word(NamedTuple):
    text: str  # in lower case
    start: int
    end: int


class Mention(NamedTuple):
    text_range: TextRange
    first: int  # word index
    last: int
    source: Source
    is_partial: bool = False  # whether it is inside a longer phrase of the lexicon


def list_words(text: str) -> list[Word]:
    """Returns the words of `text`, without punctuation. Each character of an unspaced script is a word."""
    matches = _WORD.finditer(build_skeleton(text))
    return [Word(text[match.start() : match.end()].lower(), *match.span()) for match in matches]


def list_stems(text: str) -> tuple[str, ...]:
    return tuple(stem_word(word.text) for word in list_words(text))


class PhraseIndex:
    """The entries of a lexicon, by the stems of their phrases."""

    def __init__(self, entries: Iterable[LexiconEntry]) -> None:
        self.entries: dict[tuple[str, ...], list[LexiconEntry]] = defaultdict(list)
        for entry in entries:
            self.entries[list_stems(entry.phrase)].append(entry)
        self.lengths = sorted({len(stems) for stems in self.entries if stems})


class MentionFinder:
    """Searches one request."""

    def __init__(self, text: str, phrases: PhraseIndex) -> None:
        self._text, self._words = text, list_words(text)
        self._stems = tuple(stem_word(word.text) for word in self._words)
        self._entries: dict[str, list[tuple[LexiconEntry, Mention]]] = defaultdict(list)  # by value
        self._phrase_mentions: set[Mention] = set()
        for length in phrases.lengths:
            for first in range(len(self._words) - length + 1):
                for entry in phrases.entries.get(self._stems[first : first + length], ()):
                    mention = self._create_mention(first, first + length - 1, Source.LEXICON)
                    self._entries[entry.value].append((entry, mention))
                    self._phrase_mentions.add(mention)

    def find_mentions(self, value: str, field: str, constructor_name: str | None = None) -> list[Mention]:
        """Returns the candidates for `value` in `field`. A constructor has `constructor_name`, as a user spells it."""
        is_constructor = constructor_name is not None
        spelling = constructor_name or value
        mentions = [] if is_constructor else list(self._find_copies(value))
        if NUMBER.fullmatch(spelling):
            mentions += self._numbers.get(Decimal(spelling), ())
        elif not mentions:
            mentions += self._find_name(spelling)
        mentions += [
            mention
            for entry, mention in self._entries.get(value, ())
            if entry.is_constructor == is_constructor and (not entry.fields or field in entry.fields)
        ]
        distinct_mentions = {mention.text_range: mention for mention in reversed(mentions)}
        return [self._mark_partial(mention) for _, mention in sorted(distinct_mentions.items())]

    def _mark_partial(self, mention: Mention) -> Mention:
        is_partial = any(
            phrase.first <= mention.first
            and mention.last <= phrase.last
            and phrase.last - phrase.first > mention.last - mention.first
            for phrase in self._phrase_mentions
        )
        return mention._replace(is_partial=is_partial)

    def _create_mention(self, first: int, last: int, source: Source) -> Mention:
        return Mention(TextRange(self._words[first].start, self._words[last].end), first, last, source)

    def _locate_range(self, start: int, end: int, source: Source) -> Mention | None:
        indices = [index for index, word in enumerate(self._words) if word.start < end and start < word.end]
        return Mention(TextRange(start, end), indices[0], indices[-1], source) if indices else None

    def _find_copies(self, value: str) -> Iterator[Mention]:
        """Yields the occurrences of `value` that do not split a word."""
        start = self._text.find(value) if value else -1
        while start >= 0:
            end = start + len(value)
            mention = self._locate_range(start, end, Source.COPY)
            if mention and start <= self._words[mention.first].start and self._words[mention.last].end <= end:
                yield mention
            start = self._text.find(value, start + 1)

    def _find_name(self, name: str) -> Iterator[Mention]:
        """Yields the occurrences of the words of `name`, with or without the spaces between them."""
        words = split_identifier(name) if name.isascii() else [word.text for word in list_words(name)]
        stems, joined_stem = tuple(map(stem_word, words)), stem_word("".join(words))
        for first, stem in enumerate(self._stems):
            if stems and self._stems[first : first + len(stems)] == stems:
                yield self._create_mention(first, first + len(stems) - 1, Source.NAME)
            elif stem == joined_stem:
                yield self._create_mention(first, first, Source.NAME)
            elif first and self._words[first - 1].text + stem == joined_stem:
                yield self._create_mention(first - 1, first, Source.NAME)

    @cached_property
    def _numbers(self) -> dict[Decimal, list[Mention]]:
        numbers: dict[Decimal, list[Mention]] = defaultdict(list)
        for literal in read_literals(self._text):
            is_number = literal.kind in _NUMBER_KINDS and NUMBER.fullmatch(literal.value)
            if is_number and (mention := self._locate_range(literal.start, literal.end, Source.NUMBER)):
                numbers[Decimal(literal.value)].append(mention)
        for index, word in enumerate(self._words):
            if word.text in ("a", "an"):
                numbers[Decimal(1)].append(self._create_mention(index, index, Source.LEXICON))
        return numbers
