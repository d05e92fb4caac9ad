"""The transformer layers of the encoder and the decoder.

Each reads the residual stream through a normalization and adds to it. Centering what is added therefore changes no
result, and lets a backend skip the mean in every normalization.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array, HostArray, Linear, create_mask_bias
from astgen.nn.config import NetworkConfig
from astgen.nn.kv_cache import KVCache
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters, Shape

_MAX_DISTANCE = 16


class FeatureEmbedding:
    """The sum of an embedding for each integer feature. A feature past its size counts as the largest."""

    def __init__(self, parameters: Parameters, name: str, sizes: Sequence[int], width: int) -> None:
        self._backend, self._max_features = parameters.backend, np.array(sizes) - 1
        self._offsets = np.cumsum(sizes) - sizes
        self._table = parameters.get_embedding(name, sum(sizes), width)

    def __call__(self, features: IntArray) -> Array:
        """`features` is [row, feature]."""
        return self._backend.sum_embeddings(self._table, np.minimum(features, self._max_features) + self._offsets)


class RelativeBias:
    """A learned attention bias for each head and each distance between a query and a key."""

    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self._backend, self._head_count = parameters.backend, config.heads
        self._table = 4 * parameters.get_weight("table", (2 * _MAX_DISTANCE + 1, config.heads), _initialize_slopes)
        self._incremental_biases: dict[int, Array] = {}

    def compute_full(self, length: int, is_causal: bool) -> Array:
        """[query * head, key]."""
        distances = np.arange(length) - np.arange(length)[:, None]
        bias = self._look_up(distances).mT
        if is_causal:
            bias = bias + self._backend.to_device(create_mask_bias(distances[:, None] <= 0))
        return bias.reshape(length * self._head_count, length)

    def get_incremental(self, length: int) -> Array:
        """[head, key], for one query and keys that start with the query itself and go back."""
        if length not in self._incremental_biases:
            bias = self._look_up(-np.arange(length))
            self._incremental_biases[length] = self._backend.make_contiguous(bias.mT)
        return self._incremental_biases[length]

    def _look_up(self, distances: IntArray) -> Array:
        return self._backend.take_rows(self._table, distances.clip(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE)


def _initialize_slopes(_rng: np.random.Generator, shape: Shape) -> HostArray:
    distances = abs(np.arange(-_MAX_DISTANCE, _MAX_DISTANCE + 1))
    return np.outer(-2 * distances / _MAX_DISTANCE, 0.25 ** np.arange(shape[1]))


class KeysAndValues(NamedTuple):
    """Each is [sequence, position, head size]."""

    keys: Array
    values: Array


class _Attention:
    """Multi-query attention: the heads share keys and values, which keeps the cached record of a step small."""

    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self._backend, self._dropout, self._width = parameters.backend, config.dropout, config.width
        self._head_size = config.width // config.heads
        self._output = _create_residual_linear(parameters, "out", config.width, config.width)

    def _get_query_weight(self, parameters: Parameters) -> Array:
        return parameters.get_matrix("query", self._width, self._width) * self._head_size**-0.5

    def _get_key_value_weight(self, parameters: Parameters) -> Array:
        return parameters.get_matrix("key_value", self._width, 2 * self._head_size)

    def _attend(
        self, states: Array, queries: Array, layout: Layout, keys: Array, values: Array, bias: Array
    ) -> tuple[Array, Array]:
        mixed, weights = self._backend.attend(layout.pad(queries, self._head_size), keys, values, bias)
        return states + self._backend.apply_dropout(self._output(layout.flatten(mixed)), self._dropout), weights


class SelfAttention(_Attention):
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        super().__init__(parameters, config)
        weights = [self._get_query_weight(parameters), self._get_key_value_weight(parameters)]
        self._projection = self._backend.create_linear(self._backend.concatenate(weights, 0))
        self._cache_key = parameters.prefix

    def __call__(self, states: Array, layout: Layout, bias: Array, kv_cache: KVCache | None = None) -> Array:
        """Each row attends to its sequence in `layout`, or to its path in `kv_cache`."""
        backend, head_size = self._backend, self._head_size
        projected = self._projection(backend.normalize_centered(states))
        queries, records = backend.split(projected, self._width, 2 * head_size)
        records = kv_cache.extend_paths(self._cache_key, records) if kv_cache else layout.pad(records)
        keys, values = backend.split(backend.to_float32(records), head_size, head_size)
        return self._attend(states, queries, layout, keys, values, bias)[0]


class CrossAttention(_Attention):
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        super().__init__(parameters, config)
        self._query = self._backend.create_linear(self._get_query_weight(parameters))
        self._key_value = self._backend.create_linear(self._get_key_value_weight(parameters))

    def project_memory(self, states: Array, layout: Layout) -> KeysAndValues:
        backend = self._backend
        records = backend.to_float32(layout.pad(self._key_value(states)))
        return KeysAndValues(*map(backend.make_contiguous, backend.split(records, self._head_size, self._head_size)))

    def __call__(self, states: Array, layout: Layout, memory: KeysAndValues, bias: Array) -> tuple[Array, Array]:
        """Returns the new states and the attention weights."""
        queries = self._query(self._backend.normalize_centered(states))
        return self._attend(states, queries, layout, memory.keys, memory.values, bias)


class FeedForward:
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self._backend, self._dropout = parameters.backend, config.dropout
        self._up = parameters.get_linear("up", config.width, config.expansion * config.width)
        self._down = _create_residual_linear(parameters, "down", config.expansion * config.width, config.width)

    def __call__(self, states: Array) -> Array:
        backend = self._backend
        update = self._down(backend.relu(self._up(backend.normalize_centered(states))))
        return states + backend.apply_dropout(update, self._dropout)


def _create_residual_linear(parameters: Parameters, name: str, input_width: int, output_width: int) -> Linear:
    backend = parameters.backend
    return backend.create_linear(backend.center(parameters.get_matrix(name, input_width, output_width), axis=0))
