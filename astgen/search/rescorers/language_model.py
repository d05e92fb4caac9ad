"""A language model's part in search: it proposes code of its own, and scores every hypothesis."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import exp, inf
from typing import Protocol

from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.search.rescorers.proposals import Proposal, derive_proposal
from astgen.search.results import FinishedHypothesis, SearchOptions, SearchResult
from astgen.search.scorer import Scorer


class CodeModel(Protocol):
    def propose_code(self, requests: Sequence[str], drafts: Sequence[str], beam: int) -> list[list[str]]:
        """Up to `beam` texts for each request, none much longer than the request's draft."""

    def score_code(self, requests: Sequence[str], codes: Sequence[str]) -> list[float | None]:
        """The log-probability of each code given its request, or None if the two are too long for the model."""


@dataclass(frozen=True)
class LanguageModelRescorer[M: CodeModel]:
    model: M
    weight: float  # of its score, beside the network's
    vocabulary: Vocabulary
    scorer: Scorer  # the one that searches

    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        return inf

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        if options.prefix:  # the language model cannot continue a derivation
            return
        self._add_proposals(results, options)
        requests = [result.request.source.text for result in results for _ in result.hypotheses]
        codes = [hypothesis.code for result in results for hypothesis in result.hypotheses]
        all_scores = iter(self.model.score_code(requests, codes))
        for result in results:
            scores = [score for _ in result.hypotheses if (score := next(all_scores)) is not None]
            if len(scores) == len(result.hypotheses):  # otherwise the network's order stands
                result.other_probability_masses.append(min(sum(map(exp, scores)), 1))
                for hypothesis, score in zip(result.hypotheses, scores, strict=True):
                    hypothesis.score_adjustment += self.weight * score

    def _add_proposals(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        requests = [result.request.source.text for result in results]
        proposals = self.model.propose_code(requests, [result.hypotheses[0].code for result in results], options.beam)
        added: list[Proposal] = []
        for result, codes in zip(results, proposals, strict=True):
            for code in codes:
                with suppress(ValueError):
                    tree = self.vocabulary.language.parse(code)
                    proposal = derive_proposal(self.vocabulary, tree, result.request, options.max_steps)
                    if all(proposal.hypothesis.code != hypothesis.code for hypothesis in result.hypotheses):
                        result.hypotheses.append(proposal.hypothesis)
                        added.append(proposal)
        derivations = self.scorer.score_derivations([proposal.example for proposal in added])
        for proposal, derivation in zip(added, derivations, strict=True):
            proposal.hypothesis.log_probability = sum(derivation.action_scores)
