"""Pairs requests with the contexts that a caller passes beside them."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import zip_longest
from typing import Any

from astgen.context.records import Context, ContextualRequest
from astgen.encoding.components import Request
from astgen.errors import AstgenError, RequestError
from astgen.model.candidate import Candidates, Refusal
lazy from astgen.context.reader import read_context

type ContextArgument = Context | Mapping[str, object] | None

_MISSING = object()


def bind_context(text: Request, context: ContextArgument, has_components: bool) -> Request:
    """Raises RequestError if `context` is invalid. An invalid `text` is left for the tokenizer to reject."""
    if context is None:
        return text
    if isinstance(text, ContextualRequest):
        text = text.text
    if isinstance(text, Mapping) and has_components:
        text = json.dumps({str(name): value for name, value in text.items()}, default=str)
    return ContextualRequest(text, read_context(context)) if isinstance(text, str) else text


def bind_contexts(
    texts: Iterable[Request], contexts: Iterable[ContextArgument], has_components: bool
) -> Iterator[Request | Refusal]:
    """Yields a Refusal for a request whose context is invalid.

    Raises:
        AstgenError: `contexts` is a single context, or its length differs from that of `texts`.
    """
    if isinstance(contexts, str | Mapping | Context):
        raise AstgenError(
            f"`contexts=` must be a list with one context for each request, not a {type(contexts).__name__}"
        )
    if isinstance(texts, Sized) and isinstance(contexts, Sized) and len(texts) != len(contexts):
        raise AstgenError(f"`contexts=` has {len(contexts):,} items, but `texts=` has {len(texts):,}")
    return _iterate_requests(texts, contexts, has_components)


def _iterate_requests(
    texts: Iterable[Request], contexts: Iterable[ContextArgument], has_components: bool
) -> Iterator[Request | Refusal]:
    previous_source, context = None, None
    pairs: Iterator[tuple[Any, Any]] = zip_longest(texts, contexts, fillvalue=_MISSING)
    for index, (text, source) in enumerate(pairs):
        if text is _MISSING or source is _MISSING:
            shorter, longer = ("texts", "contexts") if text is _MISSING else ("contexts", "texts")
            raise AstgenError(f"`{shorter}=` has {index:,} items, but `{longer}=` has more")
        try:
            # A list that repeats one namespace is read once. An iterator may mutate it between items.
            if source is not previous_source or not isinstance(contexts, Sequence):
                context, previous_source = None if source is None else read_context(source), source
            yield bind_context(text, context, has_components)
        except RequestError as error:
            yield Refusal(str(error))


def answer_valid_requests(
    requests: Sequence[Request | Refusal], answer: Callable[[list[Request]], list[Candidates | Refusal]]
) -> list[Candidates | Refusal]:
    """Calls `answer` once, on the items of `requests` that are not a Refusal already."""
    results = iter(answer([request for request in requests if not isinstance(request, Refusal)]))
    return [request if isinstance(request, Refusal) else next(results) for request in requests]
