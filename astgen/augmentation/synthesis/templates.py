"""Converts aligned pairs to wordings, by deciding which node each unaligned word belongs to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from astgen.augmentation.alignment import AlignedNode, AlignedPair
from astgen.augmentation.english import CONJUNCTIONS, FUNCTION_WORDS
from astgen.augmentation.mentions import NUMBER, list_words
from astgen.augmentation.request_order import sort_by_request
from astgen.augmentation.synthesis.gaps import (
    CONNECTOR,
    find_keyword_end,
    get_first_content_word,
    get_keyword,
    is_negative_name,
    list_content_words,
)
from astgen.augmentation.synthesis.wordings import Slot, Template, Wording
from astgen.languages import Language
from astgen.languages.symbols import split_identifier

_MIN_DEFAULT_FRACTION = 0.6  # of a role's values, for one that needs no mention
_MIN_NAMED_FRACTION = 0.3  # of a kind's nodes that have its name in their text, for it to have synonyms
_PARTICLES = ("off", "out")  # as in `leave the ham off`


class _OverlapError(Exception):
    """The text of two sibling nodes overlaps."""


class TemplateBuilder:
    """Builds the templates of a set of pairs.

    Attributes:
        keywords: For each kind of node, the words that name it, such as `pizza` and `pie`.
        has_phrase_items: Whether the items of the root's list are phrases in one sentence (`i want A and B`), as
            opposed to whole clauses.
    """

    def __init__(self, language: Language, pairs: Sequence[AlignedPair]) -> None:
        self._language, self._grammar = language, language.grammar
        self._pairs: list[tuple[AlignedPair, Wording]] = []
        for pair in filter(_has_unique_mentions, pairs):
            try:
                self._pairs.append((pair, self._convert_node(pair.text, pair.root, (0, len(pair.text)))))
            except _OverlapError:
                continue
        leaves = [leaf for pair in pairs for leaf in pair.root.list_leaves()]
        self._role_counts = Counter(leaf.role for leaf in leaves)
        self._value_counts = Counter((leaf.role, leaf.value) for leaf in leaves)
        self.has_phrase_items = self._detect_phrase_items()
        self.keywords: dict[str, frozenset[str]] = defaultdict(frozenset, self._collect_keywords())

    def build_templates(self) -> list[Template]:
        templates = []
        for pair, root in self._pairs:
            if all(map(self._is_explained, pair.root.list_leaves())):
                edited_root = _clear_ranks(self._attach_words(self._split_clauses(root), is_root=True))
                if self._is_editable(edited_root) and edited_root.build_item(self._grammar) == sort_by_request(
                    self._language, pair
                ):
                    templates.append(Template(edited_root))
                    continue
            templates.append(Template(root, is_editable=False))
        return templates

    def is_list_root(self, root: Wording) -> bool:
        """Whether `root` holds just one list of nodes."""
        fields = self._grammar.constructors[root.value].fields
        return len(fields) == 1 and fields[0].repeated and fields[0].type in self._grammar.types

    def _convert_node(self, text: str, node: AlignedNode, text_range: tuple[int, int] | None) -> Wording:
        start, end = text_range or (0, 0)
        if node.is_leaf:
            kind = "" if isinstance(node.item, str) else self._grammar.constructors[node.value].type
            return Wording(node.value, kind, (text[start:end],), source=node.mention.source if node.mention else None)
        kind = f"{node.value}:{node.children[0].value}" if node.children and node.children[0].is_label else node.value
        ranks = {
            child: 0 if child.field in self._language.unordered_fields else rank
            for rank, child in enumerate(node.children)
        }

        def create_slot(child: AlignedNode, child_range: tuple[int, int] | None) -> Slot:
            return Slot(self._convert_node(text, child, child_range), child.field_index, child.role, ranks[child])

        children = sorted(
            ((child.text_range, child) for child in node.children if child.text_range), key=lambda item: item[0]
        )
        if len(children) > 1 and all(
            child_range == text_range for child_range, _ in children
        ):  # one phrase, several values
            source = next(leaf.mention.source for leaf in node.list_leaves() if leaf.mention)
            return Wording(
                node.value,
                kind,
                (text[start:end],),
                (),
                tuple(create_slot(child, None) for child in node.children),
                source,
            )
        gaps = []
        for child_range, _ in children:
            if child_range.start < start:
                raise _OverlapError
            gaps.append(text[start : child_range.start])
            start = child_range.end
        slots = tuple(create_slot(child, child_range) for child_range, child in children)
        hidden_slots = tuple(create_slot(child, None) for child in node.children if not child.text_range)
        return Wording(node.value, kind, (*gaps, text[start:end]), slots, hidden_slots)

    def _is_explained(self, leaf: AlignedNode) -> bool:
        """Whether `leaf` is mentioned, or is a default that needs no mention."""
        is_default = self._value_counts[leaf.role, leaf.value] >= _MIN_DEFAULT_FRACTION * self._role_counts[leaf.role]
        return bool(leaf.mention) or (is_default and self._role_counts[leaf.role] > 2)

    def _detect_phrase_items(self) -> bool:
        roots = [root for _, root in self._pairs if self.is_list_root(root) and root.slots]
        items = [slot.node for root in roots for slot in root.slots]
        first_values = [next((slot.node.value for slot in item.iter_mentions()), "") for item in items]
        # A quantity starts a noun phrase: `two large pizzas`.
        is_counted = sum(
            bool(NUMBER.fullmatch(value)) and len(item.slots) > 1
            for value, item in zip(first_values, items, strict=True)
        )
        gaps = [gap for root in roots for gap in root.gaps[1:-1]]
        connector_count = sum(gap == " " or bool(CONNECTOR.fullmatch(gap)) for gap in gaps)
        return is_counted > 0.75 * len(items) or 2 * connector_count > len(gaps)

    def _collect_keywords(self) -> dict[str, frozenset[str]]:
        """A keyword is a word of a kind's name, or a word that mostly occurs where those do not."""
        word_sets: dict[str, list[set[str]]] = defaultdict(list)
        names: dict[str, set[str]] = {}

        def add_node(node: Wording, following_gap: str) -> None:
            if node.source or not node.kind:
                return
            words = [word for gap in node.gaps for word in list_content_words(gap)]
            words += filter(None, [get_first_content_word(following_gap)])
            word_sets[node.kind].append({get_keyword(word.text) for word in words})
            if node.kind not in names:
                name = node.kind.partition(":")[2] or self._language.describe_symbol(node.value).name
                names[node.kind] = {get_keyword(word) for word in split_identifier(name) if word not in FUNCTION_WORDS}
            for slot, gap in zip(node.slots, node.gaps[1:], strict=True):
                add_node(slot.node, gap)

        for _, root in self._pairs:
            add_node(self._split_clauses(root), "")
        keywords = {}
        for kind, sets in word_sets.items():
            unnamed_sets = [words for words in sets if words.isdisjoint(names[kind])]
            counts, unnamed_counts = Counter([*words for words in sets]), Counter([*words for words in unnamed_sets])
            has_synonyms = len(unnamed_sets) <= (1 - _MIN_NAMED_FRACTION) * len(sets)
            synonyms = {
                word for word, count in unnamed_counts.items() if count >= max(2, 0.8 * counts[word], 0.02 * len(sets))
            }
            keywords[kind] = frozenset(names[kind] | synonyms if has_synonyms else names[kind])
        return keywords

    def _split_clauses(self, root: Wording) -> Wording:
        """Gives each item of the root's list the text of its whole clause, unless the items are phrases."""
        if self.has_phrase_items or not self.is_list_root(root) or any(slot.node.source for slot in root.slots):
            return root
        if len(root.hidden_slots) == 1 and not root.slots:
            [slot] = root.hidden_slots
            return root._replace(
                gaps=("", ""), slots=(slot._replace(node=slot.node._replace(gaps=root.gaps)),), hidden_slots=()
            )
        connectors = [CONNECTOR.search(gap) for gap in root.gaps[1:-1]]
        if not root.slots or not all(connectors):
            return root
        matches = list(filter(None, connectors))
        prefixes = [root.gaps[0], *(match.string[match.end() :] for match in matches)]
        suffixes = [*(match.string[: match.start()] for match in matches), root.gaps[-1]]
        slots = tuple(
            slot._replace(node=_extend_node(slot.node, prefix, suffix))
            for slot, prefix, suffix in zip(root.slots, prefixes, suffixes, strict=True)
        )
        return root._replace(gaps=("", *(match[0] for match in matches), ""), slots=slots)

    def _attach_words(self, node: Wording, is_root: bool = False) -> Wording:
        """Moves into each child of `node` the cue that precedes it, and the keyword or particle that follows it."""
        gaps, slots = list(node.gaps), list(node.slots)
        for index, slot in enumerate(slots):
            child, prefix, suffix = slot.node, "", ""
            if child.source:
                continue
            following_word = get_first_content_word(gaps[index + 1])
            if self._is_modifier(node, slot):
                child = child._replace(is_modifier=True)
                prefix = _find_cue(gaps[index], self.keywords[node.kind])
                has_suffix = following_word and following_word.text in _PARTICLES
            else:
                has_suffix = following_word and get_keyword(following_word.text) in self.keywords[child.kind]
                has_suffix = has_suffix and self.has_phrase_items and is_root
            if following_word and has_suffix:
                suffix = gaps[index + 1][: following_word.end]
            gaps[index], gaps[index + 1] = gaps[index].removesuffix(prefix), gaps[index + 1].removeprefix(suffix)
            slots[index] = slot._replace(node=self._attach_words(_extend_node(child, prefix, suffix)))
        return node._replace(gaps=tuple(gaps), slots=tuple(slots))

    def _is_modifier(self, parent: Wording, slot: Slot) -> bool:
        """Whether `slot` is a negation, or wraps a node that could also stand in its place."""
        node = slot.node
        if len(node.slots) != 1 or node.hidden_slots or node.gaps[0]:
            return False
        members = self._grammar.types[self._grammar.constructors[parent.value].fields[slot.field_index].type]
        child = node.slots[0].node
        is_transparent = bool(child.kind) and self._grammar.constructors[child.value] in members
        return is_transparent or is_negative_name(node.value)

    def _is_editable(self, root: Wording) -> bool:
        """Whether each modifier has a cue, and each item of the root has its own words."""
        for _, node in root.walk():
            children = [slot.node for slot in node.slots]
            for previous, child in pairwise([node._replace(kind=""), *children]):
                if child.is_dependent and previous.kind != child.kind:
                    return False
        if self.has_phrase_items or not self.is_list_root(root):
            return True
        has_own_words = (any(map(list_content_words, slot.node.gaps)) for slot in root.slots)
        return not root.hidden_slots and not root.gaps[0] and (len(root.slots) == 1 or all(has_own_words))


def _has_unique_mentions(pair: AlignedPair) -> bool:
    """Whether replacing a mention cannot leave behind a second mention of its value, or a second use."""
    leaves = pair.root.list_leaves()
    mentions = [leaf.mention for leaf in leaves if leaf.mention]
    aligned_values = {leaf.value for leaf in leaves if leaf.mention}
    for leaf in leaves:
        if (
            not leaf.mention
            and leaf.value != "1"
            and any(value in leaf.value for value in aligned_values if len(value) > 2 or value == leaf.value)
        ):
            return False
        for candidate in leaf.candidates:
            is_unused = all(candidate.last < mention.first or mention.last < candidate.first for mention in mentions)
            if is_unused and list_content_words(pair.text[slice(*candidate.text_range)]):
                return False
    return True


def _extend_node(node: Wording, prefix: str, suffix: str) -> Wording:
    node = node.replace_gap(0, prefix + node.gaps[0])
    return node.replace_gap(len(node.slots), node.gaps[-1] + suffix)


def _find_cue(gap: str, keywords: frozenset[str]) -> str:
    """Returns the end of `gap` that introduces a modifier, such as `hold the `, or an empty string."""
    conjunction_end = max((word.end for word in list_words(gap) if word.text in CONJUNCTIONS), default=0)
    cue = gap[max(conjunction_end, find_keyword_end(gap, keywords), gap.rfind(",") + 1) :].lstrip()
    return cue if list_content_words(cue) else ""


def _clear_ranks(node: Wording) -> Wording:
    """Returns `node` with every list in the request's order."""
    slots = tuple(slot._replace(node=_clear_ranks(slot.node), rank=0) for slot in node.slots)
    return node._replace(slots=slots, hidden_slots=tuple(slot._replace(rank=0) for slot in node.hidden_slots))
