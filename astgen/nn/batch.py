"""Batches of requests and derivations, as padded arrays on the host."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from astgen.encoding.records import EncodedExample, EncodedRequest, IntArray, SpanFields, StepFields
from astgen.nn.backend import Array, Backend
from astgen.nn.layout import Layout

PAD = -1


def pad_arrays(arrays: Sequence[IntArray]) -> IntArray:
    """[array, row, ...]. At least one row of PAD follows each array."""
    padded = np.full((len(arrays), max(map(len, arrays)) + 1, *arrays[0].shape[1:]), PAD, np.int64)
    for destination, array in zip(padded, arrays, strict=True):
        destination[: len(array)] = array
    return padded


def batch_by_length(
    lengths: Sequence[int], max_cost: int, compute_cost: Callable[[int], int] = int
) -> Iterator[list[int]]:
    """Batches of indices that, padded, cost at most `max_cost` or hold one item. By default a length is its cost."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * compute_cost(lengths[index]) > max_cost:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class RequestBatch(NamedTuple):
    tokens: IntArray  # [request, token, TokenFields]
    spans: SpanFields[IntArray]  # each [request, span]
    subwords: IntArray | None  # [request, subword, 2]

    @classmethod
    def from_requests(cls, requests: Sequence[EncodedRequest | EncodedExample]) -> Self:
        subwords = [request.subwords for request in requests if request.subwords is not None]
        return cls(
            tokens=pad_arrays([request.tokens for request in requests]),
            spans=SpanFields(*pad_arrays([request.spans for request in requests]).transpose(2, 0, 1)),
            subwords=pad_arrays(subwords) if subwords else None,
        )


class DerivationBatch(NamedTuple):
    """The arrays after `layout` have one row for each step. A spare row has PAD as its action id."""

    requests: RequestBatch
    layout: Layout
    steps: StepFields[IntArray]
    request_indices: IntArray
    action_ids: IntArray

    @classmethod
    def from_examples(cls, backend: Backend, examples: Sequence[EncodedExample]) -> Self:
        action_ids = pad_arrays([example.action_ids for example in examples])
        layout = Layout.from_mask(backend, action_ids != PAD)
        steps = layout.flatten_host(pad_arrays([example.steps for example in examples])).T
        return cls(
            requests=RequestBatch.from_requests(examples),
            layout=layout,
            steps=StepFields(*steps.clip(min=0))._replace(copied_span=StepFields(*steps).copied_span),
            request_indices=layout.get_sequence_indices(),
            action_ids=layout.flatten_host(action_ids),
        )


class TokenLayout(NamedTuple):
    layout: Layout
    padding_bias: Array  # [request, 1, token]: 0, or MASKED past the end
    components: IntArray  # [request, token]: each token's component, or PAD


class Memory(NamedTuple):
    """The encoder's output."""

    tokens: TokenLayout
    states: Array  # [row, width]
    span_keys: Array  # [request, span, pointer width]
    text_embeddings: Array  # [request * (1 + span), width]: zeros, then each text's mean state where its spans end
    copy_action_ids: IntArray  # [request, 2 * span]
    copy_type_bits: IntArray  # [request, 2 * span]: the primitive types that admit the Copy
