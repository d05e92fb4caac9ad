"""Pretrains the base model, or scores one on tools that it was not trained on.

    python benchmarks/pretrain.py train DIRECTORY [--pairs N] [--minutes M] [--seed S]
    python benchmarks/pretrain.py score NAME|DIRECTORY [--errors]

`train` then fits the model's confidence on the dev split. datasets/tools/README.md lists the data that both commands
read from the directory $ASTGEN_DATA.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import astgen
from astgen.pretraining.corpus import generate_tasks
lazy from astgen.training.neural.pretraining import calibrate_base, pretrain_base

MAX_DEV_PAIRS = 2_000


def print_scores(model: astgen.Model, prints_errors: bool) -> None:
    outcomes = defaultdict(list)
    for task in generate_tasks("dev", MAX_DEV_PAIRS, 0):
        language = task.language
        answers = model.with_language(language).generate_batch([text for text, _ in task.pairs], min_confidence=0)
        for (text, tree), answer in zip(task.pairs, answers, strict=True):
            expected_code = language.render(tree)
            is_correct = bool(answer) and language.canonical(answer.tree) == language.canonical(tree)
            outcomes[f"{task.source}, {'with' if expected_code else 'without'} a call"].append(is_correct)
            if prints_errors and not is_correct:
                print(f"{text}\n  expected:  {expected_code!r}\n  predicted: {answer.code!r}")
    for name, results in sorted(outcomes.items()):
        print(f"{name}: {fmean(results):.1%} of {len(results)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("train", "score"))
    parser.add_argument("model", type=Path)
    parser.add_argument("--pairs", type=int, default=150_000)
    parser.add_argument("--minutes", type=float, default=20, help="of training, besides preparation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errors", action="store_true", help="print each wrong answer")
    options = parser.parse_args()
    if options.command == "train":
        tasks = list(generate_tasks("train", options.pairs, options.seed))
        pretrain_base(tasks, options.model, options.minutes, options.seed, {})
        calibrate_base(options.model, list(generate_tasks("dev", MAX_DEV_PAIRS, 0)))
    print_scores(astgen.load(options.model), options.errors)


if __name__ == "__main__":
    main()
