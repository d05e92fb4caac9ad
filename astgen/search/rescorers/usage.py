"""Records the literals that each hypothesis of a schema-guided network leaves unused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from astgen.encoding.guided.records import GuidedRequest
from astgen.encoding.guided.usage import measure_usage
from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.search.results import FinishedHypothesis, SearchOptions, SearchResult


@dataclass(frozen=True)
class UsageRescorer:
    """It changes no score, since the network sees which tokens are used. Confidence reads the result."""

    vocabulary: Vocabulary

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return 0.0

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        for result in results:
            request = cast("GuidedRequest", result.request)
            for hypothesis in result.hypotheses:
                # The answer with no call omits every literal, and one that was closed early has invented values.
                if request.source.literals and hypothesis.code and not hypothesis.closed_early:
                    hypothesis.coverage = measure_usage(self.vocabulary, request, hypothesis.state)
