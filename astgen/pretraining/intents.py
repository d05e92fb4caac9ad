"""Calls as intents with slots in the request's order: the input of the grammars that are not JSON Schemas."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from astgen.pretraining.records import ArgumentPath, Mention, Tool, Utterance, resolve_path


class Slot(NamedTuple):
    name: str
    content: str | Intent  # the words of the request, or a nested intent
    type: str = "string"  # as in `Parameter`
    value: str = ""  # of a slot that is not a string
    choices: tuple[str, ...] = ()


class Intent(NamedTuple):
    name: str
    slots: tuple[Slot, ...]

    def walk(self) -> Iterator[Intent]:
        yield self
        for slot in self.slots:
            if isinstance(slot.content, Intent):
                yield from slot.content.walk()


class ParsedRequest(NamedTuple):
    text: str
    intent: Intent


def convert_utterance(utterance: Utterance, tool: Tool) -> ParsedRequest | None:
    """Returns None unless `utterance` has a single call and each of its values has a span."""
    if len(utterance.tool_names) > 1 or not all(mention.text for mention in utterance.mentions):
        return None
    arguments = [(target.path, mention) for mention in utterance.mentions for target in mention.targets]
    return ParsedRequest(utterance.text, Intent(tool.name, _build_slots(arguments, tool, 0)))


def _build_slots(arguments: Sequence[tuple[ArgumentPath, Mention]], tool: Tool, depth: int) -> tuple[Slot, ...]:
    """The slots for the keys at index `depth` of the paths. Each object becomes a nested intent."""
    slots, visited_prefixes = [], set()
    for path, mention in arguments:
        parameter = resolve_path(tool, path[: depth + 1])
        if parameter.type != "object":
            is_boolean = parameter.type == "boolean"
            choices = ("True", "False") if is_boolean else parameter.choices
            slots.append(Slot(parameter.name, mention.text, parameter.type, str(mention.value), choices))
        elif (prefix := path[: depth + 1 + parameter.array_depth]) not in visited_prefixes:
            visited_prefixes.add(prefix)
            members = [(other_path, other) for other_path, other in arguments if other_path[: len(prefix)] == prefix]
            nested_intent = Intent(parameter.name.removesuffix("s"), _build_slots(members, tool, len(prefix)))
            slots.append(Slot(parameter.name, nested_intent))
    return tuple(slots)
