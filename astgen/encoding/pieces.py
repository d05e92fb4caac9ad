"""Primitive values as pieces: which pieces a model's vocabulary holds, and how a value is split into them."""

import re
import string
from collections import Counter
from collections.abc import Collection, Container, Iterable

type Piece = tuple[str, bool]  # its text, and whether it ends the value

_ATOM = re.compile(r"[. ]?\w+|\s+|[^\w\s]+?(?=[. ]\w|[\w\s]|$)|.", re.DOTALL)
_BOUNDARY = re.compile(r"\b|(?=[\W_])|(?<=[\W_])|(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_MAX_PIECE_LENGTH = 40  # characters, in the vocabulary


def split_value(
    value: str, vocabulary: Container[Piece], copyable: Collection[str], typed_names: bool = False
) -> list[Piece]:
    """The fewest pieces that spell `value`. Single characters count as known.

    With `typed_names`, the name of `name:type` is copied even where the vocabulary holds the whole.
    """
    if typed_names and value not in copyable:
        name, colon, kind = value.partition(":")
        if kind and name in copyable and (colon + kind, True) in vocabulary:
            return [(name, False), (colon + kind, True)]
    if value in copyable or (value, True) in vocabulary or not value:
        return [(value, True)]
    copies = _find_copies(value, copyable)
    # Dynamic programming from the end: the cost of spelling value[i:], and where its first piece ends.
    costs, ends = [0.0] * (len(value) + 1), [len(value)] * (len(value) + 1)
    for start in reversed(range(len(value))):
        options = [(costs[end] + 0.99, end) for end in copies.get(start, ())]  # a copy wins a tie
        for end in range(start + 1, min(start + _MAX_PIECE_LENGTH, len(value)) + 1):
            if end == start + 1 or (value[start:end], end == len(value)) in vocabulary:
                options.append((costs[end] + 1, end))
        costs[start], ends[start] = min(options)
    pieces, start = [], 0
    while start < len(value):
        end = ends[start]
        pieces.append((value[start:end], end == len(value)))
        start = end
    return pieces


def _find_copies(value: str, copyable: Collection[str]) -> dict[int, list[int]]:
    """For each start, the ends of copyable substrings that do not cut a word in two."""
    boundaries = {0, len(value), *(match.start() for match in _BOUNDARY.finditer(value))}
    copies: dict[int, list[int]] = {}
    for text in filter(None, copyable):
        start = value.find(text)
        while start >= 0:
            if start in boundaries and start + len(text) in boundaries:
                copies.setdefault(start, []).append(start + len(text))
            start = value.find(text, start + 1)
    return copies


def build_alphabet(values: Iterable[str]) -> list[Piece]:
    """The pieces that spell any of `values`, however rare."""
    characters = set(string.printable)
    for value in values:
        characters.update(value)
    return [("", True), *((text, last) for text in sorted(characters) for last in (True, False))]


def select_common_pieces(
    values: Iterable[tuple[str, Collection[str]]], min_count: int, max_pieces: int, use_words: bool
) -> list[Piece]:
    """The longer pieces for values that come with their request's copyable texts.

    Copyable text is omitted, so that a model learns to copy names instead of memorizing them.
    Without `use_words`, a rare value is spelled by characters alone.
    """
    segments: Counter[Piece] = Counter()
    for value, copyable in values:
        if value not in copyable:
            segments.update(_list_uncopied_segments(value, copyable))
    counts: Counter[Piece] = Counter()
    for (text, last), count in segments.items():
        # Text that occurs once is split into atoms, since it would not generalize as a whole.
        if count >= max(min_count, 2) and len(text) <= _MAX_PIECE_LENGTH:
            counts[text, last] += count
        elif use_words:
            for atom in _ATOM.finditer(text):
                counts[atom[0], last and atom.end() == len(text)] += count
    common = [piece for piece, count in counts.items() if count >= min_count and 1 < len(piece[0]) <= _MAX_PIECE_LENGTH]
    common.sort(key=lambda piece: (-counts[piece], piece))
    return common[:max_pieces]


def _list_uncopied_segments(value: str, copyable: Collection[str]) -> list[Piece]:
    # A copy that saves no step is mostly a coincidence, such as the article in `a_list`.
    useful = [text for text in copyable if len(text) > 2 or text in re.split(r"[.:]", value)]
    segments, pending = [], ""
    for text, _ in split_value(value, (), useful):
        if text not in useful:
            pending += text
        elif pending:
            segments.append((pending, False))
            pending = ""
    return [*segments, (pending, True)] if pending else segments
