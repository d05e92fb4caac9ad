"""The log-linear model: a derivation's score is the sum of the weights of its features."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat
from math import inf

from astgen.ccg.categories import Category, strip_features
from astgen.ccg.entries import Step, Words
from astgen.ccg.meanings import Meanings
from astgen.semantics.normal import BINDER, NormalForm

UNKNOWN_FEATURE = "unfamiliar"  # replaces each meaning feature that has no weight
CONTEXT_PREFIX = "~"  # marks the sparse context features, which have a lower learning rate
_NEAR_WINDOW = 3  # words


@dataclass(slots=True, eq=False)
class Meaning:
    """A form, interned for one sentence so that the chart hashes and compares it by identity."""

    form: NormalForm
    score: float  # minus infinity for an ill-typed form


class Scorer:
    """Memoized scores for one sentence. `classes` are its words, with each name replaced by its sort."""

    def __init__(
        self, weights: Mapping[str, float], meanings: Meanings, words: Words, classes: Words, window: int
    ) -> None:
        self._weights, self._meanings, self._window = weights, meanings, window
        self._words, self._classes = ("^", *words, "$"), ("^", *classes, "$")
        self._contexts: dict[tuple[int, int], tuple[list[str], list[str]]] = {}
        self._tag_scores: dict[tuple[str, int, int], float] = {}
        self._step_scores: dict[Step, float] = {}
        self._interned_meanings: dict[NormalForm, Meaning] = {}
        self._combinations: dict[tuple[Callable[..., NormalForm], Meaning, Meaning | None], Meaning] = {}

    def sum_weights(self, features: Iterable[str]) -> float:
        return sum(map(self._weights.get, features, repeat(0.0)))

    def score_step(self, step: Step, start: int, end: int) -> float:
        score = self._step_scores.get(step)
        if score is None:
            score = self._step_scores[step] = step.weight + self.sum_weights(step.features)
        for tag in step.tags:
            key = (tag, start, end)
            if key not in self._tag_scores:
                self._tag_scores[key] = self.sum_weights(self._get_tag_features(tag, start, end))
            score += self._tag_scores[key]
        return score

    def get_step_features(self, step: Step, start: int, end: int) -> list[str]:
        return [*step.features, *(name for tag in step.tags for name in self._get_tag_features(tag, start, end))]

    def get_meaning(self, form: NormalForm) -> Meaning:
        meaning = self._interned_meanings.get(form)
        if meaning is None:
            analysis, defaults = self._meanings.analyze(form), repeat(self._weights.get(UNKNOWN_FEATURE, 0.0))
            score = -inf if analysis is None else sum(map(self._weights.get, analysis.features, defaults, strict=False))
            meaning = self._interned_meanings[form] = Meaning(form, score)
        return meaning

    def combine_meanings(
        self, combine: Callable[..., NormalForm], first: Meaning, second: Meaning | None = None
    ) -> Meaning:
        key = (combine, first, second)
        meaning = self._combinations.get(key)
        if meaning is None:
            form = combine(first.form) if second is None else combine(first.form, second.form)
            meaning = self._combinations[key] = self.get_meaning(form)
        return meaning

    def get_root_features(self, category: Category, form: NormalForm) -> list[str]:
        """Return the features of the whole meaning, and of its head paired with the first words."""
        analysis = self._meanings.analyze(form)
        assert analysis is not None
        head = "λ" if form.head == BINDER else "name" if form.is_name else form.label
        prefix_features = (
            [f"{CONTEXT_PREFIX}root {head} {' '.join(self._classes[1:end])}" for end in range(2, 5)]
            if self._window
            else []
        )
        meaning_features = [name if name in self._weights else UNKNOWN_FEATURE for name in analysis.features]
        if f"root {category}" not in self._weights:
            category = strip_features(category)
        return [*meaning_features, f"root {category}", f"root {head}", f"root {head} {analysis.sort}", *prefix_features]

    def _get_tag_features(self, tag: str, start: int, end: int) -> list[str]:
        if not self._window:
            return []
        if (start, end) not in self._contexts:
            self._contexts[start, end] = self._extract_context(start + 1, end + 1)
        adjacent, surrounding = self._contexts[start, end]
        return [
            f"{CONTEXT_PREFIX}{tag} {context_word}"
            for context_word in (adjacent if tag.startswith("·") else surrounding)
        ]

    def _extract_context(self, start: int, end: int) -> tuple[list[str], list[str]]:
        words, classes = self._words, self._classes
        adjacent = [f"<{words[start - 1]}", f"<{classes[start - 1]}", f">{words[end]}", f">{classes[end]}"]
        surrounding = [
            *adjacent,
            *(f"<<{word}" for word in classes[max(start - min(_NEAR_WINDOW, self._window), 1) : start]),
            *(f">>{word}" for word in classes[end : end + min(_NEAR_WINDOW, self._window)]),
        ]
        if self._window > _NEAR_WINDOW:
            surrounding += [f"<<<{word}" for word in classes[max(start - self._window, 1) : start]]
            surrounding += [f">>>{word}" for word in classes[end : end + self._window]]
        return list(dict.fromkeys(adjacent)), list(dict.fromkeys(surrounding))
