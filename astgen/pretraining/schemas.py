"""Converts tools to JSON Schema, and augments their definitions."""

from collections.abc import Collection, Sequence
from random import Random
from typing import Any, NamedTuple

from astgen.languages.symbols import split_identifier
from astgen.pretraining.naming import CaseStyle, format_camel_case, format_pascal_case, format_snake_case
from astgen.pretraining.records import Parameter, Tool


class SchemaStyle(NamedTuple):
    """How the tools of a task are presented. The default leaves them as they are defined."""

    format_tool_name: CaseStyle = str
    format_parameter_name: CaseStyle = str
    has_tool_descriptions: bool = True
    has_parameter_descriptions: bool = True


def sample_style(tools: Sequence[Tool], undescribed_fraction: float, rng: Random) -> SchemaStyle:
    """A style that omits all descriptions with the probability `undescribed_fraction`."""
    has_descriptions = rng.random() >= undescribed_fraction
    style = SchemaStyle(str, str, has_descriptions, has_descriptions and rng.random() >= 0.08)
    if rng.random() < 0.25:
        parameter_style: CaseStyle = format_snake_case if rng.random() < 0.5 else format_camel_case
        tool_style: CaseStyle = parameter_style if rng.random() < 0.7 else format_pascal_case
        if all(_are_distinguishable(tool.parameters) for tool in tools):
            return style._replace(format_tool_name=tool_style, format_parameter_name=parameter_style)
    return style


def _are_distinguishable(parameters: Sequence[Parameter]) -> bool:
    """False for names that differ only in case style, such as `r` and `R`."""
    names = {"".join(split_identifier(parameter.name)) for parameter in parameters}
    return len(names) == len(parameters) and all(_are_distinguishable(member.properties) for member in parameters)


def vary_tool(tool: Tool, calls: Sequence[Collection[str]], extra_parameter: Parameter | None, rng: Random) -> Tool:
    """A variant of `tool` for which `calls`, the parameter names of each call, remain valid."""
    relax_required, drop_unused, require_used = rng.random() < 0.25, rng.random() < 0.25, rng.random() < 0.25
    parameters = []
    for parameter in tool.parameters:
        usage = [parameter.name in names for names in calls]
        if parameter.is_required:
            parameter = parameter._replace(is_required=not relax_required or rng.random() < 0.4)
        elif drop_unused and not any(usage) and rng.random() < 0.6:
            continue
        elif require_used and usage and all(usage):
            parameter = parameter._replace(is_required=True)
        parameters.append(parameter)
    if extra_parameter:
        parameters.insert(rng.randint(0, len(parameters)), extra_parameter._replace(is_required=False))
    if rng.random() < 0.45:
        rng.shuffle(parameters)
    return tool._replace(parameters=tuple(parameters))


def build_definition(tool: Tool, style: SchemaStyle) -> dict[str, Any]:
    """`tool` in the form that `ToolsLanguage.from_tools` takes."""
    return {
        "name": style.format_tool_name(tool.name),
        "description": tool.description if style.has_tool_descriptions else "",
        "parameters": _build_object_schema(tool.parameters, style),
    }


def _build_object_schema(parameters: Sequence[Parameter], style: SchemaStyle) -> dict[str, Any]:
    format_name = style.format_parameter_name
    return {
        "type": "object",
        "properties": {format_name(parameter.name): _build_schema(parameter, style) for parameter in parameters},
        "required": [format_name(parameter.name) for parameter in parameters if parameter.is_required],
    }


def _build_schema(parameter: Parameter, style: SchemaStyle) -> dict[str, Any]:
    match parameter.type:
        case "object":
            schema = _build_object_schema(parameter.properties, style)
        case "enum":
            schema = {"type": "string", "enum": list(parameter.choices)}
        case _:
            schema = {"type": parameter.type}
    for _ in range(parameter.array_depth):
        schema = {"type": "array", "items": schema}
    if parameter.description and style.has_parameter_descriptions:
        schema["description"] = parameter.description
    return schema


def rename_keys(value: Any, format_name: CaseStyle) -> Any:
    if isinstance(value, dict):
        return {format_name(key): rename_keys(item, format_name) for key, item in value.items()}
    return [rename_keys(item, format_name) for item in value] if isinstance(value, list) else value
