"""Reads tools, in the forms of OpenAI, Anthropic and MCP or as Python objects, into one JSON form."""

import reprlib
from collections.abc import Iterable, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from astgen.errors import AstgenError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.files import copy_as_json, read_json_file
from astgen.languages.json_schema.loose import repair_schema
from astgen.languages.json_schema.values import format_value
lazy from astgen.languages.json_schema.python_objects import describe_callable

_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema")
_WRAPPER_KEYS = ("result", "tools", "functions")
_SCHEMA_KEYWORDS = frozenset({"$defs", "definitions", "additionalProperties", "patternProperties", "propertyNames"})


class ToolDefinition(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]


def read_tools(tools: Any) -> list[ToolDefinition]:
    """Return the definitions of `tools`, which is any source that `ToolsLanguage.from_tools` accepts."""
    source = "tools"
    if isinstance(tools, str | PathLike):
        source, tools = str(tools), read_json_file(Path(tools))
    definitions: dict[str, ToolDefinition] = {}
    for index, tool in enumerate(_list_tools(tools, source)):
        definition = _read_tool(tool, f"{source}[{index}]")
        if definition["name"] in definitions:
            raise AstgenError(f"{source}[{index}] repeats the tool name {definition['name']!r}")
        definitions[definition["name"]] = definition
    return list(definitions.values())


def is_tool_list(value: object) -> bool:
    """Return whether the content of a JSON file is one or more tools, and not a schema."""
    if not isinstance(value, dict):
        return isinstance(value, list)
    is_tool = "name" in value and any(key in value for key in _PARAMETER_KEYS)
    is_wrapper = "properties" not in value and any(key in value for key in _WRAPPER_KEYS)
    return is_tool or is_wrapper or value.get("type") == "function"


def _list_tools(tools: Any, source: str) -> list[Any]:
    tools = _dump_model(tools)
    for key in _WRAPPER_KEYS:
        if isinstance(tools, Mapping) and key in tools:
            tools = tools[key]
    is_single_tool = isinstance(tools, Mapping | str) or callable(tools) or not isinstance(tools, Iterable)
    items = [tools] if is_single_tool else list(islice(tools, limits.MAX_TOOLS + 1))
    if not items:
        raise AstgenError(f"{source} is empty; give at least one tool")
    if len(items) > limits.MAX_TOOLS:
        raise AstgenError(f"{source} exceeds the limit of {limits.MAX_TOOLS:,} tools")
    return items


def _dump_model(value: Any) -> Any:
    """The SDKs of OpenAI and MCP give tools as instances of Pydantic models."""
    is_model = hasattr(type(value), "model_dump") and not callable(value)
    return value.model_dump(mode="json", by_alias=True, exclude_none=True) if is_model else value


def _read_tool(tool: Any, location: str) -> ToolDefinition:
    tool = _dump_model(tool)
    if callable(tool):
        tool = describe_callable(tool)
    if not isinstance(tool, Mapping):
        raise AstgenError(f"{location} must be a function, a class or a tool definition, got {format_value(tool)}")
    has_wrapper = isinstance(tool.get("function"), Mapping)
    fields = tool["function"] if has_wrapper else tool
    parameters = next((fields[key] for key in _PARAMETER_KEYS if fields.get(key) is not None), None)
    if parameters is None and tool.get("type", "function") != "function":
        raise AstgenError(f"{location} has 'type' {format_value(tool['type'])}, but only function tools have a schema")
    if parameters is None and (key := next((key for key in fields if _resembles_parameters(fields[key])), None)):
        raise AstgenError(f"{location} has a schema under the unknown key {key!r}; rename it to 'parameters'")
    name, description = fields.get("name"), fields.get("description") or fields.get("title") or ""
    if not isinstance(name, str) or not name:
        raise AstgenError(f"{location} needs a non-empty string as its 'name', got {reprlib.repr(dict(fields))}")
    if not isinstance(description, str):
        raise AstgenError(f"'description' of the tool {name!r} must be a string, got {format_value(description)}")
    return {"name": name, "description": description, "parameters": _read_parameters(name, parameters or {}, fields)}


def _resembles_parameters(value: object) -> bool:
    return isinstance(value, Mapping) and "properties" in value


def _read_parameters(name: str, parameters: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    parameters = copy_as_json(parameters, f"'parameters' of the tool {name!r}")
    if isinstance(parameters, dict):
        if _is_property_map(parameters):
            parameters = {"properties": parameters}
        if "required" in fields:
            parameters.setdefault("required", copy_as_json(fields["required"], f"'required' of the tool {name!r}"))
        parameters = repair_schema(parameters)
    if not isinstance(parameters, dict) or parameters.get("type", "object") != "object":
        raise AstgenError(f"'parameters' of the tool {name!r} must describe an object, got {format_value(parameters)}")
    return {"type": "object", **parameters}


def _is_property_map(parameters: dict[str, Any]) -> bool:
    """Return whether `parameters` maps names to schemas, without the enclosing {"properties": ...}."""
    if not all(isinstance(value, dict) for value in parameters.values()) or _SCHEMA_KEYWORDS & parameters.keys():
        return False
    return "properties" not in parameters or isinstance(parameters["properties"].get("type"), str)
