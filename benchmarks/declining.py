"""How many unrelated requests a model declines, and how many of its correct answers it loses by declining.

    python benchmarks/declining.py python [--model DIRECTORY] [--split val|test] [--errors]
    python benchmarks/declining.py pizza --model DIRECTORY [--split val|test] [--errors]

The unrelated requests are all rows of a split of CLINC150 (Larson et al. 2019, CC BY 3.0), on which nothing is fitted.
If DIRECTORY does not exist, `pizza` trains a model there from scratch, on the dev file of PIZZA (Arkoudas et
al. 2022, CC BY-NC 4.0). $ASTGEN_DATA must hold clinc150/{data_full,domains}.json and pizza/PIZZA_{dev,test}.json.
"""

import argparse
import json
import os
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from calibrate import read_dev_sets

import astgen
from astgen.data.examples import Example

MIN_DECLINED, MAX_LOST = 0.95, 0.03


def read_data_file(name: str) -> str:
    return Path(os.environ["ASTGEN_DATA"], name).read_text(encoding="utf-8")


def read_unrelated_requests(split: str) -> dict[str, list[str]]:
    """The requests of CLINC150 by domain."""
    splits, domains = (json.loads(read_data_file(f"clinc150/{name}.json")) for name in ("data_full", "domains"))
    domain_by_intent = {intent: domain for domain, intents in domains.items() for intent in intents}
    requests = defaultdict(list)
    for text, intent in splits[split] + splits[f"oos_{split}"]:
        requests[domain_by_intent.get(intent, "no domain")].append(text)
    return requests


def read_pizza_pairs(split: str) -> list[Example]:
    rows = map(json.loads, read_data_file(f"pizza/PIZZA_{split}.json").splitlines())
    return [Example(row[f"{split}.SRC"], row[f"{split}.EXR"]) for row in rows]


def report_unrelated_requests(model: astgen.Model, split: str, print_errors: bool) -> None:
    outcomes = []
    for domain, texts in read_unrelated_requests(split).items():
        results = model.generate_batch(texts)
        outcomes += [not result for result in results]
        print(f"  {domain:<20}{fmean(not result for result in results):7.1%} of {len(texts):,}")
        if print_errors:
            for answer in filter(None, results):
                print(f"      {answer.request} -> {answer.code} ({answer.confidence:.2f})")
    print(f"unrelated requests declined: {fmean(outcomes):.1%} of {len(outcomes):,} (target: {MIN_DECLINED:.0%})")


def report_lost_answers(model: astgen.Model, name: str, examples: list[Example], print_errors: bool) -> None:
    report = astgen.evaluate(model, data=[(example.text, example.code) for example in examples], skip_bad_rows=True)
    correct_texts = [outcome.text for outcome in report.outcomes if outcome.correct]
    refusals = [result for result in model.generate_batch(correct_texts) if not result]
    print(
        f"{name}: {len(refusals)} of {len(correct_texts):,} correct answers lost, "
        f"{len(refusals) / max(len(correct_texts), 1):.1%} (target: at most {MAX_LOST:.0%}); "
        f"{report.declined} of {report.examples:,} declined; exact match {report.exact:.1f}, "
        f"precision {report.precision:.1f}; calibration error {report.calibration_error:.3f}"
    )
    if print_errors:
        for refusal in refusals:
            print(f"      {refusal.request} -> {refusal.declined}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=("python", "pizza"))
    parser.add_argument("--model", metavar="DIRECTORY")
    parser.add_argument("--split", choices=("val", "test"), default="val")
    parser.add_argument("--errors", action="store_true", help="list the errors; only with --split val")
    arguments = parser.parse_args()
    if arguments.errors and arguments.split == "test":
        parser.error("--errors would show requests of --split test")
    if arguments.task == "python":
        model, in_scope_sets = astgen.load(arguments.model or "python"), read_dev_sets("python")
    elif arguments.model is None:
        parser.error("pizza needs --model DIRECTORY")
    else:
        if not Path(arguments.model).exists():
            pairs = [(example.text, example.code) for example in read_pizza_pairs("dev")]
            astgen.train(
                data=pairs, grammar=Path(__file__).with_name("pizza.lark"), decoder="transformer", out=arguments.model
            )
        pizza_split = "test" if arguments.split == "test" else "dev"
        model, in_scope_sets = astgen.load(arguments.model), {f"PIZZA {pizza_split}": read_pizza_pairs(pizza_split)}
    print(f"min_confidence {model.min_confidence:g}")
    report_unrelated_requests(model, arguments.split, arguments.errors)
    for name, examples in in_scope_sets.items():
        report_lost_answers(model, name, examples, arguments.errors)


if __name__ == "__main__":
    main()
