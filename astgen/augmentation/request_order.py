"""Detects lists whose order has no meaning, and puts their items in the order of the request."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import combinations, groupby
from typing import NamedTuple

from astgen.augmentation.alignment import AlignedNode, AlignedPair
from astgen.augmentation.english import SEQUENCE_WORDS
from astgen.augmentation.mentions import list_words
from astgen.grammar import Tree, Value
from astgen.languages import BUILT_IN, Language
from astgen.languages.list_order import SortOrder, get_labeled_kind, sort_lists

_MIN_REORDERED_COUNT = 2
_MIN_SORTED_FRACTION = 0.95  # of a field's lists, which a sort order must reproduce
_MIN_REORDERED_FRACTION = 0.15  # of a field's lists, if they are sorted
_MIN_SHUFFLED_FRACTION = 0.35  # if they are not: a random order differs from the request's in half of them or more
_MIN_SHUFFLED_COUNT = 5


class _ListOccurrence(NamedTuple):
    text: str
    owner: AlignedNode
    items: list[AlignedNode]

    @property
    def mentioned_items(self) -> list[AlignedNode]:
        return [item for item in self.items if item.text_range]

    @property
    def is_reordered(self) -> bool:
        items = self.mentioned_items
        return [item.item for item in items] != [item.item for item in sorted(items, key=_get_start)]


def sort_by_request(language: Language, pair: AlignedPair) -> Tree:
    """Returns the tree of `pair` with each unordered list in the request's order. Unmentioned items come first."""

    def sort_node(node: AlignedNode) -> Tree | str:
        if isinstance(node.item, str):
            return node.item
        children: list[Value] = list(node.item.children)
        for index, group in groupby(node.children, key=lambda child: child.field_index):
            items = list(group)
            if items[0].field in language.unordered_fields:
                items.sort(key=_get_start)
            children[index] = (
                tuple(map(sort_node, items)) if isinstance(children[index], tuple) else sort_node(items[0])
            )
        return Tree(node.value, tuple(children))

    tree = sort_node(pair.root)
    assert isinstance(tree, Tree)
    return tree


def infer_unordered_fields(language: Language, pairs: Sequence[AlignedPair]) -> dict[str, SortOrder | None]:
    """Finds the lists whose order does not follow the request and carries no information.

    That holds if one sort order reproduces the lists. It also holds if they look shuffled, unless the requests state
    a sequence ("after", "then") or the items are operands, which are told apart by their position.

    Returns:
        The argument for `Language.with_unordered`: each such field and each of `language.unordered_fields`, with the
        order in which `pairs` sort it, or None.
    """
    if language.name in BUILT_IN:  # these define their own equivalence
        return {}
    occurrences: dict[str, list[_ListOccurrence]] = defaultdict(list)
    for pair in pairs:
        for node in pair.root.walk():
            for field, group in groupby(node.children, key=lambda child: child.field):
                if len(items := list(group)) > 1:
                    occurrences[field].append(_ListOccurrence(pair.text, node, items))
    orders = {field: SortOrder(_infer_kinds(language, lists)) for field, lists in occurrences.items()}
    fields: dict[str, SortOrder | None] = dict.fromkeys(sorted(language.unordered_fields))
    weakly_sorted_fields: dict[str, SortOrder | None] = {}
    for field, lists in occurrences.items():
        reordered_lists = [occurrence for occurrence in lists if occurrence.is_reordered]
        aligned_count = sum(len(occurrence.mentioned_items) > 1 for occurrence in lists)
        sequence_count = sum(
            any(word.text in SEQUENCE_WORDS for word in list_words(occurrence.text)) for occurrence in reordered_lists
        )
        if 2 * sequence_count >= len(reordered_lists) and field not in fields:
            continue
        is_shuffled = len(reordered_lists) >= max(_MIN_SHUFFLED_COUNT, _MIN_SHUFFLED_FRACTION * aligned_count)
        if reordered_lists and (order := _find_consistent_order(language, field, lists, orders)):
            is_certain = len(reordered_lists) >= max(_MIN_REORDERED_COUNT, _MIN_REORDERED_FRACTION * aligned_count)
            (fields if is_certain else weakly_sorted_fields)[field] = order
        elif is_shuffled and not any(map(_has_operands, lists)):
            fields[field] = None
    # The program that sorted one kind of list probably sorted the others.
    return fields | weakly_sorted_fields if any(fields.values()) else fields


def _get_start(node: AlignedNode) -> int:
    return node.text_range.start if node.text_range else -1


def _has_label(node: AlignedNode) -> bool:
    return bool(node.children) and node.children[0].is_label


def _has_operands(occurrence: _ListOccurrence) -> bool:
    """Whether the list is the positional arguments of a named function, or of an operator that nests."""
    owner, items = occurrence.owner, occurrence.items
    if all(map(_has_label, items)):
        return False
    is_nested = any(node.value == owner.value for item in items for node in item.walk() if not node.is_leaf)
    return is_nested or (owner.children[0].field != items[0].field and _has_label(owner))


def _get_kind(node: AlignedNode) -> str:
    if isinstance(node.item, str):
        return ""
    return get_labeled_kind(node.item) if _has_label(node) else node.value


def _infer_kinds(language: Language, lists: Sequence[_ListOccurrence]) -> tuple[str, ...]:
    """Orders the kinds of items as the majority of `lists` do, and alphabetically where they do not decide."""
    counts = Counter(
        pair for occurrence in lists for pair in combinations(dict.fromkeys(map(_get_kind, occurrence.items)), 2)
    )
    field = language.grammar.constructors[lists[0].owner.value].fields[lists[0].items[0].field_index]
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for member in language.grammar.types.get(field.type, ()):
        sorter.add(member.name)
    for (first, second), count in counts.items():
        if count > counts[second, first]:
            sorter.add(second, first)
    try:
        sorter.prepare()
    except CycleError:
        return ()
    kinds: list[str] = []
    ready_kinds: list[tuple[str, str]] = []
    while sorter.is_active():
        for kind in sorter.get_ready():
            heappush(ready_kinds, (kind.casefold(), kind))
        _, kind = heappop(ready_kinds)
        kinds.append(kind)
        sorter.done(kind)
    return tuple(kinds)


def _find_consistent_order(
    language: Language, field: str, lists: Sequence[_ListOccurrence], orders: dict[str, SortOrder]
) -> SortOrder | None:
    """Returns the order that gives `lists` back from the request's order, or None."""

    def is_reproduced(occurrence: _ListOccurrence, order: SortOrder) -> bool:
        owner, index = occurrence.owner.item, occurrence.items[0].field_index
        assert isinstance(owner, Tree)
        children = list(owner.children)
        children[index] = tuple(item.item for item in sorted(occurrence.items, key=_get_start))
        # The nested lists are sorted on both sides, so that only this field is compared.
        actual = sort_lists(language.grammar, Tree(owner.constructor, tuple(children)), orders | {field: order})
        expected_items = [
            item.item
            if isinstance(item.item, str)
            else sort_lists(language.grammar, item.item, orders | {field: order})
            for item in occurrence.items
        ]
        return actual.children[index] == tuple(expected_items)

    for order in (orders[field], orders[field]._replace(compares_content=False)):
        if sum(is_reproduced(occurrence, order) for occurrence in lists) >= _MIN_SORTED_FRACTION * len(lists):
            return order
    return None
