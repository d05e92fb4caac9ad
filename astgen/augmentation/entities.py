"""Entities: the names and numbers that a pair's code copies from its request."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from astgen.encoding.literals import UNSPACED_LETTER, build_skeleton
from astgen.encoding.spellings import SPELLINGS
from astgen.encoding.tokens import KINDS, UNESCAPED, Pair, Span
from astgen.grammar import Tree, get_items

_CJK_IDEOGRAPHS = range(0x4E00, 0x9FA6)
_SPELLERS_BY_BAND: dict[int, Callable[[str], str]] = {0: str, **dict(SPELLINGS.values())}


class TextRange(NamedTuple):
    """Character offsets in a request."""

    start: int
    end: int


class Primitive(NamedTuple):
    """A primitive value in a tree, with the constructor of the node that holds it."""

    constructor: str
    value: str


class _ValueFormat(NamedTuple):
    """How a primitive value is derived from a mention: the mention is respelled, and fixed text is added."""

    constructor: str
    prefix: str
    band: int  # identifies the spelling
    suffix: str


class Entity(NamedTuple):
    """Text of a request, with the primitive values that the code derives from it."""

    mention: str
    ranges: list[TextRange]  # the occurrences of the mention
    formats: dict[Primitive, _ValueFormat]
    usage: Hashable  # the formats, and the components that contain the mention
    contexts: Hashable  # the positions of a bare name in the tree, which imply its type, as in `state(texas)`

    @property
    def kind(self) -> Hashable:
        """Entities of the same kind are interchangeable."""
        return self.usage, self.contexts


def find_entities(pairs: Sequence[Pair], symbols: set[str]) -> list[list[Entity]]:
    """Returns the entities of each pair. Values in `symbols` belong to the language, and are never entities.

    Text other than a number is an entity only if, of the pairs whose request contains it, more than 50% copy it with
    the same usage or more than 90% copy it with any usage.
    """
    candidates = [_find_candidates(pair, symbols) for pair in pairs]
    request_counts = Counter(
        text for request, _ in pairs for text in {request.text[span.start : span.end] for span in request.spans}
    )
    copy_counts = Counter(entity.mention for entities in candidates for entity in entities)
    usage_counts = Counter((entity.mention, entity.usage) for entities in candidates for entity in entities)

    def is_reliable(entity: Entity) -> bool:
        mention, request_count = entity.mention, request_counts[entity.mention]
        return (
            mention.isdigit()
            or usage_counts[mention, entity.usage] > 0.5 * request_count
            or copy_counts[mention] > 0.9 * request_count
        )

    return [list(filter(is_reliable, entities)) for entities in candidates]


def generate_entity(template: Entity, rng: Random) -> Entity:
    """Returns a random entity with the kind, capitalization and punctuation of `template`.

    Returns `template` itself if its values cannot be derived from a new mention.
    """

    def randomize_word(match: re.Match[str]) -> str:
        original = match[0]
        if original.isdigit():
            return str(rng.randrange(1, 10 ** rng.randint(1, min(len(original), 8) + 1)))
        if UNSPACED_LETTER in build_skeleton(original):  # no space shows where it ends, so the length must vary
            alphabet = [*original, *map(chr, rng.sample(_CJK_IDEOGRAPHS, 8))] if original[0] >= "\u3400" else original
            return "".join(rng.choices(alphabet, k=rng.randint(2, len(original) + 3)))
        word = "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 8)))
        if original.istitle():
            return word.title()
        return word.upper() if original.isupper() else word

    mention = re.sub(r"\d+|[^\W\d_]+", randomize_word, template.mention)
    formats = {}
    for value_format in template.formats.values():
        respell = _SPELLERS_BY_BAND.get(value_format.band)
        if not respell or not (spelling := respell(mention)):
            return template
        value = value_format.prefix + spelling + value_format.suffix
        formats[Primitive(value_format.constructor, value)] = value_format
    return template._replace(mention=mention, formats=formats) if len(formats) == len(template.formats) else template


def _find_candidates(pair: Pair, symbols: set[str]) -> list[Entity]:
    """Returns the non-overlapping entities that `pair` alone suggests. Longer mentions take precedence."""
    request = pair.request
    spans_by_value: dict[str, list[Span]] = defaultdict(list)
    spans_by_mention: dict[str, list[Span]] = defaultdict(list)
    for span in request.spans:
        if span.text and span.kind % KINDS != UNESCAPED:
            spans_by_value[span.text].append(span)
            spans_by_mention[request.text[span.start : span.end]].append(span)
    contexts: dict[Primitive, list[Hashable]] = defaultdict(list)
    for primitive, context in _iter_primitives(pair.tree, None, spans_by_value):
        contexts[primitive].append(context)
    formats_by_mention: dict[str, dict[Primitive, _ValueFormat]] = defaultdict(dict)
    for primitive in contexts:
        if primitive.value not in symbols and (match := _match_span(primitive, spans_by_value)):
            span, value_format = match
            formats_by_mention[request.text[span.start : span.end]][primitive] = value_format

    entities: list[Entity] = []
    covered_offsets: set[int] = set()
    for mention in sorted(formats_by_mention, key=len, reverse=True):
        formats = formats_by_mention[mention]
        components = {
            TextRange(span.start, span.end): request.tokens[span.first].component for span in spans_by_mention[mention]
        }
        offsets = {offset for start, end in components for offset in range(start, end)}
        # A word that is also part of another value (`Minion`, `MinionCard`) cannot be replaced independently.
        other_values = (primitive.value for primitive in contexts if primitive not in formats)
        is_in_other_value = mention.isalpha() and any(_contains_word(value, mention.lower()) for value in other_values)
        # If the code and the request contain a number unequally often, some of the matches are coincidental.
        is_coincidental = mention.isdigit() and sum(len(contexts[key]) for key in formats) != len(components)
        if covered_offsets.isdisjoint(offsets) and not is_in_other_value and not is_coincidental:
            bare_names = [key for key in formats if _is_bare(formats[key]) and not mention.isdigit()]
            usage = (frozenset(formats.values()), frozenset(components.values()))
            name_contexts = frozenset(context for primitive in bare_names for context in contexts[primitive])
            entities.append(Entity(mention, list(components), formats, usage, name_contexts))
        covered_offsets |= offsets
    return entities


def _is_bare(value_format: _ValueFormat) -> bool:
    return value_format.band in _SPELLERS_BY_BAND and not value_format.prefix and not value_format.suffix


def _contains_word(value: str, word: str) -> bool:
    """A `word` of up to 3 letters is often a coincidental substring, so it must be a whole word of `value`."""
    return word in (value.lower() if len(word) > 3 else map(str.lower, re.findall("[A-Z]?[a-z]+", value)))


def _match_span(primitive: Primitive, spans_by_value: dict[str, list[Span]]) -> tuple[Span, _ValueFormat] | None:
    """Finds the longest span for the whole value, either part of `rows.append`, or `austin` in `austin:city`."""
    qualifier, dot, attribute = primitive.value.rpartition(".")
    name, colon, type_name = primitive.value.partition(":")
    for prefix, text, suffix in (
        ("", primitive.value, ""),
        ("", qualifier, dot + attribute),
        (qualifier + dot, attribute, ""),
        ("", name, colon + type_name),
    ):
        if text in spans_by_value:
            span = max(spans_by_value[text], key=lambda span: span.end - span.start)
            return span, _ValueFormat(primitive.constructor, prefix, span.kind // KINDS, suffix)
    return None


def _iter_primitives(
    node: Tree, parent_context: Hashable, mentioned_values: Container[str]
) -> Iterator[tuple[Primitive, Hashable]]:
    """Yields each primitive below `node` with its context. A node with a single child passes on `parent_context`.

    A context is a field together with two values that the request does not mention: the node's first value and the
    value that precedes the field, such as a predicate and a column name.
    """
    is_wrapper = len(node.children) == 1 and not isinstance(node.children[0], tuple)
    label = next((child for child in node.children if isinstance(child, str) and child not in mentioned_values), "")
    previous_value = ""
    for field_index, child in enumerate(node.children):
        context = parent_context if is_wrapper else (node.constructor, field_index, label, previous_value)
        for item in get_items(child):
            descendants = (
                _iter_primitives(item, context, mentioned_values)
                if isinstance(item, Tree)
                else [(Primitive(node.constructor, item), context)]
            )
            for primitive, primitive_context in descendants:
                yield primitive, primitive_context
                previous_value = "" if primitive.value in mentioned_values else primitive.value
