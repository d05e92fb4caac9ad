"""Builds utterances and tools from the labels of public datasets."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from astgen.pretraining.records import Mention, Parameter, Scalar, Target, Tool, ToolExamples, Utterance
from astgen.pretraining.spelled_numbers import list_readings

_NUMBER_CANDIDATE = re.compile(r"(?<![\w.:/-])-?\d+(?:[.,]\d+)*(?![\w/-]|[.:]\d)|\b[A-Za-z]{3,}\b")
_MIN_SLOT_COUNT = 4  # a rarer slot is not a parameter
_MIN_REPEATED_FRACTION = 0.06  # of the requests with a slot; below it the parameter is not an array


class Label(NamedTuple):
    start: int
    end: int
    value: Scalar
    target: Target


def find_value_spans(text: str, value: Scalar) -> list[tuple[int, int]]:
    """The start and end of each span of `text` that is the string, or spells the number, at token boundaries."""
    if not isinstance(value, str):
        return [
            match.span()
            for match in _NUMBER_CANDIDATE.finditer(text)
            if any(float(reading) == value for reading in list_readings(match[0]))
        ]
    spans, start = [], -1
    while value and (start := text.find(value, start + 1)) >= 0:
        end = start + len(value)
        if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
            spans.append((start, end))
    return spans


def build_utterance(text: str, labels: Iterable[Label], tool_names: Sequence[str]) -> Utterance | None:
    """Returns None if two labels overlap, unless they have the same span and value."""
    segments: list[str | Mention] = []
    index = 0
    previous = None
    for label in sorted(labels, key=lambda label: (label.start, label.end)):
        is_repeat = previous and label.start < label.end and label._replace(target=previous.target) == previous
        if is_repeat and isinstance(mention := segments[-1], Mention):
            segments[-1] = mention._replace(targets=(*mention.targets, label.target))
            continue
        if label.start < index:
            return None
        segments += text[index : label.start], Mention(text[label.start : label.end], label.value, (label.target,))
        index, previous = label.end, label
    return Utterance(tuple(segment for segment in (*segments, text[index:]) if segment), tuple(tool_names))


def infer_tool(
    name: str, description: str, utterances: Sequence[Utterance], slot_descriptions: Mapping[str, str], group: str
) -> ToolExamples:
    """A tool with an optional string parameter for each frequent path of `utterances`, and the utterances that fit."""
    counts_by_utterance = [
        Counter(tuple(map(str, target.path)) for mention in utterance.mentions for target in mention.targets)
        for utterance in utterances
    ]
    path_counts = Counter(path for counts in counts_by_utterance for path in counts)
    repeat_counts = Counter(path for counts in counts_by_utterance for path in counts if counts[path] > 1)
    is_array = {
        path: repeat_counts[path] >= _MIN_REPEATED_FRACTION * count
        for path, count in path_counts.most_common()
        if count >= _MIN_SLOT_COUNT
    }

    def build_parameters(prefix: tuple[str, ...]) -> tuple[Parameter, ...]:
        parameters = []
        for key in dict.fromkeys(path[len(prefix)] for path in is_array if path[: len(prefix)] == prefix):
            parameter = Parameter(key, "string", slot_descriptions.get(key, ""))
            if (path := (*prefix, key)) in is_array:
                parameters.append(parameter._replace(array_depth=int(is_array[path])))
            else:
                parameters.append(parameter._replace(type="object", properties=build_parameters(path)))
        return tuple(parameters)

    valid_utterances = [
        utterance
        for utterance, counts in zip(utterances, counts_by_utterance, strict=True)
        if all(path in is_array and (count == 1 or is_array[path]) for path, count in counts.items())
    ]
    return ToolExamples(Tool(name, description, build_parameters(())), valid_utterances, [], group)
