"""The vocabulary and sizes of a subword encoder, and the encoding of a request as its input."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from astgen.encoding.context_records import LinkedContext
from astgen.encoding.records import IntArray
from astgen.encoding.tokens import Tokenized
from astgen.errors import AstgenError
from astgen.nn.batch import PAD
from astgen.nn.wordpiece import END, SPECIAL_PIECES, START, WordPiece, find_words
from astgen.settings import PositiveFloat, PositiveInt, Text


class SubwordFields[T](NamedTuple):
    """The subwords of the request's text come first. Those of the context tokens follow."""

    piece_id: T
    token_index: T  # the token that contains the subword, or PAD
    is_in_text: T


@dataclass(frozen=True)
class SubwordConfig:
    """An instance is the `subword_encoder` of a vocabulary, and gives that vocabulary's networks a BERT encoder."""

    pieces: tuple[Text, ...]
    width: PositiveInt
    heads: PositiveInt
    hidden_width: PositiveInt  # of the feed-forward layers
    layers: PositiveInt
    max_positions: PositiveInt  # a longer text is encoded in chunks of this many subwords
    norm_epsilon: PositiveFloat

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise AstgenError(f"heads={self.heads} must divide width={self.width}")
        for piece in SPECIAL_PIECES:
            if piece not in self.pieces:
                raise AstgenError(f"pieces lacks {piece!r}")

    @cached_property
    def wordpiece(self) -> WordPiece:
        return WordPiece(self.pieces)

    def encode_text(self, text: str, max_length: int) -> IntArray:
        """The first `max_length` piece ids of `text`, between the start and the end marker."""
        wordpiece = self.wordpiece
        piece_ids = (piece_id for word in find_words(text) for piece_id, _ in wordpiece.split_word(word[0]))
        return np.array([wordpiece.ids[START], *islice(piece_ids, max_length), wordpiece.ids[END]])

    def __call__(self, request: Tokenized) -> IntArray:
        """Returns [subword, SubwordFields]."""
        wordpiece, tokens = self.wordpiece, request.tokens
        starts = [token.start for token in tokens]
        values = [wordpiece.ids[START], PAD, True]
        for word in find_words(request.text):
            for piece_id, offset in wordpiece.split_word(word[0]):
                position = word.start() + offset
                index = bisect_right(starts, position) - 1
                values += piece_id, index if index >= 0 and position < tokens[index].end else PAD, True
        values += wordpiece.ids[END], PAD, True
        for index, token in enumerate((request.linked_context or LinkedContext()).tokens, len(tokens)):
            for word in find_words(token.entry.name):
                for piece_id, _ in wordpiece.split_word(word[0]):
                    values += piece_id, index, False
        return np.array(values, np.int32).reshape(-1, len(SubwordFields._fields))
