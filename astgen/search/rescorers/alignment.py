"""Rescoring by word alignment: does the code account for each word of the request, and the request for each symbol?

A left-to-right decoder that is trained on few examples tends to drop or repeat a condition, which this detects.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from functools import lru_cache
from math import log

from astgen.encoding.alignment import NULL_WORD, align_words
from astgen.encoding.records import EncodedRequest
from astgen.encoding.tokens import Tokenized
from astgen.grammar import Tree
from astgen.search.results import FinishedHypothesis, SearchOptions, SearchResult

type TranslationTable = Mapping[str, Mapping[str, float]]  # for each target, its probability given each source

_MIN_PROBABILITY = 1e-3
_SAME_SPELLING_PROBABILITY = 0.3  # added where a symbol contains the word itself
_SYMBOL_WEIGHT = 0.5
_MAX_EXTRA_TOKENS = 20  # of one hypothesis over another, for the length bonus
_BASE_MARGIN = 3.0  # on validation data of GeoQuery and ATIS, no winner was more than 3.1 nats behind
_CODE_TOKEN = re.compile(r"\w+|\S")
_VARIABLE = re.compile(r"\$\w+|[A-Za-z]?")


@dataclass(frozen=True)
class AlignmentRescorer:
    weight: float
    words: TranslationTable
    symbols: TranslationTable
    length_bonus: float = 0.0  # for each token of the code, since shorter code is always likelier

    @classmethod
    def fit(
        cls, pairs: Sequence[tuple[Tokenized, Tree]], weight: float, length_bonus: float = 0.0
    ) -> AlignmentRescorer:
        if not weight:
            return cls(weight, {}, {}, length_bonus)
        words, symbols = [_list_words(request) for request, _ in pairs], [_list_symbols(tree) for _, tree in pairs]
        return cls(weight, _fit_table(words, symbols), _fit_table(symbols, words), length_bonus)

    def merge(self, other: AlignmentRescorer) -> AlignmentRescorer:
        """A rescorer with the higher of the two probabilities for every entry."""
        words, symbols = _merge_tables(self.words, other.words), _merge_tables(self.symbols, other.symbols)
        return replace(self, words=words, symbols=symbols)

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return _BASE_MARGIN + self.weight + _MAX_EXTRA_TOKENS * self.length_bonus

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        for result in results:
            for hypothesis in result.hypotheses:
                hypothesis.score_adjustment += self.compute_score(result.request.source, hypothesis.tree)
                if self.length_bonus:
                    hypothesis.score_adjustment += self.length_bonus * len(_CODE_TOKEN.findall(hypothesis.code))

    def compute_score(self, request: Tokenized, tree: Tree) -> float:
        """What to add to the tree's log-probability."""
        words, symbols = _list_words(request), _list_symbols(tree)
        word_set, symbol_set = {NULL_WORD, *words}, {NULL_WORD, *symbols}
        spelled_words = {*_split_symbol(symbol) for symbol in symbols}
        word_score = sum(_score_target(self.words.get(word), symbol_set, word in spelled_words) for word in words)
        symbol_score = sum(
            _score_target(self.symbols.get(symbol), word_set, not word_set.isdisjoint(_split_symbol(symbol)))
            for symbol in symbols
        )
        return self.weight * (word_score + _SYMBOL_WEIGHT * symbol_score)


def _merge_tables(first: TranslationTable, second: TranslationTable) -> TranslationTable:
    table = {target: dict(sources) for target, sources in first.items()}
    for target, sources in second.items():
        merged = table.setdefault(target, {})
        merged.update({source: max(probability, merged.get(source, 0.0)) for source, probability in sources.items()})
    return table


def _list_words(request: Tokenized) -> list[str]:
    return [token.text.lower() for token in request.tokens]


def _list_symbols(tree: Tree) -> list[str]:
    """Each value, and each constructor that has none. Single letters and `$0` are variables, and align to no word."""
    symbols = []
    for node in tree.nodes():
        symbols += [item for item in node.items() if isinstance(item, str)] or [node.constructor]
    return [symbol for symbol in symbols if not _VARIABLE.fullmatch(symbol)]


@lru_cache(maxsize=10_000)
def _split_symbol(symbol: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", symbol.lower()))


def _score_target(probabilities: Mapping[str, float] | None, sources: AbstractSet[str], is_spelled: bool) -> float:
    if probabilities is None:
        return 0.0
    best = max([probabilities[source] for source in sources if source in probabilities], default=0.0)
    return log(best + _MIN_PROBABILITY + (_SAME_SPELLING_PROBABILITY if is_spelled else 0.0))


def _fit_table(targets: list[list[str]], sources: list[list[str]]) -> TranslationTable:
    occurrences = []
    for pair_targets, pair_sources in zip(targets, sources, strict=True):
        candidates = (NULL_WORD, *pair_sources)
        occurrences += [(target, candidates) for target in pair_targets]
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for (target, source), probability in align_words(occurrences).items():
        if probability > _MIN_PROBABILITY or source == NULL_WORD:
            table[target][source] = round(probability, 4)
    return dict(table)
