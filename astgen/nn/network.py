"""The encoder, a decoder and the four modules, composed. Training and search use this one definition."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astgen.encoding.features import LEXICAL_FEATURE_COUNT
from astgen.encoding.records import REDUCE_ID, IntArray, SpanFields, StepFields, TokenFields
from astgen.encoding.vocabulary import Vocabulary
from astgen.nn.backend import Array, create_mask_bias
from astgen.nn.batch import PAD, DerivationBatch, Memory, RequestBatch, TokenLayout
from astgen.nn.bert import BERT_SCOPE, BertEncoder
from astgen.nn.config import NetworkConfig
from astgen.nn.decoders import DECODERS
from astgen.nn.decoders.base import DecoderInputs, DecoderMemory, DecoderOutputs
from astgen.nn.distribution import ActionDistribution
from astgen.nn.encoders import ENCODERS
from astgen.nn.kv_cache import KVCache
from astgen.nn.layout import Layout
from astgen.nn.modules import ConstructorModule, FieldModule, TypeModules
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.parameters import Parameters
from astgen.nn.subwords import SubwordConfig
lazy from astgen.nn.guided.network import GuidedNetwork
lazy from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder

type AnyNetwork = Network | GuidedNetwork

TOKEN_EMBEDDINGS, ACTION_EMBEDDINGS = "tokens.weight", "moves.weight"  # the tables that grow with the vocabulary
SUBWORD_PROJECTION = "from_subwords.weight"
# How often training reads a word by its pretrained vector alone, as inference reads a word outside the training data.
_LEARNED_VECTOR_DROPOUT = 0.15


class DerivationScores(NamedTuple):
    log_likelihoods: Array  # [row], in the order of the batch's steps; 0 for a spare row
    attention: Array  # [derivation, position * head, token]


class Network:
    def __init__(
        self,
        parameters: Parameters,
        config: NetworkConfig,
        vocabulary: Vocabulary,
        pretrained: PretrainedEncoder | None = None,
        word_vectors: Array | None = None,
    ) -> None:
        """`word_vectors` is a fixed table that is added to the word embeddings during training.

        Raises:
            ValueError: A weight of `parameters` is missing, or does not fit `config` and `vocabulary`.
        """
        self.backend, self.weights = parameters.backend, parameters.weights
        self.config, self.vocabulary, self.pretrained = config, vocabulary, pretrained
        width, tokenizer, slot_count = config.width, vocabulary.tokenizer, len(vocabulary.slot_types)

        self._token_embeddings = parameters.get_embedding("tokens", vocabulary.features.size, width)
        self._word_vectors = word_vectors
        if pretrained:
            self._from_pretrained = parameters.get_linear("from_pretrained", pretrained.width, width)
        self.subword_config = get_subword_config(vocabulary)
        if self.subword_config:
            self._bert = BertEncoder(parameters.scope(BERT_SCOPE), self.subword_config)
            self._from_subwords = parameters.get_linear("from_subwords", self._bert.output_width, width)
        self._encoder = ENCODERS[config.encoder](parameters.scope("encoder"), config, max(len(tokenizer.components), 1))
        self._span_ends = parameters.get_linear("span_ends", width, 2 * config.pointer_width)
        self._span_kinds = parameters.get_embedding("span_kinds", tokenizer.span_kinds, config.pointer_width)

        # One table embeds the previous action and scores the next. Its last two rows stand for copied pieces.
        action_embeddings = parameters.get_embedding("moves", vocabulary.action_count + 2, width)
        self._action_inputs = 2 * action_embeddings
        self.decoder = DECODERS[config.decoder](parameters.scope("context"), config)
        self._constructor_module = ConstructorModule(parameters.scope("constructor"), config, slot_count)
        self._field_module = FieldModule(parameters.scope("field"), config, slot_count)
        self._type_modules = TypeModules(parameters, config, vocabulary, action_embeddings)

    def encode(self, requests: RequestBatch) -> Memory:
        backend = self.backend
        features = TokenFields(*requests.tokens.transpose(2, 0, 1))
        is_present = features.word != PAD
        layout = Layout.from_mask(backend, is_present) if len(is_present) > 1 else Layout(backend, *is_present.shape)
        components = np.maximum(features.component - self.vocabulary.features.first_component, PAD)
        tokens = TokenLayout(layout, backend.to_device(create_mask_bias(is_present[:, None])), components)

        embedded = backend.to_compute_dtype(self._embed_tokens(np.maximum(layout.flatten_host(requests.tokens), 0)))
        if self.pretrained and requests.subwords is not None:
            encode = self.pretrained if backend.is_training else self.pretrained.encode_without_gradient
            padded = encode(backend.to_device(requests.subwords), layout.length, embedded.dtype)
            normalized = backend.to_compute_dtype(backend.normalize(layout.flatten(padded)))
            embedded = embedded + self._from_pretrained(backend.apply_dropout(normalized, self.config.dropout))
        if self.subword_config and requests.subwords is not None:
            pooled = backend.to_compute_dtype(self._bert(requests.subwords, layout))
            embedded = embedded + self._from_subwords(backend.apply_dropout(pooled, self.config.dropout))
        is_token = backend.to_device(layout.flatten_host(is_present)[:, None])
        states = self._encoder(backend.apply_dropout(embedded, self.config.dropout) * is_token, tokens)

        spans = requests.spans
        return Memory(
            tokens=tokens,
            states=states,
            span_keys=self._compute_span_keys(states, layout, spans),
            text_embeddings=self._embed_texts(states, layout, spans),
            copy_action_ids=_interleave(spans.final_action_id, spans.continuing_action_id),
            copy_type_bits=_interleave(spans.final_type_bits, spans.continuing_type_bits),
        )

    def _embed_tokens(self, feature_ids: IntArray) -> Array:
        backend = self.backend
        if backend.is_training:
            is_kept = backend.sample_keep_mask(len(feature_ids), self.config.word_dropout)
            feature_ids[:, :LEXICAL_FEATURE_COUNT] *= is_kept[:, None]
        if self._word_vectors is None:
            return backend.sum_embeddings(self._token_embeddings, feature_ids)
        word_ids = TokenFields(*feature_ids.T).word
        vectors = backend.take_rows(self._word_vectors, word_ids.copy())
        word_ids *= backend.sample_keep_mask(len(word_ids), _LEARNED_VECTOR_DROPOUT)
        return backend.sum_embeddings(self._token_embeddings, feature_ids) + vectors

    def _compute_span_keys(self, states: Array, layout: Layout, spans: SpanFields[IntArray]) -> Array:
        backend = self.backend
        # Each token has one row as the start of a span, and the next row as its end.
        ends = backend.to_float32(layout.pad(self._span_ends(states))).reshape(-1, self.config.pointer_width)
        offsets = np.arange(layout.sequence_count)[:, None] * layout.length
        return (
            backend.take_rows(ends, 2 * (offsets + np.maximum(spans.first_token, 0)))
            + backend.take_rows(ends, 2 * (offsets + np.maximum(spans.last_token, 0)) + 1)
            + backend.take_rows(self._span_kinds, np.maximum(spans.kind, 0))
        )

    def _embed_texts(self, states: Array, layout: Layout, spans: SpanFields[IntArray]) -> Array:
        """A copied text is fed back by its text and not by its span, so that training can sum over the spans."""
        request_count, span_count = spans.group.shape
        weights = np.zeros((request_count, 1 + span_count, layout.length), np.float32)
        weights[np.arange(request_count)[:, None], spans.group + 1, spans.last_token] = spans.group != PAD
        weights /= 2 * np.maximum(weights.sum(-1, keepdims=True), 1)
        texts = self.backend.to_device(weights) @ self.backend.to_float32(layout.pad(states))
        return texts.reshape(-1, self.config.width)

    def decode(
        self,
        steps: StepFields[IntArray],
        request_indices: IntArray,
        layout: Layout,
        memory: Memory,
        decoder_memory: DecoderMemory,
        kv_cache: KVCache | None = None,
    ) -> DecoderOutputs:
        """`request_indices` index `memory` for each row, and `layout` groups the rows as `decoder_memory` is."""
        backend = self.backend
        text_indices = steps.copied_span + 1
        if len(memory.span_keys) > 1:
            text_indices += request_indices * (1 + memory.span_keys.shape[1])
        actions = backend.take_rows(self._action_inputs, steps.previous_action_id)
        actions = backend.to_compute_dtype(actions + backend.take_rows(memory.text_embeddings, text_indices))
        fields = backend.to_compute_dtype(self._constructor_module(steps))
        return self.decoder(DecoderInputs(actions, fields, steps, layout), decoder_memory, kv_cache)

    def compute_distribution(
        self,
        states: Array,
        slots: IntArray,
        can_reduce: IntArray,
        memory: Memory,
        request_indices: IntArray,
        with_pieces: bool,
    ) -> ActionDistribution:
        """Without `with_pieces` it skips the vocabulary and the spans, which only a primitive field needs."""
        gate_logits, types = self._field_module(states, slots, can_reduce), self.vocabulary.slot_types.take(slots)
        if not with_pieces:
            return ActionDistribution(self.backend, gate_logits, self._type_modules.compute_rule_logits(states, types))
        logits = self._type_modules.compute_action_logits(states, types, memory, request_indices)
        return ActionDistribution(self.backend, gate_logits, logits, memory.copy_action_ids.take(request_indices, 0))

    def score_derivations(
        self, batch: DerivationBatch, label_smoothing: float = 0.0, copy_pressure: float = 0.0
    ) -> DerivationScores:
        """Teacher forcing: the log-likelihood of every step of `batch`, in one pass."""
        backend, steps, memory = self.backend, batch.steps, self.encode(batch.requests)
        decoder_memory = self.decoder.project_memory(memory)
        outputs = self.decode(steps, batch.request_indices, batch.layout, memory, decoder_memory)
        parts = [backend.create_zeros(1)]
        positions = np.zeros(len(batch.action_ids), np.intp)  # of each row in the concatenated `parts`
        for rows, with_pieces in self._group_rows(batch.action_ids):
            positions[rows] = sum(map(len, parts)) + np.arange(len(rows))
            rows = np.resize(rows, backend.round_row_count(len(rows)))
            distribution = self.compute_distribution(
                backend.take_rows(outputs.states, rows),
                steps.slot[rows],
                steps.can_reduce[rows],
                memory,
                batch.request_indices[rows],
                with_pieces,
            )
            parts.append(distribution.compute_log_likelihoods(batch.action_ids[rows], label_smoothing, copy_pressure))
        return DerivationScores(backend.take_rows(backend.concatenate(parts, 0), positions), outputs.attention)

    def _group_rows(self, action_ids: IntArray) -> Iterator[tuple[IntArray, bool]]:
        is_piece = action_ids >= self.vocabulary.first_piece_id
        for is_selected, with_pieces in (((action_ids >= REDUCE_ID) & ~is_piece, False), (is_piece, True)):
            if is_selected.any():
                yield np.flatnonzero(is_selected), with_pieces


def get_subword_config(vocabulary: Vocabulary) -> SubwordConfig | None:
    return vocabulary.subword_encoder if isinstance(vocabulary.subword_encoder, SubwordConfig) else None


def _interleave(first: IntArray, second: IntArray) -> IntArray:
    """[request, 2 * span], with 0 for padding."""
    return np.maximum(np.stack((first, second), -1).reshape(len(first), -1), 0)


def create_random_network(config: NetworkConfig, vocabulary: Vocabulary, seed: int, scale: float = 1.0) -> Network:
    """An untrained network on NumPy. A `scale` above 1 multiplies its weights, and so sharpens its distributions."""
    weights = Network(Parameters(NumpyBackend(), {}, np.random.default_rng(seed)), config, vocabulary).weights
    return Network(
        Parameters(NumpyBackend(), {name: scale * weight for name, weight in weights.items()}), config, vocabulary
    )
