"""What the recurrent decoders share. They compute in float32, since their row counts keep changing."""

from typing import NamedTuple

import numpy as np

from astgen.nn.backend import Array
from astgen.nn.batch import PAD, Memory
from astgen.nn.decoders.base import Decoder, DecoderMemory, DecoderOutputs
from astgen.nn.layout import Layout

CACHE_KEY = "state"


class Summaries(NamedTuple):
    """A component's encoding is the final state of either direction of a bidirectional encoder."""

    tokens: Array  # [request, token, width]
    components: Array  # [request, token, width]: the encoding of each token's component
    requests: Array  # [request, width]: the mean of the components' encodings


class RecurrentDecoder(Decoder):
    def _summarize(self, memory: Memory) -> Summaries:
        backend, components, half_width = self._backend, memory.tokens.components, self._config.width // 2
        states = backend.to_float32(memory.tokens.layout.pad(memory.states))
        framed = np.pad(components, ((0, 0), (1, 1)), constant_values=PAD)
        is_first = (components != framed[:, :-2]) & (components != PAD)
        is_last = (components != framed[:, 2:]) & (components != PAD)
        is_same = components[:, :, None] == components[:, None, :]
        halves = [
            backend.to_device((is_same & is_end[:, None]).astype(np.float32)) @ half
            for is_end, half in zip((is_last, is_first), backend.split(states, half_width, half_width), strict=True)
        ]
        encodings = backend.concatenate(halves, -1)
        weights = backend.to_device((is_first / is_first.sum(1, keepdims=True)).astype(np.float32))
        return Summaries(states, encodings, (encodings * weights[..., None]).sum(1))

    def _attend(self, queries: Array, layout: Layout, memory: DecoderMemory) -> tuple[Array, Array]:
        """The mixed values and the weights for each row of `queries`, which `layout` groups by request."""
        [(keys, values)] = memory.layers
        scale = 4 * self._config.width**-0.5
        mixed, weights = self._backend.attend(layout.pad(queries * scale), keys, values, memory.padding_bias)
        return layout.flatten(mixed), layout.flatten(weights)

    def _create_outputs(self, states: Array, attention: Array, layout: Layout) -> DecoderOutputs:
        return DecoderOutputs(self._backend.to_compute_dtype(self._backend.normalize(states)), layout.pad(attention))
