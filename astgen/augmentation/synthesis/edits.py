"""Edits of a wording's structure. Each follows what the pairs show, so that the text still means its tree."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise, starmap
from random import Random
from typing import NamedTuple

from astgen.augmentation.english import NEGATION_CUES, PREPOSITIONS
from astgen.augmentation.synthesis.gaps import (
    CONNECTOR,
    find_keyword_end,
    find_preposition_start,
    get_first_content_word,
    get_keyword,
    is_negative_name,
    list_content_words,
)
from astgen.augmentation.synthesis.wordings import Slot, SlotKind, Wording
from astgen.grammar import Grammar

_MIN_ABSENT_FRACTION = 0.1  # of a kind's nodes that lack an item, for the item to be optional
_MIN_COORDINATED_FRACTION = 0.04  # of a kind's nodes that join two items with a connector, for more to be joined
_MIN_NODES_FOR_FILTERING = 30  # from this many nodes of a kind, a connector that occurs once is specific to its pair
_BUILT_IN_CUE_PROBABILITY = 0.5


class _Attachment(NamedTuple):
    """A child with the text that attaches it to its parent."""

    slot: Slot
    connector: str
    previous_kind: SlotKind | None  # of the sibling that the connector directly follows
    can_end: bool  # whether it can also follow the parent's last word


class _Usage:
    """What the pairs show about one kind of node."""

    def __init__(self) -> None:
        self.node_count = 0
        self.presence_counts: Counter[SlotKind] = Counter()
        self.slots: dict[SlotKind, list[Slot]] = defaultdict(list)
        self.attachments: list[_Attachment] = []
        self.connectors: dict[tuple[SlotKind, SlotKind], list[str]] = defaultdict(list)  # that join two list items
        self.partners: dict[SlotKind, list[SlotKind]] = defaultdict(list)  # the kinds that are joined with each kind


class Editor:
    """Each edit takes a node, and returns the edited node or None."""

    def __init__(
        self, grammar: Grammar, roots: Sequence[Wording], keywords: Mapping[str, frozenset[str]], rng: Random
    ) -> None:
        self._grammar, self._keywords, self._rng = grammar, keywords, rng
        self._usages: dict[str, _Usage] = defaultdict(_Usage)
        self._affixes: dict[Hashable, list[str]] = defaultdict(list)
        for root in roots:
            for _, node in root.walk():
                if node.kind and not node.source:
                    self._add_node(node)
            _, frame = get_frame(root)
            for index in {0, len(frame.slots)} if frame.slots else ():
                self._affixes[self._get_affix_key(frame, index)].append(frame.gaps[index])
        for usage in self._usages.values():
            if usage.node_count >= _MIN_NODES_FOR_FILTERING:
                counts = Counter((item.slot.kind, item.connector) for item in usage.attachments)
                usage.attachments = [
                    item
                    for item in usage.attachments
                    if counts[item.slot.kind, item.connector] > 1 or item.connector.strip() in ("", *PREPOSITIONS)
                ]
            for (first, second), connectors in usage.connectors.items():
                if len(connectors) >= _MIN_COORDINATED_FRACTION * min(
                    usage.presence_counts[first], usage.presence_counts[second]
                ):
                    usage.partners[first] += [second] * len(connectors)
                    usage.partners[second] += [first] * len(connectors)

    def _add_node(self, node: Wording) -> None:
        usage = self._usages[node.kind]
        usage.node_count += 1
        usage.presence_counts.update({slot.kind for slot in node.slots + node.hidden_slots})
        for index, slot in enumerate(node.slots):
            usage.slots[slot.kind].append(slot)
            gap, previous = node.gaps[index], node.slots[index - 1] if index else None
            if previous and self._is_coordinated(node, index):
                usage.connectors[previous.kind, slot.kind].append(gap)
                continue
            start = self._find_attachment_start(node, index)
            connector, is_last = gap[start:], index == len(node.slots) - 1
            if slot.node.is_dependent or (start == len(gap) and not previous) or self._has_suffix(node, index):
                continue
            if not previous and len(slot.node.slots) > 1:  # the preposition of `an order for two pizzas` joins no items
                continue
            has_words = bool(connector.strip()) and not CONNECTOR.fullmatch(connector)
            is_final = is_last and bool(previous) and not start and not list_content_words(node.gaps[-1])
            can_end = slot.node.is_modifier or (has_words and connector.startswith(" ")) or is_final
            previous_kind = previous.kind if previous and not start else None
            if previous_kind or can_end:
                usage.attachments.append(_Attachment(slot, connector, previous_kind, can_end))

    def _is_coordinated(self, node: Wording, index: int) -> bool:
        """Whether the slot at `index` is a further item of an enumeration."""
        previous, slot, gap = node.slots[index - 1], node.slots[index], node.gaps[index]
        if previous.field_index != slot.field_index or _is_negated(previous) != _is_negated(slot):
            return False
        if slot.node.is_modifier or previous.node.is_modifier:
            return previous.kind == slot.kind and slot.node.is_dependent
        return bool(CONNECTOR.fullmatch(gap)) or (
            gap == " " and previous.kind == slot.kind and not _has_label(slot.node)
        )

    def _find_attachment_start(self, node: Wording, index: int) -> int:
        """Returns the offset, in the gap before the slot at `index`, of the text that goes with that slot."""
        gap = node.gaps[index]
        keyword_end = find_keyword_end(gap, self._keywords[node.kind])
        return keyword_end if index else max(keyword_end, find_preposition_start(gap))

    def _has_suffix(self, node: Wording, index: int) -> bool:
        """Whether the word after the slot at `index` may belong to it, as in `4 people`."""
        gap = node.gaps[index + 1]
        word = get_first_content_word(gap)
        return bool(word and not find_keyword_end(gap[: word.end], self._keywords[node.kind]))

    def _sample_slot(self, usage: _Usage, kind: SlotKind) -> Slot:
        return self._rng.choice(usage.slots[kind])

    def _sample_connector(self, usage: _Usage, first: SlotKind, second: SlotKind) -> str:
        connectors = usage.connectors.get((first, second)) or usage.connectors.get((second, first)) or []
        return self._rng.choice([*connectors, " and ", *([", "] if any("," in text for text in connectors) else [])])

    def _sample_cue(self, usage: _Usage, kind: SlotKind) -> Slot | None:
        """Returns a modifier of `kind` that has a cue."""
        slots = [slot for slot in usage.slots[kind] if not slot.node.is_dependent]
        if not slots:
            return None
        slot = self._rng.choice(slots)
        if is_negative_name(slot.node.value) and self._rng.random() < _BUILT_IN_CUE_PROBABILITY:
            return slot._replace(node=slot.node._replace(gaps=(self._rng.choice(NEGATION_CUES), "")))
        return slot

    def extend_list(self, node: Wording) -> Wording | None:
        """Joins a further item to an item of a list."""
        usage, index = self._usages[node.kind], self._rng.randrange(len(node.slots))
        anchor = node.slots[index]
        if (
            self._has_suffix(node, index)
            or not self._grammar.constructors[node.value].fields[anchor.field_index].repeated
        ):
            return None
        if anchor.node.is_modifier:
            slot = self._sample_slot(usage, anchor.kind)
            seen_connectors = usage.connectors.get((anchor.kind, anchor.kind), [])
            if self._rng.random() < 0.4:
                cued_slot = self._sample_cue(usage, anchor.kind)
                return cued_slot and node.insert_slot(index + 1, " and ", cued_slot)
            if anchor.node.gaps[-1] or not (seen_connectors or is_negative_name(anchor.node.value)):
                return None
            connector = self._rng.choice(
                [*seen_connectors, " or "] if is_negative_name(anchor.node.value) else seen_connectors
            )
            return node.insert_slot(index + 1, connector, slot._replace(node=slot.node._replace(gaps=("", ""))))
        if not usage.partners.get(anchor.kind):
            return None
        kind = self._rng.choice(usage.partners[anchor.kind])
        return node.insert_slot(
            index + 1, self._sample_connector(usage, anchor.kind, kind), self._sample_slot(usage, kind)
        )

    def attach_slot(self, node: Wording) -> Wording | None:
        """Adds a kind of child that `node` lacks, with the words that attach it in another pair."""
        usage = self._usages[node.kind]
        if not usage.attachments:
            return None
        slot, connector, previous_kind, can_end = self._rng.choice(usage.attachments)
        field = self._grammar.constructors[node.value].fields[slot.field_index]
        for other in node.slots + node.hidden_slots:
            if other.field_index == slot.field_index and (other.kind == slot.kind or not field.repeated):
                return None
        if any(child.kind == slot.node.kind for path, child in node.walk() if path and child.kind):
            return None
        if slot.node.is_modifier:
            slot = self._sample_cue(usage, slot.kind) or slot
        kinds = [other.kind for other in node.slots]
        if previous_kind in kinds and not (can_end and self._rng.random() < 0.5):
            index = len(kinds) - kinds[::-1].index(previous_kind)
            is_last = index == len(kinds) and not list_content_words(node.gaps[-1])
            # Only a single word, such as an adjective, fits between a sibling and the words that follow it.
            if not is_last and (_is_negated(slot) or (connector != " " and get_first_content_word(node.gaps[index]))):
                return None
            neighbors = pairwise([node.slots[index - 1], slot, *node.slots[index : index + 1]])
            return node.insert_slot(index, connector, slot) if all(starmap(self._can_follow, neighbors)) else None
        if can_end and (not node.slots or self._can_follow(node.slots[-1], slot)):
            return node.append_slot(connector, slot)
        return None

    def _can_follow(self, previous: Slot, slot: Slot) -> bool:
        """Whether `slot` would not be read as a part of `previous`."""
        if _is_negated(previous) or previous.node.is_modifier:
            return slot.node.is_modifier or _is_negated(slot)
        inner_kinds = (
            kind.node_kind
            for _, node in previous.node.walk()
            if node.kind in self._usages
            for kind in self._usages[node.kind].slots
        )
        return not slot.node.kind or slot.node.kind not in inner_kinds

    def delete_slot(self, node: Wording) -> Wording | None:
        """Removes an item of an enumeration, or a child that other nodes of the kind lack."""
        usage, index = self._usages[node.kind], self._rng.randrange(len(node.slots))
        slot, (gap_before, gap_after) = node.slots[index], node.gaps[index : index + 2]
        following = node.slots[index + 1] if index + 1 < len(node.slots) else None
        if index and self._is_coordinated(node, index):
            return node.remove_slot(index, gap_after) if not self._has_suffix(node, index) else None
        if following and self._is_coordinated(node, index + 1):
            return None if slot.node.is_modifier else node.remove_slot(index, gap_before)
        is_optional = usage.presence_counts[slot.kind] <= (1 - _MIN_ABSENT_FRACTION) * usage.node_count
        field = self._grammar.constructors[node.value].fields[slot.field_index]
        if not is_optional or not field.quantifier or self._has_suffix(node, index):
            return None
        if following and (_is_negated(slot) or (index and _is_negated(node.slots[index - 1]))):
            return None
        kept_text = gap_before[: self._find_attachment_start(node, index)]
        # The first child may be the verb of the request, and a cue may be anywhere in the first gap.
        if not index and (not list_content_words(gap_before) or _is_negated(slot)):
            return None
        edited_node = node.remove_slot(index, kept_text + gap_after if kept_text or index else gap_after.lstrip())
        is_named = any(find_keyword_end(gap, self._keywords[node.kind]) for gap in edited_node.gaps)
        # Without its keyword, a node may be recognizable only by the removed child.
        return edited_node if is_named or (gap_before == " " and following) else None

    def swap_slot(self, node: Wording) -> Wording | None:
        """Replaces a child with one from another pair that has the same role and fits the words around it."""
        usage, index = self._usages[node.kind], self._rng.randrange(len(node.slots))
        slot = node.slots[index]
        if slot.node.is_modifier:
            cued_slot = None if slot.node.is_dependent else self._sample_cue(usage, slot.kind)
            return cued_slot and node.replace_node((index,), cued_slot.node)
        if node.is_modifier:  # what a modifier wraps is a whole phrase
            return node.replace_node((index,), self._rng.choice([*slots for slots in usage.slots.values()]).node)
        if (partners := usage.partners.get(slot.kind)) and not self._has_suffix(node, index):
            return node.replace_node((index,), self._sample_slot(usage, self._rng.choice(partners)).node)
        donor = self._sample_slot(usage, slot.kind).node if usage.slots.get(slot.kind) else slot.node
        return node.replace_node((index,), donor) if _get_outline(donor) == _get_outline(slot.node) else None

    def wrap_slot(self, node: Wording) -> Wording | None:
        """Puts the last item of an enumeration under a modifier that wraps its kind in some pair."""
        usage, index = self._usages[node.kind], len(node.slots) - 1
        slot = node.slots[index]
        if (
            not index
            or slot.node.is_modifier
            or not self._is_coordinated(node, index)
            or list_content_words(node.gaps[-1])
        ):
            return None
        wrappable_kinds = {slot.node.kind, *(kind.node_kind for kind in usage.partners.get(slot.kind, ()))}
        kinds = [
            kind
            for kind, slots in usage.slots.items()
            if kind.field_index == slot.field_index
            and any(other.node.is_modifier and other.node.slots[0].node.kind in wrappable_kinds for other in slots[:20])
        ]
        modifier = self._sample_cue(usage, self._rng.choice(kinds)) if kinds else None
        return modifier and node.replace_node((index,), modifier.node.replace_node((0,), slot.node))

    def exchange_affix(self, frame: Wording) -> Wording | None:
        """Replaces the text before the first mention, or after the last, with that of a pair with the same intent."""
        index = self._rng.choice([0, len(frame.slots)])
        affixes = self._affixes.get(self._get_affix_key(frame, index))
        return frame.replace_gap(index, self._rng.choice(affixes)) if affixes else None

    def _get_affix_key(self, frame: Wording, index: int) -> Hashable:
        """Affixes are interchangeable if they adjoin the same role, and name the intent to the same extent."""
        gap, slot = frame.gaps[index], frame.slots[-1 if index else 0]
        mentions = [slot] if slot.node.source else list(slot.node.iter_mentions())
        roles = [mention.role for mention in (mentions[-1:] if index else mentions[:1])]
        # If other gaps help to state the intent, an affix with content words fits only those gaps.
        other_gaps = (frame.gaps[:-1] if index else frame.gaps[1:]) if list_content_words(gap) else []
        other_words = {get_keyword(word.text) for other_gap in other_gaps for word in list_content_words(other_gap)}
        return (
            frame.kind,
            frozenset(other_words - self._keywords[frame.kind]),
            tuple(_iter_hidden_values(frame)),
            bool(index),
            slot.kind,
            *roles,
            _get_label_path(slot.node, -1 if index else 0),
            bool(list_content_words(gap)),
            bool(find_keyword_end(gap, self._keywords[frame.kind])),
        )


def get_frame(root: Wording) -> tuple[tuple[int, ...], Wording]:
    """Returns the outermost node that has text of its own, with its path."""
    path: tuple[int, ...] = ()
    while len(root.slots) == 1 and not any(root.gaps) and (root.slots[0].node.gaps[0] or root.slots[0].node.gaps[-1]):
        path, root = (*path, 0), root.slots[0].node
    return path, root


def _has_label(node: Wording) -> bool:
    return ":" in node.kind


def _is_negated(slot: Slot) -> bool:
    return is_negative_name(slot.role.field.partition(".")[2]) or (
        bool(slot.node.slots) and is_negative_name(slot.node.kind)
    )


def _iter_hidden_values(node: Wording) -> Iterator[str]:
    for slot in node.hidden_slots:
        yield slot.node.value
        yield from _iter_hidden_values(slot.node)


def _get_label_path(node: Wording, index: int) -> tuple[str, ...]:
    """Returns the kinds of the nodes on the way to the first (`index=0`) or last (`index=-1`) mention."""
    return (node.kind, *_get_label_path(node.slots[index].node, index)) if node.slots else ()


def _get_outline(node: Wording) -> Hashable:
    """What the words around a node can depend on: the nodes at its two ends, and its unmentioned values."""
    ends = [(slot.field_index, _get_outline(slot.node)) for slot in (*node.slots[:1], *node.slots[-1:])]
    return node.kind, bool(node.gaps[0]), bool(node.gaps[-1]), tuple(_iter_hidden_values(node)), tuple(ends)
