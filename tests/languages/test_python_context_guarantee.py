"""The guarantee under a context, as judged by the independent checker of benchmarks/."""

from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def add_benchmarks_to_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


@pytest.mark.parametrize(
    ("wrong_code", "correct_code"),
    [
        ("def f():\n    return [k for _ in df]", "def f():\n    return [k for k in df]"),
        ("k = k + 1", "k = 1\nk = k + 1"),
        ("df.price.cube()", "df.price.sum()"),
        ("df[df.price > 1].head()['cost']", "df[df.price > 1].head()['price']"),
        ("df.groupby(['cost'])", "df.groupby(['price'])"),
        ("math.sqrt(1, 2)", "math.sqrt(1)"),
    ],
)
def test_checker_finds_violations(wrong_code, correct_code):
    find_violations = import_module("context_checker").find_violations
    namespace = {"df": pd.DataFrame({"price": [1]})}
    assert find_violations(wrong_code, ["import math"], namespace)
    assert not find_violations(correct_code, ["import math"], namespace)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_decodes_and_derivations_break_no_rule():
    assert not import_module("guarantee").check_context(count=40, seed=1)
