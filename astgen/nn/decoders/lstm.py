"""An LSTM over the derivation, with input feeding and parent feeding (Yin and Neubig 2017, and tranX)."""

from collections.abc import Iterator
from typing import NamedTuple, override

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array, update_lstm_state
from astgen.nn.batch import Memory
from astgen.nn.config import NetworkConfig
from astgen.nn.decoders.base import DecoderInputs, DecoderMemory, DecoderOutputs
from astgen.nn.decoders.recurrent import CACHE_KEY, RecurrentDecoder
from astgen.nn.kv_cache import KVCache
from astgen.nn.layers import KeysAndValues
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters


class _State(NamedTuple):
    hidden: Array
    cell: Array
    output: Array


class LstmDecoder(RecurrentDecoder):
    """Over a flat grammar every step has the same parent, which leaves a plain attentional decoder."""

    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        super().__init__(parameters, config)
        width = config.width
        self._keys = parameters.get_linear("keys", width, width)
        self._initial = parameters.get_linear("initial", width, width)
        self._from_inputs = parameters.get_linear("from_inputs", 2 * width, 4 * width)
        self._from_states = parameters.get_linear("from_states", 3 * width, 4 * width)
        self._gate_bias = parameters.get_weight("gate_bias", (4 * width,), lambda *_: np.repeat([0, 1, 0, 0], width))
        self._combine = parameters.get_linear("combine", 2 * width, width)

    @override
    def project_memory(self, memory: Memory) -> DecoderMemory:
        backend, summaries = self._backend, self._summarize(memory)
        cell = self._initial(summaries.requests)
        keys = backend.to_float32(memory.tokens.layout.pad(self._keys(memory.states)))
        state = backend.concatenate(_State(backend.tanh(cell), cell, backend.create_zeros(*cell.shape)), 1)
        return DecoderMemory([KeysAndValues(keys, summaries.tokens)], memory.tokens.padding_bias, state)

    @override
    def __call__(self, inputs: DecoderInputs, memory: DecoderMemory, kv_cache: KVCache | None) -> DecoderOutputs:
        backend, layout, depths = self._backend, inputs.layout, inputs.steps.depth
        embedded = self._apply_dropout(backend.concatenate([inputs.actions, inputs.fields], -1))
        input_gates = self._from_inputs(embedded) + self._gate_bias
        if not kv_cache:
            return self._decode_derivations(input_gates, depths, layout, memory)
        initial = backend.take_rows(memory.initial_state, layout.get_sequence_indices())
        previous = self._split_state(kv_cache.get_latest(CACHE_KEY, depths, None, initial))
        parent = self._split_state(kv_cache.get_latest(CACHE_KEY, depths, depths - 1, initial))
        state, attention = self._step(input_gates, previous, parent.hidden, layout, memory)
        kv_cache.store(CACHE_KEY, backend.concatenate(state, 1))
        return self._create_outputs(state.output, attention, layout)

    def _decode_derivations(
        self, input_gates: Array, depths: IntArray, layout: Layout, memory: DecoderMemory
    ) -> DecoderOutputs:
        backend, step_layout = self._backend, Layout(self._backend, layout.sequence_count, 1)
        padded_depths = np.zeros(layout.sequence_count * layout.length, int)
        padded_depths[layout.flat_indices] = depths
        padded_gates = layout.pad(input_gates).reshape(layout.sequence_count, -1)
        gates_by_position = backend.split(padded_gates, *[input_gates.shape[1]] * layout.length)
        parents_by_position = _find_parents(padded_depths.reshape(layout.sequence_count, -1))
        states, attentions = [self._split_state(memory.initial_state)], []
        for gates, (parent_steps, parent_rows) in zip(gates_by_position, parents_by_position, strict=True):
            parent_states = backend.concatenate([states[step].hidden for step in parent_steps], 0)
            parent = backend.take_rows(parent_states, parent_rows)
            state, attention = self._step(gates, states[-1], parent, step_layout, memory)
            states.append(state)
            attentions.append(attention)
        outputs = layout.flatten(backend.concatenate([state.output for state in states[1:]], 1))
        return self._create_outputs(outputs, layout.flatten(backend.concatenate(attentions, 1)), layout)

    def _split_state(self, record: Array) -> _State:
        return _State(*self._backend.split(record, *[self._config.width] * 3))

    def _step(
        self, input_gates: Array, previous: _State, parent: Array, layout: Layout, memory: DecoderMemory
    ) -> tuple[_State, Array]:
        """The next state, and the attention weights."""
        backend = self._backend
        gates = input_gates + self._from_states(backend.concatenate([previous.hidden, previous.output, parent], -1))
        hidden, cell = update_lstm_state(backend, gates, previous.cell)
        mixed, attention = self._attend(hidden, layout, memory)
        output = self._apply_dropout(backend.tanh(self._combine(backend.concatenate([hidden, mixed], -1))))
        return _State(hidden, cell, output), attention


class _Ancestor(NamedTuple):
    depth: int
    step: int


def _find_parents(depths: IntArray) -> Iterator[tuple[list[int], IntArray]]:
    """A step's parent is the latest earlier step that is shallower, or else the initial state, which is step 0.

    For each position of `depths`, [derivation, position], yields the distinct parent steps, and each derivation's row
    in the concatenation of their states.
    """
    stacks = [[_Ancestor(-1, 0)] for _ in depths]
    for step, position_depths in enumerate(depths.T.tolist(), 1):
        parents = []
        for stack, depth in zip(stacks, position_depths, strict=True):
            while stack[-1].depth >= depth:
                stack.pop()
            parents.append(stack[-1].step)
            stack.append(_Ancestor(depth, step))
        offsets = {parent: index * len(stacks) for index, parent in enumerate(dict.fromkeys(parents))}
        yield list(offsets), np.array([offsets[parent] + row for row, parent in enumerate(parents)])
