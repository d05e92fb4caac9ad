import http.client
import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from astgen.cli.serve import serve
from astgen.errors import AstgenError
from astgen.web.server import create_listener


@contextmanager
def start_server(*options, cpus=None):
    """Yields the process of `astgen serve` and its URL."""

    def prepare_process():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit SIG_IGN
        if cpus:
            os.sched_setaffinity(0, cpus)

    arguments = [sys.executable, "-m", "astgen", "serve", "--model", "geo", "--port", "0", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = {"ASTGEN_DATA": str(Path(__file__).parent)} | os.environ  # so that no facts are downloaded
    with subprocess.Popen(arguments, preexec_fn=prepare_process, env=environment, **pipes) as process:
        try:
            yield process, urlsplit(process.stdout.readline())
        finally:
            process.kill()


def generate_code(url):
    assert url.hostname == "127.0.0.1"
    with closing(http.client.HTTPConnection(url.hostname, url.port, timeout=60)) as connection:
        body = '{"text": "Which states border Texas?"}'
        connection.request("POST", "/api/generate", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["candidates"][0]["code"]


def test_server_runs_on_loopback_until_interrupted():
    with start_server("--workers", "2") as (process, url):
        assert "texas:s" in generate_code(url)
        process.send_signal(signal.SIGINT)
        # The worker inherits stderr, so this also waits for it to exit.
        assert process.communicate(timeout=60) == ("", "Serving geo. Ctrl-C stops it.\n")
        assert process.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity and /proc")
def test_server_restricted_to_one_cpu_starts_no_extra_worker():
    with start_server(cpus={min(os.sched_getaffinity(0))}) as (process, url):
        assert "texas:s" in generate_code(url)
        assert Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text() == ""


def test_help_imports_neither_fastapi_nor_torch():
    arguments = [sys.executable, "-X", "importtime", "-m", "astgen", "serve", "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"fastapi", "uvicorn", "torch"}


def test_error_names_a_port_in_use():
    with create_listener("127.0.0.1", 0) as listener:
        _, port = listener.getsockname()
        with pytest.raises(AstgenError, match=f"port {port} is in use; choose another with --port"):
            serve(port=port)
