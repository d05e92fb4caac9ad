"""The parser: a lexicon, a grammar and feature weights."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from astgen.ccg.categories import FILLER
from astgen.ccg.chart import Beam, Chart, Reading
from astgen.ccg.derivation import Derivation
from astgen.ccg.entries import IDENTITY, Match, Words, create_entry, get_sort
from astgen.ccg.lexicon import Lexicon, split_words
from astgen.ccg.meanings import REPEATED_ROLE, TYPE_MISMATCH, Meanings
from astgen.ccg.rules import RELAXED, STRICT, Combinators, Grammar, validate_rule_groups
from astgen.ccg.scorer import Scorer
from astgen.ccg.target import TargetFilter
from astgen.collector import pause_garbage_collection
from astgen.errors import CodeError, RequestError
from astgen.semantics.normal import NormalForm
from astgen.softmax import compute_log_softmax

MAX_WORDS = 50
_INFERRED_ENTRY_COST = 1.0
FILLER_FEATURE = "filler"
_DEFAULT_WEIGHTS = {REPEATED_ROLE: -0.5, TYPE_MISMATCH: -0.3, "root S": 0.5}


def validate_words(text: str) -> Words:
    """Return the words of `text`, or raise RequestError if there are none or more than MAX_WORDS."""
    if not isinstance(text, str):
        raise RequestError(f"sentence must be a str, got {type(text).__name__}")
    words = split_words(text)
    if not words:
        raise RequestError(f"the sentence has no words: {text[:80]!r}")
    if len(words) > MAX_WORDS:
        raise RequestError(f"the sentence has {len(words):,} words; the limit is {MAX_WORDS}")
    return words


@dataclass
class Parser:
    lexicon: Lexicon
    grammar: Grammar
    weights: Mapping[str, float] = field(default_factory=lambda: dict(_DEFAULT_WEIGHTS))
    meanings: Meanings = field(default_factory=Meanings)
    beam: Beam = Beam(40, max_attempts=400)  # noqa: RUF009
    window: int = 0  # the number of context words on each side of an entry
    skip_cost: float = 4.0

    def parse(self, sentence: str, skip: bool = False) -> list[Derivation]:
        """Return the best derivation of each meaning, best first. With `skip`, a second pass may skip any word."""
        return self.parse_words(validate_words(sentence), skip)

    def parse_words(self, words: Words, skip: bool = False) -> list[Derivation]:
        return self._create_derivations(words, self._run_passes(words, skip))

    def derive(self, words: Words, form: NormalForm) -> Derivation | None:
        """Return the best derivation of `form`, scored against the other readings, or None if it has none."""
        chart_readings = self._run_passes(words, True)
        if all(reading.item.form != form for reading in chart_readings):
            chart_readings += self._run_passes(words, True, form)
        return next(
            (
                derivation
                for derivation in self._create_derivations(words, chart_readings)
                if derivation.root.item.form == form
            ),
            None,
        )

    def describe_failure(self, words: Words) -> str:
        """Return the error message for `words` that have no parse."""
        unknown_words = _find_uncovered_words(words, self.lexicon.matches(words))
        return "the sentence has no parse" + (
            f"; the lexicon lacks: {', '.join(unknown_words)}" if unknown_words else ""
        )

    def _run_passes(self, words: Words, skip: bool, target: NormalForm | None = None) -> list[Reading]:
        matches = list(self.lexicon.matches(words))
        chart_readings = [] if _find_uncovered_words(words, matches) else self.search_chart(words, matches, target)
        if chart_readings or not skip:
            return chart_readings
        return self.search_chart(
            words, [*matches, *self._infer_matches(words, matches), *self._create_skip_matches(words, matches)], target
        )

    def _infer_matches(self, words: Words, matches: Sequence[Match]) -> Iterator[Match]:
        """Yield the entries that the lexicon infers for unknown words, at a cost."""
        unknown_words = _find_uncovered_words(words, matches)
        for index, word in enumerate(words):
            if word in unknown_words:
                for entry in self.lexicon.infer_entries(word):
                    weight = entry.weight - _INFERRED_ENTRY_COST
                    yield Match(index, index + 1, replace(entry, words=(word,), weight=weight, is_provisional=True))

    def _create_derivations(self, words: Words, chart_readings: Sequence[Reading]) -> list[Derivation]:
        scores = compute_log_softmax([reading.score for reading in chart_readings])
        return [
            Derivation(words, reading, score, self.lexicon.typed)
            for reading, score in zip(chart_readings, scores, strict=True)
        ]

    def create_scorer(self, words: Words) -> Scorer:
        classes = list(words)
        names = [match for match in self.lexicon.matches(words) if match.entry.form.is_name] if self.window else []
        for start, end, name in sorted(names, key=lambda match: (match.end - match.start, get_sort(match.entry.form))):
            classes[start:end] = [get_sort(name.form)] * (end - start)
        return Scorer(self.weights, self.meanings, words, tuple(classes), self.window)

    @pause_garbage_collection()
    def search_chart(
        self, words: Words, matches: Sequence[Match], target: NormalForm | None = None, scorer: Scorer | None = None
    ) -> list[Reading]:
        """Return the readings of `words`, best first. With a `target`, search only for that form."""
        beam, heuristic = self.beam, None
        if target is not None:
            beam = Beam(beam.size, 1.5 * beam.margin, 2 * beam.max_attempts)
            heuristic = TargetFilter(target, self.meanings, matches).score_meaning
        try:
            chart_readings = Chart(
                len(words), matches, self.grammar, scorer or self.create_scorer(words), beam, heuristic
            ).get_readings()
        except RecursionError:
            raise CodeError(f"the meanings of '{' '.join(words)}' combine into a term with no normal form") from None
        return [reading for reading in chart_readings if target in (None, reading.item.form)]

    def _create_skip_matches(self, words: Words, matches: Iterable[Match]) -> Iterator[Match]:
        fillers = {(start, end) for start, end, entry in matches if entry.category is FILLER}
        for index, word in enumerate(words):
            if (index, index + 1) not in fillers:
                entry = create_entry((word,), FILLER, IDENTITY, -self.skip_cost, [FILLER_FEATURE], is_provisional=True)
                yield Match(index, index + 1, entry)


def _find_uncovered_words(words: Words, matches: Iterable[Match]) -> list[str]:
    covered = {index for start, end, _ in matches for index in range(start, end)}
    return [word for index, word in enumerate(words) if index not in covered]


def parse(lexicon: Lexicon, sentence: str, without: Collection[str] = (), skip: bool = False) -> list[Derivation]:
    """Parse with the strict rules, and add the relaxed rules if those give no reading.

    Args:
        lexicon: The lexical entries.
        sentence: At most MAX_WORDS words.
        without: The names of rules to disable; `relaxed` disables all the relaxed rules.
        skip: Whether a last pass may skip words.

    Returns:
        The best derivation of each meaning, best first. The list is empty if there is no parse.

    Raises:
        AstgenError: `sentence` is empty or too long, `without` has an unknown name, or a meaning has no normal form.
    """
    for groups in (STRICT, STRICT + RELAXED):
        grammar = Combinators.for_lexicon(lexicon, set(groups) - validate_rule_groups(without))
        if derivations := Parser(lexicon, grammar).parse(sentence, skip and groups != STRICT):
            break
    return derivations
