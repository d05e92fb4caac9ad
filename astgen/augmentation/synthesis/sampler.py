"""Samples pairs by editing the structure of a template and then replacing its values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random

from astgen.augmentation.alignment import Role, align_pairs
from astgen.augmentation.synthesis.analogies import AnalogyBuilder
from astgen.augmentation.synthesis.edits import Editor, get_frame
from astgen.augmentation.synthesis.gaps import starts_with_preposition
from astgen.augmentation.synthesis.templates import TemplateBuilder
from astgen.augmentation.synthesis.values import ValuePools, get_previous_word
from astgen.augmentation.synthesis.wordings import Slot, Template, Wording
from astgen.errors import AstgenError
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry

_MAX_ATTEMPTS_PER_PAIR = 4  # a sample can be a duplicate, or violate the language's constraints
_MAX_EDIT_ATTEMPTS = 7  # most edits apply to only some nodes
_VALUE_PROBABILITY = 0.7  # that a mention is replaced
_MAX_ANALOGY_FRACTION = 0.1  # of the samples, which start from a constructor or field that no pair shows
_SPLICE_PROBABILITY = 0.1
_UNSEEN_SPLICE_PROBABILITY = 0.02  # if no pair has several top-level items


def synthesize_pairs(
    language: Language, pairs: Iterable[tuple[str, Tree]], lexicon: Sequence[LexiconEntry], count: int, rng: Random
) -> list[tuple[str, Tree]]:
    """Returns new pairs that recombine `pairs`, `lexicon` and the grammar of `language`.

    Args:
        language: The language of the trees. Its unordered lists are in the request's order in the result.
        pairs: The requests and their trees.
        lexicon: Phrases for values. Up to half of the result is used to show each of them once.
        count: The maximum number of pairs. There are fewer if `pairs` allow few variations.
        rng: The random number generator, which determines the result.

    Returns:
        Distinct pairs that pass `language.check`, in random order. None has the request of one of `pairs`.
    """
    pairs = list(pairs)
    if count <= 0 or not pairs:
        return []
    sampler = _Sampler(language, pairs, lexicon, rng)
    texts = {text for text, _ in pairs}

    def iter_valid_pairs(roots: Iterable[Wording]) -> Iterator[tuple[str, Tree]]:
        for root in roots:
            if (text := root.text.strip()) and text not in texts:
                tree = root.build_item(language.grammar)
                assert isinstance(tree, Tree)
                try:
                    language.check(tree)
                except AstgenError:
                    continue
                texts.add(text)
                yield text, tree

    new_pairs = list(islice(iter_valid_pairs(sampler.iter_known_values()), count // 2))
    new_pairs += islice(iter_valid_pairs(sampler.iter_samples(_MAX_ATTEMPTS_PER_PAIR * count)), count - len(new_pairs))
    rng.shuffle(new_pairs)
    return new_pairs


class _Sampler:
    def __init__(
        self, language: Language, pairs: Sequence[tuple[str, Tree]], lexicon: Sequence[LexiconEntry], rng: Random
    ) -> None:
        self._rng = rng
        builder = TemplateBuilder(language, align_pairs(language, pairs, lexicon))
        self._templates = builder.build_templates()
        self._pools = ValuePools(language, lexicon, rng)
        self._pools.add_templates(self._templates)
        roots = [template.root for template in self._templates if template.is_editable]
        analogies = AnalogyBuilder(language, roots, self._pools, builder.has_phrase_items, rng).build_roots()
        self._analogies = list(map(Template, analogies))
        self._analogy_probability = min(_MAX_ANALOGY_FRACTION, len(analogies) / max(len(self._templates), 1))
        self._editor = editor = Editor(language.grammar, roots + analogies, builder.keywords, rng)
        self._edits = [editor.extend_list, editor.attach_slot, editor.delete_slot, editor.swap_slot, editor.wrap_slot]
        self._edit_weights = [2, 3, 3, 2, 1]
        self._is_list_root, self._has_phrase_items = builder.is_list_root, builder.has_phrase_items
        list_roots = list(filter(builder.is_list_root, roots + analogies))
        self._root_items: dict[str, list[Slot]] = defaultdict(list)  # by the root's constructor
        for root in list_roots:
            self._root_items[root.value] += root.slots
        has_several_items = any(len(root.slots) > 1 for root in list_roots)
        self._splice_probability = _SPLICE_PROBABILITY if has_several_items else _UNSEEN_SPLICE_PROBABILITY

    def iter_known_values(self) -> Iterator[Wording]:
        """Yields a pair for each phrase that the lexicon or the grammar has for a role, in random order."""
        # By role, or by constructor for a phrase with several values; then by whether a preposition starts the text.
        positions: dict[Role | str, dict[bool, list[tuple[Wording, tuple[int, ...]]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for root, _ in self._templates + self._analogies:
            for path, node in root.walk():
                for index, slot in enumerate(node.slots):
                    if slot.node.source:
                        key = slot.node.value if slot.node.hidden_slots else slot.role
                        positions[key][starts_with_preposition(slot.node.text)].append((root, (*path, index)))
        values = [
            (key, value)
            for key in positions
            for value in (self._pools.list_known_values(key) if isinstance(key, Role) else self._pools.compounds[key])
        ]
        self._rng.shuffle(values)
        for key, value in values:
            has_preposition = starts_with_preposition(value.text)
            root, path = self._rng.choice(positions[key][has_preposition] or positions[key][not has_preposition])
            candidates = (self._replace_values(root).replace_node(path, value) for _ in range(_MAX_ATTEMPTS_PER_PAIR))
            yield from islice((candidate for candidate in candidates if not _has_duplicates(candidate)), 1)

    def iter_samples(self, attempt_count: int) -> Iterator[Wording]:
        rng = self._rng
        for _ in range(attempt_count if self._templates else 0):
            root, is_editable = rng.choice(
                self._analogies if rng.random() < self._analogy_probability else self._templates
            )
            root = self._replace_values(self._edit_structure(root) if is_editable else root)
            if not _has_duplicates(root):
                yield root

    def _edit_structure(self, root: Wording) -> Wording:
        rng = self._rng
        if rng.random() < self._splice_probability:
            root = self._splice_item(root)
        for edit in rng.choices(self._edits, self._edit_weights, k=rng.randrange(_MAX_EDIT_ATTEMPTS)):
            nodes = [(path, node) for path, node in root.walk() if node.is_phrase]
            if nodes:
                path, node = rng.choice(nodes)
                if (node.slots or edit == self._editor.attach_slot) and (edited_node := edit(node)):
                    root = root.replace_node(path, edited_node)
        path, frame = get_frame(root)
        for _ in range(rng.randrange(3) if frame.slots else 0):
            frame = self._editor.exchange_affix(frame) or frame
        return root.replace_node(path, frame)

    def _splice_item(self, root: Wording) -> Wording:
        """Appends a top-level item of another pair."""
        if not root.slots or not self._root_items.get(root.value):
            return root
        slot = self._rng.choice(self._root_items[root.value])
        if slot.node.is_dependent or root.slots[-1].node.is_modifier:
            return root
        if self._has_phrase_items:
            return root.join_slot(slot)
        last_node = root.slots[-1].node
        last_node = last_node.replace_gap(len(last_node.slots), last_node.gaps[-1].rstrip(" .?!"))
        return root.replace_node((len(root.slots) - 1,), last_node).append_slot(" and ", slot)

    def _replace_values(self, node: Wording, previous_word: str = "") -> Wording:
        slots = []
        for gap, slot in zip(node.gaps, node.slots, strict=False):
            word, previous_word = get_previous_word(gap, previous_word), ""
            if not slot.node.source:
                slot = slot._replace(node=self._replace_values(slot.node, word))
            elif self._rng.random() < _VALUE_PROBABILITY:
                slot = slot._replace(node=self._pools.sample_value(slot, word))
            slots.append(slot)
        return node._replace(slots=tuple(slots))


def _has_duplicates(root: Wording) -> bool:
    """Whether a node below the root has one value twice, as in `ham and no ham`. Numbers may repeat."""
    for path, node in root.walk():
        if path and len(node.slots) > 1:
            values = (" ".join([child.value for _, child in slot.node.walk() if child.source]) for slot in node.slots)
            names = [value for value in values if not value.isdigit()]
            if len(set(names)) < len(names):
                return True
    return False
