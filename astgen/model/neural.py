"""A model whose network chooses among the legal actions."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast, override

import numpy as np

from astgen.collector import pause_garbage_collection
from astgen.confidence.calibration import Calibration
from astgen.confidence.estimator import ConfidenceEstimator
from astgen.encoding.components import Component, Request
from astgen.encoding.coverage import Coverage
from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import MAX_STEPS, Vocabulary, convert_to_copy
from astgen.errors import AstgenError, RequestError
from astgen.languages import Language
from astgen.model.base import Model, split_into_windows
from astgen.model.candidate import Candidate, Candidates, Refusal
from astgen.model.contexts import ContextArgument
from astgen.model.derivation import Derivation
from astgen.model.limits import check_search_limits, check_search_steps, check_search_tokens
from astgen.nn.batch import batch_by_length
from astgen.nn.network import AnyNetwork, Network
from astgen.search.beam import search_trees
from astgen.search.network_scorer import create_scorer
from astgen.search.rescorers.coverage import CoverageRescorer
from astgen.search.rescorers.ensemble import EnsembleRescorer
from astgen.search.results import Rescorer, SearchOptions, SearchResult, find_rescorer
from astgen.search.scorer import Sampling, Scorer
from astgen.serialization.neural import write_neural_model
from astgen.softmax import compute_log_softmax
lazy from astgen.nn.guided.network import GuidedNetwork
lazy from astgen.search.rescorers.equivalence import EquivalenceRescorer
lazy from astgen.search.rescorers.usage import UsageRescorer

_MAX_BATCH_COST = 72_000  # hypotheses times tokens
_MIN_NO_CALL_MASS = 0.2  # below this, most of the probability went to calls that could not be completed


@dataclass(repr=False, eq=False)
class NeuralModel(Model):
    language: Language
    network: AnyNetwork
    max_steps: int
    rescorers: Sequence[Rescorer] = ()
    calibration: Calibration = field(default_factory=Calibration)
    estimator: ConfidenceEstimator | None = None  # a model of formats 1 to 3 has none
    caught = 0  # how many finished trees have failed the language's `is_well_formed`

    @property
    @override
    def can_decline(self) -> bool:
        return self.estimator is not None

    @property
    @override
    def min_confidence(self) -> float:
        return self.estimator.min_confidence if self.estimator else 0.0

    @property
    def vocabulary(self) -> Vocabulary:
        return self.network.vocabulary

    @property
    def networks(self) -> list[AnyNetwork]:
        """The network that searches, then the other members of an ensemble."""
        ensemble = find_rescorer(self.rescorers, EnsembleRescorer)
        return [self.network, *(member.network for member in (ensemble.members if ensemble else []))]

    @property
    @override
    def components(self) -> Sequence[Component]:
        return self.vocabulary.tokenizer.components

    def count_parameters(self) -> dict[str, int]:
        """The number of parameters in each top-level module of the network, by its name in the weights file."""
        counts = Counter[str]()
        for name, weight in self.network.weights.items():
            counts[name.partition(".")[0]] += math.prod(weight.shape)
        if self.network.pretrained:
            counts["pretrained"] = self.network.pretrained.count_parameters()
        return dict(counts)

    @override
    def write(self, directory: Path) -> None:
        write_neural_model(directory, self)

    @override
    def with_language(self, language: Language) -> Model:
        if isinstance(self.network, Network):
            return super().with_language(language)
        vocabulary = self.network.vocabulary.with_language(language)
        self.network.matcher.encode_tables([vocabulary.table])
        network, *members = (cast("GuidedNetwork", member).with_vocabulary(vocabulary) for member in self.networks)
        rescorers = [EnsembleRescorer(vocabulary, list(map(create_scorer, members)))] if members else []
        max_steps = min(self.max_steps + language.system.start().min_remaining_steps, MAX_STEPS)
        estimator = self.estimator and replace(self.estimator, scopes=(), expectations={})
        return NeuralModel(language, network, max_steps, rescorers, self.calibration, estimator)

    @override
    def check(self, text: Request) -> None:
        self.vocabulary.tokenizer(text)

    @override
    def begin(self, text: Request, *, context: ContextArgument = None) -> Derivation:
        request = self.vocabulary.encode_request(self.vocabulary.tokenizer(self._bind_context(text, context)))
        return Derivation(self, create_scorer(self.network), request)

    @override
    def stream_samples(
        self, texts: Iterable[Request], n: int, temperature: float, seed: int | None, *, max_steps: int | None = None
    ) -> Iterator[Candidates | Refusal]:
        if not 0 < temperature < math.inf:
            raise AstgenError(f"`temperature={temperature}` must be finite and above 0")
        if n < 1:
            raise AstgenError(f"`n={n}` must be at least 1")
        check_search_limits(1, 1, max_steps)
        sampling = Sampling(temperature, np.random.default_rng(None if seed is None else seed % 2**64))
        options = SearchOptions(beam=1, top=1, max_steps=max_steps or self.max_steps, sampling=sampling)
        return (*self._search_texts(window, options, n) for window in split_into_windows(texts, n))

    @override
    def _answer(self, texts: list[Request], beam: int, top: int, max_steps: int | None) -> list[Candidates | Refusal]:
        return self._search_texts(texts, SearchOptions(beam, top, max_steps or self.max_steps), 1)

    @pause_garbage_collection()
    def _search_texts(self, texts: list[Request], options: SearchOptions, repeats: int) -> list[Candidates | Refusal]:
        check_search_steps(options.beam, options.max_steps)
        requests = [self._try_encode(text, options.beam) for text in texts]
        valid_requests = [request for request in requests if not isinstance(request, Refusal) for _ in range(repeats)]
        results = iter(self.search_requests(valid_requests, options))
        return [
            request if isinstance(request, Refusal) else Candidates(chain.from_iterable(islice(results, repeats)))
            for request in requests
        ]

    def _try_encode(self, text: Request, beam: int) -> EncodedRequest | Refusal:
        try:
            tokenized = self.vocabulary.tokenizer(text)
            check_search_tokens(beam, len(tokenized.tokens))
        except RequestError as error:
            return Refusal(str(error))
        return self.vocabulary.encode_request(tokenized)

    def search_requests(self, requests: Sequence[EncodedRequest], options: SearchOptions) -> list[list[Candidate]]:
        """Between one and `options.top` candidates for each request, best first."""
        scorer = create_scorer(self.network)
        rescorers = [] if options.sampling else self._list_rescorers(scorer)
        candidates: list[list[Candidate]] = [[] for _ in requests]
        lengths = [len(request.tokens) for request in requests]
        for indices in batch_by_length(lengths, _MAX_BATCH_COST, partial(_estimate_search_cost, options.beam)):
            results = search_trees(scorer, self.vocabulary, [requests[index] for index in indices], options, rescorers)
            for index, result in zip(indices, results, strict=True):
                candidates[index] = self._create_candidates(result, options.top)
                self.caught += result.ill_formed_count
        return candidates

    def _list_rescorers(self, scorer: Scorer) -> list[Rescorer]:
        if isinstance(self.network, Network):
            return [*self.rescorers, CoverageRescorer(self.vocabulary, scorer, self.rescorers)]
        return [*self.rescorers, EquivalenceRescorer(self.language), UsageRescorer(self.vocabulary)]

    def _create_candidates(self, result: SearchResult, top: int) -> list[Candidate]:
        request, mass = result.request, result.compute_probability_mass()
        ranked = sorted(result.hypotheses, key=lambda hypothesis: -hypothesis.score)
        log_fractions = compute_log_softmax([hypothesis.score for hypothesis in ranked])
        assessment = self.estimator and self.estimator.assess_request(request.source, ranked[0].code)
        objection = request.source.ambiguity or (assessment.objection if assessment else None)
        candidates, remaining_confidence, confidence = [], 1.0, 1.0
        for hypothesis, log_fraction in zip(ranked[:top], log_fractions, strict=False):
            probability = 0.0 if hypothesis.closed_early else mass * math.exp(log_fraction)
            if self.estimator and assessment:
                coverage = hypothesis.coverage or Coverage()
                evidence, doubts = self.estimator.assess_answer(assessment, hypothesis.code, coverage, probability)
                # A candidate's confidence is at most that of the one before it.
                confidence = min(self.estimator.compute_confidence(evidence, self.calibration), confidence)
            else:
                evidence, doubts, confidence = None, (), self.calibration(probability)
            if not hypothesis.code and self.language.has_values and mass < _MIN_NO_CALL_MASS:
                doubts = ("a tool seems to fit, but the request gives no valid value for a required argument",)
            confidence = min(confidence, remaining_confidence)
            remaining_confidence -= confidence
            candidates.append(
                Candidate(
                    code=hypothesis.code,
                    score=hypothesis.score,
                    tree=hypothesis.tree,
                    actions=[convert_to_copy(action, request) for action in hypothesis.state.actions],
                    closed_early=hypothesis.closed_early,
                    confidence=confidence,
                    imports=self.vocabulary.language.list_imports(hypothesis.tree, request.source.context),
                    request=request.source.text,
                    value=self.language.convert_to_value(hypothesis.tree),
                    objection=objection,
                    doubts=("it was closed early",) if hypothesis.closed_early else doubts,
                    evidence=evidence,
                )
            )
        return candidates

    def __repr__(self) -> str:
        size = f"{sum(self.count_parameters().values()) / 1e6:.1f}M parameters"
        ensemble = f"{len(self.networks)} networks of " if len(self.networks) > 1 else ""
        return f"<Model of {self.language.name}: {self.network.config.decoder}, {ensemble}{size}>"


def _estimate_search_cost(beam: int, token_count: int) -> int:
    """The decoder's cost grows with the beam, and the encoder's with the square of a long request."""
    length = max(token_count, 16)
    return length * max(beam, 4, length // 16)
