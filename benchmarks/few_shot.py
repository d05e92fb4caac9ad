"""Trains on a few pairs with the default settings, and prints the exact match of answers that are never declined.

python benchmarks/few_shot.py TASK --pairs N [--split dev|test] [--seed S] [--set NAME=VALUE] [--errors] [--model DIR]

The directory that ASTGEN_DATA names must hold few_shot/, pizza/ and snips/.
"""

import argparse
import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import astgen

BENCHMARKS_DIRECTORY = Path(__file__).parent
PIZZA_HELD_OUT_COUNT = 100
PIZZA_PUBLISHED_SIZES = (16, 32, 48)
SNIPS_DEV_COUNT = 100  # for each intent

type Row = dict[str, str]


class Task(NamedTuple):
    training_rows: list[Row]
    evaluation_rows: list[Row]
    language_arguments: dict[str, Path]
    lexicon: Path | None = None
    ignores_order: bool = False


def read_json_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def load_calls(directory: Path, name: str, pair_count: int, split: str) -> Task:
    training_rows = read_json_lines(directory / "few_shot" / f"{name}_train.jsonl")[:pair_count]
    evaluation_rows = read_json_lines(directory / "few_shot" / f"{name}_{split}.jsonl")
    return Task(training_rows, evaluation_rows, {"grammar": BENCHMARKS_DIRECTORY / "calls.lark"})


def load_snips(directory: Path, _name: str, pair_count: int, split: str) -> Task:
    training_rows = read_json_lines(directory / "few_shot" / "snips_train.jsonl")
    if split == "test":
        evaluation_rows = read_json_lines(directory / "few_shot" / "snips_test.jsonl")
    else:
        evaluation_rows = sample_snips_rows(directory / "snips", {row["text"] for row in training_rows})
    return Task(training_rows[:pair_count], evaluation_rows, {"tools": directory / "few_shot" / "snips_tools.json"})


def sample_snips_rows(directory: Path, excluded_texts: set[str]) -> list[Row]:
    """Returns a fixed sample of the full training files, without the requests that have one slot twice."""
    sampled_rows = []
    for path in sorted(directory.glob("train_*_full.json")):
        [(intent, records)] = json.loads(path.read_text("utf-8", errors="replace")).items()
        rows = {}
        for record in records:
            text = " ".join("".join(part["text"] for part in record["data"]).split())
            slots = [(part["entity"], " ".join(part["text"].split())) for part in record["data"] if "entity" in part]
            if text not in excluded_texts and len(dict(slots)) == len(slots):
                rows[text] = {"text": text, "code": json.dumps({"name": intent, "arguments": dict(slots)})}
        sampled_rows += Random(0).sample(list(rows.values()), SNIPS_DEV_COUNT)
    return sampled_rows


def load_pizza(directory: Path, _name: str, pair_count: int, split: str) -> Task:
    """PIZZA's dev file is the training data. The dev split here is the part of it that is not trained on."""

    def read_split(name: str) -> list[Row]:
        records = read_json_lines(directory / "pizza" / f"PIZZA_{name}.json")
        return [{"text": record[f"{name}.SRC"], "code": record[f"{name}.EXR"]} for record in records]

    rows = read_split("dev")
    if pair_count in PIZZA_PUBLISHED_SIZES:
        rows_by_text = {row["text"]: row for row in rows}
        texts = (directory / "pizza" / "fewshot" / f"annotated.n{pair_count}.src").read_text("utf-8").splitlines()
        training_rows = [rows_by_text[text.strip()] for text in texts]
    else:
        Random(0).shuffle(rows)
        training_rows = (rows if split == "test" else rows[:-PIZZA_HELD_OUT_COUNT])[:pair_count]
    evaluation_rows = read_split("test") if split == "test" else [row for row in rows if row not in training_rows]
    grammar, catalogs = BENCHMARKS_DIRECTORY / "pizza.lark", directory / "pizza" / "catalogs"
    return Task(training_rows, evaluation_rows, {"grammar": grammar}, catalogs, ignores_order=True)


LOADERS = {"weather": load_calls, "reminder": load_calls, "snips": load_snips, "pizza": load_pizza}


def compute_slot_f1(predicted_calls: Sequence[list[Any]], expected_calls: Sequence[list[Any]]) -> float:
    """Returns the micro-averaged F1 of (slot, value) pairs, as a percentage. Each request has a list of calls."""
    match_count = total_count = 0
    for both_calls in zip(predicted_calls, expected_calls, strict=True):
        predicted, expected = (
            Counter(slot for call in calls for slot in call["arguments"].items() if slot[1] is not None)
            for calls in both_calls
        )
        match_count += (predicted & expected).total()
        total_count += predicted.total() + expected.total()
    return 200 * match_count / max(total_count, 1)


def print_scores(task: Task, codes: Sequence[str | None], prints_errors: bool = False) -> None:
    """Scores `codes` with a new language, so that nothing a model inferred about list order affects the result."""
    language = astgen.language(**task.language_arguments)
    scoring_language = language.with_unordered(task.ignores_order)
    expected_trees = [language.parse(row["code"]) for row in task.evaluation_rows]
    predicted_trees = [None if code is None else language.parse(code) for code in codes]
    match_count = ordered_match_count = 0
    for row, code, predicted, expected in zip(
        task.evaluation_rows, codes, predicted_trees, expected_trees, strict=True
    ):
        is_match = predicted is not None and scoring_language.canonical(predicted) == scoring_language.canonical(
            expected
        )
        match_count += is_match
        ordered_match_count += predicted == expected
        if prints_errors and not is_match:
            print(f"{row['text']}\n  expected:  {language.render(expected)}\n  predicted: {code}")
    scores = {"exact match": 100 * match_count / len(codes)}
    if task.ignores_order:
        scores["in the reference's order"] = 100 * ordered_match_count / len(codes)
    if "tools" in task.language_arguments:
        scores["slot F1"] = compute_slot_f1(
            [language.convert_to_value(tree) if tree else [] for tree in predicted_trees],
            list(map(language.convert_to_value, expected_trees)),
        )
    summary = ", ".join(f"{name} {score:.1f}" for name, score in scores.items())
    print(f"{len(task.training_rows)} pairs, {len(codes)} requests: {summary}")


def parse_setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    with suppress(json.JSONDecodeError):
        return name, json.loads(value)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=LOADERS)
    parser.add_argument("--pairs", type=int, required=True, help="the number of training pairs")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, help="the default is that of `astgen.train`")
    parser.add_argument("--steps", type=int, help="train this many steps instead, reproducibly")
    parser.add_argument("--set", type=parse_setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--errors", action="store_true", help="print each wrong answer")
    parser.add_argument("--model", type=Path, help="the model to score; it is trained first if it does not exist")
    options = parser.parse_args()
    if "ASTGEN_DATA" not in os.environ:
        parser.error("set ASTGEN_DATA to the directory of the datasets")
    task = LOADERS[options.task](Path(os.environ["ASTGEN_DATA"]), options.task, options.pairs, options.split)
    with TemporaryDirectory() as temporary_directory:
        model_directory = options.model or Path(temporary_directory, "model")
        if not (model_directory / "model.json").is_file():
            astgen.train(
                data=task.training_rows,
                lexicon=task.lexicon,
                out=model_directory,
                minutes=options.minutes,
                steps=options.steps,
                seed=options.seed,
                settings=dict(options.set),
                quiet=True,
                **task.language_arguments,
            )
        model = astgen.load(model_directory)
        results = model.generate_batch([row["text"] for row in task.evaluation_rows], min_confidence=0)
    print_scores(task, [result.code for result in results], options.errors)


if __name__ == "__main__":
    main()
