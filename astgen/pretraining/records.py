"""Tools and annotated requests: the representation that every source of tool calls is converted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

type Scalar = str | int | float | bool
type ArgumentPath = tuple[str | int, ...]  # parameter names, and indices into arrays of objects or of arrays


class Parameter(NamedTuple):
    name: str
    type: str  # string, integer, number, boolean, enum or object; for an array, the type of the innermost items
    description: str = ""
    is_required: bool = False
    array_depth: int = 0
    choices: tuple[str, ...] = ()  # of an enum
    properties: tuple[Parameter, ...] = ()  # of an object


class Tool(NamedTuple):
    name: str
    description: str
    parameters: tuple[Parameter, ...]


class Target(NamedTuple):
    """The argument that a mention fills."""

    call_index: int
    path: ArgumentPath


class Mention(NamedTuple):
    """The words of a request that give a value. `text` is empty if no particular words give it."""

    text: str
    value: Scalar
    targets: tuple[Target, ...]


@dataclass(frozen=True, slots=True)
class Utterance:
    """A request, as plain text and mentions, and the name of the tool of each of its calls."""

    segments: tuple[str | Mention, ...]
    tool_names: tuple[str, ...]

    @property
    def text(self) -> str:
        return "".join(segment if isinstance(segment, str) else segment.text for segment in self.segments)

    @property
    def mentions(self) -> list[Mention]:
        return [segment for segment in self.segments if isinstance(segment, Mention)]


class ToolExamples(NamedTuple):
    tool: Tool
    utterances: list[Utterance]
    negatives: list[str]  # requests on a nearby topic that the tool cannot serve
    group: str  # the file or domain; the tools of a group are similar


def get_parameter(parameters: Sequence[Parameter], name: str | int) -> Parameter | None:
    for parameter in parameters:
        if parameter.name == name:
            return parameter
    return None


def resolve_path(tool: Tool, path: ArgumentPath) -> Parameter:
    """The parameter at the end of `path`, which must exist in `tool`."""
    parameters = tool.parameters
    for key in path:
        if isinstance(key, str):
            parameter = next(parameter for parameter in parameters if parameter.name == key)
            parameters = parameter.properties
    return parameter


def walk_parameters(parameters: Sequence[Parameter]) -> Iterator[Parameter]:
    for parameter in parameters:
        yield parameter
        yield from walk_parameters(parameter.properties)


def build_arguments(utterance: Utterance, tools: Sequence[Tool]) -> list[dict[str, Any]]:
    """The arguments of each call, in the request's order. `tools` has the tool of each call."""
    calls: list[dict[str, Any]] = [{} for _ in tools]
    for mention in utterance.mentions:
        for call_index, path in mention.targets:
            container: Any = calls[call_index]
            for key in path[:-1]:
                container = container.setdefault(key, {})
            if resolve_path(tools[call_index], path).array_depth:
                container.setdefault(path[-1], []).append(mention.value)
            else:
                container[path[-1]] = mention.value
    return [_convert_arrays(arguments) for arguments in calls]


def _convert_arrays(value: Any) -> Any:
    """Replaces each dictionary whose keys are indices with a list."""
    if not isinstance(value, dict):
        return value
    if isinstance(next(iter(value), None), int):
        return [_convert_arrays(item) for item in value.values()]
    return {key: _convert_arrays(item) for key, item in value.items()}
