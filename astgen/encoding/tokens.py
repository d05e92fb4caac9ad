"""Converts a request to tokens, literals, and the spans that Copy can take."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from astgen.context.records import Context, ContextualRequest
from astgen.encoding.components import (
    Component,
    Request,
    apply_rewrites,
    list_excluded_symbols,
    list_outputs,
    read_components,
)
from astgen.encoding.context_selection import CONTEXT_BAND_COUNT, add_context, add_respelled_spans
from astgen.encoding.lexicon import Lexicon, normalize_phrase
from astgen.encoding.literals import (
    GROUPED_OR_DECIMAL,
    Literal,
    LiteralKind,
    Substitute,
    build_skeleton,
    decode_escapes,
    read_literals,
)
from astgen.encoding.span_finder import SpanFinder, drop_fragments
from astgen.encoding.spans import COMPONENT, DOT, KINDS, PHRASE, QUOTED, UNESCAPED, WORD, Span, Token, Tokenized
from astgen.encoding.spellings import CASES, LEXICON_BAND, NAMES_BAND, SPELLINGS
from astgen.encoding.words import CHARACTER_TOKEN, UNSPACED_TOKEN, add_tokens, select_token_pattern, split_words
from astgen.errors import RequestError
from astgen.grammar import Tree

__all__ = [
    "DOT",
    "KINDS",
    "MAX_CHARACTERS",
    "MAX_TOKENS",
    "PHRASE",
    "QUOTED",
    "UNESCAPED",
    "Pair",
    "Span",
    "Token",
    "Tokenized",
    "Tokenizer",
    "check_size",
    "decode_escapes",
]

MAX_CHARACTERS = 20_000
MAX_TOKENS = 1_000
_MAX_COMPLETIONS = 4
_SYMBOL = re.compile(r"[^\w\s,'\"`]")  # a dotted name or a chunk has one


class Pair(NamedTuple):
    request: Tokenized
    tree: Tree


@dataclass(frozen=True)
class Tokenizer:
    """The settings with which a model reads requests. They are saved with the model."""

    components: Sequence[Component] = ()
    spellings: Sequence[str] = ()  # keys of SPELLINGS; each span is also offered in these
    phrase_words: int = 1  # runs of up to this many words can be copied without quotes
    copy: bool = True  # if false, spans are used only for supervised attention
    by_character: Sequence[str] = ()  # components whose tokens are characters
    typed_names: bool = False  # copy the name of `name:type` even if the vocabulary holds the whole value
    lower_case: bool = False  # for data that has no capitals
    rewrites: Sequence[Sequence[str]] = ()  # patterns and replacements that convert typed text to the data's style
    names: Sequence[str] = ()  # offered whole for a mention that lacks their first or last word
    lexicon: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the values that each phrase offers
    use_context: bool = False  # the network reads links to the context, and context tokens after the request
    free_phrases: bool = False  # a phrase may contain symbols, and has any length if it ends the request

    @property
    def span_kinds(self) -> int:
        return self._first_context_kind + (KINDS * CONTEXT_BAND_COUNT if self.use_context else 0)

    @cached_property
    def _first_context_kind(self) -> int:
        bands = [len(CASES), *(SPELLINGS[name].band for name in self.spellings)]
        if "clock" in self.spellings or self.names:
            bands.append(NAMES_BAND)
        bands += range(LEXICON_BAND, LEXICON_BAND + self.sorts)
        return KINDS * (1 + max(bands))

    @property
    def sorts(self) -> int:
        """The number of value types in the lexicon."""
        return self._lexicon.type_count

    def with_lexicon(self, entries: Iterable[tuple[str, str]]) -> Tokenizer:
        """This tokenizer with a lexicon of `entries`, each a phrase and its value. Phrases are read as requests are."""
        lexicon: dict[str, dict[str, None]] = defaultdict(dict)
        for phrase, value in entries:
            lexicon[normalize_phrase(self._restyle_text(phrase))][value] = None
        return replace(self, lexicon={phrase: list(values) for phrase, values in lexicon.items() if phrase})

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.lexicon)

    @cached_property
    def _completions(self) -> dict[str, list[str]]:
        completions = defaultdict(list)
        for name in self.names:
            for mention in {name.rpartition("_")[0], name.partition("_")[2]} - {""}:
                completions[mention.replace("_", " ")].append(name)
        # A word that is part of many names, such as `river`, completes to none of them.
        return {mention: names for mention, names in completions.items() if len(names) <= _MAX_COMPLETIONS}

    def _restyle_text(self, text: str) -> str:
        """Applies `lower_case` and `rewrites`. A rewrite that replaces punctuation by spaces splits no number."""
        text = text.lower() if self.lower_case else text
        if not self.rewrites:
            return text
        parts: list[str] = []
        index = 0
        for number in GROUPED_OR_DECIMAL.finditer(text):
            if apply_rewrites(number[0], self.rewrites) == re.sub("[.,]", " ", number[0]):
                parts += apply_rewrites(text[index : number.start()], self.rewrites), number[0]
                index = number.end()
        return "".join(parts) + apply_rewrites(text[index:], self.rewrites)

    def __call__(self, request: Request) -> Tokenized:
        """Tokenizes `request`.

        Raises:
            RequestError: If `request` is empty, exceeds a limit, or has an unknown or invalid component.
        """
        if isinstance(request, ContextualRequest):
            return self._add_context(self(request.text), request.context)
        values = request.values() if isinstance(request, Mapping) else [request]
        check_size(sum(len(value) for value in values if isinstance(value, str)), MAX_CHARACTERS, "characters")
        texts = read_components(request, self.components)
        texts = list(map(self._restyle_text, texts if self.components else [str(request)]))
        result = Tokenized("\n".join(texts), outputs=list_outputs(texts, self.components) if self.components else [])
        result.excluded_symbols = list_excluded_symbols(request, self.components)
        skeleton, start = build_skeleton(result.text), 0
        for component_index, text in enumerate(texts):
            self._add_component(result, skeleton, component_index, range(start, start + len(text)))
            start += len(text) + 1
        if not result.tokens:
            raise RequestError("the request has no words")
        if self.spellings or self.names:
            result.spans += self._respell_spans([span for span in result.spans if span.kind < KINDS])
        if self.lexicon:
            result.spans += self._find_lexicon_spans(result)
        if result.literals:
            result.ambiguity = next((literal.ambiguity for literal in result.literals if literal.ambiguity), None)
        return result

    def _add_context(self, result: Tokenized, context: Context) -> Tokenized:
        result.context = context
        if self.use_context:
            add_context(result, context, self._first_context_kind)
        else:
            add_respelled_spans(result, context)
        return result

    def _add_component(self, result: Tokenized, skeleton: str, component_index: int, bounds: range) -> None:
        component = self.components[component_index] if self.components else None
        first_token, first_span = len(result.tokens), len(result.spans)
        literals: list[Literal] = []
        if component and result.outputs and component.is_negative(result.text[bounds.start : bounds.stop]):
            # The output constraint writes the sign. A network may know a sign only from a default such as -1.
            bounds = bounds[1:]
        if component and component.name in self.by_character:
            pattern = CHARACTER_TOKEN
        else:
            pattern = select_token_pattern(skeleton[bounds.start : bounds.stop])
            if component is None or component.is_free_text:
                literals = _read_literals_in(result.text, bounds)
        add_tokens(result, skeleton, pattern, component_index, bounds, literals)
        check_size(len(result.tokens), MAX_TOKENS, "tokens")
        token_count = len(result.tokens) - first_token
        is_single_word = token_count == len(result.spans) - first_span <= 1
        if token_count and component and component.type == "name" and "CamelCase" in self.spellings:
            result.spans += _find_identifier_span(result, component, first_token, bounds)
        if is_single_word and not literals:
            return
        finder = SpanFinder(result, skeleton, first_token, bounds)
        spans = result.spans[first_span:]
        if _SYMBOL.search(skeleton, bounds.start, bounds.stop):
            spans += *finder.find_dotted_names(), *finder.find_chunks()
        if self.phrase_words > 1:
            spans += (finder.find_free_phrases if self.free_phrases else finder.find_phrases)(self.phrase_words)
        if pattern is UNSPACED_TOKEN:
            spans += finder.find_unspaced_words()
        if literals:
            spans = drop_fragments(spans, literals)
            for literal in filter(self._needs_spans, literals):
                spans += finder.find_literal_spans(literal)
            result.literals += literals
        if component:
            spans.append(finder.join_tokens(first_token, len(result.tokens) - 1, COMPONENT))
        result.spans[first_span:] = spans

    def _needs_spans(self, literal: Literal) -> bool:
        """False if a spelling already offers the value of `literal` in the way that the model was trained on."""
        if literal.kind in (LiteralKind.COUNT, LiteralKind.NUMBER):
            return bool(literal.substitutes) or "digits" not in self.spellings
        return literal.kind != LiteralKind.COMPOUND or "clock" not in self.spellings

    def _find_lexicon_spans(self, result: Tokenized) -> Iterator[Span]:
        is_as_typed = result.text.isascii() and not result.literals
        words = result.tokens if is_as_typed else split_words(result.text)
        starts = [token.start for token in result.tokens]
        for mention in self._lexicon.find_mentions([word.text.lower() for word in words]):
            start, end = words[mention.first].start, words[mention.last].end
            first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
            if result.tokens[first].start == start and result.tokens[last].end == end:
                kind = (LEXICON_BAND + mention.type_index) * KINDS + (PHRASE if last > first else WORD)
                yield Span(mention.value, first, last, kind, start, end)

    def _respell_spans(self, spans: list[Span]) -> list[Span]:
        completed = [
            span._replace(text=name, kind=span.kind + NAMES_BAND * KINDS)
            for span in spans
            for name in self._completions.get(span.text, ())
        ]
        return completed + [
            Span(text, span.first, span.last, span.kind + band * KINDS, span.start, span.end)
            for name, (band, respell) in SPELLINGS.items()
            if name in self.spellings
            for span in spans
            if (text := respell(span.text)) and text != span.text
        ]


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise RequestError(f"the request has {size:,} {unit}; the limit is {limit:,}")


def _find_identifier_span(request: Tokenized, component: Component, first: int, bounds: range) -> Iterator[Span]:
    """For a name such as `42`, whose CamelCase spelling is no identifier: that spelling after the component's name."""
    band, respell = SPELLINGS["CamelCase"]
    spelling = respell(request.text[bounds.start : bounds.stop])
    if not spelling.isidentifier():
        last = len(request.tokens) - 1
        kind = band * KINDS + (COMPONENT if last > first else WORD)
        yield Span(respell(component.name) + spelling, first, last, kind, bounds.start, bounds.stop)


def _read_literals_in(text: str, bounds: range) -> list[Literal]:
    literals, offset = read_literals(text[bounds.start : bounds.stop]), bounds.start
    if not offset:
        return literals
    return [
        literal._replace(
            start=literal.start + offset,
            end=literal.end + offset,
            substitutes=tuple(
                Substitute(word, start + offset, end + offset) for word, start, end in literal.substitutes
            ),
        )
        for literal in literals
    ]
