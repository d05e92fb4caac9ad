"""The JSON form of a symbol: an object with the key `$type`."""

import reprlib
from collections.abc import Mapping
from typing import Any

from astgen.context.introspection import MAX_ATTRIBUTES
from astgen.context.limits import MAX_COLUMNS
from astgen.context.objects import classify_dtype
from astgen.context.records import DtypeKind, Symbol
from astgen.context.signatures import parse_signature
from astgen.errors import RequestError

TYPE_KEY = "$type"

_FIELDS = (TYPE_KEY, "item_type", "columns", "keys", "attributes", "signature", "module")
_TYPE_ALIASES = {
    "DataFrame": "pandas.DataFrame",
    "pd.DataFrame": "pandas.DataFrame",
    "Series": "pandas.Series",
    "pd.Series": "pandas.Series",
    "ndarray": "numpy.ndarray",
    "np.ndarray": "numpy.ndarray",
}
_MAX_TEXT_LENGTH = 2_000  # characters of a type name, a module name or a signature


def parse_description(description: Mapping[str, Any]) -> Symbol:
    """Raises RequestError with the first field of `description` that is unknown or invalid."""
    for key in description:
        if key not in _FIELDS:
            raise RequestError(f"unknown field {reprlib.repr(key)}; the fields are: {', '.join(_FIELDS)}")
    type_name, item_type = _get_dotted_name(description, TYPE_KEY), _get_text(description, "item_type")
    type_name, module = _TYPE_ALIASES.get(type_name, type_name), _get_dotted_name(description, "module")
    for key, required_type in (("columns", "pandas.DataFrame"), ("module", "module")):
        if key in description and type_name != required_type:
            raise RequestError(f"{key!r} requires {TYPE_KEY!r} to be {required_type!r}, not {type_name!r}")
    has_dtype = type_name in ("pandas.Series", "numpy.ndarray")
    return Symbol(
        type=type_name,
        item_type=classify_dtype(item_type) if has_dtype else _TYPE_ALIASES.get(item_type, item_type),
        columns=_parse_columns(description) if "columns" in description else None,
        keys=tuple(dict.fromkeys(_get_strings(description, "keys", MAX_COLUMNS))),
        attributes=(
            frozenset(_get_strings(description, "attributes", MAX_ATTRIBUTES)) if "attributes" in description else None
        ),
        signature=parse_signature(_get_text(description, "signature")) if "signature" in description else None,
        module=module,
    )


def _get_text(description: Mapping[str, Any], key: str) -> str:
    text = description.get(key, "")
    if not isinstance(text, str) or len(text) > _MAX_TEXT_LENGTH:
        expected = f"a string of at most {_MAX_TEXT_LENGTH:,} characters"
        raise RequestError(f"{key!r} must be {expected}, not {reprlib.repr(text)}")
    return text


def _get_dotted_name(description: Mapping[str, Any], key: str) -> str:
    name = _get_text(description, key)
    if name and not all(part.isidentifier() for part in name.split(".")):
        raise RequestError(f"{key!r} must be a name or a dotted name, not {reprlib.repr(name)}")
    return name


def _get_strings(description: Mapping[str, Any], key: str, limit: int) -> list[str]:
    strings = description.get(key, [])
    if not isinstance(strings, list | tuple) or not all(isinstance(item, str) for item in strings):
        raise RequestError(f"{key!r} must be a list of strings, not {reprlib.repr(strings)}")
    if len(strings) > limit:
        raise RequestError(f"{key!r} has {len(strings):,} items; the limit is {limit:,}")
    return list(strings)


def _parse_columns(description: Mapping[str, Any]) -> dict[str, DtypeKind]:
    columns = description["columns"]
    if not isinstance(columns, Mapping):
        return dict.fromkeys(_get_strings(description, "columns", MAX_COLUMNS), "")
    for label, dtype in columns.items():
        if not isinstance(label, str) or not isinstance(dtype, str):
            entry = f"{reprlib.repr(label)}: {reprlib.repr(dtype)}"
            raise RequestError(f"'columns' must map each label to the name of a dtype, such as 'int', not {entry}")
    return {label: classify_dtype(dtype) for label, dtype in columns.items()}
