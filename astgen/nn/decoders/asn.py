"""The vertical and horizontal LSTM states of Abstract Syntax Networks (Rabinovich, Stern and Klein 2017).

A step's record follows from one earlier record: its parent's for a field's first item, the previous item's for a
later one, and the previous piece's inside a value. Whole derivations are therefore decoded by levels: all the steps at
one depth of that dependency, across the batch, in one call.
"""

from collections import Counter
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

_FIRST_ITEM, _LATER_ITEM, _PIECE = range(3)  # the kinds of step


class _Record(NamedTuple):
    """The first three are LSTM states of [row, 2 * width]: the hidden state, then the cell."""

    field: Array  # vertical, passed down to the field
    horizontal: Array  # along the field's items
    child: Array  # vertical, passed to the item; inside a value, the state of the piece generator
    output: Array  # [row, width]: what the output modules read
    attended: Array  # [row, width]


class _LstmCell:
    def __init__(self, parameters: Parameters, name: str, input_width: int, width: int) -> None:
        self._backend, self._width = parameters.backend, width
        weights = parameters.get_lstm(name, input_width, width)
        self._gates = self._backend.create_linear(self._backend.concatenate([weights.weight_ih, weights.weight_hh], 1))
        self._bias = weights.bias_ih + weights.bias_hh

    def __call__(self, inputs: Array, state: Array) -> Array:
        backend = self._backend
        hidden, cell = backend.split(state, self._width, self._width)
        gates = self._gates(backend.concatenate([inputs, hidden], -1)) + self._bias
        return backend.concatenate(update_lstm_state(backend, gates, cell), -1)


class AsnDecoder(RecurrentDecoder):
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        super().__init__(parameters, config)
        width = config.width
        self._token_keys = parameters.get_linear("token_keys", width, width)
        self._component_keys = parameters.get_linear("component_keys", width, width)
        self._initial = parameters.get_linear("initial", width, 2 * width)
        self._vertical = _LstmCell(parameters, "vertical", width, width)
        self._horizontal = _LstmCell(parameters, "horizontal", width, width)
        self._pieces = _LstmCell(parameters, "pieces", 2 * width, width)
        self._to_field = parameters.get_linear("to_field", 2 * width, width)
        self._to_horizontal = parameters.get_linear("to_horizontal", width, 2 * width)
        self._item_query = parameters.get_linear("item_query", 2 * width, width)
        self._to_item = parameters.get_linear("to_item", 4 * width, width)
        self._type_query = parameters.get_linear("type_query", 2 * width, width)
        self._to_output = parameters.get_linear("to_output", 3 * width, width)

    @override
    def project_memory(self, memory: Memory) -> DecoderMemory:
        summaries = self._summarize(memory)
        # A token's attention logit is the sum of its own and its component's.
        keys = self._token_keys(summaries.tokens) + self._component_keys(summaries.components)
        root = self._backend.tanh(self._initial(summaries.requests))
        record = self._backend.concatenate(_Record(root, root, root, summaries.requests, summaries.requests), -1)
        return DecoderMemory([KeysAndValues(keys, summaries.tokens)], memory.tokens.padding_bias, record)

    @override
    def __call__(self, inputs: DecoderInputs, memory: DecoderMemory, kv_cache: KVCache | None) -> DecoderOutputs:
        backend, steps, layout = self._backend, inputs.steps, inputs.layout
        kinds = np.where(steps.in_value > 0, _PIECE, np.minimum(steps.item_count, _LATER_ITEM))
        source_depths = steps.depth - (kinds == _FIRST_ITEM)
        embedded = self._apply_dropout(backend.to_float32(backend.concatenate([inputs.fields, inputs.actions], -1)))
        if kv_cache:
            initial = backend.take_rows(memory.initial_state, layout.get_sequence_indices())
            sources = kv_cache.get_latest(CACHE_KEY, steps.depth, source_depths, initial)
            record, attention = self._step(sources, embedded, kinds, layout, memory)
            kv_cache.store(CACHE_KEY, backend.concatenate(record, -1))
            return self._create_outputs(record.output, attention, layout)

        request_indices = layout.get_sequence_indices()
        levels = _schedule_levels(request_indices, steps.depth, source_depths)
        order = np.concatenate([level.rows for level in levels])
        # One split has a cheaper gradient than one slice for each level.
        level_inputs = backend.split(backend.take_rows(embedded, order).mT, *(len(level.rows) for level in levels))
        records, outputs, attentions = memory.initial_state, [], []
        for level, level_embedded in zip(levels, level_inputs, strict=True):
            sources = backend.take_rows(records, np.array(level.sources))
            level_layout = _group_by_request(request_indices[level.rows], layout)
            record, attention = self._step(sources, level_embedded.mT, kinds[level.rows], level_layout, memory)
            records = backend.concatenate(record, -1)
            outputs.append(record.output)
            attentions.append(attention)
        states, attention = (
            backend.take_rows(backend.concatenate(parts, 0), order.argsort()) for parts in (outputs, attentions)
        )
        return self._create_outputs(states, attention, layout)

    def _step(
        self, sources: Array, embedded: Array, kinds: IntArray, layout: Layout, memory: DecoderMemory
    ) -> tuple[_Record, Array]:
        backend, width = self._backend, self._config.width
        source = _Record(*backend.split(sources, 2 * width, 2 * width, 2 * width, width, width))
        label, action = backend.split(embedded, width, width)
        is_first, is_piece = (kinds == _FIRST_ITEM)[:, None], (kinds == _PIECE)[:, None]

        def concatenate(*arrays: Array) -> Array:
            return backend.concatenate(arrays, -1)

        # The constructor module: from the node's state to the field's.
        new_field = self._vertical(backend.tanh(self._to_field(concatenate(label, source.attended))), source.child)
        field = backend.select(is_first, new_field, source.field)
        horizontal = backend.select(is_first, self._to_horizontal(field[:, :width]), source.horizontal)

        # The constructor field module: from the field's state and the earlier items' to this item's.
        position = concatenate(field[:, :width], horizontal[:, :width])
        attended, _ = self._attend(self._item_query(position), layout, memory)
        child = self._vertical(backend.tanh(self._to_item(concatenate(position, attended, label))), field)
        horizontal = backend.select(is_piece, horizontal, self._horizontal(child[:, :width], horizontal))

        # A value that is not in the closed list is spelled by a separate LSTM.
        if is_piece.any():
            child = backend.select(is_piece, self._pieces(concatenate(action, source.attended), source.child), child)

        # The composite and primitive type modules read the item's state and what it attends to.
        state = concatenate(child[:, :width], label)
        attended, attention = self._attend(self._type_query(state), layout, memory)
        output = self._apply_dropout(backend.tanh(self._to_output(concatenate(state, attended))))
        return _Record(field, horizontal, child, output, attended), attention


class _Level(NamedTuple):
    rows: list[int]
    sources: list[int]  # each row's source, as an index into the previous level; the first level's are requests


class _Ancestor(NamedTuple):
    depth: int
    level: int
    position: int  # in its level


def _schedule_levels(request_indices: IntArray, depths: IntArray, source_depths: IntArray) -> list[_Level]:
    levels: list[_Level] = []
    stacks: dict[int, list[_Ancestor]] = {}
    rows = zip(request_indices.tolist(), depths.tolist(), source_depths.tolist(), strict=True)
    for row, (request_index, depth, source_depth) in enumerate(rows):
        stack = stacks.setdefault(request_index, [_Ancestor(-1, -1, request_index)])
        while stack[-1].depth > source_depth:
            stack.pop()
        source = stack[-1]
        if source.level + 1 == len(levels):
            levels.append(_Level([], []))
        level = levels[source.level + 1]
        stack.append(_Ancestor(depth, source.level + 1, len(level.rows)))
        level.rows.append(row)
        level.sources.append(source.position)
    return levels


def _group_by_request(sorted_request_indices: IntArray, layout: Layout) -> Layout:
    row_counts = Counter(sorted_request_indices.tolist())
    length = max(row_counts.values())
    indices = [index * length + position for index, count in row_counts.items() for position in range(count)]
    return layout._replace(length=length, flat_indices=np.array(indices))
