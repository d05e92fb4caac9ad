"""The Schema-Guided Dialogue dataset as tools: one for each intent of each service."""

import json
import re
import zlib
from typing import Any

from astgen.pretraining.annotation import Label, build_utterance, find_value_spans
from astgen.pretraining.exclusions import remove_excluded
from astgen.pretraining.files import read_public_file, read_public_rows
from astgen.pretraining.records import Parameter, Target, Tool, ToolExamples, Utterance, get_parameter

_EXCLUDED_SERVICES = ("Weather", "Restaurants", "Music", "Movies", "Media")
_RETRY = re.compile(r"\b(?:again|instead|retry|try)\b", re.IGNORECASE)  # such a turn does not state its intent
_SECONDARY_ROW_INTERVAL = 4  # the corpus has one in this many later turns and first turns without arguments


def read_sgd(split: str) -> list[ToolExamples]:
    """The tools of `split`. Those of "dev" are the services that "train" lacks, with first turns only."""
    services = _read_services(split)
    if split == "dev":
        training_services = _read_services("train")
        services = {name: service for name, service in services.items() if name not in training_services}
    tools = {
        (name, intent["name"]): ToolExamples(_convert_intent(intent, service), [], [], name)
        for name, service in services.items()
        for intent in service["intents"]
    }
    for row in {(row["service"], row["text"]): row for row in read_public_rows(f"sgd/{split}.jsonl")}.values():
        examples = tools.get((row["service"], row["intent"]))
        if examples and _is_selected(row, split) and (utterance := _convert_row(row, examples.tool)):
            examples.utterances.append(utterance)
    return remove_excluded(tools.values())


def _read_services(split: str) -> dict[str, dict[str, Any]]:
    services = json.loads(read_public_file(f"sgd/{split}_schema.json"))
    return {
        service["service_name"]: service
        for service in services
        if not service["service_name"].startswith(_EXCLUDED_SERVICES)
    }


def _is_selected(row: dict[str, Any], split: str) -> bool:
    if split == "dev":
        return bool(row["turn"] == 0)
    if row["turn"] > 0 and _RETRY.search(row["text"]):
        return False
    if row["turn"] == 0 and row["args"]:
        return True
    if row["turn"] > 0 and len(row["args"]) != 1:  # without arguments, a later turn needs the dialogue's history
        return bool(row["args"])
    return zlib.crc32(row["text"].encode()) % _SECONDARY_ROW_INTERVAL == 0


def _convert_intent(intent: dict[str, Any], service: dict[str, Any]) -> Tool:
    """Every parameter is optional, since a dialogue collects the required slots over several turns."""
    slots = {slot["name"]: slot for slot in service["slots"]}
    names = [*intent["required_slots"], *intent["optional_slots"]]
    return Tool(intent["name"], intent["description"], tuple(_convert_slot(slots[name]) for name in names))


def _convert_slot(slot: dict[str, Any]) -> Parameter:
    name, description, choices = slot["name"], slot["description"], tuple(slot["possible_values"])
    if not slot["is_categorical"]:
        return Parameter(name, "string", description)
    if set(choices) == {"True", "False"}:
        return Parameter(name, "boolean", description)
    if all(choice.isdecimal() for choice in choices):
        return Parameter(name, "integer", description)
    return Parameter(name, "enum", description, choices=choices)


def _convert_row(row: dict[str, Any], tool: Tool) -> Utterance | None:
    """Returns None if a value cannot be located in the text."""
    text, labels = row["text"], []
    string_spans = {name: (start, end) for name, start, end in row["spans"]}
    for name, canonical_values in row["canonical"].items():
        if canonical_values == ["dontcare"]:
            continue
        parameter, target = get_parameter(tool.parameters, name), Target(0, (name,))
        if parameter is None or len(canonical_values) != 1:
            return None
        value = canonical_values[0]
        if parameter.type == "string":
            start, end = string_spans.get(name, (0, 0))
            if (start, end) not in find_value_spans(text, text[start:end]):
                return None
            labels.append(Label(start, end, text[start:end], target))
            continue
        if parameter.type == "enum" and value not in parameter.choices:
            return None
        value = int(value) if parameter.type == "integer" else value
        spans = [
            (start, end)
            for start, end in find_value_spans(text.lower(), value.lower() if isinstance(value, str) else value)
            if not any(start < other_end and other_start < end for other_start, other_end in string_spans.values())
        ]
        if parameter.type == "integer" and len(spans) != 1:
            return None
        start, end = spans[0] if spans else (len(text), len(text))
        labels.append(Label(start, end, value == "True" if parameter.type == "boolean" else value, target))
    return build_utterance(text, labels, [tool.name])
