"""BERT's uncased WordPiece tokenization, with one addition: camelCase names are split into their words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

UNKNOWN, START, END = SPECIAL_PIECES = ("[UNK]", "[CLS]", "[SEP]")
CONTINUATION = "##"  # the prefix of a piece that does not start a word

_MAX_WORD_LENGTH = 100  # characters; a longer word is unknown, as in BERT
# A CJK ideograph, a run of letters and digits up to a capital that follows a lower-case letter, or one symbol.
_WORD = re.compile(r"(?:[^\W_\u3400-\u9fff](?<![a-z](?=[A-Z])))+[a-z]?|\S")


def find_words(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(text)


class WordPiece:
    def __init__(self, pieces: Sequence[str]) -> None:
        """`pieces` is the vocabulary in the order of its ids, and includes SPECIAL_PIECES."""
        self.ids = {piece: piece_id for piece_id, piece in enumerate(pieces)}
        self._max_piece_length = max(map(len, pieces))
        self.split_word = lru_cache(maxsize=50_000)(self._split_word)

    def _split_word(self, word: str) -> tuple[tuple[int, int], ...]:
        """The id of each piece of `word`, by longest match, and the offset in `word` at which the piece starts."""
        decomposed = unicodedata.normalize("NFD", word.lower())
        text = "".join(character for character in decomposed if not unicodedata.combining(character))
        unknown = ((self.ids[UNKNOWN], 0),)
        if len(text) > _MAX_WORD_LENGTH:
            return unknown
        pieces, start = [], 0
        while start < len(text):
            prefix = CONTINUATION if start else ""
            for end in range(min(len(text), start + self._max_piece_length), start, -1):
                if (piece_id := self.ids.get(prefix + text[start:end])) is not None:
                    break
            else:
                return unknown
            pieces.append((piece_id, min(start, len(word) - 1)))
            start = end
        return tuple(pieces)
