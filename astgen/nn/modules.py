"""The four modules of Rabinovich, Stern and Klein (2017).

Each keeps its parameters for every type or field in one table, so that a batch can mix them.
"""

import numpy as np

from astgen.encoding.records import IntArray, StepFields
from astgen.encoding.vocabulary import Vocabulary
from astgen.nn.backend import MASKED, Array, create_mask_bias
from astgen.nn.batch import Memory
from astgen.nn.config import NetworkConfig
from astgen.nn.layers import FeatureEmbedding
from astgen.nn.parameters import Parameters

_ITEM_COUNT_BUCKETS, _DEPTH_BUCKETS = 12, 16


def _compute_logit_scale(config: NetworkConfig) -> float:
    return float(3 * config.width**-0.5)


class ConstructorModule:
    """The state that a constructor passes down to a field, from the field and its position in the tree."""

    def __init__(self, parameters: Parameters, config: NetworkConfig, slot_count: int) -> None:
        sizes = (slot_count, slot_count, _ITEM_COUNT_BUCKETS, _DEPTH_BUCKETS, 2)
        self._embed_features = FeatureEmbedding(parameters, "table", sizes, config.width)

    def __call__(self, steps: StepFields[IntArray]) -> Array:
        features = np.array((steps.slot, steps.parent_slot, steps.item_count, steps.depth, steps.in_value)).T
        return self._embed_features(features)


class FieldModule:
    """Decides between Reduce and one more item."""

    def __init__(self, parameters: Parameters, config: NetworkConfig, slot_count: int) -> None:
        self._backend = backend = parameters.backend
        gates = parameters.get_embedding("gates", slot_count, config.width)
        self._gates = (gates + parameters.get_bias("shared", config.width)) * _compute_logit_scale(config)
        self._signs = backend.to_device(np.array([1, -1], np.float32))
        self._biases = backend.to_device(np.array([[MASKED, -MASKED], [0, 0]], np.float32))  # by `can_reduce`

    def __call__(self, states: Array, slots: IntArray, can_reduce: IntArray) -> Array:
        """[row, 2]: the log-odds of Reduce and of an item."""
        backend = self._backend
        reduce_logits = backend.dot_rows(states, backend.take_rows(self._gates, slots))
        return reduce_logits * self._signs + backend.take_rows(self._biases, can_reduce)


class TypeModules:
    """The composite type module chooses a constructor, and the primitive type module a GenToken or a Copy.

    In either, the type rescales the state and has a bias for each action. Their tables are stacked, so that one call
    can serve rows of both kinds.
    """

    def __init__(
        self, parameters: Parameters, config: NetworkConfig, vocabulary: Vocabulary, action_embeddings: Array
    ) -> None:
        self._backend = backend = parameters.backend
        self._type_bits = vocabulary.type_bits[:, None]
        composite, primitive = parameters.scope("composite_type"), parameters.scope("primitive_type")
        composite_count, first_piece_id = vocabulary.composite_type_count, vocabulary.first_piece_id
        primitive_count, piece_count = len(vocabulary.type_bits) - composite_count, len(vocabulary.pieces)

        gains = [
            composite.get_embedding("gains", composite_count, config.width),
            primitive.get_embedding("gains", primitive_count, config.width),
        ]
        self._gains = backend.to_compute_dtype((1 + backend.concatenate(gains, 0)) * _compute_logit_scale(config))
        composite_biases = [
            backend.create_zeros(composite_count, 1),
            composite.get_bias("bias", composite_count, first_piece_id - 1),
            backend.create_zeros(composite_count, piece_count),
        ]
        primitive_biases = [
            backend.create_zeros(primitive_count, first_piece_id),
            primitive.get_bias("bias", primitive_count, piece_count),
        ]
        biases = backend.concatenate([backend.concatenate(row, 1) for row in (composite_biases, primitive_biases)], 0)
        self._action_biases = biases + backend.to_device(create_mask_bias(vocabulary.admitted_actions))
        self._rule_biases = backend.make_contiguous(self._action_biases[:, :first_piece_id])
        self._score_rules = backend.create_linear(action_embeddings[:first_piece_id])
        self._score_actions = backend.create_linear(action_embeddings[: vocabulary.action_count])
        self._pointer_queries = primitive.get_linear("queries", config.width, 2 * config.pointer_width)

    def compute_rule_logits(self, states: Array, types: IntArray) -> Array:
        """[row, action id] up to the first piece."""
        take_rows = self._backend.take_rows
        return self._score_rules(states * take_rows(self._gains, types)) + take_rows(self._rule_biases, types)

    def compute_action_logits(self, states: Array, types: IntArray, memory: Memory, request_indices: IntArray) -> Array:
        """[row, action id], with the Copy actions."""
        backend, span_keys = self._backend, memory.span_keys
        states = states * backend.take_rows(self._gains, types)
        generation_logits = self._score_actions(states) + backend.take_rows(self._action_biases, types)
        queries = backend.to_float32(self._pointer_queries(states)).reshape(len(states), 2, -1)
        if len(span_keys) > 1:
            span_keys = backend.take_rows(span_keys, request_indices)
        is_admitted = memory.copy_type_bits.take(request_indices, 0) & self._type_bits.take(types, 0)
        copy_logits = (span_keys @ queries.mT).reshape(len(states), -1)
        return backend.concatenate(
            [generation_logits, copy_logits + backend.to_device(create_mask_bias(is_admitted))], 1
        )
