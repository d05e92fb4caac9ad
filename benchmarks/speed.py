"""Times training and decoding on a dataset, through the API and the command line. Run it on an idle machine.

python benchmarks/speed.py django decoding
python benchmarks/speed.py django training --minutes 1 --set width=160
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import astgen
from astgen.transition import Constraints, TransitionSystem


def measure_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure_median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    return statistics.median(measure_seconds(work) for _ in range(repeats))


def run_command(*arguments: object) -> tuple[str, int]:
    """What an `astgen` command writes to standard error, and its peak memory in MB."""
    # A child's peak starts from its parent's, so a small process stands between.
    launch = "import os, subprocess as s, sys; print(os.wait4(s.Popen(sys.argv[1:], stdout=s.DEVNULL).pid, 0)[1:])"
    argv = [sys.executable, "-S", "-c", launch, sys.executable, "-m", "astgen", *map(str, arguments)]
    finished = subprocess.run(argv, capture_output=True, text=True, check=True)
    if not finished.stdout.startswith("(0,"):
        sys.exit(finished.stderr)
    return finished.stderr, int(re.findall(r"ru_maxrss=(\d+)", finished.stdout)[0]) // 1024


def read_requests(options: argparse.Namespace) -> list[str]:
    return [str(example.text) for example in astgen.dataset(options.dataset).examples(options.split)]


def time_file(options: argparse.Namespace) -> None:
    texts, count = read_requests(options), options.count
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "requests.txt")).write_text(
            "\n".join((texts * -(-count // len(texts)))[:count]), "utf-8"
        )
        started = time.perf_counter()
        _, peak = run_command(
            "generate", "--input", path, "--model", options.model, "--min-confidence", 0, "--device", options.device
        )
    print(f"--input, start-up included: {count / (time.perf_counter() - started):.0f} of {count:,} a second, {peak} MB")


def time_training(options: argparse.Namespace) -> None:
    """The whole command's time, and the test score that it buys."""
    with tempfile.TemporaryDirectory() as directory:
        started = time.perf_counter()
        settings = [f"--set={setting}" for setting in options.set]
        log, peak = run_command(
            "train",
            options.dataset,
            "--minutes",
            options.minutes,
            "--seed",
            options.seed,
            "--device",
            options.device,
            "--out",
            directory,
            *settings,
        )
        seconds = time.perf_counter() - started
        exact = astgen.evaluate(directory, options.dataset, options.split).exact
    size, speed = re.findall(r"[0-9.]+M parameters", log)[0], re.findall(r"[0-9]+ examples/s", log)[-1]
    print(f"training {size}: {speed}, {seconds:.1f} s in all, {peak} MB, {exact:.1f} exact")


def time_decoding(options: argparse.Namespace) -> None:
    model, texts = astgen.load(options.model, options.device, options.precision), read_requests(options)
    print(f"generate_batch: {len(texts) / measure_median_seconds(lambda: model.generate_batch(texts)):.0f} requests/s")
    latencies = [measure_seconds(lambda text=text: model.generate(text, min_confidence=0)) for text in texts[:600]]
    print(f"generate: median {1000 * statistics.median(latencies):.1f} ms")


def time_others(options: argparse.Namespace) -> None:
    """The other ways to use a model, and a request at the limit of length."""
    model, texts = astgen.load(options.model, options.device, options.precision), read_requests(options)
    workloads: dict[str, Callable[[], object]] = {
        "all 5 candidates": lambda: list(model.stream(texts, top=5)),
        "sampling": lambda: list(model.stream_samples(texts, 1, 1.0, 0)),
        "evaluate": lambda: astgen.evaluate(model, options.dataset, options.split),
    }
    for name, work in workloads.items():
        print(f"{name}: {len(texts) / measure_median_seconds(work, 1):.0f} requests/s")
    if not model.vocabulary.tokenizer.components:
        long = " ".join(re.findall(r"[a-z]+", " ".join(texts))[:1_000])
        seconds = measure_seconds(lambda: model.generate(long, min_confidence=0))
        print(f"one request of 1,000 tokens: {1000 * seconds:.0f} ms")


def time_start(options: argparse.Namespace) -> None:
    first = ("generate", read_requests(options)[0], "--model", options.model, "--min-confidence", "0")
    workloads = {
        "--help": ("-m", "astgen", "--help"),
        "actions": ("-m", "astgen", "actions", "sorted(my_list, reverse=True)"),
        "import numpy": ("-c", "import numpy"),
        "a first answer": ("-m", "astgen", *first),
    }
    # In turn, so that a change in the machine's speed touches all.
    runs = [
        [
            measure_seconds(lambda argv=argv: subprocess.run([sys.executable, *argv], capture_output=True, check=True))
            for argv in workloads.values()
        ]
        for _ in range(5)
    ]
    for name, seconds in zip(workloads, zip(*runs, strict=True), strict=True):
        print(f"{name}: {statistics.median(seconds):.2f} s")
    print(f"peak memory of a first answer: {run_command(*first)[1]} MB")


def time_constraints(options: argparse.Namespace) -> None:
    """What the guarantee costs: the same search with the grammar alone, and no last check."""
    model, texts = astgen.load(options.model), read_requests(options)
    language = model.language
    guarded = language.system
    bare = TransitionSystem(language.grammar, Constraints(guarded.constraints.primitives))
    ratios = []
    for _ in range(7):
        language.system, language.is_well_formed = bare, lambda _: True
        without = measure_seconds(lambda: model.generate_batch(texts))
        language.system = guarded
        del language.is_well_formed
        ratios.append(measure_seconds(lambda: model.generate_batch(texts)) / without)
    print(f"constraints and the last check add {100 * (statistics.median(ratios) - 1):.1f}% to generate_batch")


if __name__ == "__main__":
    checks = {name.removeprefix("time_"): check for name, check in dict(globals()).items() if name.startswith("time_")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("checks", nargs="+", choices=checks)
    parser.add_argument("--model", help="by default, the bundled model with the dataset's name")
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=100_000, help="of the requests in the file")
    parser.add_argument("--minutes", type=float, default=1.0, help="of training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of training")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32", help="to decode in")
    arguments = parser.parse_args()
    arguments.model = arguments.model or arguments.dataset
    for name in arguments.checks:
        checks[name](arguments)
