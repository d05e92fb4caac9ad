"""Trains on GeoQuery's questions and SQL with the grammar in sql.lark, and scores by execution.

python benchmarks/sql.py [--split dev|test] [--minutes M] [--seed N] [--model DIR]
"""

import argparse
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import astgen

GRAMMAR = Path(__file__).with_name("sql.lark")
DATASET = astgen.dataset("geo880_ccg")
# Tuned on dev and a quarter of train. `invent_entities` is low because a random name does not reveal its entity type.
SETTINGS = {"invent_entities": 0.15, "recombine_entities": 2, "dropout": 0.2, "word_dropout": 0.05, "max_epochs": 200}
MAX_PROGRESS_CALLBACKS = 20_000  # for one query, in units of 1,000 SQLite instructions


def read_pairs(split: str) -> list[dict[str, str]]:
    """Returns the pairs of `split` in the question-based partition, with values substituted for the variables."""
    pairs = []
    for query in json.loads(DATASET.fetch_file("geobase/geography.json").read_text("utf-8")):
        defaults = {variable["name"]: variable["example"] for variable in query["variables"]}
        for sentence in query["sentences"]:
            if sentence["question-split"] == split:
                values = defaults | sentence["variables"]
                text, code = sentence["text"], query["sql"][0]
                pairs.append({"text": substitute_variables(text, values), "code": substitute_variables(code, values)})
    return pairs


def substitute_variables(text: str, values: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: values.get(word[0], word[0]), text)


@cache
def get_database_uri() -> str:
    return f"{DATASET.fetch_file('geobase/geography-db.added-in-2020.sqlite').resolve().as_uri()}?mode=ro&immutable=1"


def execute_query(query: str) -> Counter[tuple[object, ...]] | None:
    """Returns the multiset of result rows, or None if `query` fails or exceeds MAX_PROGRESS_CALLBACKS."""
    with closing(sqlite3.connect(get_database_uri(), uri=True)) as connection:
        callback_count = count()
        connection.set_progress_handler(lambda: next(callback_count) > MAX_PROGRESS_CALLBACKS, 1000)
        try:
            return Counter(connection.execute(query))
        except sqlite3.Error:
            return None


def check_round_trips(examples: list[dict[str, str]]) -> None:
    """Exits unless each query, rebuilt from its actions, has the same tokens and parses to the same tree."""
    sql = astgen.language(grammar=GRAMMAR)
    for code in dict.fromkeys(example["code"] for example in examples):
        tree = sql.parse(code)
        rendered = sql.render(sql.replay(sql.actions(tree)))
        if sql.parse(rendered) != tree or rendered.replace(" ", "") != code.replace(" ", ""):
            raise SystemExit(f"does not round-trip: {code}")
    print(f"all {len(examples)} train and dev queries round-trip")


def print_report(model: astgen.Model, examples: list[dict[str, str]]) -> None:
    candidates = model.generate_batch([example["text"] for example in examples], min_confidence=0)
    predictions = [candidate.code for candidate in candidates]
    results = [
        (execute_query(example["code"]), execute_query(code))
        for example, code in zip(examples, predictions, strict=True)
    ]
    parse = model.language.parse
    counts = {
        "correct by execution": sum(expected is not None and expected == actual for expected, actual in results),
        "  with an empty result": sum(expected == actual == Counter() for expected, actual in results),
        "exact match": sum(
            parse(example["code"]) == parse(code) for example, code in zip(examples, predictions, strict=True)
        ),
        "predictions that fail to run (misses)": sum(actual is None for _, actual in results),
        "gold queries that fail to run (misses)": sum(expected is None for expected, _ in results),
        "gold queries with an empty result": sum(expected == Counter() for expected, _ in results),
    }
    for label, query_count in counts.items():
        print(f"{label:40}{query_count:4} of {len(examples)}  {query_count / len(examples):6.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--minutes", type=float, help="the training budget")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", metavar="DIR", help="score this model instead of training one")
    options = parser.parse_args()
    train, dev = read_pairs("train"), read_pairs("dev")
    check_round_trips(train + dev)
    with TemporaryDirectory() as output_directory:
        if options.model:
            model = astgen.load(options.model)
        else:
            model = astgen.train(
                data=train,
                dev=dev,
                grammar=GRAMMAR,
                minutes=options.minutes,
                seed=options.seed,
                out=output_directory,
                settings=SETTINGS,
            )
    print_report(model, read_pairs(options.split))
