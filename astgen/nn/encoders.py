"""Encoders: from the embedded tokens of a request to a state for each token."""

import numpy as np

from astgen.nn.backend import Array, LstmWeights
from astgen.nn.batch import TokenLayout
from astgen.nn.config import NetworkConfig
from astgen.nn.layers import FeedForward, RelativeBias, SelfAttention
from astgen.nn.parameters import Parameters


class TransformerEncoder:
    def __init__(self, parameters: Parameters, config: NetworkConfig, _component_count: int) -> None:
        self._backend = parameters.backend
        self._neighbours = parameters.get_linear("neighbours", 2 * config.width, config.width)
        self._bias = RelativeBias(parameters.scope("bias"), config)
        self._layers = [
            (
                SelfAttention(parameters.scope(f"layers.{index}.attention"), config),
                FeedForward(parameters.scope(f"layers.{index}.feed_forward"), config),
            )
            for index in range(config.encoder_layers)
        ]

    def __call__(self, states: Array, tokens: TokenLayout) -> Array:
        """The rows of `states` that stand for padding are zero."""
        backend, layout = self._backend, tokens.layout
        padded = layout.pad(states)
        zeros = padded[:, -1:]
        neighbours = [backend.concatenate([zeros, padded[:, :-1]], 1), backend.concatenate([padded[:, 1:], zeros], 1)]
        states = backend.center(states + self._neighbours(layout.flatten(backend.concatenate(neighbours, -1))))
        bias = self._bias.compute_full(layout.length, is_causal=False) + tokens.padding_bias
        for self_attention, feed_forward in self._layers:
            states = feed_forward(self_attention(states, layout, bias))
        return backend.normalize_centered(states)


class LstmEncoder:
    """A bidirectional LSTM for each component."""

    def __init__(self, parameters: Parameters, config: NetworkConfig, component_count: int) -> None:
        self._backend, self._dropout = parameters.backend, config.dropout
        self._forward_lstms, self._backward_lstms = (
            [
                parameters.get_lstm(f"{direction}.{component}", config.width, config.width // 2, suffix="_l0")
                for component in range(component_count)
            ]
            for direction in ("forwards", "backwards")
        )

    def __call__(self, states: Array, tokens: TokenLayout) -> Array:
        backend = self._backend
        embedded = backend.to_float32(tokens.layout.pad(states)).reshape(-1, states.shape[1])
        halves = [
            self._run_direction(embedded, tokens, self._forward_lstms, is_reversed=False),
            self._run_direction(embedded, tokens, self._backward_lstms, is_reversed=True),
        ]
        states = backend.to_compute_dtype(backend.normalize(backend.concatenate(halves, -1)))
        return backend.apply_dropout(states, self._dropout)

    def _run_direction(
        self, embedded: Array, tokens: TokenLayout, lstms: list[LstmWeights], is_reversed: bool
    ) -> Array:
        """Each component is copied to a left-aligned array, which is faster than a packed sequence."""
        backend, layout = self._backend, tokens.layout
        request_indices = np.arange(layout.sequence_count)[:, None]
        output_positions = np.zeros_like(tokens.components)  # of each token, in the concatenated outputs
        outputs, output_length = [], 0
        for component, lstm in enumerate(lstms):
            is_inside = tokens.components == component
            lengths = is_inside.sum(1, keepdims=True)
            start = is_inside.argmax(1, keepdims=True) + (lengths - 1 if is_reversed else 0)
            offsets = np.arange(lengths.max(initial=1))
            positions = np.where(offsets < lengths, start + (-offsets if is_reversed else offsets), layout.length - 1)
            outputs.append(
                backend.run_lstm(backend.take_rows(embedded, request_indices * layout.length + positions), lstm)
            )
            output_positions[request_indices, positions] = output_length + offsets
            output_length += len(offsets)
        rows = backend.concatenate(outputs, 1).reshape(layout.sequence_count * output_length, -1)
        return backend.take_rows(rows, layout.flatten_host(request_indices * output_length + output_positions))


ENCODERS: dict[str, type[TransformerEncoder | LstmEncoder]] = {"transformer": TransformerEncoder, "lstm": LstmEncoder}
