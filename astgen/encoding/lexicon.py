"""Phrases that stand for values, such as `american airlines` for `aa:_al`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from astgen.encoding.words import split_words


class Mention(NamedTuple):
    first: int  # word index
    last: int
    value: str
    type_index: int


def normalize_phrase(phrase: str) -> str:
    """The tokens of `phrase` in lower case, separated by spaces."""
    return " ".join(token.text for token in split_words(phrase)).lower()


def _get_value_type(value: str) -> str:
    """The type after a colon, as in `denver:_ci`, or the qualifier before a dot, as in `Colour.RED`."""
    typed = re.fullmatch(r".+:(\w+)|([\w.]+)\.[^.]+", value)
    return typed[1] or typed[2] if typed else ""


class Lexicon:
    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        """`entries` maps each phrase, as `normalize_phrase` returns it, to its values."""
        types = sorted({_get_value_type(value) for values in entries.values() for value in values})
        type_indices = {name: index for index, name in enumerate(types)}
        self.type_count = len(types)
        self._values: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._word_counts: dict[str, set[int]] = defaultdict(set)  # of the phrases that start with each word
        for saved_phrase, values in entries.items():
            # Models of formats 1 to 3 hold a phrase in an unspaced script as one token.
            phrase = saved_phrase if saved_phrase.isascii() else normalize_phrase(saved_phrase)
            self._values[phrase] += [(value, type_indices[_get_value_type(value)]) for value in values]
            self._word_counts[phrase.partition(" ")[0]].add(phrase.count(" ") + 1)

    def find_mentions(self, words: Sequence[str]) -> Iterator[Mention]:
        for first, word in enumerate(words):
            for word_count in sorted(self._word_counts.get(word, ())):
                phrase = " ".join(words[first : first + word_count]) if first + word_count <= len(words) else ""
                for value, type_index in self._values.get(phrase, ()):
                    yield Mention(first, first + word_count - 1, value, type_index)
