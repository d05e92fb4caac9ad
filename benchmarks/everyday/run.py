"""How often a model's first answer to an everyday request does what was asked, judged by running it.

    python benchmarks/everyday/run.py [--split dev|test] [--model NAME|DIR] [--references] [--misses]

A request's `setup` runs first, then the answer's imports, then the answer. Its `check` must then be true, with `result`
as the answer's value if it is one expression (else None) and `printed` as its output. Needs numpy, pandas and `bwrap`.
"""

import argparse
import ast
import math
import statistics
import sys
import time
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sandbox import Sandbox, SandboxError

lazy import astgen
lazy from astgen.errors import AstgenError, RequestError

ALIASES = {"np": "import numpy as np", "pd": "import pandas as pd"}
PACKAGES_WITH_SUBMODULES = {"concurrent", "urllib", "xml"}  # importing one of these does not import its modules
EMPTY_ANSWERS = ("None", "pass")


@dataclass(frozen=True)
class Request:
    topic: str
    text: str
    reference: str
    check: str
    setup: str = ""


def read_requests(path: Path) -> list[Request]:
    return [Request(**entry) for entry in tomllib.loads(path.read_text(encoding="utf-8"))["request"]]


def find_reference_imports(request: Request) -> list[str]:
    """Returns the import statements for the modules that `request.reference` uses."""
    reference = list(ast.walk(ast.parse(request.reference)))
    # Plain variables such as `queue` and `numbers` are also the names of standard modules.
    bound_names = set()
    for node in (*ast.walk(ast.parse(request.setup)), *reference):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                bound_names.add(name)
            case ast.alias():
                bound_names.add(node.asname or node.name)
    lines = set()
    for node in reference:
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if name not in bound_names:
                if name in ALIASES:
                    lines.add(ALIASES[name])
                elif name in sys.stdlib_module_names:
                    lines.add(f"import {name}.{attribute}" if name in PACKAGES_WITH_SUBMODULES else f"import {name}")
    return sorted(lines)


def print_failure(request: Request, code: str, cause: str) -> None:
    print(f"[{request.topic}] {request.text}")
    for line in code.splitlines():
        print(f"    {line}")
    print(f"    -> {cause}")


def check_references(requests: list[Request], sandbox: Sandbox) -> bool:
    """Returns whether every check accepts its reference and rejects each of EMPTY_ANSWERS."""
    failure_count = vacuous_count = 0
    for request in requests:
        if cause := sandbox.run(request.setup, find_reference_imports(request), request.reference, request.check):
            failure_count += 1
            print_failure(request, request.reference, cause)
        accepted_answers = [
            code for code in EMPTY_ANSWERS if sandbox.run(request.setup, [], code, request.check) is None
        ]
        if accepted_answers:
            vacuous_count += 1
            print_failure(request, "\n".join(accepted_answers), "passes the check while doing nothing")
    total = len(requests)
    print(f"references that pass: {total - failure_count}/{total}")
    print(f"checks that reject `None` and `pass`: {total - vacuous_count}/{total}")
    return not failure_count and not vacuous_count


def evaluate_model(requests: list[Request], sandbox: Sandbox, model_name: str, print_misses: bool) -> None:
    """Prints the model's accuracy for each topic, and its latency."""
    try:
        model = astgen.load(model_name)
    except AstgenError as error:
        sys.exit(f"error: {error}")
    # All answers are generated before any is run, so that the sandbox does not affect the latencies.
    answers: list[astgen.Candidate | RequestError] = []
    latencies = []
    for request in requests:
        start_time = time.perf_counter()
        try:
            answers.append(model.generate(request.text, min_confidence=0))
        except RequestError as error:
            answers.append(error)
        latencies.append(1000 * (time.perf_counter() - start_time))

    correct_counts: Counter[str] = Counter()
    for request, answer in zip(requests, answers, strict=True):
        if isinstance(answer, RequestError):
            if print_misses:
                print_failure(request, "", f"refused: {answer}")
        elif (cause := sandbox.run(request.setup, answer.imports, answer.code, request.check)) is None:
            correct_counts[request.topic] += 1
        elif print_misses:
            print_failure(
                request, "\n".join([*answer.imports, answer.code]), f"{cause} (confidence {answer.confidence:.2f})"
            )

    totals = Counter(request.topic for request in requests)
    rows = [("right at the first try", correct_counts.total(), totals.total())]
    rows += [(f"  {topic}", correct_counts[topic], total) for topic, total in totals.items()]
    width = max(len(label) for label, _, _ in rows)
    for label, count, total in rows:
        print(f"{label:<{width}}  {count / total:6.1%}  {count:>3}/{total}")
    p95_latency = sorted(latencies)[math.ceil(0.95 * len(latencies)) - 1]
    print(f"latency: median {statistics.median(latencies):.1f} ms, 95th percentile {p95_latency:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--model", default="python", metavar="NAME|DIR", help="a bundled model's name, or a directory")
    parser.add_argument("--references", action="store_true", help="check the reference answers instead of a model")
    parser.add_argument("--misses", action="store_true", help="list each miss with its code and its cause")
    arguments = parser.parse_args()
    path = Path(__file__).with_name(f"{arguments.split}.toml")
    if not path.is_file():
        sys.exit(f"error: there is no {path}")
    requests = read_requests(path)
    try:
        with Sandbox() as sandbox:
            if not arguments.references:
                evaluate_model(requests, sandbox, arguments.model, arguments.misses)
            elif not check_references(requests, sandbox):
                sys.exit(1)
    except SandboxError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
