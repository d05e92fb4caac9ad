"""Load-tests an `astgen serve` that it starts on loopback. Run it on an idle Linux machine; it reads /proc.

python benchmarks/serving.py
python benchmarks/serving.py --model django --seconds 10 --top 5
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import astgen

DATASETS = {"atis": "atis_jia", "geo": "geo880_ccg"}


def load_requests(model: str) -> list:
    if model == "python":
        everyday = tomllib.loads((Path(__file__).parent / "everyday/dev.toml").read_text("utf-8"))
        return [request["text"] for request in everyday["request"]]
    dataset_spec = astgen.dataset(DATASETS.get(model, model))
    return [example.text for example in dataset_spec.examples("dev" if "dev" in dataset_spec.splits else "train")]


def encode_request(route: str, **question: object) -> bytes:
    body = json.dumps(question).encode()
    head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def run_client(port: int, messages: Iterator[bytes], latencies: list[float], errors: Counter[str]) -> None:
    """Sends `messages` on one keep-alive connection, as raw HTTP because it shares CPU cores with the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        for message in messages:
            started = time.perf_counter()
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            if head[9:12] == b"200" and b'"code"' in body:
                latencies.append(time.perf_counter() - started)
            else:
                errors[f"{head[9:12].decode()} {body[:80].decode()}"] += 1
    except (OSError, EOFError) as error:
        errors[f"lost a connection: {type(error).__name__}"] += 1
    finally:
        writer.close()


class Usage(NamedTuple):
    cpu_seconds: float
    resident_mb: float


def read_usage(pid: int) -> Usage:
    """Returns the total for a process and its descendants."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    memory = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    child_pids = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    children = [read_usage(int(child_pid)) for child_pid in child_pids]
    return Usage(
        seconds + sum(child.cpu_seconds for child in children), memory + sum(child.resident_mb for child in children)
    )


def format_latencies(latencies: Sequence[float]) -> str:
    if len(latencies) < 2:
        return "too few responses"
    percentiles = statistics.quantiles(latencies, n=100, method="inclusive")
    return f"median {1000 * percentiles[49]:.1f} ms, 99th percentile {1000 * percentiles[98]:.1f} ms"


async def measure_latency(port: int, texts: list, top: int) -> int:
    scenarios = {
        "small requests": [encode_request("generate", text=text, top=top) for text in texts[:200]],
        "playground requests": [encode_request("explain", text=text, top=5) for text in texts[:30]],
    }
    words = re.findall(r"[a-z]+", " ".join(map(str, texts)))
    for length in (100, 900):
        long_texts = [" ".join(islice(cycle(words), start, start + length)) for start in range(0, 5_000, 1_000)]
        long_texts = [{"description": text} for text in long_texts] if "NAME_END" in str(texts[0]) else long_texts
        scenarios[f"{length} words"] = [encode_request("generate", text=text, top=top) for text in long_texts]
    errors: Counter[str] = Counter()
    for name, messages in scenarios.items():
        latencies: list[float] = []
        await run_client(port, iter(messages), latencies, errors)
        print(f"one client, {name}: {format_latencies(latencies)}")
    print(f"errors: {errors.total()}", *errors.items())
    return errors.total()


async def measure_throughput(port: int, pid: int, texts: list, options: argparse.Namespace) -> int:
    messages = cycle([encode_request("generate", text=text, top=options.top) for text in texts])
    latencies: list[float] = []
    errors: Counter[str] = Counter()
    started, (cpu_before, memory), client_cpu = time.perf_counter(), read_usage(pid), time.process_time()

    def iterate_until_deadline() -> Iterator[bytes]:
        while time.perf_counter() - started < options.seconds:
            yield next(messages)

    clients = asyncio.gather(
        *(run_client(port, iterate_until_deadline(), latencies, errors) for _ in range(options.clients))
    )
    memory_samples = [memory]
    for _ in range(12):
        await asyncio.sleep(options.seconds / 12)
        memory_samples.append(read_usage(pid).resident_mb)
    await clients
    seconds, response_count = time.perf_counter() - started, max(len(latencies), 1)
    print(f"{options.clients} clients for {seconds:.0f} s: {len(latencies) / seconds:.0f} requests/s")
    print(f"latency: {format_latencies(latencies)}")
    cpu, client_cpu = read_usage(pid).cpu_seconds - cpu_before, time.process_time() - client_cpu
    server_ms, client_ms = 1000 * cpu / response_count, 1000 * client_cpu / response_count
    print(f"CPU time per request: server {server_ms:.2f} ms, clients {client_ms:.2f} ms")
    print(f"server's MB, every {options.seconds / 12:.1f} s:", *(f"{memory:.0f}" for memory in memory_samples))
    print(f"errors: {errors.total()}", *errors.items())
    return errors.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="python", help="a bundled model")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60.0)
    parser.add_argument("--top", type=int, default=1)
    parser.add_argument("--only", choices=("together", "alone"))
    options, server_arguments = parser.parse_known_args()  # such as --workers and --precision
    texts, errors = load_requests(options.model), 0
    arguments = [sys.executable, "-m", "astgen", "serve", "--port", "0", "--model", options.model, *server_arguments]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = urlsplit(server.stdout.readline()).port or sys.exit("the server did not start")
            if options.only != "alone":
                errors += asyncio.run(measure_throughput(port, server.pid, texts, options))
            if options.only != "together":
                errors += asyncio.run(measure_latency(port, texts, options.top))
        finally:
            server.terminate()
    sys.exit(1 if errors else 0)


if __name__ == "__main__":
    main()
