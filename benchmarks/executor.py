"""Checks the executor of GeoQuery forms against the gold SQL queries on the SQLite version of the facts.

python benchmarks/executor.py [--show]
"""

import argparse
import re
from collections import Counter

import sql

import astgen
from astgen.errors import CodeError
from astgen.geoquery.answers import compute_answer


def normalize_question(question: str) -> str:
    return " ".join(re.findall(r"\w+", question))


def normalize_values(values: object) -> frozenset[object]:
    """Strip `mount`, which only some tables include in names, and round numbers to six digits."""
    texts = (str(value).removeprefix("mount ") for value in values)
    return frozenset(f"{float(text):.6g}" if re.fullmatch(r"-?[0-9.e+]+", text) else text for text in texts)


def compute_sql_answers() -> dict[str, frozenset[object]]:
    results = (
        (pair["text"], sql.rows(pair["code"])) for split in ("train", "dev", "test") for pair in sql.pairs(split)
    )
    return {
        normalize_question(question): normalize_values(row[0] for row in rows)
        for question, rows in results
        if rows is not None
    }


def compute_form_answers(name: str, splits: list[str]) -> dict[str, frozenset[object] | str]:
    dataset_spec = astgen.dataset(name)
    answers = {}
    for example in (example for split in splits for example in dataset_spec.examples(split)):
        try:
            result = compute_answer(astgen.language(dataset_spec.language), example.code)
            answers[normalize_question(example.text)] = normalize_values(
                [result] if isinstance(result, bool) else result
            )
        except CodeError as error:
            answers[normalize_question(example.text)] = f"error: {error}"
    return answers


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    parser.add_argument("--splits", nargs="+", default=["train", "test"])
    options = parser.parse_args()
    lambdas, prolog, sql_answers = (
        compute_form_answers("geo880_ccg", options.splits),
        compute_form_answers("geo880_jia", options.splits),
        compute_sql_answers(),
    )
    verdict_counts = Counter()
    for question in (question for question in lambdas if question in prolog and question in sql_answers):
        answers = {"lambda": lambdas[question], "Prolog": prolog[question], "SQL": sql_answers[question]}
        outliers = [name for name, answer in answers.items() if list(answers.values()).count(answer) == 1]
        verdict = {0: "all agree", 1: f"only {''.join(outliers)} differs", 3: "all differ"}[len(outliers)]
        verdict_counts[verdict] += 1
        if outliers and options.show:
            summaries = (
                answer if isinstance(answer, str) else f"{len(answer)}: {', '.join(sorted(answer)[:2])}"
                for answer in answers.values()
            )
            print(f"{verdict}: {question} | {' | '.join(summaries)}")
    for verdict, count in verdict_counts.most_common():
        print(f"{count:4} {verdict}")
