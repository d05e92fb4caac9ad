"""The symbols of a grammar, which are its actions and its fields, and their mentions in a request."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from astgen.encoding.pieces import Piece
from astgen.encoding.spans import Tokenized
from astgen.encoding.words import split_words
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry, SymbolDescription, split_identifier

NO_SYMBOL = 0  # also the symbol of Reduce
VALUE_KINDS = ("", "string", "integer", "number", "boolean", "enum", "array", "object")


class Role(IntEnum):
    NONE = 0
    NODE = 1  # a constructor with fields
    LEAF = 2
    PIECE = 3
    COMPOSITE_FIELD = 4
    PRIMITIVE_FIELD = 5


class Symbol(NamedTuple):
    key: str  # identifies the symbol across grammars
    role: Role
    text: SymbolDescription
    is_repeated: bool = False

    @property
    def is_value(self) -> bool:
        return self.role in (Role.LEAF, Role.PIECE)


class Word(NamedTuple):
    text: str
    token_index: int


class Mention(NamedTuple):
    symbol_id: int
    first: int  # token index
    last: int
    is_maximal: bool  # false inside a longer mention of a value, as `pepper` is in `green pepper`


@lru_cache(maxsize=50_000)
def list_stems(text: str) -> tuple[str, ...]:
    """The words of a name or a phrase, in lower case and without plural endings."""
    if not text.isascii():  # each character of an unspaced script is a word
        text = " ".join(token.text for token in split_words(text))
    return tuple(map(_remove_plural_ending, split_identifier(text)))


def _remove_plural_ending(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("oes", "ches", "shes", "xes", "sses")) else word.removesuffix("s")


def list_request_words(request: Tokenized) -> list[Word]:
    tokens = enumerate(request.tokens)
    return [Word(stem, index) for index, token in tokens for stem in list_stems(request.text[token.start : token.end])]


class SymbolTable:
    """Symbol ids count Reduce, the constructors and the described pieces, as action ids do.

    Then comes one symbol for all the other pieces, and then one for each slot.
    """

    def __init__(self, language: Language, pieces: Sequence[Piece], lexicon: Iterable[LexiconEntry]) -> None:
        blank = SymbolDescription("")
        self.symbols = [Symbol("", Role.NONE, blank)]
        for name, constructor in language.grammar.constructors.items():
            role = Role.NODE if constructor.fields else Role.LEAF
            self.symbols.append(Symbol(name, role, language.describe_symbol(name)))
        self.symbols += [Symbol(_get_piece_key(*piece), Role.PIECE, SymbolDescription(piece[0])) for piece in pieces]
        self.plain_piece_id = len(self.symbols)
        self.symbols.append(Symbol("*", Role.NONE, blank))
        self.first_slot_id = len(self.symbols)
        for slot in language.system.slots:
            key = f"{slot.constructor}.{slot.field.name}"
            role = Role.PRIMITIVE_FIELD if slot.primitive else Role.COMPOSITE_FIELD
            text = language.describe_symbol(key) if slot.constructor else blank
            self.symbols.append(Symbol(key, role, text, slot.repeated))
        self.ids = {symbol.key: symbol_id for symbol_id, symbol in enumerate(self.symbols)}

        self.children: dict[int, set[int]] = defaultdict(set)  # a constructor's fields; a field's own actions
        for slot in language.system.slots:
            self.children[self.ids[slot.constructor]].add(self.first_slot_id + slot.id)
            self.children[self.first_slot_id + slot.id].update(self.ids[name] for name in slot.rules)
        del self.children[NO_SYMBOL]
        self._phrases: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for symbol_id, symbol in enumerate(self.symbols):
            self._phrases[list_stems(symbol.text.name)].add(symbol_id)
        for entry in lexicon:
            symbol_id = self.ids[entry.value if entry.is_constructor else _get_piece_key(entry.value, True)]
            self._phrases[list_stems(entry.phrase)].add(symbol_id)
            for field in entry.fields:
                self.children[self.ids[field]].add(symbol_id)
        self._phrase_lengths: dict[str, set[int]] = defaultdict(set)  # by the first word
        for phrase in filter(None, self._phrases):
            self._phrase_lengths[phrase[0]].add(len(phrase))

    def find_mentions(self, words: Sequence[Word]) -> list[Mention]:
        """The occurrences of each symbol's name and lexicon phrases, from left to right."""
        texts, mentions = tuple(word.text for word in words), []
        value_end = 0  # the furthest end of the mentions of values so far
        for start, text in enumerate(texts):
            for length in sorted(self._phrase_lengths.get(text, ()), reverse=True):
                end = start + length
                if end <= len(texts) and (symbol_ids := self._phrases.get(texts[start:end])):
                    first, last = words[start].token_index, words[end - 1].token_index
                    mentions += [Mention(symbol_id, first, last, end > value_end) for symbol_id in sorted(symbol_ids)]
                    if any(self.symbols[symbol_id].is_value for symbol_id in symbol_ids):
                        value_end = max(value_end, end)
        return mentions


def _get_piece_key(text: str, is_final: bool) -> str:
    return f"{text!r}{'' if is_final else '...'}"
