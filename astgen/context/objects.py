"""Describes live objects as symbols. It imports neither pandas nor numpy, and runs no user-defined code."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import Any

from astgen.context.introspection import (
    find_class_attribute,
    format_type_name,
    get_instance_dict,
    get_mro,
    list_added_attributes,
    list_attributes,
    read_signature,
)
from astgen.context.limits import MAX_COLUMNS, MAX_KEYS, check_count
from astgen.context.records import DtypeKind, Symbol

_SAMPLE_SIZE = 20  # items of a collection
_COLLECTION_TYPES: tuple[Any, ...] = (list, tuple, set, frozenset, deque)
_ARRAY_TYPES = ("pandas.DataFrame", "pandas.Series", "numpy.ndarray")
_BUILTIN_TYPES = frozenset(
    ["int", "float", "complex", "bool", "str", "bytes", "bytearray", "list", "tuple", "set", "frozenset", "dict"]
)
# A class that has one of these base classes is described by the value.
_TYPES_BY_BASE = {
    "pandas.DataFrame": "pandas.DataFrame",
    "pandas.core.frame.DataFrame": "pandas.DataFrame",
    "pandas.Series": "pandas.Series",
    "pandas.core.series.Series": "pandas.Series",
    "numpy.ndarray": "numpy.ndarray",
    "pathlib.Path": "pathlib.Path",
    "_io._IOBase": "file",
    "type": "class",
    "module": "module",
    "function": "function",
    "method": "function",
    "builtin_function_or_method": "function",
    "functools.partial": "function",
    "functools._lru_cache_wrapper": "function",
    "numpy.ufunc": "function",
    "numpy._ArrayFunctionDispatcher": "function",
    "lazy_import": "",
}
_DTYPE_PATTERNS: dict[DtypeKind, re.Pattern[str]] = {
    "int": re.compile(r"u?int(?:eger)?\d*(?:\[|$)"),
    "float": re.compile(r"float|double"),
    "bool": re.compile(r"bool"),
    "str": re.compile(r"str(?!uct)|large_string"),
    "datetime": re.compile(r"date|timestamp"),
    "category": re.compile(r"categor"),
}


def classify_dtype(name: str) -> DtypeKind:
    """The kind of the numpy or pandas dtype `name`, such as `int64` or `datetime64[ns]`."""
    return next((kind for kind, pattern in _DTYPE_PATTERNS.items() if pattern.match(name.lower())), "")


def describe_object(value: Any, max_keys: int = MAX_KEYS, max_columns: int = MAX_COLUMNS) -> Symbol:
    """Describes `value` from its class and a bounded sample of its items.

    Raises:
        RequestError: `value` is a data frame with more than `max_columns` columns.
    """
    type_name, base = _classify_type(type(value))
    attributes = None
    if type_name in _ARRAY_TYPES and type(value) is not base:
        attributes = list_added_attributes(value, base)
        if attributes is None:
            return Symbol()
    match type_name:
        case "":
            return Symbol()
        case "pandas.DataFrame":
            frame = _convert_to_base(value, base)
            index_names = tuple(name for name in frame.index.names if type(name) is str)[:max_keys]
            return Symbol(type_name, columns=_read_columns(frame, max_columns), keys=index_names, attributes=attributes)
        case "pandas.Series":
            return Symbol(type_name, classify_dtype(_convert_to_base(value, base).dtype.name), attributes=attributes)
        case "numpy.ndarray":
            return Symbol(type_name, classify_dtype(base.dtype.__get__(value).name), attributes=attributes)
        case "module":
            name = get_instance_dict(value).get("__name__")
            return Symbol(type_name, module=name if type(name) is str else "")
        case "function":
            return Symbol(type_name, signature=read_signature(value))
    items = _sample_items(value)
    is_callable = find_class_attribute(type(value), "__call__") is not None
    return Symbol(
        type_name,
        item_type=_find_common_type(items),
        keys=_sample_keys([value] if issubclass(type(value), dict) else items, max_keys),
        attributes=None if type_name in _BUILTIN_TYPES else list_attributes(value),
        signature=read_signature(value) if is_callable else None,
    )


def _classify_type(cls: type) -> tuple[str, Any]:
    """The `Symbol.type` of the instances of `cls`, and the base class that determines it."""
    for base in get_mro(cls):
        if (name := format_type_name(base)) in _TYPES_BY_BASE:
            return _TYPES_BY_BASE[name], base
    return format_type_name(cls), cls


def _convert_to_base(value: Any, base: Any) -> Any:
    """A view of a pandas object as an instance of `base`, which has none of the properties of a subclass."""
    return value if type(value) is base else base(value, copy=False)


def _read_columns(frame: Any, max_columns: int) -> dict[str, DtypeKind] | None:
    """Omits the labels that are not strings. The columns of a MultiIndex are unknown, since a label selects several."""
    check_count(len(frame.columns), max_columns, "columns")
    if frame.columns.nlevels > 1:
        return None
    dtypes = frame.dtypes.tolist()
    kinds = {dtype: classify_dtype(dtype.name) for dtype in set(dtypes)}
    return {
        str.__str__(label): kinds[dtype]
        for label, dtype in zip(frame.columns.get_level_values(0).tolist(), dtypes, strict=True)
        if issubclass(type(label), str)
    }


def _sample_items(value: Any) -> list[object]:
    """The first items of a collection, or values of a dict. The base class iterates, since a subclass may override."""
    if issubclass(type(value), dict):
        return list(islice(dict.values(value), _SAMPLE_SIZE))
    base = next((base for base in _COLLECTION_TYPES if issubclass(type(value), base)), None)
    return list(islice(base.__iter__(value), _SAMPLE_SIZE)) if base else []


def _find_common_type(items: Iterable[object]) -> str:
    names = {_classify_type(type(item))[0] for item in items if item is not None}
    if names == {"int", "float"}:
        return "float"
    return names.pop() if len(names) == 1 else ""


def _sample_keys(items: Iterable[Any], max_keys: int) -> tuple[str, ...]:
    dicts = [item for item in items if issubclass(type(item), dict)]
    keys = (*list(islice(dict.keys(item), max_keys)) for item in dicts)
    return tuple(islice(dict.fromkeys(str.__str__(key) for key in keys if issubclass(type(key), str)), max_keys))
