"""The text between mentions: connectors, cues, and the words that name a constructor."""

import re
from functools import lru_cache

from astgen.augmentation.english import FUNCTION_WORDS, NEGATIONS, PREPOSITIONS, stem_word
from astgen.augmentation.mentions import Word, list_words
from astgen.languages.symbols import split_identifier

CONNECTOR = re.compile(r" ?(?:[,;]|[,;]? (?:and|or|plus|then|as well as|along with)(?: also| then)?) ", re.IGNORECASE)
_KEYWORD_PREFIX_LENGTH = 6  # `remind` and `reminder` are one keyword


def get_keyword(word: str) -> str:
    return stem_word(word)[:_KEYWORD_PREFIX_LENGTH]


@lru_cache(maxsize=4096)
def list_content_words(text: str) -> tuple[Word, ...]:
    return tuple(word for word in list_words(text) if word.text not in FUNCTION_WORDS)


@lru_cache(maxsize=4096)
def is_negative_name(name: str) -> bool:
    return not NEGATIONS.isdisjoint(split_identifier(name))


def starts_with_preposition(text: str) -> bool:
    return text.partition(" ")[0].lower() in PREPOSITIONS


def get_first_content_word(gap: str) -> Word | None:
    """Returns the word that starts `gap`, if it is a content word."""
    words = list_content_words(gap)
    return words[0] if words and not gap[: words[0].start].strip() else None


def find_keyword_end(gap: str, keywords: frozenset[str]) -> int:
    """Returns the offset after the last of `keywords` in `gap`, or 0."""
    return max((word.end for word in list_content_words(gap) if get_keyword(word.text) in keywords), default=0)


@lru_cache(maxsize=4096)
def find_preposition_start(gap: str) -> int:
    """Returns the offset of the space before a preposition that only function words follow, or of the last space."""
    for word in reversed(list_words(gap)):
        if word.text in PREPOSITIONS:
            return len(gap[: word.start].rstrip())
        if word.text not in FUNCTION_WORDS:
            break
    return len(gap.rstrip())
