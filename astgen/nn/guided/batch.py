"""Batches of requests and of steps, as padded arrays on the host. The requests may have different grammars."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from astgen.encoding.guided.alignment import Alignment
from astgen.encoding.guided.records import (
    ActionMasks,
    GuidedExample,
    GuidedRequest,
    GuidedSpanFields,
    GuidedStepFields,
)
from astgen.encoding.guided.symbols import SymbolTable
from astgen.encoding.guided.vocabulary import get_copy_action_ids
from astgen.encoding.records import IntArray
from astgen.nn.backend import Backend, BoolArray, HostArray
from astgen.nn.batch import PAD, pad_arrays
from astgen.nn.layout import Layout

STATUS_FEATURE_COUNT = 7


def _stack_padded(arrays: Sequence[HostArray], shape: tuple[int, ...], dtype: type[np.generic]) -> HostArray:
    stacked = np.zeros((len(arrays), *shape), dtype)
    for destination, array in zip(stacked, arrays, strict=True):
        destination[tuple(map(slice, array.shape))] = array
    return stacked


class GuidedRequestBatch(NamedTuple):
    """A row of logits has a column for each described action, each plain piece, and each Copy, in that order."""

    tables: list[SymbolTable]
    tokens: IntArray  # [request, token, GuidedTokenFields]
    spans: GuidedSpanFields[IntArray]  # each [request, span]
    states: HostArray  # [request, token, feature]
    token_matches: HostArray  # [request, symbol, token, TokenMatch]
    request_matches: HostArray  # [request, symbol, RequestMatch]
    is_value_start: BoolArray  # [request, token]: whether a mention of a value starts here
    copy_action_ids: IntArray  # [request, 2 * span]

    @classmethod
    def from_requests(cls, requests: Sequence[GuidedRequest | GuidedExample]) -> Self:
        """The texts of `requests` must be grounded."""
        tokens = pad_arrays([request.tokens for request in requests])
        groundings = [request.text.grounding for request in requests if request.text.grounding]
        states, token_matches, request_matches = zip(*groundings, strict=True)
        symbol_count, length = max(map(len, token_matches)), tokens.shape[1]
        is_value_start = np.zeros(tokens.shape[:2], bool)
        for row, request in zip(is_value_start, requests, strict=True):
            for symbol_id, first, _, is_maximal in request.text.mentions:
                row[first] |= is_maximal and request.text.table.symbols[symbol_id].is_value
        spans = pad_arrays([request.spans for request in requests])
        return cls(
            tables=[request.text.table for request in requests],
            tokens=tokens,
            spans=GuidedSpanFields(*spans.clip(min=0).transpose(2, 0, 1)),
            states=_stack_padded(states, (length, states[0].shape[-1]), np.float16),
            token_matches=_stack_padded(token_matches, (symbol_count, length, token_matches[0].shape[-1]), np.float16),
            request_matches=_stack_padded(request_matches, (symbol_count, request_matches[0].shape[-1]), np.float32),
            is_value_start=is_value_start,
            copy_action_ids=get_copy_action_ids(spans.reshape(-1, spans.shape[-1])).reshape(len(spans), -1),
        )

    @property
    def described_action_count(self) -> int:
        return max(table.plain_piece_id for table in self.tables)


class StepBatch(NamedTuple):
    """Each array has one row for each step."""

    steps: GuidedStepFields[IntArray]
    request_indices: IntArray
    layout: Layout  # groups the rows by request
    statuses: HostArray  # [row, token, STATUS_FEATURE_COUNT]
    value_tokens: IntArray  # [row, 2]: the first and last token of the previous action's value, or PAD
    is_admitted: BoolArray  # [row, action id], up to the first Copy
    copy_rows: IntArray  # those at a primitive field
    is_copy_admitted: BoolArray  # [row of `copy_rows`, 2 * span]

    @classmethod
    def from_steps(
        cls,
        backend: Backend,
        requests: GuidedRequestBatch,
        request_indices: IntArray,
        steps: IntArray,
        alignments: Sequence[Alignment],
        masks: Sequence[ActionMasks],
    ) -> Self:
        """`request_indices` must be sorted."""
        request_count, length = requests.is_value_start.shape
        ranks = np.arange(len(steps)) - np.searchsorted(request_indices, request_indices)
        max_row_count = int(ranks.max()) + 1
        flat_indices = request_indices * max_row_count + ranks if request_count > 1 else None
        is_used = _stack_padded([alignment.is_used for alignment in alignments], (length,), np.bool_)
        first, last, is_new = np.array([alignment[1:] for alignment in alignments]).T[..., None]
        copy_masks = {row: mask.copied for row, mask in enumerate(masks) if mask.copied is not None}
        action_count = max(requests.described_action_count, *(len(mask.generated) for mask in masks))
        return cls(
            steps=GuidedStepFields(*steps.astype(np.intp).T),
            request_indices=request_indices,
            layout=Layout(backend, request_count, max_row_count, flat_indices),
            statuses=_compute_statuses(is_used, first, last, requests.is_value_start[request_indices]),
            value_tokens=np.where(is_new, np.hstack([first, last]), PAD),
            is_admitted=_stack_padded([mask.generated for mask in masks], (action_count,), np.bool_),
            copy_rows=np.array(list(copy_masks), np.intp),
            is_copy_admitted=_stack_padded(list(copy_masks.values()), requests.copy_action_ids.shape[1:], np.bool_),
        )


def _compute_statuses(is_used: BoolArray, first: IntArray, last: IntArray, is_value_start: BoolArray) -> HostArray:
    """What the derivation has used, and each token's position relative to the latest value."""
    positions = np.arange(is_used.shape[1])
    distances = positions - last
    is_pending = is_value_start & ~is_used & (distances > 0)
    statuses = (
        is_used,
        (positions >= first) & (distances <= 0),
        distances > 0,
        distances == 1,
        np.log1p(np.maximum(distances, 0)) / 2,
        np.log1p(np.maximum(first - positions, 0)) / 2,
        np.minimum(is_pending.cumsum(1), 3) / 2,
    )
    return np.stack(statuses, -1, dtype=np.float32)
