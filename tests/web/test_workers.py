import asyncio
import json
import os
import shutil
import signal
import sys
import time
from contextlib import closing
from itertools import pairwise
from types import ModuleType

import pytest

import astgen
from astgen.web import workers
from astgen.web.batching import Batcher
from astgen.web.catalog import load_catalog
from astgen.web.config import WorkerConfig
from astgen.web.messages import ExplainRequest, GenerateRequest
from astgen.web.workers import LocalWorker, SupervisedWorker, WorkerProcess, WorkerUnavailableError

REQUEST = GenerateRequest(text="as in x")
CRASHING_WORKER = """
import os
from astgen.web import worker_main

def run_batch(served_model, requests, run_original=worker_main.run_batch):
    os.write(1, b"output of a native library\\n")
    return os._exit(3) if requests[0].text == "crash" else run_original(served_model, requests)

worker_main.run_batch = run_batch
worker_main.main()
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def get_code(response):
    assert response.status == 200, response.body
    return json.loads(response.body)["candidates"][0]["code"]


@pytest.fixture(scope="module")
def trained_directory(tmp_path_factory):
    """A CCG model, which trains and loads quickly."""
    directory = tmp_path_factory.mktemp("trained")
    rows = [(f"{kind}s in {city}", f"(count $0 (and ({kind} $0) (in $0 {city}:c)))") for kind in "ab" for city in "xy"]
    astgen.train(data=rows, language="lambda", decoder="ccg", out=directory, quiet=True)
    return directory


@pytest.fixture
def model_directory(trained_directory, tmp_path):
    return shutil.copytree(trained_directory, tmp_path / "model")


@pytest.fixture
def config(model_directory):
    return WorkerConfig([str(model_directory)])


@pytest.fixture
def served_model(config):
    [served_model] = load_catalog(config.model_names)
    return served_model


@pytest.fixture
def expected_code(served_model):
    return served_model.model.generate(REQUEST.text).code


@pytest.fixture
def worker(config):
    with SupervisedWorker(config) as worker:
        worker.wait_until_ready()
        yield worker


def test_worker_process_matches_local_worker_and_exits_at_end_of_input(config, served_model, expected_code):
    requests = [REQUEST, ExplainRequest(text="bs in\ny é"), GenerateRequest(text=""), GenerateRequest(text={"a": 1})]
    with closing(WorkerProcess(config)) as process:
        process.wait_until_loaded()
        responses = process.run_batch(served_model, requests)
        process.popen.stdin.close()
        assert process.popen.wait(60) == 0
        with pytest.raises(WorkerUnavailableError):
            process.run_batch(served_model, [REQUEST])
    assert responses == LocalWorker().run_batch(served_model, requests)
    assert [response.status for response in responses] == [200, 200, 422, 422]
    assert get_code(responses[0]) == expected_code
    assert json.loads(responses[1].body)["explanation"]["tree"]


def test_idle_worker_is_replaced_without_a_request(worker, served_model, expected_code):
    for signal_number in (signal.SIGKILL, signal.SIGTERM):
        pid = worker.pid
        os.kill(pid, signal_number)
        wait_until(lambda pid=pid: worker.pid != pid and worker.is_ready)
        assert [*map(get_code, worker.run_batch(served_model, [REQUEST]))] == [expected_code]


def test_exit_of_idle_worker_fails_no_request(worker, served_model, expected_code):
    async def submit_requests():
        batcher = Batcher([worker, LocalWorker()])
        futures = [batcher.submit("a", served_model, REQUEST) for _ in range(4)]
        os.kill(worker.pid, signal.SIGKILL)
        return await asyncio.gather(*futures)

    assert [*map(get_code, asyncio.run(submit_requests()))] == [expected_code] * 4


def test_crash_fails_only_the_running_batch(config, served_model, expected_code, tmp_path, monkeypatch, caplog):
    (tmp_path / "crashing_worker.py").write_text(CRASHING_WORKER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(workers, "worker_main", ModuleType("crashing_worker"))
    with SupervisedWorker(config) as worker:
        worker.wait_until_ready()
        responses = worker.run_batch(served_model, [GenerateRequest(text="crash"), REQUEST])
        assert [response.status for response in responses] == [500, 500]
        wait_until(lambda: worker.is_ready)
        assert [*map(get_code, worker.run_batch(served_model, [REQUEST]))] == [expected_code]
    assert "exited with status 3" in caplog.text
    with pytest.raises(ProcessLookupError):
        os.kill(worker.pid, 0)


def test_failed_restarts_back_off_until_one_succeeds(worker, served_model, expected_code, monkeypatch, caplog):
    monkeypatch.setattr(workers, "MAX_RESTART_DELAY_SECONDS", 1.0)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/missing/python")
        os.kill(worker.pid, signal.SIGKILL)
        wait_until(lambda: len(caplog.records) >= 4)
        assert not worker.is_ready
    records = caplog.records[:4]
    assert [record.args[-1] for record in records] == [0.25, 0.5, 1.0, 1.0]
    assert all(later.created - earlier.created >= 0.9 * earlier.args[-1] for earlier, later in pairwise(records))
    wait_until(lambda: worker.is_ready)
    assert [*map(get_code, worker.run_batch(served_model, [REQUEST]))] == [expected_code]


def test_replacement_rejects_a_changed_or_missing_model(worker, model_directory, caplog):
    with (model_directory / "lexicon.lex").open("a") as lexicon:
        lexicon.write("\n// edited\n")
    os.kill(worker.pid, signal.SIGKILL)
    wait_until(lambda: "files changed after the server loaded them" in caplog.text)
    assert "lexicon.lex" in caplog.text
    shutil.rmtree(model_directory)
    wait_until(lambda: "could not load the models" in caplog.text)
    assert not worker.is_ready


def test_startup_error_names_the_model(tmp_path):
    config = WorkerConfig([str(tmp_path / "absent")])
    with SupervisedWorker(config) as worker, pytest.raises(astgen.AstgenError, match=r"could not load.*absent"):
        worker.wait_until_ready()
