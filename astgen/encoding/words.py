"""Splits text into tokens."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from astgen.encoding.literals import UNSPACED_LETTER, UNSPACED_MARK, Literal, LiteralKind, build_skeleton
from astgen.encoding.spans import DOT, SPACE, TOUCHING, WORD, Span, Token, Tokenized

_UNSPACED = UNSPACED_LETTER + UNSPACED_MARK
# A dot between two words is not a token; the second word's `joint` records it.
_TOKEN_TEMPLATE = (
    r"(?P<word>\d+(?:\.\d+)?[eE][-+]\d+\b|\d+\.\d+(?!\w|\.\d)|{word})|</?[a-z]>|(?<!{letter})\.|\.(?!{letter})|[^\s.]"
)
SPACED_TOKEN = re.compile(_TOKEN_TEMPLATE.format(word=rf"[\w{_UNSPACED}]+", letter=rf"[\w{_UNSPACED}]"))
UNSPACED_TOKEN = re.compile(_TOKEN_TEMPLATE.format(word=rf"\w+|{UNSPACED_LETTER}{UNSPACED_MARK}*", letter=r"\w"))
CHARACTER_TOKEN = re.compile(r"(?P<word>.)")
_MAX_SEGMENTED_LENGTH = 4  # characters of a word, in Chinese or Japanese that was segmented with spaces
_EMPTY_STRING_TOKEN = "x"  # stands between the quotes of an empty string, since models learn from non-empty ones


def select_token_pattern(skeleton: str) -> re.Pattern[str]:
    """Characters are the tokens of an unspaced script, unless spaces show where its words end."""
    if UNSPACED_LETTER not in skeleton:
        return SPACED_TOKEN
    words = skeleton.split()
    unspaced_words = [word for word in words if UNSPACED_LETTER in word]
    ascii_count = sum(word.isascii() and word.isalpha() for word in words)
    has_foreign_names = ascii_count >= len(unspaced_words) + (UNSPACED_LETTER in words[0])
    is_segmented = len(unspaced_words) == len(words) > 2 and max(map(len, words)) <= _MAX_SEGMENTED_LENGTH
    return SPACED_TOKEN if has_foreign_names or is_segmented else UNSPACED_TOKEN


def split_words(text: str) -> list[Token]:
    """The tokens of `text` as typed, with one for each character of an unspaced script."""
    matches = UNSPACED_TOKEN.finditer(build_skeleton(text))
    return [Token(_compose(text[match.start() : match.end()]), *match.span(), SPACE, 0) for match in matches]


def _compose(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def add_tokens(
    request: Tokenized,
    skeleton: str,
    pattern: re.Pattern[str],
    component: int,
    bounds: range,
    literals: Sequence[Literal],
) -> None:
    """Appends the tokens of the characters in `bounds` to `request`, and a span for each word that is as typed."""
    text, tokens, spans = request.text, request.tokens, request.spans
    is_ascii, index, previous_end = text.isascii(), bounds.start, -2
    for start, end, substitutes in _list_substitutions(literals, bounds.stop):
        for match in pattern.finditer(skeleton, index, start):
            left, right = match.span()
            word = text[left:right]
            joint = TOUCHING if left == previous_end else DOT if text[previous_end:left] == "." and left else SPACE
            if match.lastgroup:
                spans.append(Span(word, len(tokens), len(tokens), WORD, left, right))
            tokens.append(Token(word if is_ascii else _compose(word), left, right, joint, component))
            previous_end = right
        previous_word = ""
        for word, left, right in substitutes:
            is_touching = previous_word == "-" if previous_word else left == previous_end
            tokens.append(Token(word, left, right, TOUCHING if is_touching else SPACE, component))
            previous_word, previous_end = word, right
        index = end


def _list_substitutions(
    literals: Sequence[Literal], text_end: int
) -> Iterator[tuple[int, int, Sequence[tuple[str, int, int]]]]:
    """Each range of characters that is not read as typed, with its tokens. An empty range at `text_end` comes last."""
    for literal in literals:
        if literal.substitutes:
            yield literal.start, literal.end, literal.substitutes
        elif literal.kind == LiteralKind.STRING and not literal.value:
            yield literal.end - 1, literal.end - 1, [(_EMPTY_STRING_TOKEN, literal.end - 1, literal.end - 1)]
    yield text_end, text_end, ()
