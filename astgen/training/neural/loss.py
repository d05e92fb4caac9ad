"""The training objective."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from torch import Tensor

from astgen.encoding.guided.records import GuidedExample
from astgen.encoding.records import NO_SPAN, EncodedExample
from astgen.nn.backend import BoolArray
from astgen.nn.batch import DerivationBatch, pad_arrays
from astgen.nn.network import AnyNetwork, Network
from astgen.training.neural.config import TrainingConfig


def compute_loss(network: AnyNetwork, examples: Sequence[EncodedExample], config: TrainingConfig) -> Tensor:
    """The summed negative log-likelihood of the derivations, plus the loss of supervised attention."""
    if not isinstance(network, Network):
        log_likelihoods, _ = network.score_examples(cast("Sequence[GuidedExample]", examples), config.label_smoothing)
        return -cast("Tensor", log_likelihoods.sum())
    batch = DerivationBatch.from_examples(network.backend, examples)
    scores = network.score_derivations(batch, config.label_smoothing, config.copy_pressure)
    log_likelihood: Tensor = scores.log_likelihoods.sum()
    if config.supervised_attention:
        first_head = scores.attention[:, :: scores.attention.shape[1] // batch.layout.length]
        is_aligned = _find_aligned_tokens(examples, batch)
        aligned_weights = (first_head * network.backend.to_device(is_aligned)).sum(-1)
        has_alignment = network.backend.to_device(is_aligned.any(-1))
        log_likelihood += config.supervised_attention * ((aligned_weights + 1e-4).log() * has_alignment).sum()
    return -log_likelihood


def _find_aligned_tokens(examples: Sequence[EncodedExample], batch: DerivationBatch) -> BoolArray:
    """[derivation, step, token]: whether the token is in a span that mentions the step's value, in any spelling."""
    spans, positions = batch.requests.spans, np.arange(batch.requests.tokens.shape[1])
    span_tokens = (spans.first_token[..., None] <= positions) & (positions <= spans.last_token[..., None])
    aligned_spans = pad_arrays([example.aligned_spans for example in examples])[..., None]
    step_spans = (aligned_spans == spans.group[:, None]) & (aligned_spans != NO_SPAN)
    return np.asarray(step_spans.astype(np.float32) @ span_tokens.astype(np.float32), bool)
