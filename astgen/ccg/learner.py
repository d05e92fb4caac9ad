"""The online loop of Zettlemoyer and Collins (2007): check, generate lexical entries, update the weights."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import exp
from typing import NamedTuple

from astgen.ccg.alignment import Alignment
from astgen.ccg.categories import FILLER
from astgen.ccg.chart import Beam, Reading
from astgen.ccg.entries import IDENTITY, Entry, Match, Words, get_constants, get_sort
from astgen.ccg.factored import ENTRY_FEATURE_PREFIX, FactoredLexicon
from astgen.ccg.genlex import find_name_relations, generate_triggers
from astgen.ccg.lexicon import Lexicon
from astgen.ccg.meanings import REPEATED_ROLE, TYPE_CONFLICT, Meanings
from astgen.ccg.parser import Parser
from astgen.ccg.rules import RELAXED, STRICT, Combinators, validate_rule_groups
from astgen.ccg.scorer import CONTEXT_PREFIX, UNKNOWN_FEATURE, Scorer
from astgen.ccg.settings import CcgSettings
from astgen.ccg.weights import Weights
from astgen.semantics.normal import NormalForm
from astgen.softmax import compute_log_softmax

_MAX_INCORRECT_READINGS = 8  # used in one update
_CONFIDENT_MARGIN = 5.0  # a pair whose correct form leads by this margin is skipped on its next visit
_MIN_CONTEXT_WEIGHT = 0.002  # a context feature with a smaller weight is not saved
_MIN_INITIAL_WEIGHT = -10.0  # GENLEX does not try an entry with a lower initial weight


class Pair(NamedTuple):
    words: Words
    form: NormalForm


def build_parser(
    lexicon: Lexicon,
    weights: Mapping[str, float],
    relations: Mapping[str, Sequence[tuple[NormalForm, float]]],
    meanings: Meanings,
    settings: CcgSettings,
) -> Parser:
    groups = {*STRICT, *RELAXED} - validate_rule_groups(settings.without)
    # Modifiers can be applied sequentially, so composing them would only add redundant items to the beam.
    grammar = Combinators(groups, relations, compose_modifiers=False)
    beam = Beam(settings.beam, settings.beam_margin, 6 * settings.beam)
    return Parser(lexicon, grammar, weights, meanings, beam, settings.window, settings.skip_cost)


class Learner:
    def __init__(self, pairs: Sequence[Pair], seed_lexicon: Lexicon, meanings: Meanings, settings: CcgSettings) -> None:
        self._seed_lexicon, self._settings = seed_lexicon, settings
        self._alignment = Alignment((*pair, self._find_name_spans(pair)) for pair in pairs)
        self._factored = FactoredLexicon(seed_lexicon, self._alignment.score_entry)
        initial_weights = _compute_initial_weights(pairs, meanings)
        self._weights = Weights(
            initial_weights, settings.learning_rate, settings.context_rate, settings.update == "likelihood"
        )
        self.relations = self._collect_relations(pairs)
        lexicon, weights = self._factored.lexicon, self._weights.current
        self._parser = build_parser(lexicon, weights, self.relations, meanings, settings)
        self._used_entries: dict[Pair, list[Entry]] = {}  # by the latest correct derivation of each pair
        self._deferred_outcomes: dict[Pair, str] = {}  # the outcome to report when a pair's next visit is skipped

    def learn(self, pair: Pair) -> str:
        """Run one update on `pair`. Return `right` or `wrong` for its best form before the update, or `out of reach`
        if even GENLEX gives no correct derivation.
        """
        if pair in self._deferred_outcomes:
            self._weights.update({})
            return self._deferred_outcomes.pop(pair)
        words, form = pair
        parser, scorer = self._parser, self._parser.create_scorer(words)
        matches = list(parser.lexicon.matches(words))
        readings = parser.search_chart(words, matches, scorer=scorer)
        correct = next((reading for reading in readings if reading.item.form == form), None)
        outcome = "right" if correct and correct is readings[0] else "wrong"
        if outcome == "wrong":
            guided_readings = parser.search_chart(words, [*matches, *self._propose_entries(pair)], form, scorer)
            correct = max(
                [*guided_readings, *([correct] if correct else [])], key=lambda reading: reading.score, default=None
            )
        if correct is None:
            self._deferred_outcomes[pair] = "out of reach"
            return "out of reach"
        self._used_entries[pair] = [item.step for item in correct.items() if isinstance(item.step, Entry)]
        if new_entries := [entry for entry in self._used_entries[pair] if entry.is_provisional]:
            self._factored.add_entries(new_entries)
            correct = correct._replace(score=correct.score + self._settings.new_entry_cost * len(new_entries))
            readings = parser.search_chart(words, list(parser.lexicon.matches(words)), scorer=scorer)
        incorrect = [reading for reading in readings if reading.item.form != form][:_MAX_INCORRECT_READINGS]
        self._update_weights(correct, incorrect, scorer)
        if outcome == "right" and all(reading.score + _CONFIDENT_MARGIN < correct.score for reading in incorrect):
            self._deferred_outcomes[pair] = outcome
        return outcome

    def prune(self) -> None:
        """Keep only the entries that some pair's derivation uses, as Zettlemoyer and Collins (2005) do."""
        self._factored.reset(entry for entries in self._used_entries.values() for entry in entries)
        self._parser.lexicon = self._factored.lexicon

    def export_parser(self) -> Parser:
        """Return the parser with the pruned lexicon and the averaged weights."""
        self.prune()
        weights = self._weights.compute_average()
        retained = {
            name: round(weight, 3)
            for name, weight in weights.items()
            if not name.startswith(ENTRY_FEATURE_PREFIX)
            and (not name.startswith(CONTEXT_PREFIX) or abs(weight) > _MIN_CONTEXT_WEIGHT)
        }
        return replace(self._parser, lexicon=self._factored.export_lexicon(weights), weights=retained)

    def _update_weights(self, correct: Reading, incorrect: list[Reading], scorer: Scorer) -> None:
        margin = self._settings.margin
        if self._settings.update == "likelihood":
            coefficients = list(
                map(exp, compute_log_softmax([correct.score, *(reading.score + margin for reading in incorrect)])[1:])
            )
        else:
            violations = [reading.score + margin > correct.score for reading in incorrect]
            coefficients = [is_violation / max(sum(violations), 1) for is_violation in violations]
        gradient: dict[str, float] = defaultdict(float)
        for reading, coefficient in zip(
            [correct, *incorrect], [sum(coefficients), *(-coefficient for coefficient in coefficients)], strict=True
        ):
            for name in _extract_features(reading, scorer) if abs(coefficient) > 0.005 else ():
                gradient[name] += coefficient
        self._weights.update(gradient)

    def _find_name_spans(self, pair: Pair) -> dict[NormalForm, tuple[int, int]]:
        """Return the longest span that the seed lexicon matches for each name in the form of `pair`."""
        parts = set(pair.form.walk())
        matches = sorted(self._seed_lexicon.matches(pair.words), key=lambda match: match.end - match.start)
        return {entry.form: (start, end) for start, end, entry in matches if entry.form.is_name and entry.form in parts}

    def _collect_relations(self, pairs: Sequence[Pair]) -> dict[str, list[tuple[NormalForm, float]]]:
        """Return the weighted relations that the missing-word rule may insert before each sort of name."""
        seen = dict.fromkeys(
            (get_sort(name), relation) for pair in pairs for name, relation in find_name_relations(pair.form)
        )
        relations = defaultdict(list)
        for sort, relation in seen:
            weight = self._alignment.score_constants((sort,), get_constants(relation))
            relations[sort].append((relation, round(weight / 2, 3)))
        return dict(relations)

    def _propose_entries(self, pair: Pair) -> Iterator[Match]:
        """Yield the GENLEX candidates for `pair`, excluding known names and the words that match them."""
        words, names = pair.words, self._find_name_spans(pair)
        name_indices = {index for start, end in names.values() for index in range(start, end)}
        meanings = [
            (category, form) for category, form in generate_triggers(pair.form) if names.keys().isdisjoint(form.walk())
        ]
        for start in range(len(words)):
            for end in range(start + 1, min(start + self._settings.entry_words, len(words)) + 1):
                phrase = words[start:end]
                candidates = meanings if name_indices.isdisjoint(range(start, end)) else []
                known = {(entry.category, entry.form) for entry in self._parser.lexicon.lookup(phrase)}
                for meaning in [*candidates, *([(FILLER, IDENTITY)] if len(phrase) == 1 else [])]:
                    if (
                        meaning not in known
                        and self._alignment.score_entry(phrase, get_constants(meaning[1])) > _MIN_INITIAL_WEIGHT
                    ):
                        entry = self._factored.create_provisional_entry(phrase, *meaning, self._settings.new_entry_cost)
                        yield Match(start, end, entry)


def _compute_initial_weights(pairs: Sequence[Pair], meanings: Meanings) -> dict[str, float]:
    """Give a weight to each meaning feature that occurs in two pairs. Rarer ones share UNKNOWN_FEATURE."""
    analyses = filter(None, (meanings.analyze(pair.form) for pair in pairs))
    counts = Counter(name for analysis in analyses for name in dict.fromkeys(analysis.features))
    frequent = {name: 0.0 for name, count in counts.items() if count > 1}
    return {**frequent, UNKNOWN_FEATURE: -1.0, REPEATED_ROLE: -0.5, TYPE_CONFLICT: -2.0}


def _extract_features(reading: Reading, scorer: Scorer) -> Iterator[str]:
    yield from scorer.get_root_features(reading.item.step.category, reading.item.form)
    for item in reading.items():
        yield from scorer.get_step_features(item.step, item.start, item.end)
