import collections
import datetime
import functools
import io
import pathlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen.context.limits import MAX_COLUMNS, MAX_KEYS, MAX_NAMES
from astgen.context.reader import read_context, read_json_context
from astgen.context.records import Context, Signature, Symbol
from astgen.errors import RequestError


def describe_value(value):
    return read_context({"x": value}).symbols["x"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (3, Symbol("int")),
        ("a", Symbol("str")),
        ([1, 2.5, None], Symbol("list", "float")),
        ([1, "a"], Symbol("list")),
        ({"a", "b"}, Symbol("set", "str")),
        ({"a": [1], 2: [3]}, Symbol("dict", "list", keys=("a",))),
        ([{"a": 1}, {"b": 2, "a": 3}], Symbol("list", "dict", keys=("a", "b"))),
        (np.zeros(3), Symbol("numpy.ndarray", "float")),
        (pd.Series(["a"]), Symbol("pandas.Series", "str")),
        (np, Symbol("module", module="numpy")),
    ],
)
def test_values_are_described_by_type_and_items(value, expected):
    assert describe_value(value) == expected


@pytest.mark.parametrize(
    ("value", "type_name"),
    [
        (io.StringIO(), "file"),
        (pathlib.Path("a"), "pathlib.Path"),
        (datetime.date(2020, 1, 1), "datetime.date"),
        (collections.Counter("ab"), "collections.Counter"),
        (np.mean, "function"),
        (int, "class"),
    ],
)
def test_type_names(value, type_name):
    assert describe_value(value).type == type_name


def test_frame_columns_have_dtype_kinds():
    frame = pd.DataFrame(
        {"i": [1], "f": [1.5], "b": [True], "s": ["a"], "t": pd.to_datetime(["2020-01-01"]), "o": [[1]], 7: [1]}
    )
    frame = frame.assign(c=frame["s"].astype("category"), n=frame["i"].astype("Int64"), v=pd.interval_range(0, 1))
    assert describe_value(frame).columns == {
        "i": "int",
        "f": "float",
        "b": "bool",
        "s": "str",
        "t": "datetime",
        "o": "",
        "c": "category",
        "n": "int",
        "v": "",
    }


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 1], []),
        (["a", "a"], ["a"]),
        ([np.str_("a"), None], ["a"]),
    ],
)
def test_unusual_column_labels(labels, expected):
    assert list(describe_value(pd.DataFrame([[1, 2]], columns=labels)).columns) == expected


def test_multi_index_columns_are_unknown():
    labels = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])
    assert describe_value(pd.DataFrame([[1, 2]], columns=labels)).columns is None


@pytest.mark.parametrize("base", [pd.DataFrame, pd.Series, np.ndarray])
def test_subclass_keeps_its_attributes(python, base):
    subclass = type("Measurement", (base,), {"unit": "m", "round": lambda self, precision: None})
    context = read_context({"data": subclass([1])})
    assert python.run_derivation(python.parse("data.unit, data.round(precision=1), data.shape"), context).tree
    with pytest.raises(ValueError, match="no attribute 'units'"):
        python.run_derivation(python.parse("data.units"), context)


def test_index_names_are_the_keys_of_a_frame():
    symbol = describe_value(pd.DataFrame({"day": [1], "price": [2]}).set_index("day"))
    assert (symbol.keys, symbol.columns) == (("day",), {"price": "int"})


def test_signatures():
    def scale(value, /, factor, offset=0, *, strict, **options): ...

    class Account:
        def __init__(self, owner, balance=0):
            self.owner = owner

        def deposit(self, amount): ...

    expected = Signature(
        ("value", "factor", "offset"), 1, ("strict",), frozenset(["value", "factor", "strict"]), has_var_keyword=True
    )
    assert describe_value(scale).signature == describe_value(functools.cache(scale)).signature == expected
    assert describe_value(Account).signature == Signature(("owner", "balance"), required=frozenset(["owner"]))
    assert describe_value(Account("a").deposit).signature == Signature(("amount",), required=frozenset(["amount"]))
    assert {"owner", "deposit"} <= describe_value(Account("a")).attributes
    assert describe_value(len).signature.positional_only_count == 1


def test_reading_runs_no_user_code():
    calls = []

    def record_call(*arguments):
        calls.append(len(arguments))
        raise RuntimeError

    hook_names = ["__getattr__", "__iter__", "__len__", "__dir__", "__bool__", "__repr__", "__eq__", "items", "keys"]
    hooks = dict.fromkeys(hook_names, record_call)
    properties = dict.fromkeys(["__class__", "columns", "dtype", "dtypes", "__signature__"], property(record_call))
    metaclass = type("Meta", (type,), hooks | {"__getattribute__": record_call, "__hash__": record_call})
    classes = [metaclass("Hooked", (base,), hooks | properties) for base in (object, list, dict, set)]
    frame_class = type("Frame", (pd.DataFrame,), {"dtypes": property(record_call), "__iter__": record_call})

    def annotated(value: record_call()) -> record_call(): ...

    iterator = iter([1, 2])
    values = [*classes, *(cls() for cls in classes), annotated, iterator, frame_class({"a": [1]})]
    calls.clear()
    symbols = read_context({"all": values, **{f"x{index}": value for index, value in enumerate(values)}}).symbols
    assert not calls
    assert list(iterator) == [1, 2]
    assert symbols["x4"].attributes is None
    assert symbols["x8"].signature.positional == ("value",)
    assert symbols["x10"].columns == {"a": "int"}


def test_reading_imports_neither_pandas_nor_numpy():
    code = (
        "import sys; from astgen.context.reader import read_context; read_context({'a': [1], 'f': print});"
        "assert not {'pandas', 'numpy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_keys_that_are_not_identifiers():
    assert list(read_context({1: 1, "a b": 2, "class": 3, "größe": 4}).symbols) == ["größe"]
    with pytest.raises(RequestError, match="'a b', which is not a Python identifier"):
        read_json_context({"a b": 2})


def test_limits():
    wide_frame = pd.DataFrame(columns=[f"c{index}" for index in range(MAX_COLUMNS // 2 + 1)])
    assert len(describe_value(dict.fromkeys(map(str, range(5 * MAX_KEYS)))).keys) == MAX_KEYS
    with pytest.raises(RequestError, match="2,001 names; the limit is 2,000"):
        read_context({f"x{index}": 1 for index in range(MAX_NAMES + 1)})
    with pytest.raises(RequestError, match="columns; the limit is 20,000"):
        read_context({"a": wide_frame, "b": wide_frame})


def test_descriptions_equal_live_objects():
    def scale(value, /, factor=2, *rest, strict): ...

    descriptions = {
        "sales": {"$type": "DataFrame", "columns": {"Price": "float64", "city": "str"}},
        "scale": {"$type": "function", "signature": "(value, /, factor=2, *rest, strict)"},
        "np": {"$type": "module", "module": "numpy"},
        "row": {"columns": ["a"]},
    }
    objects = {"sales": pd.DataFrame({"Price": [1.5], "city": ["a"]}), "scale": scale, "np": np}
    assert read_json_context(descriptions) == read_context(objects | {"row": {"columns": ["b"]}})


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"$type": 3}, "'\\$type' must be a string"),
        ({"$type": "list", "colums": []}, "unknown field 'colums'"),
        ({"$type": "list", "columns": []}, "'columns' requires"),
        ({"$type": "DataFrame", "columns": {"a": 1}}, "name of a dtype"),
        ({"$type": "DataFrame", "columns": [1]}, "list of strings"),
        ({"$type": "function", "signature": "(a, a)"}, "parameter list"),
        ({"$type": "function", "signature": "(): pass\ndef g()"}, "parameter list"),
    ],
)
def test_invalid_description_names_the_variable_and_the_field(description, message):
    with pytest.raises(RequestError, match=rf"context\['x'\]: .*{message}"):
        describe_value(description)


FIELDS = st.sampled_from(["$type", "columns", "keys", "signature", "item_type", "attributes", "module", "a"])
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.just("DataFrame"),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(FIELDS, values, max_size=3),
)


@given(st.dictionaries(st.sampled_from(["a", "b"]), JSON_VALUES))
def test_any_json_object_is_read_or_rejected(value):
    try:
        context = read_json_context(value)
    except RequestError as error:
        message = str(error)
    else:
        message = "context["
        assert list(context.symbols) == list(value)
    assert message.startswith("context[")


def test_context_is_hashable_and_its_repr_is_deterministic():
    symbols = {"a": Symbol("T", attributes=frozenset("zyx")), "b": Symbol()}
    assert len({Context(symbols), Context(dict(symbols)), Context(dict(reversed(symbols.items())))}) == 2
    assert repr(symbols["a"]) == "Symbol(type='T', attributes=frozenset(['x', 'y', 'z']))"
