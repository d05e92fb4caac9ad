"""The logits of Reduce, of each symbol and of each span, in one softmax."""

from typing import NamedTuple

import numpy as np

from astgen.encoding.spans import KINDS
from astgen.nn.backend import Array, create_mask_bias
from astgen.nn.batch import TokenLayout
from astgen.nn.config import NetworkConfig
from astgen.nn.guided.batch import GuidedRequestBatch, StepBatch
from astgen.nn.guided.matching import RequestMatch, TokenMatch
from astgen.nn.parameters import Parameters

_CHANNEL_COUNT = 3  # of the latent alignment between a symbol and a token
_KEY_WIDTH = 48
_MATCH_WIDTH = 32
_BAND_COUNT, _LENGTH_COUNT = 16, 8
_SPELLING_BIAS = -6.0  # of plain pieces and continuing copies, which pretraining does not use
_MIN_ALIGNMENT_MASS = 1e-12


class OutputMemory(NamedTuple):
    padding_bias: Array  # [request, 1, token]
    symbols: Array  # [request, described action, width]; one request may stand for all
    request_features: Array  # [request, described action, _MATCH_WIDTH]
    token_weights: Array  # [request, described action, channel * token]: each symbol's distribution over tokens
    token_totals: Array  # [request, 1, described action]: the logarithm of what it was normalized by
    prefix_sums: Array  # [token, token]


class OutputModules:
    def __init__(self, parameters: Parameters, config: NetworkConfig, plain_embeddings: Array | None) -> None:
        self._backend, width, pointer_width = parameters.backend, config.width, config.pointer_width
        self._width, self._plain_embeddings = width, plain_embeddings
        self._cell_scores = parameters.get_linear("cell_scores", pointer_width, 4 + _CHANNEL_COUNT)
        self._from_cells = parameters.get_linear("from_cells", pointer_width + width, width)
        self._step_sizes = (width, _MATCH_WIDTH, 1, 1, KINDS + _BAND_COUNT + _LENGTH_COUNT)
        self._step_scores = parameters.get_linear("step_scores", width, sum(self._step_sizes))
        self._token_keys = parameters.get_linear("token_keys", width, _KEY_WIDTH)
        self._symbol_keys = parameters.get_linear("symbol_keys", width, _KEY_WIDTH)
        self._from_token_match = parameters.get_linear("from_token_match", len(TokenMatch._fields), _CHANNEL_COUNT)
        self._from_request_match = parameters.get_linear("from_request_match", len(RequestMatch._fields), _MATCH_WIDTH)
        self._request_match_bias = parameters.get_bias("request_match_bias", _MATCH_WIDTH)

    def project_memory(
        self, requests: GuidedRequestBatch, states: Array, tokens: TokenLayout, symbols: Array, token_matches: Array
    ) -> OutputMemory:
        backend, action_count, length = self._backend, requests.described_action_count, tokens.layout.length
        symbols = symbols[:, :action_count]
        similarities = self._symbol_keys(symbols) @ tokens.layout.pad(self._token_keys(states)).mT * _KEY_WIDTH**-0.5
        scores = 4 * self._from_token_match(token_matches[:, :action_count]).mT
        scores = scores + (similarities + tokens.padding_bias)[:, :, None]
        scores = scores.reshape(len(scores), action_count, -1)
        totals = backend.logsumexp(scores)[:, None]
        request_matches = backend.to_device(requests.request_matches[:, :action_count])
        return OutputMemory(
            padding_bias=tokens.padding_bias,
            symbols=symbols,
            request_features=backend.relu(3 * self._from_request_match(request_matches) + self._request_match_bias),
            token_weights=backend.softmax(scores),
            token_totals=totals,
            prefix_sums=backend.to_device(np.triu(np.ones((length, length), np.float32))),
        )

    def __call__(
        self, states: Array, cells: Array, batch: StepBatch, requests: GuidedRequestBatch, memory: OutputMemory
    ) -> tuple[Array, Array]:
        """Returns the masked logits, and each row's attention to the tokens."""
        backend, layout = self._backend, batch.layout
        padding_bias = backend.take_rows(memory.padding_bias, batch.request_indices)
        cell_scores = 2 * self._cell_scores(cells).mT  # [row, kind of score, token]
        start, end, inside, evidence = (cell_scores[:, index] for index in range(4))
        attention = backend.softmax(evidence[:, None] + padding_bias)
        summary = backend.concatenate([states, (attention @ cells)[:, 0]], 1)
        states = backend.normalize(states + backend.relu(self._from_cells(summary)))
        queries, match_gains, reduce, spelling, span_kinds = backend.split(self._step_scores(states), *self._step_sizes)

        # A symbol's score sums, over the tokens, how well each token suits the step and resembles the symbol.
        alignment_scores = (cell_scores[:, 4:] + padding_bias).reshape(len(states), -1)
        alignment_totals = backend.logsumexp(alignment_scores)[:, None]
        mass = layout.pad(backend.softmax(alignment_scores)) @ memory.token_weights.mT
        symbol_logits = (
            backend.log(mass + _MIN_ALIGNMENT_MASS)
            + memory.token_totals
            + layout.pad(queries * self._width**-0.5) @ memory.symbols.mT
            + layout.pad(match_gains) @ memory.request_features.mT * 0.5
        )
        parts = [2 * reduce + 4, layout.flatten(symbol_logits)[:, 1:] + alignment_totals - 3]
        spelling = spelling + _SPELLING_BIAS
        if self._plain_embeddings is not None:
            parts.append(queries @ self._plain_embeddings.mT + spelling)
        generation_logits = backend.concatenate(parts, 1) + backend.to_device(create_mask_bias(batch.is_admitted))

        rows, copy_count = batch.copy_rows, requests.copy_action_ids.shape[1]
        is_copy_admitted = np.zeros((len(states), copy_count), bool)
        is_copy_admitted[rows] = batch.is_copy_admitted
        copy_logits = backend.to_device(create_mask_bias(is_copy_admitted))
        if len(rows):
            inside_sums = inside @ memory.prefix_sums * 0.25
            table = backend.concatenate([start - inside_sums + inside * 0.25, end + inside_sums, span_kinds], 1)
            final = self._score_spans(backend.take_rows(table, rows), requests, batch)[..., None]
            both = backend.concatenate([final, final + backend.take_rows(spelling, rows)[:, None]], 2)
            copy_logits = copy_logits + backend.scatter_rows(both.reshape(len(rows), -1), rows, len(states))
        return backend.concatenate([generation_logits, copy_logits], 1), attention[:, 0]

    def _score_spans(self, table: Array, requests: GuidedRequestBatch, batch: StepBatch) -> Array:
        """`table` has the scores of each start, each end, each kind, each spelling and each length."""
        spans, length = requests.spans, requests.tokens.shape[1]
        bands, kinds = np.divmod(spans.kind, KINDS)
        columns = (
            spans.first_token,
            spans.last_token + length,
            kinds + 2 * length,
            bands + 2 * length + KINDS,
            np.minimum(spans.last_token - spans.first_token, _LENGTH_COUNT - 1) + 2 * length + KINDS + _BAND_COUNT,
        )
        indices = np.hstack(columns)[batch.request_indices[batch.copy_rows]]
        return self._backend.take_columns(table, indices).reshape(len(table), len(columns), -1).sum(1)
