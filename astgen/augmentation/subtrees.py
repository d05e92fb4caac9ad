"""Phrases that denote subtrees, found by matching frequent templates against longer pairs.

If many pairs have the template `set _ to _` for `_ = _`, then `set n to the length of s` gives the subtree for
`the length of s`.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from astgen.augmentation.entities import Entity, TextRange
from astgen.encoding.tokens import Pair
from astgen.grammar import Tree, Value, get_items

_PLACEHOLDER = ""  # no constructor has this name
_MIN_FREQUENCY = 3  # of a template, and of a word that precedes phrases
_MAX_TEMPLATES = 1_000
_SUFFIX_LENGTH = 3  # templates are indexed by this many final characters
_CONSTRUCTOR_SAMPLES = 3  # few, so that a field that nearly always holds a leaf is rarely changed
_MAX_PHRASE_WORDS = 12


class Phrase(NamedTuple):
    """Part of a request, and the subtree that it denotes."""

    text: str
    tree: Tree


class _Field(NamedTuple):
    constructor: str
    position: int  # among the constructor's fields


class _Template(NamedTuple):
    """A pair with placeholders for its entities."""

    segments: tuple[str, ...]  # the request's text before, between and after the placeholders
    tree: Tree


class _PhraseOccurrence(NamedTuple):
    phrase: Phrase
    pattern: tuple[str, Hashable]  # the phrase's text without its entities, and its tree's constructors
    previous_word: str


class PhraseTable:
    """The phrases of a training set, by the constructor of their subtree."""

    def __init__(self, pairs: Sequence[Pair], entities: Sequence[list[Entity]]) -> None:
        """`entities` has the entities of each of `pairs`."""
        templates_by_suffix: dict[str, list[_Template]] = defaultdict(list)
        template_counts = Counter(map(_create_template, pairs, entities, strict=True))
        for template, count in template_counts.most_common(_MAX_TEMPLATES):
            if count >= _MIN_FREQUENCY and len(template.segments) > 1:
                templates_by_suffix[template.segments[-1][-_SUFFIX_LENGTH:]].append(template)
        occurrences = [
            occurrence
            for pair, pair_entities in zip(pairs, entities, strict=True)
            for occurrence in _extract_phrases(pair, pair_entities, templates_by_suffix)
        ]
        word_counts = Counter(occurrence.previous_word for occurrence in occurrences)
        self._previous_words = {word for word, count in word_counts.items() if count >= _MIN_FREQUENCY}

        phrases_by_pattern: dict[Hashable, dict[Phrase, None]] = defaultdict(dict)
        for occurrence in occurrences:
            phrases_by_pattern[occurrence.pattern][occurrence.phrase] = None
        self._groups_by_constructor: dict[str, list[list[Phrase]]] = defaultdict(list)
        # A pattern with a single phrase is often a mismatch. The square root oversamples the other rare patterns.
        for phrases in map(list, phrases_by_pattern.values()):
            if len(phrases) > 1:
                self._groups_by_constructor[phrases[0].tree.constructor] += [phrases] * round(len(phrases) ** 0.5)

        self._constructors_by_field: dict[_Field, list[str]] = defaultdict(list)
        for pair in pairs:
            for field, node in _iter_fields(pair.tree):
                self._constructors_by_field[field].append(node.constructor)

    def sample_replacement(self, leaf: Tree, tree: Tree, preceding_text: str, rng: Random) -> Phrase | None:
        """Returns a phrase to replace `leaf` in `tree`, or None.

        The phrase can follow `preceding_text`, and the training set has its constructor in the field that holds `leaf`.
        """
        fields = [field for field, node in _iter_fields(tree) if node == leaf]
        is_inside_word = bool(preceding_text[-1:].strip())
        if len(fields) != 1 or is_inside_word or _get_last_word(preceding_text) not in self._previous_words:
            return None
        for constructor in rng.choices(self._constructors_by_field[fields[0]], k=_CONSTRUCTOR_SAMPLES):
            if constructor != leaf.constructor and constructor in self._groups_by_constructor:
                return rng.choice(rng.choice(self._groups_by_constructor[constructor]))
        return None


def get_leaf(entity: Entity) -> Tree | None:
    """Returns the node that holds only `entity`, or None unless the entity has one occurrence and one value."""
    if len(entity.ranges) != 1 or len(entity.formats) != 1:
        return None
    [primitive] = entity.formats
    return Tree(primitive.constructor, (primitive.value,))


def _iter_fields(tree: Tree) -> Iterator[tuple[_Field, Tree]]:
    """Yields each node below the root, with the field that holds it."""
    for node in tree.nodes():
        for position, child in enumerate(node.children):
            for item in get_items(child):
                if isinstance(item, Tree):
                    yield _Field(node.constructor, position), item


def _create_template(pair: Pair, entities: list[Entity]) -> _Template:
    text, segment_start, placeholders = pair.request.text, 0, {}
    segments: list[str] = []
    for entity in sorted(entities, key=lambda entity: entity.ranges):
        if (leaf := get_leaf(entity)) and leaf.children == (entity.mention,):
            [text_range] = entity.ranges
            placeholders[leaf] = Tree(_PLACEHOLDER, (str(len(segments)),))
            segments.append(text[segment_start : text_range.start])
            segment_start = text_range.end
    return _Template((*segments, text[segment_start:]), pair.tree.replace_nodes(placeholders.get))


def _get_last_word(text: str) -> str:
    return text.rstrip().rpartition(" ")[2]


def _extract_phrases(
    pair: Pair, entities: list[Entity], templates_by_suffix: dict[str, list[_Template]]
) -> Iterator[_PhraseOccurrence]:
    """Yields the phrases that fill the placeholders of each template that matches `pair`."""
    text = pair.request.text
    mentions = {entity.mention for entity in entities}
    suffixes = {text[max(len(text) - length, 0) :] for length in range(_SUFFIX_LENGTH + 1)}
    for segments, tree in (template for suffix in sorted(suffixes) for template in templates_by_suffix.get(suffix, ())):
        bindings: dict[Value, Tree] = {}
        if not text.startswith(segments[0]) or not _match_tree(tree, pair.tree, bindings):
            continue
        if not (ranges := _match_segments(segments, text)):
            continue
        matches = [(ranges[int(str(placeholder))], subtree) for placeholder, subtree in bindings.items()]
        if all(_have_same_entities(text_range, subtree, entities) for text_range, subtree in matches):
            for (start, end), subtree in matches:
                if 1 < len(words := text[start:end].split()) <= _MAX_PHRASE_WORDS:
                    fixed_text = " ".join(word for word in words if word.strip("'\",") not in mentions)
                    pattern = (fixed_text, tuple(node.constructor for node in subtree.nodes()))
                    yield _PhraseOccurrence(Phrase(text[start:end], subtree), pattern, _get_last_word(text[:start]))


def _match_segments(segments: tuple[str, ...], text: str) -> list[TextRange] | None:
    """Returns the non-empty ranges of `text` between the earliest occurrences of `segments`, or None.

    `text` starts with the first segment, and must end with the last.
    """
    ranges, start = [], len(segments[0])
    for index, segment in enumerate(segments[1:], 1):
        end = len(text) - len(segment) if index == len(segments) - 1 else text.find(segment, start + 1)
        if end <= start or not text.startswith(segment, end):
            return None
        ranges.append(TextRange(start, end))
        start = end + len(segment)
    return ranges


def _match_tree(template: object, value: object, bindings: dict[Value, Tree]) -> bool:
    """Returns whether `value` matches `template`, and adds each placeholder's subtree to `bindings`."""
    if isinstance(template, Tree) and isinstance(value, Tree):
        if template.constructor == _PLACEHOLDER:
            return bindings.setdefault(template.children[0], value) == value
        return template.constructor == value.constructor and _match_tree(template.children, value.children, bindings)
    if isinstance(template, tuple) and isinstance(value, tuple):
        return len(template) == len(value) and all(
            _match_tree(template_item, item, bindings) for template_item, item in zip(template, value, strict=True)
        )
    return template == value


def _have_same_entities(text_range: TextRange, subtree: Tree, entities: list[Entity]) -> bool:
    """Returns whether the entities that are mentioned in `text_range` are exactly those in `subtree`."""
    values = set(subtree.values())
    return all(
        any(text_range.start <= occurrence.start < text_range.end for occurrence in entity.ranges)
        == any(primitive.value in values for primitive in entity.formats)
        for entity in entities
    )
