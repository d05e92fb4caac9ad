"""Data recombination (Jia and Liang 2016). It operates on trees, so it applies to every language."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from astgen.augmentation.entities import Entity, Primitive, TextRange, find_entities, generate_entity
from astgen.augmentation.subtrees import PhraseTable, get_leaf
from astgen.encoding.components import Request
from astgen.encoding.tokens import Pair, Tokenizer
from astgen.errors import AstgenError
from astgen.grammar import Tree
from astgen.languages import Language

_MAX_ATTEMPTS_PER_PAIR = 10  # the language's constraints can reject a sample
_QUESTION_AFFIXES = re.compile(
    r"^(?:(?:what|which|give|show|list|name|tell) (?:(?:is|are|me) )?)?|[ .?]+$", re.IGNORECASE
)


class Sample(NamedTuple):
    """A recombined pair that has not yet been checked or tokenized."""

    text: str
    tree: Tree


class Recombiner:
    """Generates new training pairs from existing pairs."""

    def __init__(
        self,
        language: Language,
        tokenizer: Tokenizer,
        pairs: Sequence[Pair],
        rng: Random,
        synthetic_probability: float = 0.0,
    ) -> None:
        """`synthetic_probability` is the probability that a replacement entity is random, not from another pair."""
        pairs = [pair for pair in pairs if pair.request.context is None]  # a new entity would not be in the context
        self._language, self._tokenizer, self._pairs, self._rng = language, tokenizer, pairs, rng
        self._synthetic_probability = synthetic_probability
        self._entities_by_pair = find_entities(pairs, set(language.symbols))
        distinct_entities: dict[Hashable, dict[str, Entity]] = defaultdict(dict)
        mention_counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for entities in self._entities_by_pair:
            for entity in entities:
                distinct_entities[entity.kind][entity.mention] = entity
                mention_counts[entity.kind][entity.mention] += 1
        # Replacements are sampled uniformly from distinct mentions, which oversamples rare entities.
        self._entities_by_kind = {kind: list(entities.values()) for kind, entities in distinct_entities.items()}
        # A word that accounts for most occurrences of its kind, such as `print`, is a keyword and is never randomized.
        self._open_kinds = {
            kind for kind, counts in mention_counts.items() if max(counts.values()) <= max(2, counts.total() // 2)
        }

    def draw(self, sample_pair: Callable[[], Sample | None], count: int) -> Iterator[Pair]:
        """Yields up to `count` well-formed pairs from `sample_pair`, which is one of the four methods below."""
        for _ in range(_MAX_ATTEMPTS_PER_PAIR * count):
            if count and self._pairs and (sample := sample_pair()):
                try:
                    self._language.check(sample.tree)
                    yield Pair(self._tokenizer(self._parse_request(sample.text)), sample.tree)
                except AstgenError:
                    continue
                count -= 1

    def entities(self) -> Sample:
        """Replaces a random pair's entities with others of the same kinds. A pair without entities is unchanged."""
        index = self._rng.randrange(len(self._pairs))
        request, tree = self._pairs[index]
        used_mentions = {entity.mention for entity in self._entities_by_pair[index]}
        edits: list[tuple[TextRange, str]] = []
        new_values: dict[Primitive, str] = {}
        for entity in self._entities_by_pair[index]:
            replacement = self._rng.choice(self._entities_by_kind[entity.kind])
            if entity.kind in self._open_kinds and self._rng.random() < self._synthetic_probability:
                replacement = generate_entity(replacement, self._rng)
            if replacement.mention not in used_mentions:
                used_mentions.add(replacement.mention)
                edits += [(text_range, replacement.mention) for text_range in entity.ranges]
                values = {value_format: primitive.value for primitive, value_format in replacement.formats.items()}
                new_values |= {primitive: values[value_format] for primitive, value_format in entity.formats.items()}
        return Sample(_apply_edits(request.text, edits), _replace_values(tree, new_values))

    def phrases(self) -> Sample | None:
        """Replaces one entity of a random pair with the whole of another pair."""
        index = self._rng.randrange(len(self._pairs))
        (request, tree), inner_pair = self._pairs[index], self._rng.choice(self._pairs)
        if not (target := self._sample_leaf(index)):
            return None
        text_range, leaf = target
        nested_tree = self._language.nest_tree(tree, leaf, inner_pair.tree)
        if not nested_tree or nested_tree == tree:
            return None
        phrase = _QUESTION_AFFIXES.sub("", inner_pair.request.text)
        return Sample(_apply_edits(request.text, [(text_range, phrase)]), nested_tree)

    def subtrees(self) -> Sample | None:
        """Replaces one entity of a random pair with a phrase from another pair, and its leaf with the subtree."""
        index = self._rng.randrange(len(self._pairs))
        request, tree = self._pairs[index]
        if not (target := self._sample_leaf(index)):
            return None
        text_range, leaf = target
        phrase = self._phrase_table.sample_replacement(leaf, tree, request.text[: text_range.start], self._rng)
        if not phrase:
            return None
        text = _apply_edits(request.text, [(text_range, phrase.text)])
        return Sample(text, tree.replace_nodes({leaf: phrase.tree}.get))

    def concatenation(self) -> Sample | None:
        """Concatenates two random pairs, after replacing their entities."""
        first, second = self.entities(), self.entities()
        tree = None if self._tokenizer.components else self._language.join_trees(first.tree, second.tree)
        return Sample(f"{first.text} | {second.text}", tree) if tree else None

    @cached_property
    def _phrase_table(self) -> PhraseTable:
        return PhraseTable(self._pairs, self._entities_by_pair)

    def _sample_leaf(self, index: int) -> tuple[TextRange, Tree] | None:
        """Returns the text range and the leaf of a random entity of the pair at `index`."""
        leaves = [(entity.ranges[0], leaf) for entity in self._entities_by_pair[index] if (leaf := get_leaf(entity))]
        return self._rng.choice(leaves) if leaves and not self._tokenizer.components else None

    def _parse_request(self, text: str) -> Request:
        """Splits `text` into one line for each component, if the tokenizer has components."""
        names = [component.name for component in self._tokenizer.components]
        lines = text.split("\n")
        if names and len(lines) != len(names):
            raise AstgenError(f"cannot recombine multi-line components: {len(lines)} lines for the components {names}")
        return dict(zip(names, lines, strict=True)) if names else text


def _replace_values(tree: Tree, new_values: dict[Primitive, str]) -> Tree:
    return tree.map_items(
        lambda item: (
            new_values.get(Primitive(tree.constructor, item), item)
            if isinstance(item, str)
            else _replace_values(item, new_values)
        )
    )


def _apply_edits(text: str, edits: list[tuple[TextRange, str]]) -> str:
    for (start, end), replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
