"""JSON values: their types, their equality and their text."""

import json
import reprlib
from collections import Counter
from collections.abc import Hashable, Mapping
from math import isfinite
from typing import Any

from astgen.errors import CodeError

JSON_TYPES = ("string", "number", "integer", "boolean", "null", "array", "object")

format_value = reprlib.Repr(maxstring=80, maxother=80, maxlist=12, maxlevel=3).repr


def get_json_type(value: object) -> str | None:
    """Return the narrowest JSON type of `value`, or None if it has none. As in JSON Schema, 5.0 is an integer."""
    match value:
        case str():
            return "string"
        case bool():
            return "boolean"
        case int():
            return "integer"
        case float() if isfinite(value):
            return "integer" if value.is_integer() else "number"
        case None:
            return "null"
        case list() | tuple():
            return "array"
        case Mapping():
            return "object"
    return None


def has_type(value: object, type_name: str) -> bool:
    value_type = get_json_type(value)
    return value_type == type_name or (value_type, type_name) == ("integer", "number")


def freeze_value(value: Any) -> Hashable:
    """Return a key with JSON's equality: 1 equals 1.0 but not true, and the order of keys is ignored."""
    match value:
        case bool():
            return "boolean", value
        case list() | tuple():
            return "array", tuple(map(freeze_value, value))
        case dict():
            return frozenset((key, freeze_value(item)) for key, item in value.items())
    return value if isinstance(value, Hashable) else repr(value)


def normalize_numbers(value: Any) -> Any:
    """Return `value` with each float that is a whole number, such as 5.0, as an int."""
    match value:
        case float() if value.is_integer():
            return int(value)
        case list():
            return list(map(normalize_numbers, value))
        case dict():
            return {key: normalize_numbers(item) for key, item in value.items()}
    return value


def spell_value(value: object) -> str:
    """Return a string without quotes, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the object of the key-value `pairs`. Raises CodeError if a key is repeated."""
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise CodeError(f"the key {key!r} is repeated")
    return result


def parse_json(text: str) -> Any:
    """Return the value of `text`. Raises CodeError if it is not JSON, is nested too deeply or repeats a key."""
    try:
        return json.loads(text, object_pairs_hook=build_object)
    except (ValueError, RecursionError) as error:
        raise CodeError(f"invalid JSON: {error}") from None
