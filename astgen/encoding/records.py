"""The integer tables that a network reads, and the names of their columns.

A `...Fields` record names the columns of a table. It holds one row's integers, or one array for each column.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astgen.encoding.tokens import Tokenized

type IntArray = NDArray[np.integer]
type SubwordEncoder = Callable[[Tokenized], IntArray]

NO_SPAN = -1
REDUCE_ID = 0


class TokenFields[T](NamedTuple):
    """Indices into the token embedding table. Only a model with `use_context` has the last four columns."""

    word: T
    prefix: T
    suffix: T
    shape: T
    surroundings: T
    position: T
    component: T
    link: T | None = None
    type: T | None = None
    item_type: T | None = None
    owners: T | None = None


class SpanFields[T](NamedTuple):
    """A span offers two Copy actions: a final one, which ends the value, and a continuing one."""

    first_token: T
    last_token: T
    kind: T
    group: T  # the index of the first span with the same text
    final_action_id: T
    continuing_action_id: T
    final_type_bits: T  # the primitive types that admit the action
    continuing_type_bits: T


class StepFields[T](NamedTuple):
    """The decoder's input before it chooses an action. Forced actions are not steps."""

    previous_action_id: T  # `action_count` for a final piece outside the vocabulary, plus 1 for a continuing one
    copied_span: T  # a span with the previous action's text, or NO_SPAN
    slot: T
    parent_slot: T
    item_count: T  # the field's finished items
    depth: T
    can_reduce: T
    in_value: T


@dataclass(slots=True)
class EncodedRequest:
    source: Tokenized
    tokens: IntArray  # [token, TokenFields]: the tokens of the request, then the context tokens
    spans: IntArray  # [span, SpanFields]
    groups: dict[str, int]  # the first span of each text that can be copied
    subwords: IntArray | None  # for a pretrained encoder

    @property
    def request_token_count(self) -> int:
        return len(self.source.tokens)


@dataclass(slots=True)
class EncodedExample:
    """A request and a derivation. It omits the request's `Tokenized`, which takes several times the memory."""

    tokens: IntArray
    spans: IntArray
    subwords: IntArray | None
    steps: IntArray  # [step, StepFields]
    action_ids: IntArray  # [step]
    aligned_spans: IntArray  # [step]: the first span that mentions the action's text, or NO_SPAN
    action_count: int  # forced actions included
