"""A BERT encoder (Devlin et al. 2019) whose states are pooled to the request's tokens, so that Copy stays exact."""

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array, BoolArray, HostArray, create_mask_bias
from astgen.nn.batch import PAD
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters, Shape
from astgen.nn.subwords import SubwordConfig, SubwordFields

BERT_SCOPE = "subwords"
# The embedding table is frozen, so that pieces outside the training data keep their meaning. It stays quantized in
# memory: a piece's embedding is its int8 row times its scale.
PIECE_EMBEDDINGS, PIECE_SCALES = "pieces.values", "pieces.scales"


class _Affine:
    def __init__(self, parameters: Parameters, name: str, input_width: int, output_width: int) -> None:
        self._backend = parameters.backend
        self._linear = parameters.get_linear(name, input_width, output_width)
        self._bias = self._backend.to_compute_dtype(parameters.get_bias(f"{name}.bias", output_width))

    def __call__(self, rows: Array) -> Array:
        return self._linear(self._backend.to_compute_dtype(rows)) + self._bias


class _LayerNorm:
    def __init__(self, parameters: Parameters, name: str, config: SubwordConfig) -> None:
        self._backend, self._epsilon = parameters.backend, config.norm_epsilon
        self._gain = parameters.get_weight(f"{name}.weight", (config.width,), _initialize_ones)
        self._bias = parameters.get_bias(f"{name}.bias", config.width)

    def __call__(self, rows: Array) -> Array:
        return self._backend.normalize_affine(rows, self._gain, self._bias, self._epsilon)


class _Layer:
    def __init__(self, parameters: Parameters, config: SubwordConfig) -> None:
        self._backend, self._config = parameters.backend, config
        self._query_key_value = _Affine(parameters, "query_key_value", config.width, 3 * config.width)
        self._output = _Affine(parameters, "out", config.width, config.width)
        self._attention_norm = _LayerNorm(parameters, "attention_norm", config)
        self._up = _Affine(parameters, "up", config.width, config.hidden_width)
        self._down = _Affine(parameters, "down", config.hidden_width, config.width)
        self._output_norm = _LayerNorm(parameters, "output_norm", config)

    def __call__(self, states: Array, layout: Layout, bias: Array) -> Array:
        backend, width, head_count = self._backend, self._config.width, self._config.heads
        length, head_size = layout.length, width // head_count
        projected = backend.to_float32(layout.pad(self._query_key_value(states)))
        queries, keys, values = (
            part.reshape(-1, length, head_count, head_size).swapaxes(1, 2).reshape(-1, length, head_size)
            for part in backend.split(projected, width, width, width)
        )
        mixed, _ = backend.attend(queries * head_size**-0.5, keys, values, bias)
        mixed = layout.flatten(mixed.reshape(-1, head_count, length, head_size).swapaxes(1, 2))
        states = self._attention_norm(states + self._output(mixed))
        return self._output_norm(states + self._down(backend.gelu(self._up(states))))


class BertEncoder:
    def __init__(self, parameters: Parameters, config: SubwordConfig) -> None:
        self._backend, self._config = parameters.backend, config
        self.output_width = 2 * config.width
        self._embeddings = parameters.get_weight(PIECE_EMBEDDINGS, (len(config.pieces), config.width), _initialize_int8)
        self._scales = parameters.get_weight(PIECE_SCALES, (len(config.pieces), 1), _initialize_ones)
        self._positions = parameters.get_embedding("positions", config.max_positions, config.width)
        self._norm = _LayerNorm(parameters, "norm", config)
        self._layers = [_Layer(parameters.scope(f"layers.{index}"), config) for index in range(config.layers)]

    def __call__(self, subwords: IntArray, tokens: Layout) -> Array:
        """Returns [row of `tokens`, output width]: each token's mean state and mean embedding, both normalized.

        A context token has zeros for its state. `subwords` is [request, subword, SubwordFields].
        """
        backend, fields = self._backend, SubwordFields(*subwords.transpose(2, 0, 1))
        # The row of each subword's token. One further row collects the subwords that belong to no token.
        flat_indices = tokens.flatten_host(np.arange(len(subwords) * tokens.length).reshape(len(subwords), -1))
        row_count, has_token = len(flat_indices), fields.token_index != PAD
        rows = np.searchsorted(flat_indices, fields.token_index + tokens.length * np.arange(len(subwords))[:, None])
        rows[~has_token] = row_count

        is_in_text = fields.is_in_text > 0
        length = int(is_in_text.sum(1).max())
        layout, (*_, states) = self.encode_pieces(fields.piece_id[:, :length], is_in_text[:, :length])
        state_rows = layout.flatten_host(self._split_into_chunks(rows[:, :length], row_count))
        state_rows[~layout.flatten_host(self._split_into_chunks(is_in_text[:, :length], False))] = row_count
        # After normalization a sum equals a mean.
        sums = (
            backend.sum_segments(states, state_rows, row_count + 1),
            backend.sum_segments(self._embed_pieces(fields.piece_id[has_token]), rows[has_token], row_count + 1),
        )
        return backend.concatenate([backend.normalize(part[:row_count]) for part in sums], 1)

    def encode_pieces(self, piece_ids: IntArray, is_present: BoolArray) -> tuple[Layout, list[Array]]:
        """The layout of the chunks of `piece_ids`, [request, subword], and each layer's state for each row."""
        backend = self._backend
        piece_ids, is_present = self._split_into_chunks(piece_ids, 0), self._split_into_chunks(is_present, False)
        layout = Layout.from_mask(backend, is_present)
        positions = np.broadcast_to(np.arange(layout.length).clip(max=self._config.max_positions - 1), piece_ids.shape)
        embedded = self._embed_pieces(layout.flatten_host(piece_ids))
        states = self._norm(embedded + backend.take_rows(self._positions, layout.flatten_host(positions)))
        bias = backend.to_device(create_mask_bias(is_present[:, None]).repeat(self._config.heads, 0))
        return layout, [states := layer(states, layout, bias) for layer in self._layers]

    def _embed_pieces(self, piece_ids: IntArray) -> Array:
        return self._backend.take_rows(self._embeddings, piece_ids) * self._backend.take_rows(self._scales, piece_ids)

    def _split_into_chunks(self, array: HostArray, padding: int) -> HostArray:
        """[request, subword] to [chunk, position]. Each chunk ends with `padding`, as `Layout.from_mask` requires."""
        request_count, length = array.shape
        chunk_length = min(length, self._config.max_positions)
        padded = np.full((request_count, length + -length % chunk_length), padding, array.dtype)
        padded[:, :length] = array
        chunks = padded.reshape(-1, chunk_length)
        return np.hstack([chunks, np.full((len(chunks), 1), padding, array.dtype)])


def _initialize_ones(_rng: np.random.Generator, shape: Shape) -> HostArray:
    return np.ones(shape)


def _initialize_int8(rng: np.random.Generator, shape: Shape) -> HostArray:
    return rng.integers(-1, 1, shape, endpoint=True)
