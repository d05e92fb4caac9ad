"""Infers the phrases for values that the pairs mention in other words than their own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from astgen.augmentation.alignment import AlignedPair, align_pairs
from astgen.augmentation.english import FUNCTION_WORDS
from astgen.augmentation.mentions import NUMBER, list_words
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry, split_identifier

_MAX_PHRASE_WORDS = 3
_MIN_PRECISION = 0.9  # of the pairs with a phrase, the fraction that have its value without another mention
_MAX_P_VALUE = 0.01  # that a phrase occurs only with the value by coincidence
_MIN_ABBREVIATION_LENGTH = 3


class _Target(NamedTuple):
    value: str
    field: str
    is_constructor: bool


def infer_lexicon(
    language: Language, pairs: Iterable[tuple[str, Tree]], entries: Sequence[LexiconEntry] = ()
) -> list[LexiconEntry]:
    """Returns further entries for the values and field-less constructors that no phrase of `entries` explains.

    A phrase is accepted if it abbreviates the value, or if it occurs at least twice, almost only in pairs with the
    unexplained value, and too often for a coincidence.
    """
    aligned_pairs = align_pairs(language, pairs, entries)
    pairs_by_phrase: dict[str, set[int]] = defaultdict(set)
    pairs_by_target: dict[_Target, set[int]] = defaultdict(set)
    pairs_by_field: dict[str, set[int]] = defaultdict(set)
    phrases = [list(dict.fromkeys(_iter_unaligned_phrases(pair))) for pair in aligned_pairs]
    for index, pair in enumerate(aligned_pairs):
        for phrase in phrases[index]:
            pairs_by_phrase[phrase].add(index)
        for leaf in pair.root.list_leaves():
            pairs_by_field[leaf.field].add(index)
            is_constructor = isinstance(leaf.item, Tree)
            if not leaf.mention and (not is_constructor or language.describe_symbol(leaf.value).name):
                pairs_by_target[_Target(leaf.value, leaf.field, is_constructor)].add(index)

    inferred_entries: dict[str, list[LexiconEntry]] = defaultdict(list)  # by phrase
    for target, indices in pairs_by_target.items():
        # Among the pairs with the field, so that a word for the whole command is not taken for a common value.
        base_rate = len(indices) / len(pairs_by_field[target.field])
        counts = Counter(phrase for index in sorted(indices) for phrase in phrases[index])
        candidates = [
            phrase
            for phrase, count in counts.items()
            if count >= _MIN_PRECISION * len(pairs_by_phrase[phrase])
            and (_is_abbreviation(phrase, target.value) or (count > 1 and base_rate**count <= _MAX_P_VALUE))
        ]
        unexplained_indices = set(indices)
        for phrase in sorted(candidates, key=lambda phrase: (-counts[phrase], -phrase.count(" "))):
            if len(pairs_by_phrase[phrase] & unexplained_indices) > counts[phrase] / 2:
                unexplained_indices -= pairs_by_phrase[phrase]
                entry = LexiconEntry(phrase, target.value, (target.field,), target.is_constructor)
                inferred_entries[phrase].append(entry)
    return [
        entry
        for phrase_entries in inferred_entries.values()
        if len({entry.value for entry in phrase_entries}) == 1
        for entry in phrase_entries
    ]


def _is_abbreviation(phrase: str, value: str) -> bool:
    return (
        len(phrase) >= _MIN_ABBREVIATION_LENGTH
        and not NUMBER.fullmatch(phrase)
        and " ".join(split_identifier(value)).startswith(phrase)
    )


def _iter_unaligned_phrases(pair: AlignedPair) -> Iterator[str]:
    """Yields the runs of content words that are outside every mention."""
    mentions = [leaf.mention for leaf in pair.root.list_leaves() if leaf.mention]
    aligned_indices = {index for mention in mentions for index in range(mention.first, mention.last + 1)}
    words = list_words(pair.text)
    for first in range(len(words)):
        for last in range(first, min(first + _MAX_PHRASE_WORDS, len(words))):
            if last in aligned_indices or words[last].text in FUNCTION_WORDS:
                break
            yield pair.text[words[first].start : words[last].end].lower()
