"""A small network over the tokens of a request that runs once for each step, knowing what the step asks for."""

from typing import NamedTuple

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array
from astgen.nn.batch import TokenLayout
from astgen.nn.config import NetworkConfig
from astgen.nn.layers import RelativeBias
from astgen.nn.parameters import Parameters

_LAYER_COUNT = 2
_KEY_WIDTH = 16


class PointerMemory(NamedTuple):
    token_inputs: Array  # [request, token, 2 * pointer width]
    mixing_weights: list[Array]  # for each layer, [request, head, token, token]
    is_token: Array  # [request, token, 1]


class _Layer:
    """Its attention weights depend on the request alone, so they are computed once for all steps."""

    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self._backend, self._head_count, width = parameters.backend, config.heads, config.pointer_width
        self._queries_and_keys = parameters.get_linear("query_key", config.width, 2 * config.heads * _KEY_WIDTH)
        self._bias = RelativeBias(parameters.scope("bias"), config)
        self._up = parameters.get_linear("up", 4 * width, width)
        self._down = parameters.get_linear("down", width, width)

    def compute_mixing_weights(self, states: Array, tokens: TokenLayout) -> Array:
        layout, head_count = tokens.layout, self._head_count
        projected = layout.pad(self._queries_and_keys(states)).reshape(-1, layout.length, 2 * head_count, _KEY_WIDTH)
        heads = projected.swapaxes(1, 2)
        bias = self._bias.compute_full(layout.length, is_causal=False).reshape(layout.length, head_count, -1)
        logits = heads[:, :head_count] @ heads[:, head_count:].mT * _KEY_WIDTH**-0.5
        return self._backend.softmax(logits + bias.swapaxes(0, 1) + tokens.padding_bias[:, None])

    def __call__(self, cells: Array, mixing_weights: Array, is_token: Array) -> Array:
        backend, (row_count, length, width) = self._backend, cells.shape
        normalized = backend.normalize(cells) * is_token
        heads = normalized.reshape(row_count, length, self._head_count, -1).swapaxes(1, 2)
        mixed = (mixing_weights @ heads).swapaxes(1, 2).reshape(-1, width)
        # Each request ends with padding, so shifting the flat rows moves only zeros between steps.
        rows = normalized.reshape(-1, width)
        padded = backend.concatenate([rows[-1:], rows, rows[-1:]], 0)
        inputs = backend.concatenate([rows, mixed, padded[:-2], padded[2:]], 1)
        return cells + self._down(backend.relu(self._up(inputs))).reshape(cells.shape)


class Pointer:
    def __init__(self, parameters: Parameters, config: NetworkConfig, feature_count: int) -> None:
        self._backend, self._width = parameters.backend, config.pointer_width
        self._from_tokens = parameters.get_linear("from_tokens", config.width, 2 * self._width)
        self._from_steps = parameters.get_linear("from_steps", config.width, 2 * self._width)
        self._from_features = parameters.get_linear("from_features", feature_count, self._width)
        self._layers = [_Layer(parameters.scope(f"layers.{index}"), config) for index in range(_LAYER_COUNT)]

    def project_memory(self, states: Array, tokens: TokenLayout, is_token: Array) -> PointerMemory:
        weights = [layer.compute_mixing_weights(states, tokens) for layer in self._layers]
        return PointerMemory(tokens.layout.pad(self._from_tokens(states)), weights, is_token)

    def __call__(self, step_states: Array, features: Array, request_indices: IntArray, memory: PointerMemory) -> Array:
        """[row, token, pointer width], for `features` of [row, token, feature]."""
        backend, width = self._backend, self._width

        def select_requests(array: Array) -> Array:
            return array if len(array) == 1 else backend.take_rows(array, request_indices)

        token_terms, token_factors = backend.split(select_requests(memory.token_inputs), width, width)
        step_terms, step_factors = backend.split(self._from_steps(step_states)[:, None], width, width)
        cells = token_factors * step_factors + token_terms + step_terms + 3 * self._from_features(features)
        is_token = select_requests(memory.is_token)
        for layer, weights in zip(self._layers, memory.mixing_weights, strict=True):
            cells = layer(cells, select_requests(weights), is_token)
        return backend.normalize(cells)
