"""Reads the tools and annotated requests of datasets/tools/*.txt. The README there describes the format."""

import re
import warnings
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

from astgen.errors import DataError
from astgen.pretraining.records import (
    ArgumentPath,
    Mention,
    Parameter,
    Scalar,
    Target,
    Tool,
    ToolExamples,
    Utterance,
    build_arguments,
    get_parameter,
)
from astgen.pretraining.spelled_numbers import convert_number, list_readings
from astgen.resources import read_text

_HEADER = re.compile(r"@ ([A-Za-z_][\w.-]*) *\| *(.*)")
_PARAMETER = re.compile(r"([A-Za-z_][\w.-]*)(\*?) +([^|]+?) *(?:\| *(.*))?")
_ENUM = re.compile(r"enum\((.+)\)")
_MARK = re.compile(r"(?<!\\)\[((?:\\.|[^\\\[\]])*)\]")
_MARK_BODY = re.compile(r"(\S+) ((?:\\.|[^\\=])+)(?:=(.+))?")
_TARGET = re.compile(r"(?:([1-9]):)?([\w.-]+)(?:\+([2-9]))?")
_ESCAPE = re.compile(r"\\([\[\]=])")
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_NAMED_TYPES = ("string", "integer", "number", "boolean", "object")


class InvalidLine(NamedTuple):
    line_number: int
    cause: str


class ToolFile(NamedTuple):
    tools: list[ToolExamples]
    invalid_lines: list[InvalidLine]


def read_tool_file(path: Path) -> list[ToolExamples]:
    """Reads the tools of `path`, and warns of each invalid line, which is skipped."""
    tools, invalid_lines = parse_tool_file(read_text(path), path.stem)
    for line_number, cause in invalid_lines:
        warnings.warn(f"{path}, line {line_number} is skipped: {cause}", stacklevel=2)
    return tools


def parse_tool_file(text: str, group: str) -> ToolFile:
    """Returns the tools that the valid lines of `text` define, and the invalid lines."""
    tools: list[ToolExamples] = []
    invalid_lines = []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            try:
                _parse_line(line, tools, group)
            except DataError as error:
                invalid_lines.append(InvalidLine(line_number, str(error)))
    return ToolFile(tools, invalid_lines)


def _parse_line(line: str, tools: list[ToolExamples], group: str) -> None:
    if line.startswith("@"):
        if not (header := _HEADER.fullmatch(line)):
            raise DataError(f"expected '@ name | description', got {line!r}")
        tools.append(ToolExamples(Tool(header[1], header[2], ()), [], [], group))
        return
    if not tools:
        raise DataError(f"expected '@ name | description' before {line!r}")
    tool, utterances, negatives, _ = tools[-1]
    if line.startswith("> "):
        utterances.append(parse_utterance(line[1:].strip(), tool))
    elif line.startswith("- "):
        negatives.append(_ESCAPE.sub(r"\1", line[1:].strip()))
    elif utterances:
        raise DataError(f"expected a request that starts with '> ' or '- ', got {line!r}")
    elif definition := _PARAMETER.fullmatch(line):
        path, star, type_text, description = definition.groups("")
        *parents, name = path.split(".")
        parameter = _parse_type(name, type_text)._replace(description=description, is_required=bool(star))
        parameters = _insert_parameter(tool.parameters, parents, parameter)
        tools[-1] = tools[-1]._replace(tool=tool._replace(parameters=parameters))
    else:
        raise DataError(f"expected 'name[*] type | description', got {line!r}")


def _parse_type(name: str, text: str) -> Parameter:
    if text.startswith("array<") and text.endswith(">"):
        item = _parse_type(name, text.removeprefix("array<").removesuffix(">"))
        return item._replace(array_depth=item.array_depth + 1)
    if enum := _ENUM.fullmatch(text):
        choices = tuple(choice.strip() for choice in enum[1].split(","))
        if not all(choices) or len(set(choices)) < len(choices):
            raise DataError(f"parameter {name!r} has an empty or repeated choice: {text!r}")
        return Parameter(name, "enum", choices=choices)
    if text not in _NAMED_TYPES:
        raise DataError(f"parameter {name!r} has the unknown type {text!r}")
    return Parameter(name, text)


def _insert_parameter(
    parameters: tuple[Parameter, ...], parents: Sequence[str], parameter: Parameter
) -> tuple[Parameter, ...]:
    if not parents:
        if get_parameter(parameters, parameter.name):
            raise DataError(f"parameter {parameter.name!r} is defined twice")
        return (*parameters, parameter)
    parent = get_parameter(parameters, parents[0])
    if parent is None or parent.type != "object":
        raise DataError(f"the parent {parents[0]!r} of {parameter.name!r} is not an object that is defined above")
    extended = parent._replace(properties=_insert_parameter(parent.properties, parents[1:], parameter))
    return tuple(extended if sibling is parent else sibling for sibling in parameters)


def parse_utterance(line: str, tool: Tool) -> Utterance:
    """Parses a request whose marks name parameters of `tool`.

    Raises:
        DataError: A mark is invalid, or a required parameter has no mark.
    """
    segments: list[str | Mention] = []
    filled_targets: set[Target] = set()
    for index, part in enumerate(_MARK.split(line)):
        if index % 2:
            segments.append(_parse_mark(part, tool, filled_targets))
        elif _BRACKET.search(part):
            raise DataError(f"unbalanced or unescaped bracket in {part!r}")
        elif part:
            segments.append(_ESCAPE.sub(r"\1", part))
    call_count = 1 + max((target.call_index for target in filled_targets), default=0)
    utterance = Utterance(tuple(segments), (tool.name,) * call_count)
    if fragment := find_word_fragment(utterance):
        raise DataError(f"the mark of {fragment.text!r} starts or ends inside a word")
    for call_number, arguments in enumerate(build_arguments(utterance, [tool] * call_count), 1):
        if missing_names := list(_find_missing_names(arguments, tool.parameters)):
            raise DataError(f"call {call_number} has no mark for the required parameter {missing_names[0]!r}")
    return utterance


def find_word_fragment(utterance: Utterance) -> Mention | None:
    """The first mention that is not at token boundaries. A number may be followed by its unit, as in `5kg`."""
    text, start = utterance.text, 0
    for segment in utterance.segments:
        end = start + len(segment if isinstance(segment, str) else segment.text)
        if isinstance(segment, Mention) and end > start and segment.value == segment.text:
            for boundary in (start, end):
                if 0 < boundary < len(text) and text[boundary - 1 : boundary + 1].isalpha():
                    return segment
        start = end
    return None


def _parse_mark(body: str, tool: Tool, filled_targets: set[Target]) -> Mention:
    mark = _MARK_BODY.fullmatch(body)
    if not mark or mark[2] != mark[2].strip():
        raise DataError(f"expected '[parameter text]' or '[parameter text=value]', got '[{body}]'")
    text, targets, values = _ESCAPE.sub(r"\1", mark[2]), [], []
    for target_text in mark[1].split(","):
        target = _TARGET.fullmatch(target_text)
        if not target:
            raise DataError(f"expected 'name', '2:name' or 'name+2', got {target_text!r}")
        first_call, path_text, last_call = target.groups()
        path, parameter = _parse_path(path_text, tool)
        values.append(_parse_value(parameter, text, mark[3]))
        for call_index in range(int(first_call or 1) - 1, int(last_call or first_call or 1)):
            targets.append(Target(call_index, path))
            if targets[-1] in filled_targets and not parameter.array_depth:
                raise DataError(f"parameter {path_text!r} is not an array, but call {call_index + 1} marks it twice")
            filled_targets.add(targets[-1])
    if len(set(values)) > 1:
        raise DataError(f"the parameters {mark[1]!r} read {text!r} as different values: {values}")
    return Mention(text, values[0], tuple(targets))


def _parse_path(text: str, tool: Tool) -> tuple[ArgumentPath, Parameter]:
    keys, parameters = text.split("."), tool.parameters
    path: list[str | int] = []
    while keys:
        parameter = get_parameter(parameters, keys.pop(0))
        if parameter is None:
            raise DataError(f"tool {tool.name!r} has no parameter {text!r}")
        path.append(parameter.name)
        # The items of an innermost array of scalars are in the order of their marks, so their index is optional.
        index_count = parameter.array_depth if parameter.type == "object" else max(parameter.array_depth - 1, 0)
        for _ in range(index_count):
            if not keys or not keys[0].isdecimal():
                raise DataError(f"{text!r} needs an index after {parameter.name!r}, as in '{parameter.name}.0'")
            path.append(int(keys.pop(0)))
        if parameter.array_depth > index_count and keys and keys[0].isdecimal():
            keys.pop(0)
        parameters = parameter.properties
    assert parameter is not None
    if parameter.type == "object":
        raise DataError(f"{text!r} is an object; mark its properties")
    return tuple(path), parameter


def _parse_value(parameter: Parameter, text: str, value_text: str | None) -> Scalar:
    name = parameter.name
    match parameter.type:
        case "string":
            if value_text is not None:
                raise DataError(f"string parameter {name!r} takes no '={value_text}'; write '\\=' for an equals sign")
            return text
        case "boolean":
            if (value := (value_text or text).lower()) not in ("true", "false"):
                raise DataError(f"boolean parameter {name!r} needs '=true' or '=false', got {value!r}")
            return value == "true"
        case "enum":
            value = value_text or text
            for choice in (value, *parameter.choices):
                if choice in parameter.choices and choice.lower() == value.lower():
                    return choice
            raise DataError(f"{value!r} is not a choice of {name!r}: {', '.join(parameter.choices)}")
    readings = list_readings(text)
    try:
        number = next(iter(readings), None) if value_text is None else Decimal(value_text)
    except InvalidOperation:
        raise DataError(f"the value {value_text!r} of {name!r} is not a number") from None
    if number is None or number not in readings:
        raise DataError(f"the text {text!r} of {name!r} does not spell {value_text or 'a number'}")
    if parameter.type == "integer" and number != number.to_integral_value():
        raise DataError(f"integer parameter {name!r} has the value {number}")
    return convert_number(number)


def _find_missing_names(value: Any, parameters: Sequence[Parameter]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _find_missing_names(item, parameters)
        return
    for parameter in parameters:
        if parameter.name in value:
            yield from _find_missing_names(value[parameter.name], parameter.properties)
        elif parameter.is_required:
            yield parameter.name
