"""The lexicon while it is learned, factored as by Kwiatkowski et al. (2011).

A lexeme pairs words with constants. It takes every category that any words have been found to give those constants,
so a verb that was seen once can be used like the verbs that were seen often.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from astgen.ccg.categories import FILLER, Category
from astgen.ccg.entries import Entry, Words, create_entry, get_constants, get_sort, get_template
from astgen.ccg.lexicon import Lexicon
from astgen.ccg.parser import FILLER_FEATURE
from astgen.semantics.normal import NormalForm

ENTRY_FEATURE_PREFIX = "(entry) "  # marks the features that `export_lexicon` folds into entry weights
_SEED_WEIGHT_PER_WORD = 1.5  # added to the initial weight of a seed entry
_EXTRA_WORD_WEIGHT = -1.0  # added for each word after the first in a learned entry
_PRUNING_MARGIN = 9.0  # an entry this far below the best entry for its words is dropped


class FactoredLexicon:
    def __init__(self, seed_lexicon: Lexicon, score_prior: Callable[[Words, Sequence[str]], float]) -> None:
        self._seed_lexicon, self._score_prior = seed_lexicon, score_prior
        self._sorts: dict[str, set[str]] = defaultdict(set)
        for entry in seed_lexicon:
            if entry.form.is_name and len(entry.words) == 1:
                self._sorts[entry.words[0]].add(get_sort(entry.form))
        self.reset([])

    def reset(self, entries: Iterable[Entry]) -> None:
        """Discard all learned entries except `entries`."""
        self.lexicon = Lexicon(typed=self._seed_lexicon.typed)
        self._phrases: dict[tuple[str, ...], dict[Words, None]] = defaultdict(dict)
        self._meanings: dict[tuple[str, ...], dict[tuple[Category, NormalForm], None]] = defaultdict(dict)
        for entry in self._seed_lexicon:
            weight = entry.weight + (_SEED_WEIGHT_PER_WORD * len(entry.words) if get_constants(entry.form) else 0.0)
            self.lexicon.add(self._create_entry(entry.words, entry.category, entry.form, weight))
        self.add_entries(entries)

    def has_entry(self, words: Words, category: Category, form: NormalForm) -> bool:
        return any(entry.category is category and entry.form == form for entry in self.lexicon.lookup(words))

    def add_entries(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if not self._is_seed_entry(entry):
                constants = get_constants(entry.form)
                phrases, meanings = self._phrases[constants], self._meanings[constants]
                new_entries = [(entry.words, *meaning) for meaning in meanings] if entry.words not in phrases else []
                phrases[entry.words] = None
                if (entry.category, entry.form) not in meanings:
                    meanings[entry.category, entry.form] = None
                    new_entries += [(words, entry.category, entry.form) for words in phrases]
                for words, category, form in new_entries:
                    if not self.has_entry(words, category, form):
                        self.lexicon.add(self._create_entry(words, category, form))

    def _is_seed_entry(self, entry: Entry) -> bool:
        return any(
            other.category is entry.category and other.form == entry.form
            for other in self._seed_lexicon.lookup(entry.words)
        )

    def _create_entry(self, words: Words, category: Category, form: NormalForm, weight: float | None = None) -> Entry:
        constants, phrase = get_constants(form), " ".join(words)
        if weight is None:
            weight = self._score_prior(words, constants) + _EXTRA_WORD_WEIGHT * (len(words) - 1)
        features = [f"{phrase}|{' '.join(constants)}"]
        if category is FILLER:
            features += [f"{FILLER_FEATURE} {sort}" for sort in sorted(self._sorts.get(phrase, ()))]
        else:
            template = get_template(category, form)
            features += [template, f"{len(words)} words, name: {form.is_name}"]
            features += [] if form.is_name else [f"{phrase}|{template}", f"{template}|{' '.join(constants)}"]
        features = [ENTRY_FEATURE_PREFIX + name for name in features]
        if category is FILLER:
            features.append(FILLER_FEATURE)
        return create_entry(words, category, form, weight, features)

    def create_provisional_entry(self, words: Words, category: Category, form: NormalForm, cost: float) -> Entry:
        entry = self._create_entry(words, category, form)
        return replace(entry, weight=entry.weight - cost, is_provisional=True)

    def export_lexicon(self, weights: Mapping[str, float]) -> Lexicon:
        """Return a plain lexicon in which each entry's weight includes the `weights` of its features."""
        weighted_lexicon = Lexicon(
            create_entry(
                entry.words,
                entry.category,
                entry.form,
                round(entry.weight + sum(weights.get(feature, 0) for feature in entry.features), 3),
            )
            for entry in self.lexicon
        )
        best_weights = {
            entry.words: max(other.weight for other in weighted_lexicon.lookup(entry.words))
            for entry in weighted_lexicon
        }
        retained = (
            entry
            for entry in weighted_lexicon
            if entry.weight > best_weights[entry.words] - _PRUNING_MARGIN or self._is_seed_entry(entry)
        )
        return Lexicon(retained, self._seed_lexicon.typed)
