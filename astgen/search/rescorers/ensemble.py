"""An ensemble: one network searches, and the others score its finished hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.search.results import FinishedHypothesis, SearchOptions, SearchResult
from astgen.search.scorer import Scorer

_MARGIN = 3.0


@dataclass(frozen=True)
class EnsembleRescorer[S: Scorer]:
    vocabulary: Vocabulary
    members: Sequence[S]  # without the one that searches

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return _MARGIN

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        """Gives each hypothesis the mean of all the log-probabilities, unless it is the only one of its request."""
        hypotheses, examples = [], []
        for result in results:
            if len(result.hypotheses) > 1:
                hypotheses += result.hypotheses
                examples += [
                    self.vocabulary.encode_derivation(result.request, hypothesis.state)
                    for hypothesis in result.hypotheses
                ]
        scored_by_member = [member.score_derivations(examples) for member in self.members]
        for hypothesis, *derivations in zip(hypotheses, *scored_by_member, strict=True):
            member_scores = [sum(derivation.action_scores) for derivation in derivations]
            hypothesis.log_probability = fmean([hypothesis.log_probability, *member_scores])
