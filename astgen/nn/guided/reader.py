"""The frozen sentence encoder, which reads requests and the names and descriptions of symbols."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from astgen.encoding.guided.records import RequestText
from astgen.encoding.records import IntArray
from astgen.nn.backend import Backend, HostArray
from astgen.nn.batch import PAD, batch_by_length, pad_arrays
from astgen.nn.bert import BERT_SCOPE, PIECE_EMBEDDINGS, PIECE_SCALES, BertEncoder
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.parameters import Parameters
from astgen.nn.subwords import SubwordConfig, SubwordFields

STATE_PART_COUNT = 3  # a token's state joins its embedding, the middle layer and the last layer
_MAX_BATCH_SIZE = 512  # subwords
_MAX_TEXT_LENGTH = 64  # subwords; the rest of a longer description is not read


class RequestReading(NamedTuple):
    states: HostArray  # [token, STATE_PART_COUNT * width]
    token_vectors: HostArray  # [token, width]: unit vectors, relative to the request's mean
    sentence_vector: HostArray  # [width]: a unit vector


class TextReader:
    def __init__(self, config: SubwordConfig, weights: Mapping[str, HostArray], backend: Backend) -> None:
        """`weights` are those under BERT_SCOPE, by their full names."""
        self.config, self.weights, self._backend = config, weights, backend
        parameters = Parameters(backend, {name: backend.to_device(weight) for name, weight in weights.items()})
        self._bert = BertEncoder(parameters.scope(BERT_SCOPE), config)
        self._embeddings = weights[f"{BERT_SCOPE}.{PIECE_EMBEDDINGS}"]
        self._scales = weights[f"{BERT_SCOPE}.{PIECE_SCALES}"]
        self.embed_word = lru_cache(maxsize=20_000)(self._embed_word)

    def _embed_word(self, word: str) -> HostArray:
        """The unit vector of `word` without any context."""
        piece_ids = [piece_id for piece_id, _ in self.config.wordpiece.split_word(word)]
        return _normalize_length(self._embed_pieces(np.array(piece_ids)).sum(0))

    def _embed_pieces(self, piece_ids: IntArray) -> HostArray:
        embeddings: HostArray = self._embeddings[piece_ids] * self._scales[piece_ids]
        return embeddings

    def embed_texts(self, texts: Iterable[str]) -> dict[str, HostArray]:
        """The unit sentence vector of each distinct text. That of the empty text is zero."""
        distinct_texts = [text for text in dict.fromkeys(texts) if text]
        sequences = [self.config.encode_text(text, _MAX_TEXT_LENGTH) for text in distinct_texts]
        vectors = {"": np.zeros(self.config.width, np.float32)}
        for index, _, states in self._encode_sequences(sequences):
            vectors[distinct_texts[index]] = _normalize_length(states.mean(0))
        return vectors

    def read_requests(self, texts: Sequence[RequestText]) -> Iterator[tuple[RequestText, RequestReading]]:
        """Each of `texts` with its reading, in any order. Texts with the same subwords share one."""
        groups: dict[bytes, list[RequestText]] = {}
        for text in texts:
            groups.setdefault(text.subwords.tobytes() + text.token_count.to_bytes(4), []).append(text)
        members = list(groups.values())
        subwords = [SubwordFields(*text.subwords.T) for text, *_ in members]
        for index, middle, last in self._encode_sequences([fields.piece_id for fields in subwords]):
            token_count, fields = members[index][0].token_count, subwords[index]
            pooling = (fields.token_index == np.arange(token_count)[:, None]).astype(np.float32)
            mean = last.mean(0)
            parts = pooling @ np.stack([self._embed_pieces(fields.piece_id), middle, last])
            reading = RequestReading(
                np.hstack(NumpyBackend().normalize(parts)).astype(np.float16),
                _normalize_length(pooling @ (last - mean)),
                _normalize_length(mean),
            )
            for text in members[index]:
                yield text, reading

    def _encode_sequences(self, sequences: Sequence[IntArray]) -> Iterator[tuple[int, HostArray, HostArray]]:
        """The index of each sequence of piece ids, with its states in the middle layer and in the last."""
        for indices in batch_by_length(list(map(len, sequences)), _MAX_BATCH_SIZE):
            piece_ids = pad_arrays([sequences[index] for index in indices])[:, :-1]
            _, layers = self._bert.encode_pieces(np.maximum(piece_ids, 0), piece_ids != PAD)
            middle, last = (self._backend.to_host(states) for states in (layers[(len(layers) - 1) // 2], layers[-1]))
            start = 0
            for index in indices:
                rows = slice(start, start := start + len(sequences[index]))
                yield index, middle[rows], last[rows]


def _normalize_length(vectors: HostArray) -> HostArray:
    normalized: HostArray = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors, keepdims=True)), 1e-6)
    return normalized
