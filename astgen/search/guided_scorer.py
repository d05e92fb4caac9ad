"""The Scorer of a schema-guided network."""

from collections.abc import Sequence
from itertools import batched
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np

from astgen.encoding.guided.alignment import Alignment
from astgen.encoding.guided.records import GuidedExample, GuidedRequest, GuidedStepFields
from astgen.encoding.records import EncodedExample, EncodedRequest
from astgen.nn.guided.batch import StepBatch
from astgen.nn.guided.network import GuidedNetwork
from astgen.nn.kv_cache import EMPTY_PATH, CachePath, KVCache
from astgen.nn.numpy_backend import NumpyBackend
from astgen.search.ranking import ignore_float_errors, rank_actions
from astgen.search.scorer import Sampling, ScorableHypothesis, ScoredDerivation, ScoringSession

_FORCED_BATCH_SIZE = 8


class _Cache(NamedTuple):
    path: CachePath
    alignment: Alignment


class GuidedScorer:
    def __init__(self, network: GuidedNetwork) -> None:
        self.network = network

    def start_session(self, requests: Sequence[EncodedRequest], sampling: Sampling | None = None) -> ScoringSession:
        return _Session(self.network, cast("Sequence[GuidedRequest]", requests), sampling)

    @ignore_float_errors
    def score_derivations(self, examples: Sequence[EncodedExample]) -> list[ScoredDerivation]:
        results = [ScoredDerivation([], np.zeros((0, len(example.tokens)), np.float32)) for example in examples]
        indices = [index for index, example in enumerate(examples) if len(example.steps)]
        for batch_indices in batched(indices, _FORCED_BATCH_SIZE, strict=False):
            batch = cast("list[GuidedExample]", [examples[index] for index in batch_indices])
            scores, attention = map(self.network.backend.to_host, self.network.score_examples(batch))
            start = 0
            for index, example in zip(batch_indices, batch, strict=True):
                rows = slice(start, start := start + len(example.steps))
                results[index] = ScoredDerivation(scores[rows].tolist(), attention[rows, : len(example.tokens)])
        return results


class _Session:
    @ignore_float_errors
    def __init__(self, network: GuidedNetwork, requests: Sequence[GuidedRequest], sampling: Sampling | None) -> None:
        self._network, self._requests, self._sampling = network, requests, sampling
        self._memory = network.encode(network.batch_requests(requests))
        self._kv_cache = KVCache(network.backend)

    @ignore_float_errors
    def score_next_actions(self, hypotheses: Sequence[ScorableHypothesis], count: int) -> None:
        network, backend, requests = self._network, self._network.backend, self._memory.requests
        hypotheses = sorted(hypotheses, key=attrgetter("request_index"))
        parent_paths, alignments, masks = [], [], []
        for hypothesis in hypotheses:
            request, step = self._requests[hypothesis.request_index], GuidedStepFields(*hypothesis.step)
            path, alignment = hypothesis.parent_cache or _Cache(EMPTY_PATH, Alignment.create_empty(len(request.tokens)))
            parent_paths.append(path)
            alignments.append(alignment.advance(request.occurrences.get(step.previous_action_id, ())))
            masks.append(network.vocabulary.get_masks(step, request))
        request_indices = np.array([hypothesis.request_index for hypothesis in hypotheses])
        steps = np.array([hypothesis.step for hypothesis in hypotheses])
        batch = StepBatch.from_steps(backend, requests, request_indices, steps, alignments, masks)
        paths = self._kv_cache.begin_step(parent_paths)
        logits = backend.to_host(network.score_steps(batch, self._memory, self._kv_cache).logits)

        host = NumpyBackend()
        has_action = logits.max(1, keepdims=True) > -1e8  # false where a required field admits no span
        probabilities = host.softmax(logits) * has_action
        if len(batch.copy_rows):
            copies = probabilities[:, network.vocabulary.action_count :]
            span_probabilities, copies[:] = copies.copy(), 0
            copy_action_ids = np.maximum(requests.copy_action_ids[request_indices], 0)
            host.add_to_columns(probabilities, copy_action_ids, span_probabilities)
        ranked = rank_actions(host, probabilities, count, self._sampling)
        for hypothesis, path, alignment, action_ids, scores in zip(hypotheses, paths, alignments, *ranked, strict=True):
            hypothesis.cache, hypothesis.action_ids, hypothesis.action_scores = (
                _Cache(path, alignment),
                action_ids,
                scores,
            )
