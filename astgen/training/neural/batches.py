"""Grouping the examples of an epoch into batches of similar length."""

from collections.abc import Iterator, Sequence

import numpy as np

from astgen.encoding.guided.records import GuidedExample
from astgen.encoding.records import EncodedExample

_BUCKET_WIDTH = 0.5  # in the logarithm of the request's length
_MAX_PADDING_RATIO = 1.6


def shuffle_into_batches(
    examples: Sequence[EncodedExample], batch_size: int, batches_per_step: int, rng: np.random.Generator
) -> list[list[EncodedExample]]:
    """Every example once. Together, `batches_per_step` batches have about `batch_size` tokens and steps."""
    token_counts = np.array([len(example.tokens) for example in examples])
    step_counts = np.array([len(example.steps) for example in examples])
    # Sorted by steps within buckets of request length, with noise so that batches differ between epochs.
    buckets = np.floor(np.log(token_counts) / _BUCKET_WIDTH + rng.random() + rng.uniform(-0.25, 0.25, len(examples)))
    log_steps = np.log(step_counts + 1) + rng.uniform(-0.15, 0.15, len(examples))
    if isinstance(examples[0], GuidedExample):
        # Its number of steps follows from its tool, so sorted batches would each teach one tool, or no call.
        log_steps = rng.random(len(examples))
    order = np.lexsort((np.where(buckets % 2, log_steps, -log_steps), buckets))
    size = -(-min(batch_size, int(token_counts.sum() + step_counts.sum())) // batches_per_step)
    batches = list(_fill_batches([examples[index] for index in order.tolist()], size))
    return [batches[index] for index in rng.permutation(len(batches))]


def _fill_batches(examples: list[EncodedExample], batch_size: int) -> Iterator[list[EncodedExample]]:
    batch: list[EncodedExample] = []
    size = max_tokens = max_steps = 0
    for example in examples:
        token_count, step_count = len(example.tokens), len(example.steps)
        max_tokens, max_steps = max(max_tokens, token_count), max(max_steps, step_count)
        # Attention pays for padding, so a batch also ends before it would be mostly padding.
        padded_steps = 0 if isinstance(example, GuidedExample) else max_steps
        padded_size = (len(batch) + 1) * (max_tokens + padded_steps)
        if batch and (size >= batch_size or padded_size > _MAX_PADDING_RATIO * batch_size):
            yield batch
            batch, size, max_tokens, max_steps = [], 0, token_count, step_count
        batch.append(example)
        size += token_count + step_count
    yield batch
