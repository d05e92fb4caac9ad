"""The tables that the schema-guided network reads."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astgen.encoding.guided.alignment import Alignment, TokenRange
from astgen.encoding.guided.conversions import ValueFormat
from astgen.encoding.guided.symbols import Mention, SymbolTable, Word
from astgen.encoding.records import EncodedExample, EncodedRequest, IntArray

type BoolArray = NDArray[np.bool_]
type HalfArray = NDArray[np.float16]


class GuidedTokenFields[T](NamedTuple):
    shape: T
    surroundings: T
    literal: T
    position: T


class GuidedSpanFields[T](NamedTuple):
    first_token: T
    last_token: T
    kind: T
    final_action_id: T
    continuing_action_id: T


class GuidedStepFields[T](NamedTuple):
    """The decoder's input before it chooses an action. `field` to `parent_field` are symbol ids."""

    previous_action_id: T
    field: T
    constructor: T
    label: T  # the nearest finished value of this node or its parent, such as the name in `name = value`
    parent_field: T
    item_count: T
    depth: T
    can_reduce: T
    in_value: T


class Grounding(NamedTuple):
    """What the frozen encoder says about a request, and about its similarity to each symbol."""

    states: HalfArray  # [token, feature]
    token_matches: HalfArray  # [symbol, token, feature]
    request_matches: HalfArray  # [symbol, feature]


@dataclass(slots=True)
class RequestText:
    """The input of the frozen encoder. A request and its examples share one, so that it is encoded once."""

    table: SymbolTable
    subwords: IntArray
    token_count: int
    words: list[Word]
    mentions: list[Mention]
    grounding: Grounding | None = None


class FieldConversions(NamedTuple):
    replaced: list[range]  # characters of the request
    spans: slice  # those that take their place


@dataclass(slots=True)
class GuidedRequest(EncodedRequest):
    """`tokens` has GuidedTokenFields, and `spans` has GuidedSpanFields."""

    text: RequestText
    occurrences: dict[int, list[TokenRange]]  # by the id of an action that gives a value
    first_converted_span: int  # each span from here on is for the fields with one ValueFormat
    conversions: dict[ValueFormat, FieldConversions]
    copy_masks: dict[object, BoolArray] = field(default_factory=dict)  # a cache, by the kind of field


class ActionMasks(NamedTuple):
    """The actions that the field of a step admits."""

    generated: BoolArray  # [action id], up to the first Copy
    copied: BoolArray | None  # [2 * span]; None at a composite field


@dataclass(slots=True)
class GuidedExample(EncodedExample):
    """`steps` has GuidedStepFields."""

    text: RequestText
    alignments: list[Alignment]
    masks: list[ActionMasks]
