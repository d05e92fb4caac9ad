"""The tools of Seal-Tools, with the requests of its dev split and synthesized requests."""

import re
from collections import defaultdict
from collections.abc import Mapping
from random import Random
from typing import Any

from astgen.pretraining.annotation import Label, build_utterance, find_value_spans
from astgen.pretraining.exclusions import is_excluded, is_excluded_tool, remove_excluded
from astgen.pretraining.files import read_public_rows
from astgen.pretraining.records import Parameter, Target, Tool, ToolExamples, Utterance, get_parameter
from astgen.pretraining.synthesis import LOCATION_NAMES, can_synthesize, synthesize_utterance

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_EXCLUDED_FIELDS = re.compile(r"Culinary|Food and Bev|Literature|Entertainment|Publishing|Library|Creative Writing")
_EXAMPLES = re.compile(r"\s*\(e\.g\.,? ?([^()]*)\)")
_NON_VALUE = re.compile(r"^etc|yy|mm|\.\.\.|[\[\]{}:\"]|^or ", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[A-Za-z]\w*")
_ENUM_NAME = re.compile(r"type|method|format|level|category|mode|status|unit")
_MAX_SYNTHESIZED_TOOL_COUNT = 1500  # limits the number of distinct descriptions
_UTTERANCES_PER_TOOL = 4


def read_seal_tools(rng: Random) -> list[ToolExamples]:
    tools: dict[str, ToolExamples] = {}
    example_values: dict[str, dict[str, list[str]]] = {}
    values_by_key: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for record in read_public_rows("seal_tools/tool.jsonl"):
        tool, field = _convert_tool(record), record["field"]
        names = [tool.name, *record["parameters"]]
        is_excluded_field = _EXCLUDED_FIELDS.search(field) or is_excluded(field)
        if not is_excluded_field and not is_excluded_tool(tool) and all(map(_IDENTIFIER.fullmatch, names)):
            tools[tool.name] = ToolExamples(tool, [], [], field.partition("/")[0])
            example_values[tool.name] = {parameter.name: _extract_examples(parameter) for parameter in tool.parameters}
            for parameter in tool.parameters:
                values_by_key[_get_value_key(parameter, tools[tool.name].group)] += example_values[tool.name][
                    parameter.name
                ]

    dev_tool_names: dict[str, None] = {}
    for row in read_public_rows("seal_tools/dev.jsonl"):
        if utterance := _convert_row(row, tools):
            tools[utterance.tool_names[0]].utterances.append(utterance)
            dev_tool_names |= dict.fromkeys(utterance.tool_names)

    selected_tools = []
    synthesized_count = 0
    for name in dev_tool_names | dict.fromkeys(rng.sample(list(tools), len(tools))):
        examples = tools[name]
        tool = _vary_parameters(examples.tool, example_values[name], name not in dev_tool_names, rng)
        values = {
            parameter.name: example_values[name][parameter.name]
            or values_by_key[_get_value_key(parameter, examples.group)]
            for parameter in tool.parameters
        }
        if synthesized_count < _MAX_SYNTHESIZED_TOOL_COUNT and can_synthesize(tool, values):
            synthesized_count += 1
            examples.utterances.extend(synthesize_utterance(tool, values, rng) for _ in range(_UTTERANCES_PER_TOOL))
        if examples.utterances or name in dev_tool_names:
            selected_tools.append(examples._replace(tool=tool))
    return remove_excluded(sorted(selected_tools, key=lambda examples: examples.group))


def _get_value_key(parameter: Parameter, group: str) -> tuple[str, ...]:
    """Parameters with equal keys take the same values."""
    return parameter.name, parameter.type, "" if parameter.name in LOCATION_NAMES else group


def _convert_tool(record: dict[str, Any]) -> Tool:
    parameters = [
        Parameter(name, _TYPES[entry["type"]], entry["description"], name in record["required"])
        for name, entry in record["parameters"].items()
    ]
    return Tool(record["api_name"], record["api_description"], tuple(parameters))


def _extract_examples(parameter: Parameter) -> list[str]:
    """The values after `e.g.` in the description."""
    match = _EXAMPLES.search(parameter.description)
    values = [value.strip(" '\"") for value in match[1].split(", ")] if match else []
    values = [value for value in values if value and not _NON_VALUE.search(value) and not is_excluded(value)]
    # A single example usually describes a format, and is not a value.
    return list(dict.fromkeys(values)) if len(values) > 1 else []


def _vary_parameters(tool: Tool, values: Mapping[str, list[str]], allow_enums: bool, rng: Random) -> Tool:
    """Removes most lists of examples, which would reveal the requests' values, and converts some to enums."""
    parameters = []
    for parameter in tool.parameters:
        choices = tuple(values[parameter.name])
        is_categorical = parameter.type == "string" and choices and _ENUM_NAME.search(parameter.name)
        if allow_enums and is_categorical and rng.random() < 0.4:
            parameter = parameter._replace(type="enum", choices=choices)
        if parameter.choices or rng.random() < 0.65:
            parameter = parameter._replace(description=_EXAMPLES.sub("", parameter.description))
        parameters.append(parameter)
    return tool._replace(parameters=tuple(parameters))


def _convert_row(row: dict[str, Any], tools: Mapping[str, ToolExamples]) -> Utterance | None:
    """Returns None if a tool is excluded or a value is not in the request."""
    text, labels, previous_start = row["query"], [], 0
    for call_index, call in enumerate(row["calling"]):
        if call["api"] not in tools:
            return None
        parameters = tools[call["api"]].tool.parameters
        if any(parameter.is_required and parameter.name not in call["parameters"] for parameter in parameters):
            return None
        for name, value in call["parameters"].items():
            parameter = get_parameter(parameters, name)
            expected_types = {"string": (str,), "integer": (int,), "number": (int, float)}
            if parameter is None or type(value) not in expected_types.get(parameter.type, ()):
                return None
            # The dataset has placeholders: the parameter's name, or a random address for a message's subject.
            is_placeholder = value == name or ("@" in str(value) and "address" not in parameter.description)
            if is_placeholder or not (spans := find_value_spans(text, value)):
                return None
            start, end = next(((start, end) for start, end in spans if start > previous_start), spans[-1])
            labels.append(Label(start, end, value, Target(call_index, (name,))))
        previous_start = max((label.start for label in labels), default=0)
    return build_utterance(text, labels, [call["api"] for call in row["calling"]])
