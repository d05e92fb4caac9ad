"""Scoring a large batch on several threads.

BLAS threads speed up only the matrix products, which are half of the network's time. NumPy also releases the GIL in its
other operations, so it is faster to give each thread a shard of the requests and a single-threaded BLAS. The language's
code, which may not be thread-safe, stays on the caller's thread.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
lazy from concurrent.futures import ThreadPoolExecutor

lazy from threadpoolctl import ThreadpoolController

from astgen.encoding.records import EncodedRequest
from astgen.search.scorer import ScorableHypothesis, ScoringSession

_MIN_SHARD_SIZE = 24  # requests, or rows of one step; below it the threads would mostly wait for the GIL
_MAX_SHARD_COUNT = 4
_blas_lock = threading.Lock()  # the number of BLAS threads is global


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def choose_shard_count(request_count: int) -> int:
    """At most the number of BLAS threads, so that OMP_NUM_THREADS and threadpoolctl limit these threads too."""
    if request_count < 2 * _MIN_SHARD_SIZE:
        return 1
    with _blas_lock:
        thread_count: int = max((library["num_threads"] for library in _get_blas_controller().info()), default=1)
    return min(thread_count, request_count // _MIN_SHARD_SIZE, _MAX_SHARD_COUNT)


class ShardedSession:
    """Request `index` belongs to shard `index % shard_count`, which knows it as `index // shard_count`."""

    def __init__(
        self,
        start_shard: Callable[[Sequence[EncodedRequest]], ScoringSession],
        requests: Sequence[EncodedRequest],
        shard_count: int,
    ) -> None:
        self._executor = ThreadPoolExecutor(shard_count - 1)
        self._shards = self._map(start_shard, [requests[index::shard_count] for index in range(shard_count)])

    def score_next_actions(self, hypotheses: Sequence[ScorableHypothesis], count: int) -> None:
        shard_count = len(self._shards)
        groups: list[list[ScorableHypothesis]] = [[] for _ in self._shards]
        for hypothesis in hypotheses:
            groups[hypothesis.request_index % shard_count].append(hypothesis)

        def score_shard(index: int) -> None:
            self._shards[index].score_next_actions(groups[index], count)

        indices = [index for index, group in enumerate(groups) if group]
        self._map(score_shard, indices, is_parallel=len(hypotheses) >= 2 * _MIN_SHARD_SIZE)

    def _map[T, R](self, function: Callable[[T], R], items: Iterable[T], is_parallel: bool = True) -> list[R]:
        with _blas_lock, _get_blas_controller().limit(limits=1):
            if not is_parallel:
                return list(map(function, items))
            first, *others = items
            results = self._executor.map(function, others)
            return [function(first), *results]
