"""Penalizes hypotheses that omit, alter or invent a literal."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log
from typing import NamedTuple

from numpy import logaddexp

from astgen.context.records import attach_context
from astgen.encoding.coverage import Coverage, measure_coverage
from astgen.encoding.literals import LiteralKind
from astgen.encoding.placeholders import DelexicalizedRequest, delexicalize_request
from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.errors import RequestError
from astgen.search.beam import search_trees
from astgen.search.rescorers.proposals import derive_proposal
from astgen.search.results import FinishedHypothesis, Rescorer, SearchOptions, SearchResult
from astgen.search.scorer import Scorer

_MAX_MARGIN = 4.0  # an answer that is further behind is left to the search with placeholders
_MIN_SEARCH_PENALTY = 2.0  # a smaller one only reorders the hypotheses that search finds anyway
_MIN_SEARCH_SCORE = -4.0  # below this there are many hypotheses, and few are right
_MIN_RETRY_PENALTY = 4.0  # of the likeliest hypothesis
_MAX_RETRY_SCORE = (
    -3.0
)  # below this, an unusual number or a path may have misled the network even if the answer holds it
_DECISIVE_LEAD = 4.0
_RETRY_WEIGHT = 0.9  # of the second search, in the mixture of the two


class _Retry(NamedTuple):
    result: SearchResult
    delexicalized: DelexicalizedRequest
    request: EncodedRequest  # with placeholders
    max_penalty: float  # of a hypothesis that is worth adding


@dataclass(frozen=True)
class CoverageRescorer:
    """Subtracts the coverage penalty. It comes after `other_rescorers`, the model's own.

    A request is searched again with placeholders if its likeliest hypothesis loses a literal or is improbable.
    """

    vocabulary: Vocabulary
    scorer: Scorer
    other_rescorers: Sequence[Rescorer] = ()

    def get_coverage(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> Coverage:
        if hypothesis.coverage is None:
            hypothesis.coverage = measure_coverage(request.source, hypothesis.tree, self.vocabulary.language)
        return hypothesis.coverage

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        penalty = self.get_coverage(request, hypothesis).penalty
        if penalty < _MIN_SEARCH_PENALTY:
            return 0.0
        return max(min(penalty, _MAX_MARGIN, hypothesis.log_probability - _MIN_SEARCH_SCORE), 0.0)

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        if not options.prefix and not self.vocabulary.tokenizer.components:
            self._retry_with_placeholders(results, options)
        for result in results:
            if not self._is_decided(result):
                for hypothesis in result.hypotheses:
                    hypothesis.score_adjustment -= self.get_coverage(result.request, hypothesis).penalty

    def _is_decided(self, result: SearchResult) -> bool:
        """Whether one hypothesis is complete and far ahead, so that the model's scores can stand as they are."""
        best, *others = sorted(result.hypotheses, key=lambda hypothesis: -hypothesis.score)
        is_ahead = not others or best.score - others[0].score > _DECISIVE_LEAD
        return is_ahead and not self.get_coverage(result.request, best).penalty

    def _retry_with_placeholders(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        retries = [
            retry for result in results if result.request.source.literals and (retry := self._plan_retry(result))
        ]
        if not retries:
            return
        requests, rescorers = [retry.request for retry in retries], [*self.other_rescorers, _CoverageMargin(self)]
        retried_results = search_trees(self.scorer, self.vocabulary, requests, options, rescorers)
        for (result, delexicalized, _, max_penalty), retried in zip(retries, retried_results, strict=True):
            additions = [
                restored
                for hypothesis in retried.hypotheses
                if (restored := self._restore_literals(hypothesis, delexicalized, result.request, options))
                and self.get_coverage(result.request, restored).penalty <= max_penalty
            ]
            if additions:
                result.hypotheses = _mix_hypotheses(result.hypotheses, additions)

    def _plan_retry(self, result: SearchResult) -> _Retry | None:
        likeliest = max(result.hypotheses, key=lambda hypothesis: hypothesis.score)
        penalty = self.get_coverage(result.request, likeliest).penalty
        is_incomplete, is_doubtful = penalty >= _MIN_RETRY_PENALTY, likeliest.log_probability < _MAX_RETRY_SCORE
        delexicalized = delexicalize_request(result.request.source) if is_incomplete or is_doubtful else None
        has_path = any(literal.kind == LiteralKind.PATH for literal in result.request.source.literals)
        if delexicalized is None or not (is_incomplete or delexicalized.numbers or has_path):
            return None
        max_penalty = penalty - _MIN_RETRY_PENALTY / 2 if is_incomplete else penalty
        text = attach_context(delexicalized.text, result.request.source.context)
        try:
            request = self.vocabulary.encode_request(self.vocabulary.tokenizer(text))
        except RequestError:  # the placeholders took it past a limit
            return None
        return _Retry(result, delexicalized, request, max_penalty)

    def _restore_literals(
        self,
        hypothesis: FinishedHypothesis,
        delexicalized: DelexicalizedRequest,
        request: EncodedRequest,
        options: SearchOptions,
    ) -> FinishedHypothesis | None:
        """`hypothesis` as an answer to `request`, or None if the language does not admit the literals there."""
        with suppress(ValueError):
            tree = delexicalized.restore_literals(hypothesis.tree, self.vocabulary.language)
            restored = derive_proposal(self.vocabulary, tree, request, options.max_steps).hypothesis
            if delexicalized.is_restored(tree):
                return replace(hypothesis, code=restored.code, tree=tree, state=restored.state, coverage=None)
        return None


@dataclass(frozen=True)
class _CoverageMargin:
    """Extends a search as far as `rescorer` does, and changes no score."""

    rescorer: CoverageRescorer

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return self.rescorer.compute_margin(request, hypothesis)

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        pass


def _mix_hypotheses(first: list[FinishedHypothesis], second: list[FinishedHypothesis]) -> list[FinishedHypothesis]:
    """The hypotheses of two searches, with the probabilities of their mixture."""
    by_code: dict[str, FinishedHypothesis] = {}
    for hypotheses, weight in ((first, 1 - _RETRY_WEIGHT), (second, _RETRY_WEIGHT)):
        for hypothesis in hypotheses:
            hypothesis.log_probability += log(weight)
            if (kept := by_code.setdefault(hypothesis.code, hypothesis)) is not hypothesis:
                kept.log_probability = float(logaddexp(kept.log_probability, hypothesis.log_probability))
    return list(by_code.values())
