"""Aligns the nodes of a tree with the text of its request."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import NamedTuple

from astgen.augmentation.english import FUNCTION_WORDS
from astgen.augmentation.entities import TextRange
from astgen.augmentation.mentions import Mention, MentionFinder, PhraseIndex, Source
from astgen.grammar import Tree, get_items
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry

_BEAM_SIZE = 12
_MAX_SEARCHED_LEAVES = 40  # a larger tree takes each leaf's first free mention
# Costs, in words of span width.
_UNALIGNED_COST = 60
_UNALIGNED_FUNCTION_WORD_COST = 12  # `a` for 1 often belongs to another phrase
_PARTIAL_MENTION_COST = 8
_INTERLEAVING_COST = 10
_ORDER_COST = 4


class Role(NamedTuple):
    """What a value is for. Values of one role are interchangeable."""

    field: str  # `Constructor.field`
    context: str = ""  # the label beside the value, or the field that holds the node that wraps it


@dataclasses.dataclass(eq=False, slots=True)
class AlignedNode:
    """A node or a primitive value, with its position in the request."""

    item: Tree | str
    field: str = ""  # the `Constructor.field` that holds it
    field_index: int = 0
    children: list[AlignedNode] = dataclasses.field(default_factory=list)
    role: Role = Role("")  # noqa: RUF009
    is_label: bool = False  # whether it names its parent, as an argument's name does, and so is not aligned
    candidates: Sequence[Mention] = ()  # of a leaf
    mention: Mention | None = None  # of a leaf
    text_range: TextRange | None = None  # from the first to the last mention below the node

    @property
    def value(self) -> str:
        """The primitive value, or the constructor's name."""
        return self.item if isinstance(self.item, str) else self.item.constructor

    @property
    def is_leaf(self) -> bool:
        """Whether this is a primitive value or a constructor without fields."""
        return isinstance(self.item, str) or not self.item.children

    def walk(self) -> Iterator[AlignedNode]:
        yield self
        for child in self.children:
            yield from child.walk()

    def list_leaves(self) -> list[AlignedNode]:
        return [node for node in self.walk() if node.is_leaf and not node.is_label]


class AlignedPair(NamedTuple):
    text: str
    tree: Tree
    root: AlignedNode


def align_pairs(
    language: Language, pairs: Iterable[tuple[str, Tree]], lexicon: Iterable[LexiconEntry] = ()
) -> list[AlignedPair]:
    """Finds the text that each node of each tree stands for.

    A leaf is mentioned by a copy of its value, by the words of its name, by a number in any form, or by a phrase of
    `lexicon`. Repeated mentions are assigned so that each subtree covers a short span of its own, and so that fields
    come in the order in which the other `pairs` mention them.

    Returns:
        An aligned pair for each of `pairs`, in order.
    """
    phrases, describe_symbol = PhraseIndex(lexicon), cache(language.describe_symbol)
    aligned_pairs = [AlignedPair(text, tree, _create_node(language, tree)) for text, tree in pairs]
    for text, _, root in aligned_pairs:
        finder = MentionFinder(text, phrases)
        for leaf in root.list_leaves():
            name = None if isinstance(leaf.item, str) else describe_symbol(leaf.value).name
            leaf.candidates = [] if name == "" else finder.find_mentions(leaf.value, leaf.field, name)
    _mark_labels(language, aligned_pairs)
    for pair in aligned_pairs:
        _assign_roles(language, pair.root, "")
    precedence = _count_precedence(aligned_pairs)
    for pair in aligned_pairs:
        _MentionSearch(pair, precedence).assign_mentions()
        _compute_range(pair.root)
    return aligned_pairs


def _create_node(language: Language, item: Tree | str, field_name: str = "", field_index: int = 0) -> AlignedNode:
    node = AlignedNode(item, field_name, field_index)
    if isinstance(item, Tree):
        fields = language.grammar.constructors[item.constructor].fields
        node.children = [
            _create_node(language, child_item, f"{item.constructor}.{fields[index].name}", index)
            for index, child in enumerate(item.children)
            for child_item in get_items(child)
        ]
    return node


def _mark_labels(language: Language, pairs: Sequence[AlignedPair]) -> None:
    """A label is a leaf in the first of several fields, where the requests rarely mention the value."""
    nodes_by_constructor: dict[str, list[AlignedNode]] = {}
    for node in (node for pair in pairs for node in pair.root.walk() if node.children):
        first_field, *other_fields = language.grammar.constructors[node.value].fields
        if other_fields and not first_field.quantifier and node.children[0].is_leaf:
            nodes_by_constructor.setdefault(node.value, []).append(node)
    for constructor, nodes in nodes_by_constructor.items():
        # A function's name may be mentioned often, but it cannot be replaced without its arguments.
        _, *other_fields = language.grammar.constructors[constructor].fields
        min_fraction = 0.8 if len(other_fields) == 1 and other_fields[0].repeated else 0.5
        if sum(bool(node.children[0].candidates) for node in nodes) < min_fraction * len(nodes):
            for node in nodes:
                node.children[0].is_label = True


def _assign_roles(language: Language, node: AlignedNode, inherited_context: str) -> None:
    if not node.children:
        return
    fields = language.grammar.constructors[node.value].fields
    label = node.children[0].value if node.children[0].is_label else ""
    is_wrapper = len(fields) == 1 and not fields[0].repeated
    for child in node.children:
        child.role = Role(child.field, inherited_context if is_wrapper else "" if child.is_label else label)
        is_list_item = (
            fields[child.field_index].repeated
            and len(language.grammar.types.get(fields[child.field_index].type, ())) > 1
        )
        _assign_roles(language, child, child.role.context or ("" if is_wrapper or is_list_item else child.field))


def _list_groups(root: AlignedNode) -> list[frozenset[AlignedNode]]:
    """Returns the leaves of each subtree that has several with a candidate, outermost first."""
    groups = (frozenset(leaf for leaf in node.list_leaves() if leaf.candidates) for node in root.walk())
    return [group for group in dict.fromkeys(groups) if len(group) > 1]


def _list_related_leaves(root: AlignedNode) -> Iterator[tuple[AlignedNode, AlignedNode]]:
    """Yields each ordered pair of leaves whose innermost group is the same."""
    groups = _list_groups(root)
    innermost_groups = {leaf: group for group in groups for leaf in group}
    for group in groups:
        leaves = [leaf for leaf in root.list_leaves() if innermost_groups.get(leaf) is group]
        yield from permutations(leaves[:_MAX_SEARCHED_LEAVES], 2)


def _count_precedence(pairs: Sequence[AlignedPair]) -> Counter[tuple[Role, Role]]:
    """Counts how often one role is mentioned before another, among leaves with a single candidate."""
    return Counter(
        (first.role, second.role)
        for pair in pairs
        for first, second in _list_related_leaves(pair.root)
        if len(first.candidates) == len(second.candidates) == 1
        and first.candidates[0].last < second.candidates[0].first
    )


type _Assignment = dict[AlignedNode, Mention | None]


class _MentionSearch:
    """A beam search for the mentions of one pair's leaves."""

    def __init__(self, pair: AlignedPair, precedence: Counter[tuple[Role, Role]]) -> None:
        self._text = pair.text
        leaves = (leaf for leaf in pair.root.list_leaves() if leaf.candidates)
        self._leaves = sorted(leaves, key=lambda leaf: len(leaf.candidates) > 1)
        self._groups = _list_groups(pair.root)
        self._order_costs: dict[tuple[AlignedNode, AlignedNode], float] = {}  # if the first is mentioned first
        for first, second in _list_related_leaves(pair.root):
            forward, backward = precedence[first.role, second.role], precedence[second.role, first.role]
            if backward > forward:
                self._order_costs[first, second] = _ORDER_COST * (backward - forward) / (backward + forward + 1)

    def assign_mentions(self) -> None:
        beam: list[_Assignment] = [{}]
        for leaf in self._leaves:
            options = (
                assignment | {leaf: mention}
                for assignment in beam
                for mention in (*leaf.candidates, None)
                if mention is None or self._is_free(assignment, leaf, mention)
            )
            if len(self._leaves) > _MAX_SEARCHED_LEAVES:
                beam = [next(options)]
            else:
                beam = sorted(options, key=self._compute_cost)[:_BEAM_SIZE]
        for leaf, best_mention in beam[0].items():
            leaf.mention = best_mention

    @staticmethod
    def _is_free(assignment: _Assignment, leaf: AlignedNode, mention: Mention) -> bool:
        """One phrase of the lexicon may give several fields of a constructor, as `2 liters` does."""
        return all(
            other is None
            or other.text_range.end <= mention.text_range.start
            or mention.text_range.end <= other.text_range.start
            or (
                other.text_range == mention.text_range
                and other.source == mention.source == Source.LEXICON
                and other_leaf.field != leaf.field
                and other_leaf.field.partition(".")[0] == leaf.field.partition(".")[0]
            )
            for other_leaf, other in assignment.items()
        )

    def _compute_cost(self, assignment: _Assignment) -> float:
        cost = 0.0
        for leaf, mention in assignment.items():
            if mention:
                # A longer mention costs less, although it widens the spans around it.
                cost += (_PARTIAL_MENTION_COST if mention.is_partial else 0) - 3 * (mention.last - mention.first)
            elif all(self._is_weak(candidate) for candidate in leaf.candidates):
                cost += _UNALIGNED_FUNCTION_WORD_COST
            else:
                cost += _UNALIGNED_COST
        mentions = {leaf: mention for leaf, mention in assignment.items() if mention}
        for group in self._groups:
            if members := [mention for leaf, mention in mentions.items() if leaf in group]:
                first, last = min(member.first for member in members), max(member.last for member in members)
                intruder_count = sum(first <= mention.first <= last for mention in mentions.values()) - len(members)
                cost += last - first + _INTERLEAVING_COST * intruder_count
        for (first_leaf, second_leaf), order_cost in self._order_costs.items():
            if first_leaf in mentions and second_leaf in mentions:
                cost += order_cost if mentions[first_leaf].first < mentions[second_leaf].first else 0
        return cost

    def _is_weak(self, mention: Mention) -> bool:
        start, end = mention.text_range
        return mention.source != Source.COPY and self._text[start:end].lower() in FUNCTION_WORDS


def _compute_range(node: AlignedNode) -> TextRange | None:
    if node.mention:
        node.text_range = node.mention.text_range
    elif ranges := list(filter(None, map(_compute_range, node.children))):
        node.text_range = TextRange(min(start for start, _ in ranges), max(end for _, end in ranges))
    return node.text_range
