"""The TOPv2 subset, as nested intents and as tools."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from astgen.pretraining.annotation import infer_tool
from astgen.pretraining.exclusions import is_excluded
from astgen.pretraining.files import read_public_file, read_resource
from astgen.pretraining.intents import Intent, ParsedRequest, Slot
from astgen.pretraining.records import Mention, Target, ToolExamples, Utterance

_DOMAINS = ("alarm", "event", "messaging", "navigation", "timer")
_LEADING_PREPOSITIONS = frozenset(["for", "at", "on", "to", "by"])
_UNINFORMATIVE_SLOTS = frozenset(["method_timer"])  # its value is the word `timer`
_OBJECT_SLOTS = frozenset(["destination", "source", "location", "recipient"])
_SWAP_PROBABILITY = 0.7
_LABEL = re.compile(r"\[(?:IN|SL):(\w+)")


class Node(NamedTuple):
    """An intent or a slot. The children of an intent are words and slots; those of a slot are words or an intent."""

    label: str
    children: tuple[str | Node, ...]

    @property
    def text(self) -> str:
        return " ".join(child if isinstance(child, str) else child.text for child in self.children)

    @property
    def nodes(self) -> list[Node]:
        return [child for child in self.children if isinstance(child, Node)]


def read_topv2(variant_count: int, rng: Random) -> dict[str, list[Node]]:
    """The parses of each domain, and up to `variant_count` copies of each with other slot values."""
    parses: dict[str, list[str | Node]] = defaultdict(list)
    for split in ("train", "validation"):
        lines = read_public_file(f"topv2_subset/{split}.tsv").split("\n")
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["domain"] in _DOMAINS and not is_excluded(f"{row['en_query']} {row['en_parse']}"):
                parses[row["domain"]] += _parse_children(iter(row["en_parse"].split()))
    domains = {}
    for domain, children in parses.items():
        roots = [root for root in children if isinstance(root, Node) and _is_well_formed(root)]
        alternatives = defaultdict(list)
        for root in roots:
            for key, slot in _list_swappable_slots(root).values():
                alternatives[key].append(slot)
        variants = [_swap_slots(root, alternatives, rng) for root in roots * variant_count]
        domains[domain] = list(dict.fromkeys(roots + variants))
    return domains


def _parse_children(tokens: Iterator[str]) -> tuple[str | Node, ...]:
    children: list[str | Node] = []
    for token in tokens:
        if token == "]":
            break
        label = _LABEL.fullmatch(token)
        children.append(Node(label[1].lower(), _parse_children(tokens)) if label else token)
    return tuple(children)


def _is_well_formed(intent: Node) -> bool:
    return all(
        slot.children and len(slot.nodes) <= 1 and all(map(_is_well_formed, slot.nodes)) for slot in intent.nodes
    )


def _list_swappable_slots(root: Node) -> dict[int, tuple[tuple[str, ...], Node]]:
    """The slots of `root` by index, each with a key. Slots with equal keys fit in each other's context."""
    slots: dict[int, tuple[tuple[str, ...], Node]] = {}
    for index, child in enumerate(root.children):
        if isinstance(child, Node):
            previous = root.children[index - 1] if index else ""
            previous_word = previous.lower() if isinstance(previous, str) else previous.label
            slots[index] = (root.label, child.label, previous_word), child
    return slots


def _swap_slots(root: Node, alternatives: Mapping[tuple[str, ...], Sequence[Node]], rng: Random) -> Node:
    children = list(root.children)
    for index, (key, _) in _list_swappable_slots(root).items():
        if rng.random() < _SWAP_PROBABILITY:
            children[index] = rng.choice(alternatives[key])
    return Node(root.label, tuple(children))


def convert_to_request(root: Node) -> ParsedRequest:
    return ParsedRequest(root.text, _convert_intent(root))


def _convert_intent(intent: Node) -> Intent:
    slots = [Slot(slot.label, _convert_intent(slot.nodes[0]) if slot.nodes else slot.text) for slot in intent.nodes]
    return Intent(intent.label, tuple(slots))


def convert_to_tools(domains: Mapping[str, Sequence[Node]], is_nested: bool) -> list[ToolExamples]:
    """One tool for each intent. A nested intent is an object if `is_nested`, and otherwise a string."""
    descriptions = read_resource("intents.toml")["topv2"]
    utterances = defaultdict(list)
    for domain, roots in domains.items():
        for root in roots:
            if root.label in descriptions["intents"]:
                *segments, _ = _convert_segments(root, (), is_nested)
                utterances[domain, root.label].append(Utterance(tuple(segments), (root.label,)))
    return [
        infer_tool(name, descriptions["intents"][name], members, descriptions["slots"], domain)
        for (domain, name), members in utterances.items()
    ]


def _convert_segments(intent: Node, prefix: tuple[str, ...], is_nested: bool) -> Iterator[str | Mention]:
    """The words and mentions of `intent`, each followed by a space."""
    for child in intent.children:
        if isinstance(child, str) or child.label in _UNINFORMATIVE_SLOTS:
            yield from (child if isinstance(child, str) else child.text, " ")
            continue
        path, text = (*prefix, child.label), child.text
        if is_nested and child.label in _OBJECT_SLOTS:
            if len(child.children) == 1 and child.nodes and child.nodes[0].nodes:
                yield from _convert_segments(child.nodes[0], path, is_nested=False)
                continue
            path = (*path, "name")
        first_word, _, remainder = text.partition(" ")
        if remainder and first_word.lower() in _LEADING_PREPOSITIONS and "content" not in child.label:
            yield f"{first_word} "
            text = remainder
        yield from (Mention(text, text, (Target(0, path),)), " ")
