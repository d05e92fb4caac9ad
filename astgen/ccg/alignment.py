"""Initial weights for lexical entries, from IBM Model 1 alignments between words and constants."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import inf, log

from astgen.ccg.entries import STRUCTURAL_CONSTANTS, Words, get_sort
from astgen.encoding.alignment import NULL_WORD, align_words
from astgen.semantics.normal import CONSTANT, NormalForm

_NEUTRAL_PROBABILITY = 0.2  # the alignment probability at which a constant adds 0 to an entry's score
_MIN_PHRASE_PROBABILITY = 0.15  # each word of a phrase must align to one of its constants with this probability
_OMISSION_WEIGHT = 2.0  # scales the penalty for an entry that omits a word's most probable constant
_SAME_STEM_AFFINITY = 5.0  # the prior factor for aligning `state` to "states"
_NAME_DISTANCE_AFFINITY = {0: 2.0, 1: 4.0, 2: 2.0}  # the same for `to(x, boston)`, by distance before "boston"


class Alignment:
    def __init__(self, sentences: Iterable[tuple[Words, NormalForm, Mapping[NormalForm, tuple[int, int]]]]) -> None:
        """Each item of `sentences` has the words, the form, and the span of each known name in the form."""
        occurrences: list[tuple[str, list[str]]] = []
        affinities: list[float] = []
        self._word_counts: Counter[str] = Counter()
        for words, form, names in sentences:
            tokens = dict(enumerate(words))
            for name, (start, end) in names.items():
                tokens = {index: word for index, word in tokens.items() if not start <= index < end} | {
                    start: get_sort(name)
                }
            self._word_counts.update(tokens.values())
            for label, anchor in _find_anchored_constants(form, names, None):
                occurrences.append((label, [*tokens.values(), NULL_WORD]))
                affinities += [*(_compute_affinity(word, index, label, anchor) for index, word in tokens.items()), 1.0]
        self._word_counts[NULL_WORD] = len(occurrences)
        # Add-one smoothing prevents a rare word from aligning to every other constant of its sentence.
        self._probabilities = align_words(
            occurrences, affinities, {word: count + 1 for word, count in self._word_counts.items()}
        )
        self._top_constants: dict[
            str, tuple[float, str]
        ] = {}  # each word's most probable constant, with its probability
        for (label, word), probability in self._probabilities.items():
            self._top_constants[word] = max(self._top_constants.get(word, (0.0, "")), (min(probability, 1.0), label))

    def score_entry(self, words: Words, constants: Sequence[str]) -> float:
        """Return the approximate log-odds that `words` express `constants` and no others."""
        probabilities = (
            max((self._probabilities.get((label, word), 0.0) for label in constants), default=0.0) for word in words
        )
        if len(words) > 1 and min(probabilities) < _MIN_PHRASE_PROBABILITY:
            return -inf
        top_constants = (self._top_constants.get(word, (0.0, "")) for word in words)
        omission_score = sum(
            log(1 - probability / 1.1) for probability, label in top_constants if label not in constants
        )
        return self.score_constants(words, constants) + _OMISSION_WEIGHT * omission_score

    def score_constants(self, words: Words, constants: Sequence[str]) -> float:
        """Return the part of `score_entry` that is due to `constants`. Frequent words get less smoothing."""
        smoothing = 0.3 / (30 + min(self._word_counts[word] for word in words))
        probabilities = (sum(self._probabilities.get((label, word), 0.0) for word in words) for label in constants)
        return sum(log((min(probability, 1.0) + smoothing) / _NEUTRAL_PROBABILITY) for probability in probabilities)


def _compute_affinity(word: str, word_index: int, label: str, anchor: int | None) -> float:
    has_same_stem = word[:4] == label.partition(":")[0][:4]
    return (_SAME_STEM_AFFINITY if has_same_stem else 1.0) * (
        1.0 if anchor is None else _NAME_DISTANCE_AFFINITY.get(anchor - word_index, 1.0)
    )


def _find_anchored_constants(
    form: NormalForm, names: Mapping[NormalForm, tuple[int, int]], anchor: int | None
) -> Iterable[tuple[str, int | None]]:
    """Yield each constant that a word must express, with the start index of the nearest name among its arguments."""
    if form in names:
        return
    anchor = next((names[part][0] for part in form.parts if part in names), anchor)
    if form.head == CONSTANT and form.label not in STRUCTURAL_CONSTANTS:
        yield form.label, anchor
    for part in form.parts:
        yield from _find_anchored_constants(part, names, anchor)
