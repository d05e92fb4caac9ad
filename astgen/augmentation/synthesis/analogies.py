"""Wordings for the constructors and fields that no pair shows, by analogy with those that the pairs do show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from random import Random
from typing import NamedTuple

from astgen.augmentation.alignment import Role
from astgen.augmentation.english import NEGATION_CUES, stem_word
from astgen.augmentation.synthesis.gaps import is_negative_name, starts_with_preposition
from astgen.augmentation.synthesis.values import ValuePools
from astgen.augmentation.synthesis.wordings import Slot, Wording
from astgen.grammar import Constructor, Field
from astgen.languages import Language
from astgen.languages.symbols import split_identifier

_OPTIONAL_FIELD_PROBABILITY = 0.3
_SEED_COUNT = 5  # for each constructor or field
_MAX_DEPTH = 3


class _Occurrence(NamedTuple):
    root: Wording
    path: tuple[int, ...]
    node: Wording


class AnalogyBuilder:
    def __init__(
        self, language: Language, roots: Sequence[Wording], pools: ValuePools, has_phrase_items: bool, rng: Random
    ) -> None:
        self._language, self._grammar, self._pools, self._rng = language, language.grammar, pools, rng
        self._has_phrase_items = has_phrase_items
        self._occurrences: dict[str, list[_Occurrence]] = defaultdict(list)  # by constructor
        self._seen_fields: set[str] = set()
        for root in roots:
            self._add_root(root)

    def _add_root(self, root: Wording) -> Wording:
        for path, node in root.walk():
            self._seen_fields.update(slot.role.field for slot in node.slots + node.hidden_slots)
            if node.kind:
                self._occurrences[node.value].append(_Occurrence(root, path, node))
        return root

    def build_roots(self) -> list[Wording]:
        """Returns pairs for the unseen items of the root's list, then for those of other lists and unseen fields."""
        roots: list[Wording] = []
        for constructor in self._grammar.types[self._grammar.root]:
            if self._occurrences.get(constructor.name) and [field.repeated for field in constructor.fields] == [True]:
                roots += [self._add_root(root) for root in list(self._iter_root_items(constructor))]
        for name in [
            name for name, occurrences in self._occurrences.items() if any(item.node.slots for item in occurrences)
        ]:
            constructor = self._grammar.constructors[name]
            for index, field in enumerate(constructor.fields):
                if field.quantifier and f"{name}.{field.name}" not in self._seen_fields:
                    roots += self._iter_attachments(constructor, index, None)
                elif field.repeated and constructor not in self._grammar.types[self._grammar.root]:
                    for member in self._list_unseen_members(field):
                        if self._is_owner(constructor, field, member):
                            roots += self._iter_attachments(constructor, index, member)
        return roots

    def _list_unseen_members(self, field: Field) -> list[Constructor]:
        return [
            member
            for member in self._grammar.types.get(field.type, ())
            if member.fields and not self._occurrences.get(member.name)
        ]

    def _list_name_words(self, constructor: Constructor) -> list[str]:
        return split_identifier(self._language.describe_symbol(constructor.name).name)

    def _has_related_name(self, constructor: Constructor, name: str) -> bool:
        return any(stem_word(word) in name.lower() for word in self._list_name_words(constructor)[:1])

    def _iter_root_items(self, root_constructor: Constructor) -> Iterator[Wording]:
        [field] = root_constructor.fields
        roots = [item.node for item in self._occurrences[root_constructor.name] if not item.path and item.node.slots]
        for member in self._list_unseen_members(field) if roots else []:
            for seed_index in range(_SEED_COUNT):
                root = self._rng.choice(roots)
                if not (node := self._build_item(member, root.slots[0].node)):
                    continue
                slot = root.slots[0]._replace(node=node)
                if not self._has_phrase_items:
                    yield root._replace(gaps=("", ""), slots=(slot,))
                elif seed_index:
                    yield root.join_slot(slot)
                else:
                    yield root._replace(gaps=(root.gaps[0], ""), slots=(slot,))

    def _build_item(self, constructor: Constructor, sibling: Wording) -> Wording | None:
        """Builds an item of the root's list. Its name is in its text, unless one of its values implies the name."""
        node: Wording | None
        match constructor.fields:
            case [Field(type=type_name, repeated=True) as field] if type_name in self._grammar.types:
                node = self._build_slot_list(constructor, field, sibling)
            case _:
                node = self._build_node(constructor, _MAX_DEPTH)
        if not node:
            return None
        names = [f"{slot.role.field.partition('.')[2]} {slot.node.kind}" for slot in node.slots]
        if self._has_phrase_items and any(self._has_related_name(constructor, name) for name in names):
            return node
        name = " ".join(self._list_name_words(constructor))
        if not node.slots:
            return node._replace(gaps=(name,)) if name else None
        return (
            node.replace_gap(len(node.slots), f" {name}") if self._has_phrase_items else node.replace_gap(0, f"{name} ")
        )

    def _build_slot_list(self, constructor: Constructor, field: Field, sibling: Wording) -> Wording | None:
        """Takes the words that start `sibling`, such as a number and a size, and adds the item that is its own."""
        members = self._grammar.types[field.type]
        role = Role(f"{constructor.name}.{field.name}")
        other_nodes = (
            slot.node
            for gap, slot in takewhile(lambda item: not item[0].strip(), zip(sibling.gaps, sibling.slots, strict=False))
        )
        nodes = [
            node
            for node in other_nodes
            if node.kind and self._grammar.constructors[node.value] in members and self._is_singular(node.kind)
        ][:2]
        unseen_members = self._list_unseen_members(field)
        related_members = [member for member in unseen_members if self._has_related_name(constructor, member.name)]
        if not related_members and field.type not in (
            other.type for other in self._grammar.constructors[sibling.value].fields
        ):
            related_members = unseen_members
        nodes += list(filter(None, (self._build_node(member, _MAX_DEPTH) for member in related_members)))[:1]
        return _join_slots(constructor, [Slot(node, 0, role) for node in nodes]) if nodes else None

    def _is_singular(self, kind: str) -> bool:
        """Whether no node of the pairs has two children of `kind`."""
        nodes = (occurrence.node for occurrences in self._occurrences.values() for occurrence in occurrences)
        return all(sum(slot.node.kind == kind for slot in node.slots) < 2 for node in nodes)

    def _build_node(self, constructor: Constructor, max_depth: int) -> Wording | None:
        """Words `constructor` as the phrases of its fields, in order."""
        if compounds := self._pools.compounds.get(constructor.name):
            return self._rng.choice(compounds)
        slots = []
        for index, field in enumerate(constructor.fields):
            slot = self._build_slot(constructor, index, max_depth)
            if not slot and field.required:
                return None
            if slot and (field.required or self._rng.random() < _OPTIONAL_FIELD_PROBABILITY):
                slots.append(slot)
        return _join_slots(constructor, slots)

    def _build_slot(self, constructor: Constructor, index: int, max_depth: int) -> Slot | None:
        field = constructor.fields[index]
        role = Role(f"{constructor.name}.{field.name}")
        values: Sequence[Wording] = self._pools.list_known_values(role)
        # The names `value` and `name` say nothing about a field's content.
        if (
            not values
            and field.name not in ("value", "name")
            and (similar_role := self._pools.find_similar_role(field.name))
        ):
            role, values = (
                similar_role,
                self._pools.list_seen_values(similar_role),
            )
        if values:
            return Slot(self._rng.choice(values), index, role)
        match self._grammar.types.get(field.type):
            case [member] if occurrences := self._occurrences.get(member.name):
                return Slot(self._rng.choice(occurrences).node, index, role)
            case [member] if max_depth and (node := self._build_node(member, max_depth - 1)) and node.text:
                return Slot(node, index, role)
        return None

    def _is_owner(self, constructor: Constructor, field: Field, member: Constructor) -> bool:
        """Whether `constructor` holds the item that the grammar declares closest before `member`, or else after it."""
        members = self._grammar.types[field.type]
        index = members.index(member)
        neighbors = (
            other.name
            for other in (*reversed(members[:index]), *members[index + 1 :])
            if self._occurrences.get(other.name)
        )
        neighbor = next(neighbors, None)
        owners = {
            name
            for name, occurrences in self._occurrences.items()
            for item in occurrences
            for slot in item.node.slots
            if slot.node.value == neighbor
        }
        other_owners = (self._grammar.constructors[name] for name in owners)
        return constructor.name in owners or not any(
            member in self._grammar.types.get(other.type, ()) for owner in other_owners for other in owner.fields
        )

    def _iter_attachments(self, constructor: Constructor, index: int, member: Constructor | None) -> Iterator[Wording]:
        """Yields pairs in which the field at `index` holds `member`, or anything if `member` is None."""
        field = constructor.fields[index]
        occurrences = [
            item
            for item in self._occurrences[constructor.name]
            if item.node.slots and not item.node.slots[-1].node.is_modifier
        ]
        for root, path, node in self._rng.choices(occurrences, k=_SEED_COUNT) if occurrences else []:
            slot: Slot | None
            if member is None:
                slot = self._build_slot(constructor, index, _MAX_DEPTH)
            else:
                child = (
                    self._build_negation(member, node)
                    if is_negative_name(member.name)
                    else self._build_node(member, _MAX_DEPTH)
                )
                slot = Slot(child, index, Role(f"{constructor.name}.{field.name}")) if child and child.text else None
            if slot:
                yield root.replace_node(path, self._attach_slot(node, slot, field))

    def _build_negation(self, constructor: Constructor, parent: Wording) -> Wording | None:
        """Negates an item of the kind that ends `parent`."""
        node = self._build_node(constructor, _MAX_DEPTH)
        last_child = parent.slots[-1].node
        members = self._grammar.types.get(constructor.fields[0].type, ())
        if len(constructor.fields) == 1 and last_child.kind and self._grammar.constructors[last_child.value] in members:
            child = self._rng.choice(self._occurrences[last_child.value]).node
            node = _join_slots(constructor, [Slot(child, 0, Role(f"{constructor.name}.{constructor.fields[0].name}"))])
        if not node or len(node.slots) != 1:
            return None
        return node._replace(gaps=(self._rng.choice(NEGATION_CUES), ""), is_modifier=True)

    def _attach_slot(self, node: Wording, slot: Slot, field: Field) -> Wording:
        """A noun phrase takes an attribute after its number. Everything else goes at the end."""
        if slot.node.is_modifier:
            return node.append_slot(self._rng.choice([" ", " and ", " but "]), slot)
        if is_negative_name(field.name):
            return node.append_slot(" without ", slot)
        if starts_with_preposition(slot.node.text):
            return node.append_slot(" ", slot)
        if len(slot.node.slots) > 1:  # a phrase of its own, such as `extra cheese`
            return node.append_slot(" and " if node.gaps[-1] == "" else " with ", slot)
        if not self._has_phrase_items:
            return node.append_slot(" with ", slot)
        if len(node.slots) == 1 and not node.gaps[-1]:  # there is only the noun
            return node._replace(gaps=(node.gaps[0], " ", ""), slots=(slot, *node.slots))
        return node.insert_slot(1, " ", slot)


def _join_slots(constructor: Constructor, slots: Sequence[Slot]) -> Wording:
    gaps = ("", *[" "] * (len(slots) - 1), "") if slots else ("",)
    return Wording(constructor.name, constructor.name, gaps, tuple(slots))
