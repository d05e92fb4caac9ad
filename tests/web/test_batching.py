import asyncio
import json
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest

from astgen.web import batching
from astgen.web.batching import Batcher, QueueFullError
from astgen.web.messages import GenerateRequest
from astgen.web.workers import LocalWorker, WorkerUnavailableError

LARGE_TEXT = "x" * 5_000


class InlineExecutor(Executor):
    """Returns futures that are already done, so awaiting one need not yield to the event loop."""

    def __init__(self, *_):
        pass

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class FailingWorker(LocalWorker):
    """Raises `error` for its first batch."""

    def __init__(self, error):
        self.error = error

    def run_batch(self, served_model, requests):
        error, self.error = self.error, None
        if error:
            self.is_ready = not isinstance(error, WorkerUnavailableError)
            raise error
        return super().run_batch(served_model, requests)


def get_code(response):
    assert response.status == 200, response.body
    return json.loads(response.body)["candidates"][0]["code"]


@pytest.fixture(params=[ThreadPoolExecutor, InlineExecutor])
def create_batcher(request, monkeypatch):
    monkeypatch.setattr(batching, "ThreadPoolExecutor", request.param)
    return Batcher


@pytest.fixture
def submit_texts(served_fake_model, fake_model):
    async def submit_texts(batcher, texts):
        futures = [batcher.submit("a", served_fake_model, GenerateRequest(text=text)) for text in texts]
        return await asyncio.wait_for(asyncio.gather(*futures), 60)

    return submit_texts


@pytest.fixture
def run_while_blocked(served_fake_model, fake_model):
    """Calls `enqueue(submit)` while the model is blocked, and returns the results of the futures that it returns."""

    async def run_scenario(enqueue):
        batcher = Batcher([LocalWorker()])

        def submit(text, client="a", **options):
            return batcher.submit(client, served_fake_model, GenerateRequest(text=text, **options))

        submit("block")
        assert await asyncio.to_thread(fake_model.blocked.wait, 60)
        futures = enqueue(submit)
        fake_model.released.set()
        return await asyncio.gather(*futures)

    return lambda enqueue: asyncio.run(run_scenario(enqueue))


def test_queued_requests_run_as_one_batch_on_one_thread(run_while_blocked, fake_model):
    responses = run_while_blocked(lambda submit: [submit("1"), submit("wide", beam=7), submit("2", "b"), submit("3")])
    assert list(map(get_code, responses)) == ["'1'", "'wide'", "'2'", "'3'"]
    assert [sorted(batch) for batch in fake_model.batches] == [["block"], ["1", "2", "3"], ["wide"]]
    assert len(fake_model.thread_ids - {threading.get_ident()}) == len(fake_model.thread_ids) == 1


def test_bad_request_does_not_fail_its_batch(run_while_blocked):
    first, crashed, empty, last = run_while_blocked(lambda submit: [*map(submit, ["1", "crash", "", "2"])])
    assert (get_code(first), get_code(last)) == ("'1'", "'2'")
    assert (crashed.status, empty.status) == (500, 422)


@pytest.mark.parametrize(("worker_count", "expected"), [(2, ["123", "456"]), (3, ["12", "34", "56"])])
def test_workers_get_equal_batch_sizes(create_batcher, submit_texts, fake_model, worker_count, expected):
    responses = asyncio.run(submit_texts(create_batcher([LocalWorker() for _ in range(worker_count)]), "123456"))
    assert list(map(get_code, responses)) == [repr(text) for text in "123456"]
    assert sorted(map("".join, fake_model.batches)) == expected


def test_event_loop_runs_between_batches(served_fake_model, fake_model, monkeypatch):
    monkeypatch.setattr(batching, "ThreadPoolExecutor", InlineExecutor)
    monkeypatch.setattr(batching, "_FULL_BATCH_SIZE", 0)  # no wait between batches either

    async def count_batches_at_first_response():
        batcher = Batcher([LocalWorker()])
        futures = [batcher.submit("a", served_fake_model, GenerateRequest(text=LARGE_TEXT)) for _ in range(4)]
        await futures[0]
        return len(fake_model.batches)

    assert asyncio.run(count_batches_at_first_response()) == 1


def test_unstarted_batch_moves_to_another_worker(create_batcher, submit_texts, fake_model):
    batcher = create_batcher([FailingWorker(WorkerUnavailableError()), LocalWorker()])
    assert list(map(get_code, asyncio.run(submit_texts(batcher, "1234")))) == [repr(text) for text in "1234"]
    assert sorted(text for batch in fake_model.batches for text in batch) == list("1234")


def test_worker_exception_fails_only_its_batch(create_batcher, submit_texts, caplog):
    async def submit_twice():
        batcher = create_batcher([FailingWorker(MemoryError("out of memory"))])
        return [*await submit_texts(batcher, "1"), *await submit_texts(batcher, "2")]

    failed, succeeded = asyncio.run(submit_twice())
    assert (failed.status, get_code(succeeded)) == (500, "'2'")
    assert "out of memory" in caplog.text


def test_large_requests_do_not_starve_small_ones(run_while_blocked, fake_model):
    responses = run_while_blocked(lambda submit: [*map(submit, [LARGE_TEXT] * 5), submit("small")])
    assert list(map(get_code, responses)) == [repr(LARGE_TEXT)] * 5 + ["'small'"]
    assert fake_model.batches[1:4] == [[LARGE_TEXT], ["small"], [LARGE_TEXT]]


def test_full_queue_does_not_block_another_client(run_while_blocked, fake_model):
    def enqueue(submit):
        futures = [submit("many") for _ in range(batching.MAX_QUEUE_LENGTH)]
        with pytest.raises(QueueFullError):
            submit("overflow")
        futures.pop().cancel()
        return [*futures, submit("replacement"), submit("other", "b")]

    codes = list(map(get_code, run_while_blocked(enqueue)))
    assert codes == ["'many'"] * (batching.MAX_QUEUE_LENGTH - 1) + ["'replacement'", "'other'"]
    assert "other" in fake_model.batches[1]
    assert sum(map(len, fake_model.batches[1:])) == batching.MAX_QUEUE_LENGTH + 1


def test_full_queue_returns_429_until_a_client_disconnects(client, fake_model, monkeypatch):
    monkeypatch.setattr(batching, "MAX_TOTAL_QUEUED", 1)

    def start_request(text):
        connection, body = client.open_connection(), json.dumps({"text": text, "model": "fake"})
        connection.request("POST", "/api/generate", body.encode(), {"Content-Type": "application/json"})
        flush_server_events()
        return connection

    def flush_server_events():
        for _ in range(3):
            client.send_request("GET", "/api/models")

    blocked = start_request("block")
    assert fake_model.blocked.wait(60)
    cancelled = start_request("cancelled")
    rejection = client.read_response(start_request("rejected"))
    assert (rejection.status, rejection.headers["Retry-After"]) == (429, "1")
    cancelled.close()
    flush_server_events()
    accepted = start_request("accepted")
    fake_model.released.set()
    assert [client.read_response(connection).status for connection in (blocked, accepted)] == [200, 200]
    assert fake_model.batches == [["block"], ["accepted"]]
