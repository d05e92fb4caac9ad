"""Checks the guarantee at full size. Each check returns whether it failed.

python benchmarks/guarantee.py stdlib
python benchmarks/guarantee.py walks --count 100000
python benchmarks/guarantee.py logic --count 10000
python benchmarks/guarantee.py decodes --count 10000
python benchmarks/guarantee.py context --count 10000
"""

import argparse
import ast
import platform
import sysconfig
import time
import tokenize
import warnings
from pathlib import Path
from random import Random
from typing import NamedTuple

lazy from context_checker import COLUMNS, NAMES, create_namespace, find_violations

import astgen
from astgen.context.reader import read_context
from astgen.context.records import Context, ContextualRequest
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages import language
from astgen.languages.base import SAMPLE_BUDGET
from astgen.languages.logic import PlainLambda, TypedLambda
from astgen.model.neural import NeuralModel
from astgen.nn.config import NetworkConfig
from astgen.nn.network import create_random_network
from astgen.semantics import Subtypes, type_of
from astgen.transition import REDUCE, ApplyRule, GenToken, complete_derivation, sample_derivation

_MAX_REJECTED_FRACTION = 0.001  # of decoded trees that may pass the constraints and fail the compile check
_ATTRIBUTES = "head copy groupby sort_values drop merge upper split append sum shape path join sqrt zeros".split()  # noqa: SIM905
_KEYWORDS = ("by", "on", "columns", "key", "item", "y")
_LIBRARY_NAMES = ("len", "sorted", "math", "os", "pd", "re", "Counter")
# Uniform draws would seldom build the chains of calls and subscripts that the rules are about.
_CONSTRUCTOR_WEIGHTS = {"Name": 40, "Call": 20, "Subscript": 20, "Str": 20, "Attribute": 10, "Expr": 10, "Assign": 5}


class _Timing(NamedTuple):
    action_count: int
    seconds: float


def list_stdlib_files() -> list[Path]:
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(path for path in root.rglob("*.py") if "site-packages" not in path.parts)


def check_stdlib(stride: int) -> bool:
    python = language("python")
    timings: list[_Timing] = []
    failure_count = 0
    for path in list_stdlib_files()[::stride]:
        try:
            with tokenize.open(path) as file:
                source = file.read()
            compile(source, str(path), "exec", dont_inherit=True)
        except SyntaxError, ValueError:
            continue
        start_time = time.process_time()
        try:
            actions = python.actions(python.parse(source))
            printed = python.render(python.replay(actions))
            timings.append(_Timing(len(actions), time.process_time() - start_time))
            if ast.dump(ast.parse(printed)) != ast.dump(ast.parse(source)):
                raise CodeError("the printed code parses to a different tree")
        except (CodeError, SyntaxError) as error:
            failure_count += 1
            print(f"{path}: {error}", flush=True)
    print(f"{len(timings)} files, {sum(count for count, _ in timings):,} actions, {failure_count} failures")
    for min_count, max_count in ((100, 1_000), (1_000, 10_000), (10_000, 1_000_000)):
        if bucket := [timing for timing in timings if min_count <= timing.action_count < max_count]:
            seconds = sum(timing.seconds for timing in bucket) / sum(timing.action_count for timing in bucket)
            print(f"  {min_count:,} to {max_count:,} actions: {1e6 * seconds:.1f} microseconds per action")
    return failure_count > 0


def check_walks(count: int, seed: int) -> bool:
    python, rng = language("python"), Random(seed)
    rejected_count = action_count = 0
    reached_constructors = set()
    for _ in range(count):
        state = sample_derivation(python.system, rng, SAMPLE_BUDGET)
        action_count += state.step_count
        reached_constructors.update(node.constructor for node in state.tree.nodes())
        code = python.render(state.tree)
        if not python.is_well_formed(code):
            rejected_count += 1
            print(f"the compile check rejected: {code!r}", flush=True)
    print(f"{count:,} walks of {action_count / count:.0f} actions on average; {rejected_count} do not compile")
    print(f"  never reached: {sorted(set(python.grammar.constructors) - reached_constructors)}")
    return rejected_count > 0


def check_logic(count: int, seed: int) -> bool:
    """Samples each logic language under the signature of a dataset."""
    failure_count = 0
    for name in ("atis", "atis_jia", "geo880_ccg", "geo880_jia", "overnight_calendar"):
        dataset_spec, rng = astgen.dataset(name), Random(seed)
        logic = language(dataset_spec.language)
        trees = (logic.parse(example.code) for example in dataset_spec.examples("train"))
        logic = logic.fit_to_trees(trees, [dataset_spec.fetch_file(path).read_text() for path in dataset_spec.ontology])
        invalid_count = 0
        for _ in range(count):
            tree = logic.sample(rng, 60)
            is_open = isinstance(logic, PlainLambda) and logic.term(tree).free_variables
            invalid_count += bool(is_open or logic.parse(logic.render(tree)) != tree)
            if isinstance(logic, TypedLambda):
                type_of(logic.term(tree), Subtypes(logic.signature.parents))
        print(f"{logic.name} ({name}): {count:,} walks, {invalid_count} open or parsed to a different tree", flush=True)
        failure_count += invalid_count
    return failure_count > 0


def check_decodes(count: int, seed: int) -> bool:
    """Decodes Django's requests with 100 sets of random weights: half by beam search, half by sampling."""
    trained, rng = astgen.load("django"), Random(seed)
    requests = [example.text for example in astgen.dataset("django").examples("train")]
    rejected_count = closed_count = invalid_count = 0
    for index in range(100):
        config = NetworkConfig(width=32, heads=2, encoder_layers=1, decoder_layers=1)
        network = create_random_network(config, trained.vocabulary, seed * 100 + index, scale=1 + index % 5)
        model = NeuralModel(trained.language, network, max_steps=60)
        texts = rng.sample(requests, count // 100)
        for [best] in (
            model.stream_samples(texts, 1, 1.0, index) if index % 2 else model.stream(texts, min_confidence=0)
        ):
            invalid_count += not model.language.is_well_formed(best.code)
            closed_count += best.closed_early
        rejected_count += model.caught
    print(f"{count:,} decodes: {invalid_count} ill-formed, {closed_count:,} closed early")
    print(f"  the compile check rejected {rejected_count}")
    return invalid_count > 0 or rejected_count > _MAX_REJECTED_FRACTION * count


def sample_tree(python: astgen.Language, context: Context, rng: Random, max_steps: int = 60) -> Tree:
    """A random derivation under `context`, from tokens that are often legal and often not."""
    state = python.start_state(context)
    while state.tree is None:
        slot = state.frame.slot
        if slot.field.type == "dotted":
            names = rng.choices((*NAMES, *_LIBRARY_NAMES), k=20)
            tokens = [".".join([name, *rng.sample([*_ATTRIBUTES, *COLUMNS], rng.randrange(3))]) for name in names]
        elif slot.field.type == "identifier":
            tokens = [*NAMES, *_ATTRIBUTES, *_KEYWORDS]
        else:
            tokens = [*COLUMNS, *slot.primitive.examples[:2]] if slot.primitive else []
        weights = {GenToken(token): 1.0 for token in tokens}
        weights |= {ApplyRule(name): _CONSTRUCTOR_WEIGHTS.get(name, 1.0) for name in slot.rules}
        weights[REDUCE] = sum(weights.values()) * (1.5 if state.frame.item_count else 0.7)
        actions = sorted(weights, key=lambda action: rng.expovariate(weights[action]))
        successors = filter(None, (python.system.try_apply(state, action) for action in actions))
        successor = next((successor for successor in successors if successor.min_total_steps <= max_steps), None)
        state = successor or complete_derivation(python.system, state, max_steps, python.accepts_tree)
    return state.tree


def check_context(count: int, seed: int) -> bool:
    """Judges `count` decodes with random weights, and as many random derivations, each under a random context."""
    trained, python, rng = astgen.load("python"), language("python"), Random(seed)
    config = NetworkConfig(width=32, heads=2, encoder_layers=1, decoder_layers=1)
    words = [*NAMES, *_ATTRIBUTES, *_LIBRARY_NAMES, *map(repr, COLUMNS)]
    decode_failure_count = walk_failure_count = closed_count = 0

    def has_violation(code: str, imports: list[str], namespace: dict[str, object]) -> bool:
        violations = find_violations(code, imports, namespace) if python.is_well_formed(code) else ["ill-formed"]
        if violations:
            print(f"{code!r} with {sorted(namespace)}: {violations}", flush=True)
        return bool(violations)

    for index, start in enumerate(range(0, count, 100)):
        network = create_random_network(config, trained.vocabulary, seed * count + index, scale=1 + index % 5)
        model = NeuralModel(trained.language, network, max_steps=60)
        namespaces = [create_namespace(rng) for _ in range(min(100, count - start))]
        requests = [ContextualRequest(" ".join(rng.sample(words, 8)), read_context(item)) for item in namespaces]
        results = model.stream(requests) if index % 2 else model.stream_samples(requests, 1, 1.0, index)
        for namespace, request, [best] in zip(namespaces, requests, results, strict=True):
            decode_failure_count += has_violation(best.code, best.imports, namespace)
            closed_count += best.closed_early
            tree = sample_tree(python, request.context, rng)
            imports = python.list_imports(tree, request.context)
            walk_failure_count += has_violation(python.render(tree), imports, namespace)
    print(f"{count:,} decodes: {decode_failure_count} break a rule, {closed_count:,} closed early")
    print(f"{count:,} random derivations: {walk_failure_count} break a rule")
    return decode_failure_count + walk_failure_count > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["stdlib", "walks", "logic", "decodes", "context"])
    parser.add_argument("--count", type=int, default=100_000, help="walks or decodes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="check every Nth file")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"Python {platform.python_version()}")
    if options.check == "stdlib":
        raise SystemExit(check_stdlib(options.every))
    checks = {"walks": check_walks, "logic": check_logic, "decodes": check_decodes, "context": check_context}
    raise SystemExit(checks[options.check](options.count, options.seed))
