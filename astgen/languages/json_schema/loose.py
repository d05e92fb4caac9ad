"""Rewrites the informal schemas of many tool lists, such as {"type": "float"}, as valid JSON Schema."""

import re
from contextlib import suppress
from typing import Any

from astgen.errors import CodeError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.document import (
    DEFINITION_KEYWORDS,
    SCHEMA_LIST_KEYWORDS,
    SCHEMA_MAP_KEYWORDS,
    SINGLE_SCHEMA_KEYWORDS,
)
from astgen.languages.json_schema.values import JSON_TYPES, has_type, parse_json, spell_value

_TYPE_ALIASES = {
    **{name: name for name in JSON_TYPES},
    "str": "string",
    "bool": "boolean",
    **dict.fromkeys(["int", "long"], "integer"),
    **dict.fromkeys(["float", "double"], "number"),
    **dict.fromkeys(["none", "nonetype"], "null"),
    **dict.fromkeys(["list", "tuple", "set", "sequence"], "array"),
    **dict.fromkeys(["dict", "mapping"], "object"),
}
_TYPE_NAME = re.compile(r"(?P<name>\w*)(?:\[(?P<argument>.*)\])?(?:, *(?:optional|default)\b.*)?", re.IGNORECASE)
_MAX_TYPE_NAME_LENGTH = 100


def parse_type_name(text: str) -> dict[str, Any] | None:
    """Return the schema for a type name such as "str", "any" or "List[int], optional", or None if it is unknown."""
    match = _TYPE_NAME.fullmatch(text.strip()) if len(text) <= _MAX_TYPE_NAME_LENGTH else None
    if match is None:
        return None
    name, argument = match["name"].lower(), match["argument"]
    if name in ("", "any"):
        return {}
    if name == "optional" and argument:
        return parse_type_name(argument)
    if name not in _TYPE_ALIASES:
        return None
    schema: dict[str, Any] = {"type": _TYPE_ALIASES[name]}
    if schema["type"] == "array" and argument and (items := parse_type_name(argument.removesuffix(", ..."))):
        schema["items"] = items
    return schema


def repair_schema(schema: Any, depth: int = 0) -> Any:
    """Return `schema`, which is modified in place. What cannot be repaired stays, for `Document` to reject."""
    if isinstance(schema, str):
        schema = {"type": schema}
    if not isinstance(schema, dict) or depth > limits.MAX_NESTING:
        return schema
    _repair_type(schema)
    _repair_required(schema)
    if isinstance(schema.get("enum"), list):
        _repair_enum(schema)
    for keyword, value in schema.items():
        if keyword in SCHEMA_MAP_KEYWORDS + DEFINITION_KEYWORDS and isinstance(value, dict):
            schema[keyword] = {key: repair_schema(child, depth + 1) for key, child in value.items()}
        elif keyword in SCHEMA_LIST_KEYWORDS and isinstance(value, list):
            schema[keyword] = [repair_schema(child, depth + 1) for child in value]
        elif keyword in SINGLE_SCHEMA_KEYWORDS:
            schema[keyword] = repair_schema(value, depth + 1)
    _repair_default(schema)
    return schema


def _repair_type(schema: dict[str, Any]) -> None:
    for keyword in ("type", "properties", "required", "items", "enum", "description"):
        if keyword in schema and schema[keyword] is None:
            del schema[keyword]
    match schema.get("type"):
        case str(name) if name not in JSON_TYPES and (parsed := parse_type_name(name)) is not None:
            del schema["type"]
            schema.update({**parsed, **schema})
        case list(names):
            schema["type"] = list(dict.fromkeys(_TYPE_ALIASES.get(str(name).lower(), str(name)) for name in names))
    schema.pop("optional", None)


def _repair_required(schema: dict[str, Any]) -> None:
    """Move each property's `required: true` to the list of its object."""
    if isinstance(schema.get("required"), bool):
        del schema["required"]
    properties, required_keys = schema.get("properties"), schema.get("required", [])
    if isinstance(properties, dict) and isinstance(required_keys, list):
        for key, child in properties.items():
            if isinstance(child, dict) and child.get("required") is True and key not in required_keys:
                schema["required"] = required_keys = [*required_keys, key]


def _repair_enum(schema: dict[str, Any]) -> None:
    """Make an enum of the wrong type constrain the items of an array, or convert its values, or drop the type."""
    type_name, values = schema.get("type"), schema["enum"]
    if type_name not in JSON_TYPES or any(has_type(value, type_name) for value in values):
        return  # a satisfiable schema keeps its meaning
    if type_name == "array" and isinstance(items := schema.setdefault("items", {}), dict):
        items.setdefault("enum", schema.pop("enum"))
        return
    converted_values = [_convert_value(value, type_name) for value in values]
    if all(value is None or has_type(value, type_name) for value in converted_values):
        schema["enum"] = converted_values
    else:
        del schema["type"]


def _repair_default(schema: dict[str, Any]) -> None:
    """Convert a default of the wrong type, or drop it."""
    type_name = schema.get("type")
    if type_name in JSON_TYPES and schema.get("default") is not None:
        schema["default"] = _convert_value(schema["default"], type_name)
        if not has_type(schema["default"], type_name):
            del schema["default"]


def _convert_value(value: object, type_name: str) -> object:
    if type_name == "string":
        return spell_value(value) if isinstance(value, int | float) else value
    if isinstance(value, str):
        with suppress(CodeError):
            return parse_json(value.lower() if type_name == "boolean" else value)
    return value
