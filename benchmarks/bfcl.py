"""Scores the `tools` model, with no training, on the single-turn Python categories of BFCL v4.

python benchmarks/bfcl.py [CATEGORY ...] [--model NAME]

The checker follows the rules of BFCL's AST evaluation. Only totals are printed, so that the requests stay unseen.
The directory that ASTGEN_DATA names must hold bfcl/.
"""

import argparse
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import astgen

FILE_STEMS = {
    "simple": "simple_python",
    "multiple": "multiple",
    "irrelevance": "irrelevance",
    "parallel": "parallel",
    "parallel_multiple": "parallel_multiple",
}
OPTIONAL = ""  # among a parameter's accepted values, if it may be omitted
PYTHON_TYPES = {
    "string": str,
    "any": str,
    "integer": int,
    "float": float,
    "boolean": bool,
    "array": list,
    "tuple": list,
    "dict": dict,
}

type Record = Mapping[str, Any]


class Totals(NamedTuple):
    request_count: int
    correct_count: int
    no_call_count: int
    rejected_count: int  # requests whose tools astgen rejects, which count as wrong in every category


def normalize_value(value: Any) -> Any:
    """Strings are compared without case, spaces and the characters `,./-_*^`, and with one kind of quote."""
    return re.sub(r"[ ,./\-_*^]", "", value).lower().replace("'", '"') if isinstance(value, str) else value


def get_answer_type(accepted_values: Sequence[Any]) -> type | None:
    return next((type(value) for value in accepted_values if value != OPTIONAL), None)


def is_accepted_dictionary(value: Any, answer: Any) -> bool:
    """`answer` maps each key to its accepted values."""
    if not isinstance(value, dict) or not isinstance(answer, dict):
        return False
    return all(key in value or OPTIONAL in answer[key] for key in answer) and all(
        key in answer and normalize_value(item) in map(normalize_value, answer[key]) for key, item in value.items()
    )


def is_accepted_list(items: list[Any], answer: Any, item_type: type | None) -> bool:
    """The order matters, and an integer is no float here. An empty list is accepted for an optional parameter."""
    if not isinstance(answer, list):
        return answer == OPTIONAL and not items
    if len(items) != len(answer):
        return False
    if item_type is dict:
        return all(map(is_accepted_dictionary, items, answer, strict=True))
    has_item_types = item_type is None or all(type(item) in (item_type, get_answer_type(answer)) for item in items)
    return has_item_types and list(map(normalize_value, items)) == list(map(normalize_value, answer))


def is_accepted_value(value: Any, accepted_values: Sequence[Any], schema: Record) -> bool:
    declared_type, answer_type = PYTHON_TYPES[schema["type"]], get_answer_type(accepted_values)
    if declared_type is float and type(value) is int:
        value = float(value)
    if answer_type not in (None, declared_type):  # the answer is a variable's name, or has an undeclared type
        return type(value) in (declared_type, answer_type) and value in accepted_values
    if type(value) is not declared_type:
        return False
    if declared_type is dict:
        return any(is_accepted_dictionary(value, answer) for answer in accepted_values)
    if declared_type is list:
        item_type = PYTHON_TYPES.get(schema.get("items", {}).get("type"))
        return any(is_accepted_list(value, answer, item_type) for answer in accepted_values)
    return normalize_value(value) in map(normalize_value, accepted_values)


def is_accepted_call(call: Record, answer: Record, functions: Sequence[Record]) -> bool:
    """`answer` maps one function's name to the accepted values of each of its parameters."""
    [(name, accepted_values)] = answer.items()
    if call["name"] != name:
        return False
    parameters = next(function["parameters"] for function in functions if function["name"] == name)
    arguments, schemas = call["arguments"], parameters["properties"]
    required_keys = [
        *parameters.get("required", ()),
        *(key for key in accepted_values if OPTIONAL not in accepted_values[key]),
    ]
    return all(key in arguments for key in required_keys) and all(
        key in schemas and key in accepted_values and is_accepted_value(value, accepted_values[key], schemas[key])
        for key, value in arguments.items()
    )


def is_correct(calls: Sequence[Record], answers: Sequence[Record], functions: Sequence[Record]) -> bool:
    """Calls may come in any order. As in BFCL, each answer takes the first remaining call that it accepts."""
    remaining_calls = list(calls)
    for answer in answers:
        call = next((call for call in remaining_calls if is_accepted_call(call, answer, functions)), None)
        if call is None:
            return False
        remaining_calls.remove(call)
    return not remaining_calls


def read_json_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def score_category(model: Any, directory: Path, category: str) -> Totals:
    file_name = f"BFCL_v4_{FILE_STEMS[category]}.json"
    records = read_json_lines(directory / file_name)
    if category == "irrelevance":
        answers: list[Any] = [[] for _ in records]
    else:
        answers = [record["ground_truth"] for record in read_json_lines(directory / "possible_answer" / file_name)]
    correct_count = no_call_count = rejected_count = 0
    for record, expected_calls in zip(records, answers, strict=True):
        [[message]] = record["question"]
        try:
            tools_model = model.with_tools(record["function"])
        except astgen.AstgenError:
            rejected_count += 1
            continue
        [result] = tools_model.generate_batch([message["content"]])
        calls = [] if isinstance(result, astgen.Refusal) else result.value
        no_call_count += not calls
        correct_count += is_correct(calls, expected_calls, record["function"])
    return Totals(len(records), correct_count, no_call_count, rejected_count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("categories", nargs="*", choices=FILE_STEMS, help="the default is all of them")
    parser.add_argument("--model", default="tools", help="a bundled model or a directory")
    options = parser.parse_args()
    if "ASTGEN_DATA" not in os.environ:
        parser.error("set ASTGEN_DATA to the directory of the datasets")
    model = astgen.load(options.model)
    for category in options.categories or FILE_STEMS:
        totals = score_category(model, Path(os.environ["ASTGEN_DATA"], "bfcl"), category)
        print(
            f"{category}: {100 * totals.correct_count / totals.request_count:.1f}% of {totals.request_count} "
            f"({totals.no_call_count} without a call, {totals.rejected_count} with rejected tools)",
            flush=True,
        )


if __name__ == "__main__":
    main()
