"""The workers that run batches. Search holds the GIL, so each worker after the first is a separate process."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, Self

from astgen.errors import AstgenError
from astgen.web import worker_main
from astgen.web.catalog import ServedModel
from astgen.web.config import WorkerConfig
from astgen.web.inference import INTERNAL_ERROR, EncodedResponse, run_batch
from astgen.web.messages import GenerateRequest
from astgen.web.worker_main import receive_message, send_message

MIN_RESTART_DELAY_SECONDS = 0.25
MAX_RESTART_DELAY_SECONDS = 60.0
STABLE_UPTIME_SECONDS = 30.0  # a process that was ready for this long resets the restart delay

_logger = logging.getLogger(__name__)


class WorkerUnavailableError(Exception):
    """The worker did not start the batch, so another worker can safely run it."""


class Worker(Protocol):
    @property
    def is_ready(self) -> bool:
        """Whether the worker has its models loaded."""

    def run_batch(self, served_model: ServedModel, requests: Sequence[GenerateRequest]) -> list[EncodedResponse]:
        """Blocks until each request has a response, or raises WorkerUnavailableError."""


class LocalWorker:
    """Runs batches in the server's process."""

    is_ready = True

    def run_batch(self, served_model: ServedModel, requests: Sequence[GenerateRequest]) -> list[EncodedResponse]:
        return run_batch(served_model, requests)


class WorkerProcess:
    """One child process with its own copy of the models. `worker_main` describes the protocol."""

    def __init__(self, config: WorkerConfig) -> None:
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", worker_main.__name__, json.dumps(config)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C reaches only the server, which finishes its pending requests
        )
        assert self.popen.stdin
        assert self.popen.stdout
        self._input, self._output = self.popen.stdin, self.popen.stdout
        self._pipe_lock = threading.Lock()

    def wait_until_loaded(self) -> dict[str, str]:
        """Returns the checksums of the model files. Raises AstgenError if the process could not load them."""
        try:
            with self._pipe_lock:
                message = receive_message(self._output)
        except EOFError, ValueError:
            self.close()
            message = {"error": f"it exited with status {self.popen.returncode}"}
        if "error" in message:
            raise AstgenError(f"worker process {self.popen.pid} could not load the models: {message['error']}")
        return dict(message["checksums"])

    def run_batch(self, served_model: ServedModel, requests: Sequence[GenerateRequest]) -> list[EncodedResponse]:
        batch = {
            "model": served_model.name,
            "tools": requests[0].tools,
            "requests": [request.model_dump(exclude={"tools"}) for request in requests],
        }
        with self._pipe_lock:
            try:
                send_message(self._input, batch)
                receive_message(self._output)
            except EOFError, OSError, ValueError:
                self._kill_process()
                raise WorkerUnavailableError from None
            try:
                return [EncodedResponse(*fields) for fields in receive_message(self._output)]
            except EOFError, OSError, ValueError:
                # No retry: the batch may have caused the crash, and could then crash the server's process too.
                _logger.error("worker process %d exited during a batch of %d requests", self.popen.pid, len(requests))
                self._kill_process()
                return [INTERNAL_ERROR] * len(requests)

    def close(self) -> None:
        """Kills the process if it is running, and closes its pipes."""
        self._kill_process()
        with self._pipe_lock, suppress(OSError):  # closing the input flushes it, which fails on a broken pipe
            self._output.close()
            self._input.close()

    def _kill_process(self) -> None:
        self.popen.kill()
        self.popen.wait()


class SupervisedWorker:
    """Runs batches in a WorkerProcess, and replaces the process whenever it exits, whether busy or idle.

    Restarts use exponential backoff, so a process that cannot start, or that keeps crashing, costs little CPU time.
    """

    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._checksums: dict[str, str] = {}
        self._process = WorkerProcess(config)
        self._ready_process: WorkerProcess | None = None
        self._spawn_lock = threading.Lock()  # prevents a restart from racing with __exit__
        self._stop_requested = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise_process, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._spawn_lock:
            self._stop_requested.set()
            self._process.close()
        if self._supervisor.is_alive():
            self._supervisor.join()

    @property
    def pid(self) -> int:
        """The ID of the most recently started process."""
        return self._process.popen.pid

    @property
    def is_ready(self) -> bool:
        process = self._ready_process
        return process is not None and process.popen.returncode is None

    def wait_until_ready(self) -> None:
        """Waits for the first process, then starts supervision. Raises AstgenError if it cannot load the models."""
        self._checksums = self._process.wait_until_loaded()
        self._ready_process = self._process
        self._supervisor.start()

    def run_batch(self, served_model: ServedModel, requests: Sequence[GenerateRequest]) -> list[EncodedResponse]:
        process = self._ready_process
        if process is None:
            raise WorkerUnavailableError
        return process.run_batch(served_model, requests)

    def _supervise_process(self) -> None:
        delay = MIN_RESTART_DELAY_SECONDS
        while True:
            ready_time = time.monotonic()
            status = self._process.popen.wait()
            self._ready_process = None
            if time.monotonic() - ready_time >= STABLE_UPTIME_SECONDS:
                delay = MIN_RESTART_DELAY_SECONDS
            failure: str | None = f"worker process {self.pid} exited with status {status}"
            while failure:
                self._process.close()
                if self._stop_requested.is_set():
                    return
                _logger.warning("%s; starting a replacement in %g s", failure, delay)
                self._stop_requested.wait(delay)
                delay = min(2 * delay, MAX_RESTART_DELAY_SECONDS)
                failure = self._start_replacement()

    def _start_replacement(self) -> str | None:
        """Returns the reason for a failure, or None once the new process is ready."""
        try:
            with self._spawn_lock:
                if self._stop_requested.is_set():
                    return "the server is stopping"
                self._process = WorkerProcess(self._config)
            checksums = self._process.wait_until_loaded()
        except (AstgenError, OSError) as error:
            return str(error)
        # All workers must serve the same weights, or a response would depend on which worker ran the request.
        if differences := checksums.items() ^ self._checksums.items():
            paths = ", ".join(sorted({path for path, _ in differences}))
            return f"worker process {self.pid} was stopped, because files changed after the server loaded them: {paths}"
        self._ready_process = self._process
        return None
