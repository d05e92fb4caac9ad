"""The HWU64 dataset as tools: one for each intent that datasets/tools/intents.toml describes."""

import re
from collections import defaultdict
from typing import Any

from astgen.pretraining.annotation import Label, build_utterance, find_value_spans, infer_tool
from astgen.pretraining.exclusions import remove_excluded
from astgen.pretraining.files import read_public_rows, read_resource
from astgen.pretraining.records import Target, ToolExamples, Utterance

_SLOT = re.compile(r"\[(\w+) : ([^\]]+)\]")
_WORD = re.compile(r"\w+")
_WAKE_WORDS = frozenset(["olly", "alexa", "pda", "siri", "google", "echo", "hey", "ok", "please"])


def read_hwu64() -> list[ToolExamples]:
    descriptions = read_resource("intents.toml")["hwu64"]
    utterances = defaultdict(list)
    for row in read_public_rows("hwu64/train.jsonl"):
        label = f"{row['scenario']}_{row['intent']}"
        if label in descriptions["intents"]:
            tool_name, _ = descriptions["intents"][label]
            if utterance := _convert_row(row, tool_name):
                utterances[label].append(utterance)
    return remove_excluded(
        infer_tool(name, description, utterances[label], descriptions["slots"], label.partition("_")[0])
        for label, (name, description) in descriptions["intents"].items()
    )


def _convert_row(row: dict[str, Any], tool_name: str) -> Utterance | None:
    """Annotates the text as the user typed it if it aligns with the normalized text, which has the annotation."""
    slots = _SLOT.findall(row["answer_annotation"])
    normalized_text, typed_text = _SLOT.sub(r"\2", row["answer_annotation"]), " ".join(row["answer_from_user"].split())
    different_words = set(_WORD.findall(typed_text.lower())) ^ set(_WORD.findall(normalized_text))
    is_aligned = typed_text.isascii() and "[" not in typed_text and different_words <= _WAKE_WORDS
    typed_utterance = _annotate_text(typed_text, slots, tool_name) if is_aligned else None
    return typed_utterance or _annotate_text(normalized_text, slots, tool_name)


def _annotate_text(text: str, slots: list[tuple[str, str]], tool_name: str) -> Utterance | None:
    labels, index = [], 0
    for name, value in slots:
        spans = [(start, end) for start, end in find_value_spans(text.lower(), value.strip().lower()) if start >= index]
        if not spans:
            return None
        start, index = spans[0]
        labels.append(Label(start, index, text[start:index], Target(0, (name,))))
    return build_utterance(text, labels, [tool_name]) if text else None
