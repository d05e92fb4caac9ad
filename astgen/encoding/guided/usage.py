"""The literals of a request that a derivation of the schema-guided network leaves unused."""

import numpy as np

from astgen.encoding.coverage import Coverage
from astgen.encoding.guided.alignment import Alignment
from astgen.encoding.guided.records import GuidedRequest
from astgen.encoding.guided.values import create_span
from astgen.encoding.literals import LiteralKind
from astgen.encoding.spans import WORD
from astgen.encoding.vocabulary import Vocabulary
from astgen.transition import State

_PENALTY = 4.0  # for each literal
# The others are often descriptive, as in `two lists` and `the 1st floor`.
_CHECKED_KINDS = frozenset(LiteralKind) - {LiteralKind.COUNT, LiteralKind.ORDINAL, LiteralKind.NAME}
_INDIVISIBLE_KINDS = (LiteralKind.STRING, LiteralKind.CODE, LiteralKind.FILE_NAME)


def measure_usage(vocabulary: Vocabulary, request: GuidedRequest, state: State) -> Coverage:
    """A literal is omitted if no value comes from it, and altered if a value takes only some words of a string."""
    source, alignment = request.source, Alignment.create_empty(len(request.tokens))
    for action in state.actions:
        alignment = alignment.advance(request.occurrences.get(vocabulary.get_action_id(action, request), ()))
    is_used = alignment.is_used.copy()
    for span in source.spans[request.first_converted_span :]:  # `1 hour 30 minutes` is used as a whole
        if alignment.is_used[span.first]:
            whole = create_span(source, "", WORD, span.start, span.end)
            is_used[whole.first : whole.last + 1] = True
    is_word = np.array([token.text.isalnum() for token in source.tokens])
    omitted, altered = [], []
    for literal in source.literals:
        span = create_span(source, "", WORD, literal.start, literal.end)
        tokens = slice(span.first, span.last + 1)
        if literal.kind in _CHECKED_KINDS and not is_used[tokens].any():
            omitted.append(literal)
        elif literal.kind in _INDIVISIBLE_KINDS and (is_word[tokens] & ~is_used[tokens]).any():
            altered.append(literal)
    return Coverage(omitted=tuple(omitted), altered=tuple(altered), penalty=_PENALTY * (len(omitted) + len(altered)))
