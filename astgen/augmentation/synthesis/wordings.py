"""Trees that carry the text of their request, so that one edit changes both."""

from collections.abc import Iterator
from typing import NamedTuple

from astgen.augmentation.alignment import Role
from astgen.augmentation.mentions import Source
from astgen.augmentation.synthesis.gaps import list_content_words
from astgen.grammar import Grammar, Tree, Value


class Slot(NamedTuple):
    """A child of a wording."""

    node: Wording
    field_index: int = 0
    role: Role = Role("")
    rank: int = 0  # orders the items of a list that is not in the request's order

    @property
    def kind(self) -> SlotKind:
        return SlotKind(self.field_index, self.node.kind)


class SlotKind(NamedTuple):
    field_index: int
    node_kind: str


class Wording(NamedTuple):
    """A node or a primitive value, with the text that expresses it."""

    value: str  # the primitive value, or the constructor's name
    kind: str  # empty for a primitive value; the type of a field-less constructor; else the constructor and its label
    gaps: tuple[str, ...] = ("",)  # the text before, between and after `slots`
    slots: tuple[Slot, ...] = ()  # the children that have text of their own, in the request's order
    hidden_slots: tuple[Slot, ...] = ()
    source: Source | None = None  # of a node whose whole text is one mention
    is_modifier: bool = False  # whether the node wraps a phrase, as a negation does; its first gap is then its cue

    @property
    def text(self) -> str:
        if not self.slots:
            return self.gaps[0]
        return self.gaps[0] + "".join(
            [slot.node.text + gap for slot, gap in zip(self.slots, self.gaps[1:], strict=True)]
        )

    @property
    def is_dependent(self) -> bool:
        """Whether this modifier relies on the cue of the one before it, as `olives` does in `no ham or olives`."""
        return self.is_modifier and not self.gaps[0]

    @property
    def is_phrase(self) -> bool:
        """Whether the node has several children or words of its own, and so has a structure to edit."""
        return len(self.slots) > 1 or (any(self.gaps) and not self.source)

    def walk(self, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Wording]]:
        """Yields each node that has text, with the slot indices that lead to it."""
        yield path, self
        for index, slot in enumerate(self.slots):
            yield from slot.node.walk((*path, index))

    def iter_mentions(self) -> Iterator[Slot]:
        """Yields the slots below this node whose text is one mention, in the request's order."""
        for slot in self.slots:
            if slot.node.source:
                yield slot
            else:
                yield from slot.node.iter_mentions()

    def replace_node(self, path: tuple[int, ...], node: Wording) -> Wording:
        if not path:
            return node
        index, slot = path[0], self.slots[path[0]]
        new_slot = slot._replace(node=slot.node.replace_node(path[1:], node))
        return self._replace(slots=(*self.slots[:index], new_slot, *self.slots[index + 1 :]))

    def replace_gap(self, index: int, gap: str) -> Wording:
        return self._replace(gaps=(*self.gaps[:index], gap, *self.gaps[index + 1 :]))

    def insert_slot(self, index: int, connector: str, slot: Slot) -> Wording:
        """Inserts `connector` and `slot` before the gap at `index`."""
        return self._replace(
            gaps=(*self.gaps[:index], connector, *self.gaps[index:]),
            slots=(*self.slots[:index], slot, *self.slots[index:]),
        )

    def append_slot(self, connector: str, slot: Slot) -> Wording:
        """Inserts `connector` and `slot` after the last word of this node."""
        last_gap = self.gaps[-1].rstrip(" .?!")
        gaps = (*self.gaps[:-1], last_gap + connector, self.gaps[-1][len(last_gap) :])
        return self._replace(gaps=gaps, slots=(*self.slots, slot))

    def join_slot(self, slot: Slot) -> Wording:
        """Adds `and` and `slot` after the last slot, and after the words that may belong to that one."""
        if list_content_words(self.gaps[-1]):
            return self.append_slot(" and ", slot)
        return self.insert_slot(len(self.slots), " and ", slot)

    def remove_slot(self, index: int, gap: str) -> Wording:
        """Replaces the slot at `index` and the gaps on both sides of it with `gap`."""
        return self._replace(
            gaps=(*self.gaps[:index], gap, *self.gaps[index + 2 :]),
            slots=(*self.slots[:index], *self.slots[index + 1 :]),
        )

    def build_item(self, grammar: Grammar) -> Tree | str:
        if not self.kind:
            return self.value
        fields = grammar.constructors[self.value].fields
        items: list[list[Tree | str]] = [[] for _ in fields]
        for slot in sorted(self.hidden_slots + self.slots, key=lambda slot: slot.rank):
            items[slot.field_index].append(slot.node.build_item(grammar))
        children: list[Value] = [
            tuple(field_items) if field.repeated else field_items[0] if field_items else None
            for field, field_items in zip(fields, items, strict=True)
        ]
        return Tree(self.value, tuple(children))


class Template(NamedTuple):
    """A pair as a wording."""

    root: Wording
    is_editable: bool = True  # if not, some text has an unknown meaning, so only values may be replaced


def create_leaf(grammar: Grammar, value: str, is_constructor: bool, text: str, source: Source | None) -> Wording:
    return Wording(value, grammar.constructors[value].type if is_constructor else "", (text,), source=source)
