"""The entry point of a worker process, and the protocol between it and the server.

Each message is one line of JSON on the process's standard input or output. Nothing is pickled.

1. The process loads the models and sends {"checksums": {path: digest}}, or sends {"error": message} and exits.
2. For each batch, the server sends {"model": name, "tools": ..., "requests": [...]}. The process sends an
   acknowledgement, `true`, before it runs the batch, and then a list of [status, body].
3. The process exits at the end of its input, so it never outlives the server.
"""

import json
import os
import sys
from contextlib import suppress
from typing import IO, Any

from astgen.errors import AstgenError
from astgen.web.catalog import compute_checksums
from astgen.web.config import WorkerConfig, initialize_worker
from astgen.web.inference import run_batch
from astgen.web.messages import ExplainRequest, GenerateRequest


def send_message(stream: IO[bytes], message: object) -> None:
    stream.write(f"{json.dumps(message)}\n".encode())
    stream.flush()


def receive_message(stream: IO[bytes]) -> Any:
    """Returns the next message. Raises EOFError if the other process closed `stream` before sending a complete one."""
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return json.loads(line)


def _serve_batches(config: WorkerConfig, input_stream: IO[bytes], output_stream: IO[bytes]) -> None:
    try:
        models_by_name = {served_model.name: served_model for served_model in initialize_worker(config)}
        checksums = compute_checksums(config.model_names, config.tools_path)
    except (AstgenError, OSError) as error:
        send_message(output_stream, {"error": str(error)})
        return
    send_message(output_stream, {"checksums": checksums})
    while True:
        batch = receive_message(input_stream)
        send_message(output_stream, True)
        requests = [
            (ExplainRequest if "candidate" in fields else GenerateRequest)(**fields) for fields in batch["requests"]
        ]
        for request in requests:
            request.tools = batch["tools"]
        send_message(output_stream, run_batch(models_by_name[batch["model"]], requests))


def main() -> None:
    # The protocol gets a separate descriptor, so that a library's output cannot corrupt it. The descriptor stays open
    # until the process exits, so that the server does not kill the process while it prints a traceback.
    descriptor = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt), open(descriptor, "wb", closefd=False) as output:
        _serve_batches(WorkerConfig(*json.loads(sys.argv[1])), sys.stdin.buffer, output)


if __name__ == "__main__":
    main()
