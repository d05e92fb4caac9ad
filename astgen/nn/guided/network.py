"""The schema-guided network.

No weight belongs to a constructor or a field. A symbol is embedded from its name and description, and it is chosen for
the tokens that resemble it. Fine-tuning adds a correction to each symbol's embedding.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from astgen.encoding.guided.records import GuidedExample, GuidedRequest, GuidedTokenFields
from astgen.encoding.guided.symbols import SymbolTable
from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.literals import LiteralKind
from astgen.encoding.records import IntArray
from astgen.nn.backend import MASKED, Array, HostArray, create_mask_bias
from astgen.nn.batch import PAD, TokenLayout
from astgen.nn.config import NetworkConfig
from astgen.nn.decoders.base import DecoderMemory
from astgen.nn.decoders.transformer import TransformerDecoder
from astgen.nn.encoders import TransformerEncoder
from astgen.nn.guided.batch import STATUS_FEATURE_COUNT, GuidedRequestBatch, StepBatch
from astgen.nn.guided.matching import SYMBOL_FEATURE_SIZES, Matcher, TokenMatch
from astgen.nn.guided.outputs import OutputMemory, OutputModules
from astgen.nn.guided.pointer import Pointer, PointerMemory
from astgen.nn.guided.reader import STATE_PART_COUNT
from astgen.nn.kv_cache import KVCache
from astgen.nn.layers import FeatureEmbedding
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters

SYMBOL_CORRECTIONS, PLAIN_PIECE_EMBEDDINGS = "symbol_corrections.weight", "plain_pieces.weight"
_TOKEN_FEATURE_SIZES = GuidedTokenFields(shape=24, surroundings=24, literal=len(LiteralKind) + 1, position=8)
_STEP_FEATURE_SIZES = (4, 10, 2, 2, 3)  # item count, depth, can reduce, in value, the kind of the previous action
_FOCUS_COUNT = 4  # the symbols that say what a step asks for: its field, constructor, label and parent field


class GuidedMemory(NamedTuple):
    requests: GuidedRequestBatch
    states: Array  # [request * token, width]; a request's last row is zero
    symbol_embeddings: Array  # [request * symbol, width]
    decoder: DecoderMemory
    pointer: PointerMemory
    outputs: OutputMemory


class StepScores(NamedTuple):
    logits: Array  # [row, column], as GuidedRequestBatch describes
    attention: Array  # [row, token]


class GuidedNetwork:
    pretrained = None

    def __init__(
        self, parameters: Parameters, config: NetworkConfig, vocabulary: GuidedVocabulary, matcher: Matcher
    ) -> None:
        """With plain pieces in `vocabulary` the network is a fine-tuned one, and serves that vocabulary alone.

        Raises:
            ValueError: A weight of `parameters` is missing, or does not fit `config` and `vocabulary`.
        """
        self.backend, self.weights = parameters.backend, parameters.weights
        self.config, self.vocabulary, self.matcher = config, vocabulary, matcher
        self.subword_config = matcher.reader.config
        width, text_width = config.width, self.subword_config.width

        self._token_features = FeatureEmbedding(parameters, "token_features", _TOKEN_FEATURE_SIZES, width)
        self._from_states = parameters.get_linear("from_states", STATE_PART_COUNT * text_width, width)
        self._from_matches = parameters.get_linear("from_matches", len(TokenMatch._fields), width)
        self._encoder = TransformerEncoder(parameters.scope("encoder"), config, 1)
        self._symbol_features = FeatureEmbedding(parameters, "symbol_features", SYMBOL_FEATURE_SIZES, width)
        self._from_symbols = parameters.get_linear("from_symbols", 2 * text_width, width)
        self._step_features = FeatureEmbedding(parameters, "step_features", _STEP_FEATURE_SIZES, width)
        self._from_focus = parameters.get_linear("from_focus", _FOCUS_COUNT * width, width)
        self._from_action = parameters.get_linear("from_action", 3 * width, width)
        self._decoder = TransformerDecoder(parameters.scope("context"), config)
        feature_count = _FOCUS_COUNT * len(TokenMatch._fields) + STATUS_FEATURE_COUNT
        self._pointer = Pointer(parameters.scope("pointer"), config, feature_count)
        self._corrections = self._plain_embeddings = None
        if vocabulary.plain_pieces:
            self._corrections = parameters.get_zero_embedding(SYMBOL_CORRECTIONS, len(vocabulary.table.symbols), width)
            plain_count = len(vocabulary.plain_pieces)
            self._plain_embeddings = parameters.get_zero_embedding(PLAIN_PIECE_EMBEDDINGS, plain_count, width)
        self._outputs = OutputModules(parameters.scope("outputs"), config, self._plain_embeddings)

    def with_parameters(self, parameters: Parameters) -> GuidedNetwork:
        return GuidedNetwork(parameters, self.config, self.vocabulary, self.matcher)

    def with_vocabulary(self, vocabulary: GuidedVocabulary) -> GuidedNetwork:
        """The network for another grammar. What it has learned about a symbol that both have is kept."""
        weights = self.weights | {name: self.backend.to_device(table) for name, table in self.map_tables(vocabulary)}
        return GuidedNetwork(Parameters(self.backend, weights), self.config, vocabulary, self.matcher)

    def map_tables(self, vocabulary: GuidedVocabulary) -> Iterator[tuple[str, HostArray]]:
        """The tables that fine-tuning has added, by name, with their rows in the order of `vocabulary`."""
        tables: dict[str, tuple[Collection[object], Collection[object]]] = {
            SYMBOL_CORRECTIONS: (self.vocabulary.table.ids, vocabulary.table.ids),
            PLAIN_PIECE_EMBEDDINGS: (self.vocabulary.plain_pieces, vocabulary.plain_pieces),
        }
        for name, (keys, new_keys) in tables.items():
            if name in self.weights:
                rows = dict(zip(keys, self.backend.to_host(self.weights[name]), strict=True))
                zeros = np.zeros(self.config.width, np.float32)
                yield name, np.array([rows.get(key, zeros) for key in new_keys])

    def batch_requests(self, requests: Sequence[GuidedRequest | GuidedExample]) -> GuidedRequestBatch:
        self.matcher.ground_requests(request.text for request in requests)
        return GuidedRequestBatch.from_requests(requests)

    def encode(self, requests: GuidedRequestBatch) -> GuidedMemory:
        backend, dropout = self.backend, self.config.dropout
        is_present = requests.tokens[..., 0] != PAD
        layout = Layout.from_mask(backend, is_present)
        tokens = TokenLayout(
            layout, backend.to_device(create_mask_bias(is_present[:, None])), np.where(is_present, 0, PAD)
        )
        frozen_states = backend.to_float32(backend.to_device(layout.flatten_host(requests.states)))
        is_kept = backend.sample_keep_mask(len(frozen_states), self.config.word_dropout)
        frozen_states = backend.apply_dropout(frozen_states, dropout) * backend.to_device(is_kept[:, None])
        token_matches = backend.to_float32(backend.to_device(requests.token_matches))
        embedded = (
            self._from_states(frozen_states)
            + self._token_features(layout.flatten_host(requests.tokens).clip(min=0))
            + self._from_matches(layout.flatten(backend.reduce_max(token_matches, 1)))
        )
        is_token = backend.to_device(is_present[..., None].astype(np.float32))
        states = self._encoder(embedded * layout.flatten(is_token), tokens)

        symbols = self._embed_batch_symbols(requests.tables, requests.token_matches.shape[1])
        return GuidedMemory(
            requests=requests,
            states=(layout.pad(states) * is_token).reshape(-1, self.config.width),
            symbol_embeddings=symbols.reshape(-1, self.config.width),
            decoder=self._decoder.project_states(states, tokens),
            pointer=self._pointer.project_memory(states, tokens, is_token),
            outputs=self._outputs.project_memory(requests, states, tokens, symbols, token_matches),
        )

    def _embed_batch_symbols(self, tables: Sequence[SymbolTable], symbol_count: int) -> Array:
        """[request, symbol, width], where one request stands for all if they have the vocabulary's table."""
        distinct_tables = list(dict.fromkeys(tables))
        if distinct_tables == [self.vocabulary.table]:
            return self._vocabulary_symbols[None]
        sizes = [len(table.symbols) for table in distinct_tables]
        offsets = dict(zip(distinct_tables, np.cumsum(sizes) - sizes, strict=True))
        rows = np.array([offsets[table] for table in tables])[:, None] + np.arange(symbol_count)
        return self.backend.take_rows(self._embed_symbols(distinct_tables), rows.clip(max=sum(sizes) - 1))

    @cached_property
    def _vocabulary_symbols(self) -> Array:
        embeddings = self._embed_symbols([self.vocabulary.table])
        return embeddings if self._corrections is None else embeddings + self._corrections

    def _embed_symbols(self, tables: Sequence[SymbolTable]) -> Array:
        backend, symbols = self.backend, list(map(self.matcher.get_symbols, tables))
        vectors = backend.to_float32(backend.to_device(np.concatenate([table.vectors for table in symbols])))
        vectors = backend.apply_dropout(vectors * self.subword_config.width**0.5, self.config.dropout)
        features = self._symbol_features(np.concatenate([table.features for table in symbols]))
        return backend.normalize(self._from_symbols(vectors) + features)

    def score_steps(self, batch: StepBatch, memory: GuidedMemory, kv_cache: KVCache | None = None) -> StepScores:
        """Scores whole derivations, or with a `kv_cache` one more step of each row's path."""
        backend, requests, steps = self.backend, memory.requests, batch.steps
        request_indices, row_count = batch.request_indices[:, None], len(batch.request_indices)
        _, symbol_count, length, _ = requests.token_matches.shape
        symbol_offsets = request_indices * symbol_count * (len(memory.symbol_embeddings) > symbol_count)
        focus = np.column_stack((steps.field, steps.constructor, steps.label, steps.parent_field))
        focus_embeddings = backend.take_rows(memory.symbol_embeddings, symbol_offsets + focus)

        plain_ids = np.array([table.plain_piece_id for table in requests.tables])[batch.request_indices]
        plain_indices = steps.previous_action_id - plain_ids
        is_copy = plain_indices >= len(self.vocabulary.plain_pieces)
        previous_ids = np.minimum(steps.previous_action_id, plain_ids)
        previous = backend.take_rows(memory.symbol_embeddings, symbol_offsets[:, 0] + previous_ids)
        if self._plain_embeddings is not None:
            plain = backend.take_rows(self._plain_embeddings, plain_indices.clip(0, len(self._plain_embeddings) - 1))
            previous = previous + plain * backend.to_device(((plain_indices >= 0) & ~is_copy)[:, None])
        value_states = backend.take_rows(memory.states, request_indices * length + batch.value_tokens % length)
        actions = self._from_action(backend.concatenate([previous, value_states.reshape(row_count, -1)], 1))

        action_kinds = np.minimum(steps.previous_action_id, 1) + is_copy
        features = np.column_stack((steps.item_count, steps.depth, steps.can_reduce, steps.in_value, action_kinds))
        fields = self._from_focus(focus_embeddings.reshape(row_count, -1)) + self._step_features(features)
        states = self._decoder.decode_rows(actions + fields, batch.layout, memory.decoder, kv_cache).states

        matches = requests.token_matches[request_indices, focus].swapaxes(1, 2).reshape(row_count, length, -1)
        token_features = backend.concatenate(
            [backend.to_float32(backend.to_device(matches)), backend.to_device(batch.statuses)], -1
        )
        cells = self._pointer(states, token_features, batch.request_indices, memory.pointer)
        return StepScores(*self._outputs(states, cells, batch, requests, memory.outputs))

    def score_examples(self, examples: Sequence[GuidedExample], label_smoothing: float = 0.0) -> tuple[Array, Array]:
        """Teacher forcing: the log-likelihood of each step of `examples` in turn, and its attention."""
        backend, requests = self.backend, self.batch_requests(examples)
        batch = StepBatch.from_steps(
            backend,
            requests,
            np.repeat(np.arange(len(examples)), [len(example.steps) for example in examples]),
            np.concatenate([example.steps for example in examples]),
            [*example.alignments for example in examples],
            [*example.masks for example in examples],
        )
        logits, attention = self.score_steps(batch, self.encode(requests))
        action_ids = np.concatenate([example.action_ids for example in examples])[:, None]
        is_target = list_column_actions(batch, requests) == action_ids
        log_probabilities = backend.log_softmax(logits)
        log_likelihoods = backend.logsumexp(log_probabilities + backend.to_device(create_mask_bias(is_target)))
        if label_smoothing:
            is_admitted = log_probabilities > MASKED / 2
            mean_scores = (log_probabilities * is_admitted).sum(1) / is_admitted.sum(1)
            log_likelihoods = log_likelihoods + label_smoothing * (mean_scores - log_likelihoods)
        return log_likelihoods, attention


def list_column_actions(batch: StepBatch, requests: GuidedRequestBatch) -> IntArray:
    """[row, column]: the action id under which each logit counts, or PAD."""
    generated = np.where(batch.is_admitted, np.arange(batch.is_admitted.shape[1]), PAD)
    return np.hstack([generated, requests.copy_action_ids[batch.request_indices]])
