"""Selects the entries of a context that the encoder reads, and adds the spans through which Copy takes them."""

from collections import Counter
from itertools import islice

from astgen.context.records import Context
from astgen.encoding.context_index import ContextIndex, index_context
from astgen.encoding.context_records import ContextToken, Entry, Link, LinkedContext, Role, Strength
from astgen.encoding.context_types import TYPE_WORDS, classify_type
from astgen.encoding.linking import find_links
from astgen.encoding.spans import KINDS, WORD, Span, Tokenized

MAX_CONTEXT_TOKENS = 24
CONTEXT_BAND_COUNT = 2  # one band of span kinds for links, and one for context tokens

_MAX_WEAKLY_LINKED = 10
_MAX_OWNERS = 3
_MAX_TYPE_MATCHES = 4
_MAX_LEADING_MEMBERS = 12  # the unlinked columns or keys that take precedence over unlinked variables
_MAX_OTHER_VARIABLES = 8


def add_context(request: Tokenized, context: Context, first_kind: int) -> None:
    """Adds links, context tokens and their spans to `request`. The spans' kinds start at `first_kind`."""
    index = index_context(context)
    links = find_links(request, index)
    request.linked_context = linked = _select_tokens(request, index, links)
    tokens, end = request.tokens, len(request.text)
    _correct_letter_case(request, links)
    for entry, first, last, strength in links:
        kind = first_kind + 2 * (strength - 1) + (entry.role != Role.VARIABLE)
        request.spans.append(Span(entry.name, first, last, kind, tokens[first].start, tokens[last].end))
    for token_index, token in enumerate(linked.tokens, len(tokens)):
        kind = first_kind + KINDS + 2 * token.entry.role + (token.strength > Strength.NONE)
        request.spans.append(Span(token.entry.name, token_index, token_index, kind, end, end))


def _correct_letter_case(request: Tokenized, links: list[Link]) -> None:
    """A word that is a variable in another letter case is copied as that variable, since as typed it is undefined."""
    exact_indices = {link.first for link in links if link.strength == Strength.EXACT}
    names = {
        (first, entry.name.lower()): entry.name
        for entry, first, last, _ in links
        if entry.role == Role.VARIABLE and first == last and first not in exact_indices
    }
    for index, span in enumerate(request.spans):
        if span.kind == WORD and (name := names.get((span.first, span.text.lower()))):
            request.spans[index] = span._replace(text=name)


def add_respelled_spans(request: Tokenized, context: Context) -> None:
    """For a model that was trained without contexts: each linked name can be copied as its mention would be."""
    tokens = request.tokens
    spans_by_range = {(span.start, span.end): span for span in request.spans if span.kind < KINDS}
    for entry, first, last, strength in find_links(request, index_context(context)):
        start, end = tokens[first].start, tokens[last].end
        span = spans_by_range.get((start, end)) or Span("", first, last, WORD, start, end)
        if strength >= Strength.PARTIAL and span.text != entry.name:
            request.spans.append(span._replace(text=entry.name))


def _select_tokens(request: Tokenized, index: ContextIndex, links: list[Link]) -> LinkedContext:
    strengths = {link.entry: link.strength for link in reversed(links)}
    linked_entries = list(dict.fromkeys(link.entry for link in links))
    member_scores: Counter[str] = Counter()
    for entry in linked_entries:
        if entry.role != Role.VARIABLE:
            for owner in entry.owners:
                member_scores[owner] += strengths[entry]

    words = {token.text.lower() for token in request.tokens}
    unlinked_variables = [entry for entry in index.variables.values() if entry not in strengths]
    unlinked_variables = [entry for entry in unlinked_variables if not entry.name.startswith("_")]

    def is_type_mentioned(entry: Entry) -> bool:
        return entry.role == Role.VARIABLE and not words.isdisjoint(TYPE_WORDS[classify_type(entry.type)])

    def rank_owner(name: str) -> tuple[bool, int, int, bool]:
        entry = index.variables[name]
        strength = strengths.get(entry, Strength.NONE)
        return strength >= Strength.NORMALIZED, member_scores[name], strength, is_type_mentioned(entry)

    owners = sorted(index.members, key=rank_owner, reverse=True)[:_MAX_OWNERS]
    members = list(
        islice(
            (entry for owner in owners for entry in index.members[owner] if entry not in strengths), MAX_CONTEXT_TOKENS
        )
    )
    # Of many variables, the last ones are kept, since a namespace lists them in the order of their definition.
    entries = dict.fromkeys(
        [
            *(entry for entry in linked_entries if strengths[entry] >= Strength.NORMALIZED),
            *(index.variables[owner] for owner in owners),
            *[entry for entry in linked_entries if strengths[entry] < Strength.NORMALIZED][:_MAX_WEAKLY_LINKED],
            *list(filter(is_type_mentioned, unlinked_variables))[-_MAX_TYPE_MATCHES:],
            *members[:_MAX_LEADING_MEMBERS],
            *unlinked_variables[-_MAX_OTHER_VARIABLES:],
            *members[_MAX_LEADING_MEMBERS:],
        ]
    )
    tokens = [
        ContextToken(
            entry,
            strengths.get(entry, Strength.NONE),
            entry.role == Role.VARIABLE and member_scores[entry.name] > 0,
            is_type_mentioned(entry),
        )
        for entry in sorted(islice(entries, MAX_CONTEXT_TOKENS), key=index.positions.__getitem__)
    ]
    return LinkedContext(links, tokens, owners)
