"""Tests of the generator of pandas requests, which run its code on real data frames."""

import ast
import operator
import re
import warnings
from random import Random
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from astgen.augmentation.frames import generate_frame_pairs
from astgen.augmentation.frames.conditions import sample_condition
from astgen.augmentation.frames.pairs import sample_request
from astgen.augmentation.frames.rules import instantiate_rule, read_rules
from astgen.augmentation.frames.state import RequestState
from astgen.augmentation.frames.templates import UnsatisfiableError, expand_template
from astgen.context.records import ContextualRequest

ROW_COUNT = 110
# Errors that depend on the values in a frame: an empty selection, a repeated pivot key, or NaN cast to int.
DATA_ERROR = re.compile(
    r"empty sequence|all NA values|out-of-bounds|out of bounds|duplicate entries|non-finite|Bin edges must be unique|"
    r"same length as key|NaN to integer|"
    r"^KeyError\(-?\d+\)|\d\] not in index|None of \[(Range)?Index\(\S*\d|\d\] not found in axis|"
    r"could not convert string to float"
)


def build_series(column, rng):
    spec = column.spec
    if spec.kind == "date":
        dates = pd.Series(pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(0, 8000, ROW_COUNT), unit="D"))
        return dates if column.dtype == "datetime" else dates.dt.strftime("%Y-%m-%d")
    if spec.kind == "flag":
        return pd.Series(rng.integers(0, 2, ROW_COUNT)).astype(column.dtype)
    if column.dtype == "str":
        return pd.Series(rng.choice(spec.values, ROW_COUNT))
    numbers = pd.Series(rng.uniform(spec.minimum, spec.maximum, ROW_COUNT))
    return numbers.astype(int) if column.dtype == "int" else numbers.mask(rng.random(ROW_COUNT) < 0.05)


def build_namespace(state):
    rng = np.random.default_rng(0)
    frames = {
        name: pd.DataFrame({column.label: build_series(column, rng) for column in columns})
        for name, columns in ({state.frame: state.table.columns} | state.other_frames).items()
    }
    return {"pd": pd, "np": np} | state.variable_values | frames


def evaluate_condition(condition, namespace):
    """Returns the truth value for each row, combining the predicates with Python's boolean operators."""
    if not condition.operator:
        return [bool(value) for value in eval(condition.code, namespace)]
    rows = zip(*(evaluate_condition(operand, namespace) for operand in condition.operands), strict=True)
    return [{"&": all, "|": any, "~": lambda values: not any(values)}[condition.operator](row) for row in rows]


def sample_states(count):
    rng = Random(0)
    return [RequestState(rng) for _ in range(count)]


@pytest.fixture(scope="module")
def pairs():
    return generate_frame_pairs(3000, seed=0)


def test_pairs_depend_only_on_seed(pairs):
    assert generate_frame_pairs(200, seed=0) == pairs[:200]
    assert [pair.code for pair in generate_frame_pairs(200, seed=1)] != [pair.code for pair in pairs[:200]]


def test_pairs_are_distinct_and_mostly_have_context(pairs):
    assert len({str(pair.text) for pair in pairs}) > 0.97 * len(pairs)
    assert 0.7 < sum(isinstance(pair.text, ContextualRequest) for pair in pairs) / len(pairs) < 0.92


def test_no_template_syntax_remains(pairs):
    assert [pair for pair in pairs if re.search(r"\$[A-Za-z]|<[a-z_]+>", f"{pair.text} {pair.code}")] == []


def test_code_reads_only_defined_names(pairs):
    for pair in pairs:
        names = [node for node in ast.walk(ast.parse(pair.code)) if isinstance(node, ast.Name)]
        defined = {
            "pd",
            "np",
            "x",
            "len",
            "list",
            "dict",
            "zip",
            "round",
            "print",
            "sorted",
            "int",
            "float",
            "str",
            "bool",
        }
        defined |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        if isinstance(pair.text, ContextualRequest):
            defined |= set(pair.text.context.symbols)
        else:
            defined |= {"df", *re.findall(r"\w+", pair.text)}
        assert {name.id for name in names} <= defined, pair


def test_constraints_allow_the_code_in_its_context(pairs, python):
    for request, code, _ in pairs[:300]:
        if isinstance(request, ContextualRequest):
            state = python.start_state(request.context)
            for action in python.actions(python.parse(code)):
                state = python.system.apply(state, action)
            assert ast.dump(ast.parse(python.render(state.tree))) == ast.dump(ast.parse(code))


def test_labels_are_exact_without_context():
    rng = Random(1)
    for state, text, code in (sample_request(rng) for _ in range(3000)):
        if not state.has_context:
            labels = [column.label for column in state.table.columns if f"[{column.label!r}]" in code]
            assert [label for label in labels if label not in text] == [], (text, code)


def test_request_without_context_mentions_a_frame(pairs):
    texts = [pair.text for pair in pairs if isinstance(pair.text, str)]
    assert [text for text in texts if not re.search(r"(?i)df|frame|pandas|dataset|col|row|groupby|pivot", text)] == []


def test_quantity_with_unit_is_a_plain_number_in_code(pairs):
    matches = [
        (match[1].replace(",", ""), pair.code)
        for pair in pairs
        if (match := re.search(r"\$(\d[\d,]*\d)(?: [^m]|$)", str(pair.text)))
    ]
    assert matches
    assert [(digits, code) for digits, code in matches if digits not in code] == []


def test_code_runs_without_warnings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    monkeypatch.setattr(pd.DataFrame, "to_excel", mock.create_autospec(pd.DataFrame.to_excel))
    for pandas_type, name in [
        (pd.DataFrame, "plot"),
        (pd.DataFrame, "boxplot"),
        (pd.Series, "plot"),
        (pd.Series, "hist"),
    ]:
        monkeypatch.setattr(pandas_type, name, mock.Mock())
    rng, request_count = Random(2), 700
    failures, data_error_count = [], 0
    for state, text, code in (sample_request(rng) for _ in range(request_count)):
        namespace = build_namespace(state)
        with warnings.catch_warnings(action="error"), np.errstate(all="ignore"):
            warnings.filterwarnings("ignore", "Degrees of freedom|Mean of empty slice", RuntimeWarning)
            warnings.filterwarnings("ignore", "obj.round has no effect with datetime", UserWarning)
            try:
                exec(code, namespace)
            except Exception as error:
                if DATA_ERROR.search(repr(error)):
                    data_error_count += 1
                else:
                    failures.append((text, code, repr(error)))
    assert failures == []
    assert data_error_count < 0.04 * request_count


def test_masks_match_row_by_row_evaluation():
    checked_count = 0
    for index, state in enumerate(sample_states(200)):
        try:
            condition = sample_condition(state, predicate_count=2 + index % 3)
        except UnsatisfiableError:
            continue
        namespace = build_namespace(state)
        assert eval(condition.code, namespace).tolist() == evaluate_condition(condition, namespace), condition.text
        checked_count += 1
    assert checked_count > 120


def test_comparison_wording_matches_operator():
    meanings = [
        (r"at least|(greater|more)( than)? or equal|or (greater|above)|not? less than|>=", operator.ge),
        (r"at most|less( than)? or equal|or (less|below)|not? (more|greater) than|up to|<=", operator.le),
        (r"greater|more|above|over|higher|larger|bigger|>", operator.gt),
        (r"less|below|under|lower|smaller|<", operator.lt),
    ]
    for index, state in enumerate(sample_states(300)):
        rules = read_rules()["compare"]
        step = instantiate_rule(state, rules[index % len(rules)])
        expected = next(function for pattern, function in meanings if re.search(pattern, step.text))
        assert [eval(f"{value} {step.code} 2") for value in (1, 2, 3)] == [expected(value, 2) for value in (1, 2, 3)]


def test_template_expands_to_every_alternative():
    rng = Random(0)
    phrases = {expand_template("(a|b)[ c] $slot.form", rng, lambda name, form: f"{name}/{form}") for _ in range(100)}
    assert phrases == {"a slot/form", "b slot/form", "a c slot/form", "b c slot/form"}
