"""A decoder gives a state for each step of a derivation, which the output modules read."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from astgen.encoding.records import IntArray, StepFields
from astgen.nn.backend import Array, Backend
from astgen.nn.batch import Memory
from astgen.nn.config import NetworkConfig
from astgen.nn.kv_cache import KVCache
from astgen.nn.layers import KeysAndValues
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters


class DecoderMemory(NamedTuple):
    """What a decoder derives from the encoder's output. The first axis of each array is the request."""

    layers: list[KeysAndValues]
    padding_bias: Array
    initial_state: Array | None = None  # of a recurrent decoder

    def select_requests(self, backend: Backend, indices: IntArray) -> DecoderMemory:
        take_rows = backend.take_rows
        return DecoderMemory(
            [KeysAndValues(take_rows(keys, indices), take_rows(values, indices)) for keys, values in self.layers],
            take_rows(self.padding_bias, indices),
            None if self.initial_state is None else take_rows(self.initial_state, indices),
        )


class DecoderInputs(NamedTuple):
    actions: Array  # [row, width]: the previous action, with the text that it copied
    fields: Array  # [row, width]: the constructor module's output
    steps: StepFields[IntArray]
    layout: Layout  # groups the rows by the requests of the DecoderMemory


class DecoderOutputs(NamedTuple):
    states: Array  # [row, width]
    attention: Array  # [request, position * head, token]; a recurrent decoder has one head


class Decoder(ABC):
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self._backend, self._config = parameters.backend, config

    @abstractmethod
    def project_memory(self, memory: Memory) -> DecoderMemory: ...

    @abstractmethod
    def __call__(self, inputs: DecoderInputs, memory: DecoderMemory, kv_cache: KVCache | None) -> DecoderOutputs:
        """Decodes whole derivations, or with a `kv_cache` one more step of each row's path."""

    def _apply_dropout(self, states: Array) -> Array:
        return self._backend.apply_dropout(states, self._config.dropout)
