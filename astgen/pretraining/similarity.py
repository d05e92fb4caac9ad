"""Lexical tests of whether two tools may serve the same request. They prevent wrong labels, so they err towards yes."""

# ruff: noqa: SIM905

import re
from functools import cache
from typing import NamedTuple

from astgen.languages.symbols import split_identifier
from astgen.pretraining.records import Tool

_STOP_WORDS = frozenset(
    """a about an and are as at be by can details do for from give given how i in info information is it its me my new
    of on or please return s specific that the their this to user what when which with you
    calc calculate check compute determine estimate fetch find get list look lookup query read report retrieve search
    show tell up""".split()
)
_SYNONYMS = {
    **dict.fromkeys(["add", "book", "buy", "make", "reserve", "schedule", "set", "start"], "create"),
    **dict.fromkeys(["cancel", "clear", "remove"], "delete"),
    **dict.fromkeys(["change", "edit", "modify"], "update"),
}
_ACTIONS = frozenset(_SYNONYMS.values())
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ies|ed|es|e|y|(?<!s)s)$")
_MAX_DESCRIPTION_OVERLAP = 0.5  # Jaccard index


class _Signature(NamedTuple):
    actions: frozenset[str]  # empty for a tool that only returns information
    name_stems: frozenset[str]
    all_stems: frozenset[str]


@cache
def extract_stems(text: str) -> frozenset[str]:
    """The stems of the content words of a name or a sentence."""
    words = [word for word in split_identifier(text) if word not in _STOP_WORDS and word not in _SYNONYMS]
    return frozenset(_SUFFIX.sub("", word) for word in words if word not in _ACTIONS)


@cache
def _build_signature(name: str, description: str) -> _Signature:
    function_name = name.rpartition(".")[2]
    actions = _ACTIONS.intersection(_SYNONYMS.get(word, word) for word in split_identifier(function_name))
    name_stems = extract_stems(function_name) or extract_stems(name)
    return _Signature(actions, name_stems, extract_stems(name) | extract_stems(description))


def are_interchangeable(first_tool: Tool, second_tool: Tool) -> bool:
    if split_identifier(first_tool.name) == split_identifier(second_tool.name):
        return True
    first = _build_signature(first_tool.name, first_tool.description)
    second = _build_signature(second_tool.name, second_tool.description)
    if first.actions != second.actions:
        return False
    if first.name_stems <= second.name_stems or second.name_stems <= first.name_stems:
        return True
    common_count = len(first.all_stems & second.all_stems)
    return common_count > _MAX_DESCRIPTION_OVERLAP * len(first.all_stems | second.all_stems)


def may_serve(tool: Tool, text: str) -> bool:
    """Whether the request `text` contains half of the content words of the tool's name, or three of its description."""
    signature, stems = _build_signature(tool.name, tool.description), extract_stems(text)
    return 2 * len(signature.name_stems & stems) >= len(signature.name_stems) or len(signature.all_stems & stems) >= 3
