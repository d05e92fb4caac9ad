"""Similarities between the symbols of a grammar and the tokens of a request. Nothing here is learned."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from astgen.encoding.guided.records import Grounding, HalfArray, RequestText
from astgen.encoding.guided.symbols import VALUE_KINDS, Role, Symbol, SymbolTable, list_stems
from astgen.encoding.records import IntArray
from astgen.languages.symbols import split_identifier
from astgen.nn.backend import HostArray
from astgen.nn.guided.reader import RequestReading, TextReader

SYMBOL_FEATURE_SIZES = (len(Role), len(VALUE_KINDS), 2, 2)
_MAX_NAME_WORDS, _MAX_DESCRIPTION_WORDS = 6, 20
_MIN_CLOSE_SIMILARITY = 0.55  # unrelated words stay below this
_STOP_WORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "of",
        "for",
        "in",
        "on",
        "at",
        "by",
        "with",
        "and",
        "or",
        "is",
        "are",
        "be",
        "as",
        "it",
        "its",
        "this",
        "that",
        "which",
        "to",
        "from",
        "e",
        "g",
        "i",
        "eg",
        "default",
        "optional",
        "if",
        "not",
        "can",
        "will",
        "should",
        "given",
        "me",
        "my",
        "you",
        "please",
        "what",
    ]
)


class TokenMatch[T](NamedTuple):
    """How a token resembles a symbol."""

    name_word: T
    close_name_word: T
    description_word: T
    close_description_word: T
    name_meaning: T
    description_meaning: T
    mention: T
    enclosed_mention: T
    child_word: T  # it resembles a word in the name of a field, or of an alternative
    near_value: T  # it mentions a value that is at most two symbols below
    far_value: T  # at most four


class RequestMatch[T](NamedTuple):
    """How a whole request resembles a symbol."""

    name_meaning: T
    description_meaning: T
    name_coverage: T
    min_name_coverage: T
    description_coverage: T
    request_coverage: T
    child_coverage: T
    mention: T
    relative_meaning: T  # `description_meaning`, less that of the best symbol


class SymbolVectors(NamedTuple):
    vectors: HalfArray  # [symbol, 2 * width]: of the name, and of the name with the description
    features: IntArray  # [symbol, feature], below SYMBOL_FEATURE_SIZES
    is_value: HostArray
    words: list[str]
    name_words: IntArray  # [symbol, word]: 1 + the index in `words`, or 0
    description_words: IntArray
    parents: IntArray  # the symbols that have children
    child_starts: IntArray  # of each of `parents`, in `children`
    children: IntArray


class Matcher:
    def __init__(self, reader: TextReader) -> None:
        self.reader = reader
        self._symbols: WeakKeyDictionary[SymbolTable, SymbolVectors] = WeakKeyDictionary()
        self._get_dense_vectors = lru_cache(maxsize=4)(self._compute_dense_vectors)

    def encode_tables(self, tables: Iterable[SymbolTable]) -> None:
        """Encodes those of `tables` that are new. The result is kept for as long as the table exists."""
        new_tables = [table for table in dict.fromkeys(tables) if table not in self._symbols]
        texts = (*_get_texts(symbol) for table in new_tables for symbol in table.symbols)
        vectors = self.reader.embed_texts(texts)
        for table in new_tables:
            self._symbols[table] = _build_symbol_vectors(table, vectors)

    def get_symbols(self, table: SymbolTable) -> SymbolVectors:
        if table not in self._symbols:
            self.encode_tables([table])
        return self._symbols[table]

    def ground_requests(self, texts: Iterable[RequestText]) -> None:
        """Sets the `grounding` of those of `texts` that have none."""
        new_texts = [text for text in texts if text.grounding is None]
        self.encode_tables(text.table for text in new_texts)
        for text, reading in self.reader.read_requests(new_texts):
            text.grounding = self._compare_symbols(text, reading)

    def _compute_dense_vectors(self, table: SymbolTable) -> tuple[HostArray, HostArray]:
        """In float32, the symbols' vectors as [2 * symbol, width], and those of their words."""
        symbols = self._symbols[table]
        return symbols.vectors.astype(np.float32).reshape(-1, self.reader.config.width), self._embed_words(
            symbols.words
        )

    def _embed_words(self, words: Sequence[str]) -> HostArray:
        """[1 + word, width], whose first row is zero."""
        return np.array([np.zeros(self.reader.config.width, np.float32), *map(self.reader.embed_word, words)])

    def _compare_symbols(self, text: RequestText, reading: RequestReading) -> Grounding:
        symbols, (symbol_vectors, word_vectors) = self._symbols[text.table], self._get_dense_vectors(text.table)
        symbol_count, token_count = len(symbols.vectors), text.token_count
        similarities = np.zeros((token_count, len(word_vectors)), np.float32)
        word_similarities = self._embed_words([word.text for word in text.words])[1:] @ word_vectors.T
        is_content = np.zeros(token_count, np.float32)
        for word, row in zip(text.words, word_similarities, strict=True):
            np.maximum(similarities[word.token_index], row, out=similarities[word.token_index])
            is_content[word.token_index] = word.text.isalpha() and word.text not in _STOP_WORDS
        similarities = np.ascontiguousarray(similarities.T)
        name_word = similarities[symbols.name_words.T].max(0)
        description_word = similarities[symbols.description_words.T].max(0)
        close_name_word, close_description_word = _keep_close(name_word), _keep_close(description_word)
        meanings = symbol_vectors @ np.vstack([reading.token_vectors, reading.sentence_vector]).T
        name_meaning, description_meaning = meanings[::2], meanings[1::2]

        mention, enclosed_mention = np.zeros((2, symbol_count, token_count), np.float32)
        for symbol_id, first, last, is_maximal in text.mentions:
            (mention if is_maximal else enclosed_mention)[symbol_id, first : last + 1] = 1
        child_word = _take_child_maximum(symbols, close_name_word)
        near_value = far_value = mention * symbols.is_value
        if near_value.any():
            near_value = _propagate_upwards(symbols, near_value, 2)
            far_value = _propagate_upwards(symbols, near_value, 2)
        token_match = TokenMatch(
            name_word,
            close_name_word,
            description_word,
            close_description_word,
            3 * name_meaning[:, :-1],
            3 * description_meaning[:, :-1],
            mention,
            enclosed_mention,
            child_word,
            near_value,
            far_value,
        )

        best_similarities = similarities.max(1)
        name_coverage = _average_words(best_similarities, symbols.name_words)
        covered = np.maximum(np.maximum(close_name_word, close_description_word), np.maximum(child_word, near_value))
        child_coverage = np.zeros(symbol_count, np.float32)
        child_sums = np.add.reduceat(name_coverage[symbols.children], symbols.child_starts)
        child_coverage[symbols.parents] = child_sums / np.diff(symbols.child_starts, append=len(symbols.children))
        request_match = RequestMatch(
            2 * name_meaning[:, -1],
            2 * description_meaning[:, -1],
            name_coverage,
            np.where(symbols.name_words, best_similarities[symbols.name_words], 1).min(1),
            _average_words(best_similarities, symbols.description_words),
            2 * covered @ is_content / max(is_content.sum(), 1),
            child_coverage,
            mention.max(1),
            2 * (description_meaning[:, -1] - description_meaning[:, -1].max()),
        )
        return Grounding(
            reading.states, np.stack(token_match, -1, dtype=np.float16), np.stack(request_match, -1, dtype=np.float16)
        )


def _get_texts(symbol: Symbol) -> tuple[str, str]:
    name = " ".join(split_identifier(symbol.text.name)) or symbol.text.name
    return name, f"{name}: {symbol.text.description}" if symbol.text.description else name


def _build_symbol_vectors(table: SymbolTable, vectors: Mapping[str, HostArray]) -> SymbolVectors:
    word_ids: dict[str, int] = {}

    def index_words(word_lists: Sequence[Sequence[str]]) -> IntArray:
        indices = np.zeros((len(word_lists), max(1, *map(len, word_lists))), np.int32)
        for row, words in zip(indices, word_lists, strict=True):
            row[: len(words)] = [word_ids.setdefault(word, len(word_ids) + 1) for word in words]
        return indices

    symbols = table.symbols
    name_words = index_words([list_stems(symbol.text.name)[-_MAX_NAME_WORDS:] for symbol in symbols])
    description_words = index_words([_list_content_words(symbol.text.description) for symbol in symbols])
    children = {parent: sorted(symbol_ids) for parent, symbol_ids in table.children.items() if symbol_ids}
    child_counts = np.array(list(map(len, children.values())))
    return SymbolVectors(
        vectors=np.array([[vectors[text] for text in _get_texts(symbol)] for symbol in symbols], np.float16).reshape(
            len(symbols), -1
        ),
        features=np.array(
            [
                (symbol.role, VALUE_KINDS.index(symbol.text.kind), symbol.is_repeated, bool(symbol.text.description))
                for symbol in symbols
            ]
        ),
        is_value=np.array([[symbol.is_value] for symbol in symbols]),
        words=list(word_ids),
        name_words=name_words,
        description_words=description_words,
        parents=np.array(list(children)),
        child_starts=child_counts.cumsum() - child_counts,
        children=np.concatenate(list(children.values())),
    )


def _list_content_words(description: str) -> list[str]:
    return [word for word in dict.fromkeys(list_stems(description)) if word not in _STOP_WORDS][:_MAX_DESCRIPTION_WORDS]


def _keep_close(similarities: HostArray) -> HostArray:
    return np.maximum(similarities - _MIN_CLOSE_SIMILARITY, 0) / (1 - _MIN_CLOSE_SIMILARITY)


def _average_words(word_values: HostArray, word_ids: IntArray) -> HostArray:
    means: HostArray = word_values[word_ids].sum(1) / np.maximum(np.count_nonzero(word_ids, 1), 1)
    return means


def _take_child_maximum(symbols: SymbolVectors, values: HostArray) -> HostArray:
    maxima = np.zeros_like(values)
    maxima[symbols.parents] = np.maximum.reduceat(values[symbols.children], symbols.child_starts)
    return maxima


def _propagate_upwards(symbols: SymbolVectors, values: HostArray, level_count: int) -> HostArray:
    for _ in range(level_count):
        values = np.maximum(values, _take_child_maximum(symbols, values))
    return values
