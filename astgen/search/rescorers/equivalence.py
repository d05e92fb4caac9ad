"""Merges the hypotheses that differ only in the order of unordered lists."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from numpy import logaddexp

from astgen.encoding.records import EncodedRequest
from astgen.languages import Language
from astgen.search.results import FinishedHypothesis, SearchOptions, SearchResult

_MARGIN = 2.0


@dataclass(frozen=True)
class EquivalenceRescorer:
    """Equivalent hypotheses share their probability, and lists are printed in the order of the training pairs."""

    language: Language

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return _MARGIN if self.language.unordered_fields else 0.0

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        if not self.language.unordered_fields:
            return
        for result in results:
            merged: dict[Hashable, FinishedHypothesis] = {}
            for hypothesis in sorted(result.hypotheses, key=lambda hypothesis: -hypothesis.score):
                if (kept := merged.setdefault(self.language.canonical(hypothesis.tree), hypothesis)) is not hypothesis:
                    kept.log_probability = float(logaddexp(kept.log_probability, hypothesis.log_probability))
            result.hypotheses = list(merged.values())
            for hypothesis in result.hypotheses:
                tree = self.language.normalize_order(hypothesis.tree)
                if self.language.is_well_formed(code := self.language.render(tree)):
                    hypothesis.tree, hypothesis.code = tree, code
