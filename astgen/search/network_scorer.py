"""The Scorer of a Network, on either backend."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from astgen.encoding.records import EncodedExample, EncodedRequest, StepFields
from astgen.nn.batch import DerivationBatch, RequestBatch, batch_by_length
from astgen.nn.kv_cache import EMPTY_PATH, KVCache
from astgen.nn.layout import Layout
from astgen.nn.network import AnyNetwork, Network
from astgen.nn.numpy_backend import NumpyBackend
from astgen.search.parallel import ShardedSession, choose_shard_count
from astgen.search.ranking import ignore_float_errors, rank_actions
from astgen.search.scorer import Sampling, ScorableHypothesis, ScoredDerivation, ScoringSession
lazy from astgen.search.guided_scorer import GuidedScorer

_MAX_FORCED_BATCH_COST = 2_000_000  # the sum of the derivations' squared lengths
_MAX_MIXED_LOGIT_COUNT = 3_000  # up to here, one call for both kinds of field is cheaper than one for each


class NetworkScorer:
    def __init__(self, network: Network) -> None:
        self.network = network

    def start_session(self, requests: Sequence[EncodedRequest], sampling: Sampling | None = None) -> ScoringSession:
        # Samples come from one generator, so that they do not depend on the number of threads.
        can_shard = isinstance(self.network.backend, NumpyBackend) and sampling is None
        shard_count = choose_shard_count(len(requests)) if can_shard else 1
        start_shard = partial(_Session, self.network, sampling=sampling, shard_count=shard_count)
        return start_shard(requests) if shard_count == 1 else ShardedSession(start_shard, requests, shard_count)

    @ignore_float_errors
    def score_derivations(self, examples: Sequence[EncodedExample]) -> list[ScoredDerivation]:
        backend, results = self.network.backend, {}
        lengths = [len(example.tokens) + len(example.steps) for example in examples]
        for indices in batch_by_length(lengths, _MAX_FORCED_BATCH_COST, lambda length: max(length, 200) * length):
            batch = DerivationBatch.from_examples(backend, [examples[index] for index in indices])
            scores = self.network.score_derivations(batch)
            log_likelihoods = backend.to_host(batch.layout.pad(scores.log_likelihoods[:, None]))[..., 0]
            heads = backend.to_host(scores.attention)
            attention = heads.reshape(len(indices), batch.layout.length, -1, heads.shape[-1]).mean(2)
            for row, index in enumerate(indices):
                step_count, token_count = len(examples[index].steps), len(examples[index].tokens)
                results[index] = ScoredDerivation(
                    log_likelihoods[row, :step_count].tolist(), attention[row, :step_count, :token_count]
                )
        return [results[index] for index in range(len(examples))]


class _Session:
    @ignore_float_errors
    def __init__(
        self, network: Network, requests: Sequence[EncodedRequest], sampling: Sampling | None, shard_count: int
    ) -> None:
        self._shard_count = shard_count
        self._network, self._sampling, self._request_count = network, sampling, len(requests)
        self._memory = network.encode(RequestBatch.from_requests(requests))
        self._decoder_memory = network.decoder.project_memory(self._memory)
        self._kv_cache = KVCache(network.backend)

    @ignore_float_errors
    def score_next_actions(self, hypotheses: Sequence[ScorableHypothesis], count: int) -> None:
        network, backend, row_count = self._network, self._network.backend, len(hypotheses)
        composite = [hypothesis for hypothesis in hypotheses if not hypothesis.is_primitive]
        split = len(composite)
        if 0 < split < row_count:
            hypotheses = composite + [hypothesis for hypothesis in hypotheses if hypothesis.is_primitive]
            if row_count * network.vocabulary.action_count <= _MAX_MIXED_LOGIT_COUNT:
                split = 0

        values = chain.from_iterable([hypothesis.step for hypothesis in hypotheses])
        steps = StepFields(*np.fromiter(values, np.intp).reshape(row_count, -1).T)
        request_indices = np.array([hypothesis.request_index // self._shard_count for hypothesis in hypotheses])
        paths = self._kv_cache.begin_step([hypothesis.parent_cache or EMPTY_PATH for hypothesis in hypotheses])
        if self._request_count == 1:
            layout, decoder_memory = Layout(backend, 1, row_count), self._decoder_memory
        else:
            layout = Layout(backend, row_count, 1)
            decoder_memory = self._decoder_memory.select_requests(backend, request_indices)
        states = network.decode(steps, request_indices, layout, self._memory, decoder_memory, self._kv_cache).states

        for rows, with_pieces in ((slice(0, split), False), (slice(split, row_count), True)):
            if rows.start == rows.stop:
                continue
            distribution = network.compute_distribution(
                states[rows], steps.slot[rows], steps.can_reduce[rows], self._memory, request_indices[rows], with_pieces
            )
            ranked = rank_actions(backend, distribution.compute_probabilities(), count, self._sampling)
            results = zip(hypotheses[rows], paths[rows], *ranked, strict=True)
            for hypothesis, path, action_ids, action_scores in results:
                hypothesis.cache, hypothesis.action_ids, hypothesis.action_scores = path, action_ids, action_scores


def create_scorer(network: AnyNetwork) -> NetworkScorer | GuidedScorer:
    return NetworkScorer(network) if isinstance(network, Network) else GuidedScorer(network)
