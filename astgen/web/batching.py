"""The request queues and the batch scheduler. Models are not thread-safe, so a worker runs one batch at a time."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, zip_longest
from typing import NamedTuple

from astgen.web.catalog import ServedModel
from astgen.web.inference import INTERNAL_ERROR, EncodedResponse
from astgen.web.messages import ExplainRequest, GenerateRequest
from astgen.web.workers import Worker, WorkerUnavailableError

MAX_QUEUE_LENGTH = 128
MAX_TOTAL_QUEUED = 1_024
# The cost of a request is its character count times its beam size, which approximates its compute time.
_LARGE_REQUEST_COST = 4_000
_EXPLANATION_COST = 4_000  # an explanation is not batched, and takes as long as several batched requests
_CONTEXT_CHARACTERS_PER_COST = 8  # a context or a tool list is read once, whatever the beam size
_MAX_BATCH_COST = 32_000
_MIN_CHARACTER_COUNT = 100  # a short request can still have a long output
_FULL_BATCH_SIZE = 64  # requests of minimal cost, at the default beam size
_LINGER_FRACTION = 0.4  # of the duration of the previous batch
_MAX_LINGER_SECONDS = 0.05

_logger = logging.getLogger(__name__)


class QueueFullError(Exception):
    """The client's queue is full, or all queues together are."""


class _QueueKey(NamedTuple):
    client: str
    is_large: bool


class _Job(NamedTuple):
    queue_key: _QueueKey
    served_model: ServedModel
    request: GenerateRequest
    cost: int
    future: asyncio.Future[EncodedResponse]

    @property
    def batch_key(self) -> tuple[str, int, int, str | None]:
        """Jobs with equal keys can run in one batch."""
        return self.served_model.name, self.request.beam, self.request.top, self.request.tools_json


class Batcher:
    """Groups queued requests into batches of bounded cost, and assigns them to idle workers.

    Each client has one queue for small requests and one for large ones. The queues start batches in round-robin order.
    A batch holds only what is already queued, so a single request starts immediately. Only the first worker runs
    deferred models.

    All scheduling happens in `_dispatch_batches`, a synchronous callback of the event loop. It therefore does not
    depend on whether an `await` suspends, which it does not if the future is already done.
    """

    def __init__(self, workers: Sequence[Worker]) -> None:
        self._queues: dict[_QueueKey, list[_Job]] = {}  # in round-robin order
        self._executors = {worker: ThreadPoolExecutor(1, "inference") for worker in workers}
        self._tasks: dict[Worker, asyncio.Task[None]] = {}  # of the busy workers
        self._in_flight_count = 0  # requests that workers are running
        self._is_dispatch_scheduled = False
        self._job_queued = asyncio.Event()

    def submit(
        self, client: str, served_model: ServedModel, request: GenerateRequest
    ) -> asyncio.Future[EncodedResponse]:
        """Queues `request` and returns the future of its response. Cancelling the future dequeues the request.

        Raises:
            QueueFullError: The queue of `client` has MAX_QUEUE_LENGTH requests, or all queues have MAX_TOTAL_QUEUED.
        """
        cost = max(len(str(request.text)), _MIN_CHARACTER_COUNT) * max(request.beam, request.top)
        cost += (len(str(request.context or "")) + len(request.tools_json or "")) // _CONTEXT_CHARACTERS_PER_COST
        queue_key = _QueueKey(client, is_large=cost > _LARGE_REQUEST_COST)
        if self._is_full(queue_key):
            self._remove_cancelled_jobs()
            if self._is_full(queue_key):
                raise QueueFullError(f"the queue is full: {self._queued_count:,} requests are waiting")
        if isinstance(request, ExplainRequest):
            cost += _EXPLANATION_COST
        job = _Job(queue_key, served_model, request, cost, asyncio.get_running_loop().create_future())
        self._queues.setdefault(queue_key, []).append(job)
        self._job_queued.set()
        self._schedule_dispatch()
        return job.future

    @property
    def _queued_count(self) -> int:
        return sum(map(len, self._queues.values()))

    def _is_full(self, queue_key: _QueueKey) -> bool:
        return len(self._queues.get(queue_key, ())) >= MAX_QUEUE_LENGTH or self._queued_count >= MAX_TOTAL_QUEUED

    def _remove_cancelled_jobs(self) -> None:
        """Also removes empty queues."""
        pending = {key: [job for job in jobs if not job.future.done()] for key, jobs in self._queues.items()}
        self._queues = {key: jobs for key, jobs in pending.items() if jobs}

    def _schedule_dispatch(self) -> None:
        """Dispatches in the next iteration of the event loop, so that the requests of this one share a batch."""
        if not self._is_dispatch_scheduled:
            self._is_dispatch_scheduled = True
            asyncio.get_running_loop().call_soon(self._dispatch_batches)

    def _dispatch_batches(self) -> None:
        self._is_dispatch_scheduled = False
        ready_workers = [worker for worker in self._executors if worker.is_ready]
        first_worker = next(iter(self._executors))
        for worker in ready_workers:
            if worker in self._tasks:
                continue
            self._remove_cancelled_jobs()
            # With equal batch sizes, clients that send continuously converge to one group per worker.
            target_size = (self._queued_count + self._in_flight_count) / len(ready_workers)
            if batch := self._take_batch(target_size, allows_deferred=worker is first_worker):
                self._in_flight_count += len(batch)
                self._tasks[worker] = asyncio.create_task(self._process_batch(worker, batch))

    def _take_batch(self, target_size: float, allows_deferred: bool) -> list[_Job]:
        """Dequeues the oldest eligible job of the first queue with one, and compatible jobs in round-robin order."""
        all_jobs = chain.from_iterable(self._queues.values())
        first_job = next((job for job in all_jobs if allows_deferred or not job.served_model.is_deferred), None)
        if first_job is None:
            return []
        if first_job.served_model.is_deferred:
            target_size = math.inf  # no other worker can take a part
        queues = [jobs for key, jobs in self._queues.items() if key.is_large == first_job.queue_key.is_large]
        other_jobs = (job for job in chain.from_iterable(zip_longest(*queues)) if job and job is not first_job)
        batch, cost, batch_key = [first_job], first_job.cost, first_job.batch_key
        for job in other_jobs:
            if len(batch) < target_size and job.batch_key == batch_key and cost + job.cost <= _MAX_BATCH_COST:
                batch.append(job)
                cost += job.cost
        batched_futures = {job.future for job in batch}
        for jobs in queues:
            jobs[:] = [job for job in jobs if job.future not in batched_futures]
        return batch

    async def _process_batch(self, worker: Worker, batch: list[_Job]) -> None:
        start_time = time.perf_counter()
        try:
            responses = await self._run_on_worker(worker, batch)
        except WorkerUnavailableError:
            for job in reversed(batch):
                self._queues.setdefault(job.queue_key, []).insert(0, job)
        else:
            for job, response in zip(batch, responses, strict=True):
                if not job.future.done():
                    job.future.set_result(response)
            # The queue that started this batch moves to the end, behind those created while it ran.
            queue_key = batch[0].queue_key
            self._queues[queue_key] = self._queues.pop(queue_key, [])
            await self._wait_for_next_requests(len(batch), time.perf_counter() - start_time)
        del self._tasks[worker]
        self._schedule_dispatch()

    async def _run_on_worker(self, worker: Worker, batch: list[_Job]) -> list[EncodedResponse]:
        loop, requests = asyncio.get_running_loop(), [job.request for job in batch]
        try:
            return await loop.run_in_executor(
                self._executors[worker], worker.run_batch, batch[0].served_model, requests
            )
        except WorkerUnavailableError:
            raise
        except Exception:
            _logger.exception("a batch of %d requests failed", len(batch))
            return [INTERNAL_ERROR] * len(batch)
        finally:
            self._in_flight_count -= len(batch)

    async def _wait_for_next_requests(self, batch_size: int, batch_seconds: float) -> None:
        """Waits briefly for the clients of a finished batch to send their next requests.

        Otherwise they split into two alternating groups, and half a batch takes almost as long as a full one.
        """
        expected_count = min(self._queued_count + batch_size, _FULL_BATCH_SIZE)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_LINGER_FRACTION * batch_seconds, _MAX_LINGER_SECONDS)):
                while self._queued_count < expected_count:
                    self._job_queued.clear()
                    await self._job_queued.wait()
