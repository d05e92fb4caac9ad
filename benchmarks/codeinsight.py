"""How often a model answers a Stack Overflow request of CodeInsight correctly, judged by running its unit tests.

    python benchmarks/codeinsight.py [--split dev|test] [--model NAME|DIR] [--no-context] [--top N] [--misses FILE]

Reads codeinsight/SPLIT.jsonl in the directory $ASTGEN_DATA. An answer is the body of the function `test`, which returns
its last expression or the name last assigned; where that is None or absent, it returns its first parameter. The
arguments of the first test's call are the request's context. Needs numpy, pandas and `bwrap`.
"""

import argparse
import ast
import json
import os
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from everyday.sandbox import Sandbox, SandboxError

import astgen
from astgen.context.records import Context, ContextualRequest, Signature, Symbol
from astgen.errors import AstgenError, RequestError

HIGH_CONFIDENCE = 0.9
TEST_IMPORTS = "import collections, itertools, math, re\nimport numpy as np\nimport pandas as pd"
# Runs in the sandbox. It describes the arguments of the first call of `test`, and stops the test there.
CONTEXT_SCRIPT = """
import dataclasses as _dataclasses
from astgen.context.reader import read_context as _read_context
def test({parameters}):
    raise SystemExit(_dataclasses.asdict(_read_context(locals()))["symbols"])
try:
    exec({first_test!r})
except SystemExit as _exit:
    _symbols = _exit.code
"""


@dataclass(frozen=True)
class Task:
    question_id: int
    text: str
    parameters: str
    reference: str
    tests: list[str]

    def split_reference(self) -> tuple[str, str]:
        """Returns the statements of the reference outside `test`, and the body of `test`."""
        statements = ast.parse(self.reference).body
        [function] = [node for node in statements if isinstance(node, ast.FunctionDef) and node.name == "test"]
        return "\n".join(ast.unparse(node) for node in statements if node is not function), ast.unparse(
            ast.Module(function.body)
        )

    def format_setup(self) -> str:
        return f"{TEST_IMPORTS}\n{self.split_reference()[0]}"

    def format_tests(self) -> list[str]:
        """Returns each test as statements. A test that is one comparison becomes an assertion."""
        sources = []
        for source in self.tests:
            match ast.parse(source).body:
                case [ast.Expr(value)]:
                    sources.append(ast.unparse(ast.Assert(value)))
                case _:
                    sources.append(source)
        return sources


def find_result_expression(statements: list[ast.stmt]) -> str:
    """Returns the last expression of an answer, the name that it last assigns, or "None"."""
    if isinstance(statements[-1], ast.Expr):
        return ast.unparse(statements.pop())
    for statement in reversed(statements):
        match statement:
            case ast.Assign(targets=[*_, ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)):
                return name
            case ast.Assign():
                break
    return "None"


def format_function(parameters: str, code: str) -> str:
    """Returns the source of the function `test` with the answer `code` as its body."""
    [function] = ast.parse(f"def test({parameters}): pass").body
    assert isinstance(function, ast.FunctionDef)
    statements = ast.parse(code).body
    result = find_result_expression(statements)
    fallback = function.args.args[0].arg if function.args.args else "None"
    function.body = (
        statements + ast.parse(f"_result = {result}\nreturn {fallback} if _result is None else _result").body
    )
    return ast.unparse(function)


def read_task_context(task: Task, sandbox: Sandbox) -> Context:
    """Returns the description of the arguments in the first test of `task`."""
    script = CONTEXT_SCRIPT.format(parameters=task.parameters, first_test=task.tests[0])
    symbols = {}
    for name, fields in sandbox.evaluate(f"{task.format_setup()}\n{script}", "_symbols").items():
        fields["keys"] = tuple(fields["keys"])
        if fields["attributes"] is not None:
            fields["attributes"] = frozenset(fields["attributes"])
        if signature := fields["signature"]:
            signature |= {key: tuple(signature[key]) for key in ("positional", "keyword_only")}
            fields["signature"] = Signature(**signature | {"required": frozenset(signature["required"])})
        symbols[name] = Symbol(**fields)
    return Context(symbols)


def run_tests(task: Task, imports: Sequence[str], code: str, sandbox: Sandbox) -> str | None:
    """Returns the reason that the answer `code` fails a test of `task`, or None if it passes all of them."""
    source = "\n".join([*imports, format_function(task.parameters, code)])
    # The answer has its own globals, so that it cannot read the imports and variables of the tests.
    definition = f"exec({source!r}, _globals := {{}})\ntest = _globals['test']"
    return sandbox.run(task.format_setup(), [], "\n".join([definition, *task.format_tests()]), "True")


def check_references(tasks: list[Task], sandbox: Sandbox) -> bool:
    """Returns whether every reference passes its tests in the sandbox, as it is written."""
    failure_count = 0
    for task in tasks:
        if cause := sandbox.run(TEST_IMPORTS, [], "\n".join([task.reference, *task.format_tests()]), "True"):
            failure_count += 1
            print(f"question {task.question_id}: {cause}")
    print(f"references that pass: {len(tasks) - failure_count}/{len(tasks)}")
    return not failure_count


def evaluate_model(tasks: list[Task], sandbox: Sandbox, arguments: argparse.Namespace) -> None:
    """Prints the accuracy of the first answer, of the first `--top` answers, and of the confident first answers."""
    model = astgen.load(arguments.model)
    first_results, top_results, confident_results, misses = [], [], [], []
    for task in tasks:
        request = task.text if arguments.no_context else ContextualRequest(task.text, read_task_context(task, sandbox))
        try:
            candidates = list(model.candidates(request, top=arguments.top))
        except RequestError as error:
            first_results.append(False)
            top_results.append(False)
            misses.append(f"{task.text}\n    -> rejected: {error}\n")
            continue
        first, *others = candidates
        cause = run_tests(task, first.imports, first.code, sandbox)
        first_results.append(cause is None)
        top_results.append(
            cause is None or any(run_tests(task, other.imports, other.code, sandbox) is None for other in others)
        )
        if first.confidence >= HIGH_CONFIDENCE:
            confident_results.append(cause is None)
        if cause:
            misses.append(
                f"{task.text}\n    answer ({first.confidence:.2f}): {first.code!r}\n"
                f"    reference: {task.split_reference()[1]!r}\n    -> {cause}\n"
            )
    rows = {
        "right at the first try": first_results,
        f"right at confidence {HIGH_CONFIDENCE} or more": confident_results,
    }
    if arguments.top > 1:
        rows[f"right within {arguments.top}"] = top_results
    for label, results in rows.items():
        print(f"{label:<32}  {sum(results) / max(len(results), 1):6.1%}  {sum(results):>3}/{len(results)}")
    if arguments.misses:
        arguments.misses.write_text("\n".join(misses), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--model", default="python", metavar="NAME|DIR", help="a bundled model's name, or a directory")
    parser.add_argument("--no-context", action="store_true", help="give the model the request alone")
    parser.add_argument("--top", type=int, default=1, metavar="N", help="also report the accuracy within N answers")
    parser.add_argument("--misses", type=Path, metavar="FILE", help="write each miss of the dev split to FILE")
    parser.add_argument("--references", action="store_true", help="check the reference answers instead of a model")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", SyntaxWarning)  # some references have invalid escape sequences
    if arguments.misses and arguments.split != "dev":
        parser.error(f"--misses needs --split dev, not {arguments.split}")
    path = Path(os.environ.get("ASTGEN_DATA", "."), "codeinsight", f"{arguments.split}.jsonl")
    if not path.is_file():
        sys.exit(f"error: there is no {path}; set ASTGEN_DATA to the directory that holds codeinsight/")
    with path.open(encoding="utf-8") as lines:
        tasks = [Task(**json.loads(line)) for line in lines]
    try:
        with Sandbox([Path(astgen.__file__).parent]) as sandbox:
            if not arguments.references:
                evaluate_model(tasks, sandbox, arguments)
            elif not check_references(tasks, sandbox):
                sys.exit(1)
    except (AstgenError, SandboxError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
