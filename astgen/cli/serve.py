"""`astgen serve`."""

import gc
import sys
from contextlib import ExitStack, suppress
from typing import Annotated

from typer import Option

from astgen.cli.options import Device, Precision, Tools
lazy from astgen.web import server
lazy from astgen.web.app import create_app
lazy from astgen.web.config import (
    WorkerConfig,
    choose_thread_count,
    choose_worker_count,
    initialize_worker,
    limit_threads,
)
lazy from astgen.web.workers import SupervisedWorker


def serve(
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="NAME|DIR", help="A model to serve; repeat it for more. By default, all bundled."),
    ] = None,
    tools: Tools = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")] = 8000,
    allowed_hosts: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", help="A host name that clients may use.")
    ] = None,
    threads: Annotated[int | None, Option(min=1, max=256, metavar="N", help="BLAS threads in each worker.")] = None,
    workers: Annotated[
        int | None,
        Option(min=1, max=64, metavar="N", help="Worker processes. By default 2, or 1 on one core or a GPU."),
    ] = None,
    device: Device = "cpu",
    precision: Precision = "float32",
) -> None:
    """Serve a JSON API and a playground page."""
    worker_count = workers or choose_worker_count(device)
    config = WorkerConfig(models or (), device, precision, None if tools is None else str(tools))
    with server.create_listener(host, port) as listener, suppress(KeyboardInterrupt), ExitStack() as stack:
        if thread_count := threads or choose_thread_count(worker_count):
            limit_threads(thread_count)
        extra_workers = [stack.enter_context(SupervisedWorker(config)) for _ in range(worker_count - 1)]
        catalog = initialize_worker(config)
        for worker in extra_workers:
            worker.wait_until_ready()
        app = create_app(catalog, [host, *(allowed_hosts or ())], extra_workers)
        gc.freeze()  # also the models that `create_app` loaded
        if not server.is_loopback(listener):
            print("note: other machines can reach this server, and it has no authentication", file=sys.stderr)
        model_names = ", ".join(served_model.summary.name for served_model in catalog)
        print(f"Serving {model_names}. Ctrl-C stops it.", file=sys.stderr)
        print(server.get_url(listener), flush=True)
        server.create_http_server(app).run([listener])
