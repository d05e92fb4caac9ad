"""The encoder's input features for each token of a request."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from zlib import crc32

from astgen.encoding.context_features import ContextFeatures
from astgen.encoding.context_records import Role, Strength
from astgen.encoding.name_matching import split_name
from astgen.encoding.spellings import LEXICON_BAND
from astgen.encoding.tokens import DOT, KINDS, QUOTED, Tokenized, Tokenizer

_AFFIX_COUNT = 256  # hashed, so that an unknown word shares features with known ones
_SHAPE_COUNT = 24
_SURROUNDING_COUNT = 24
_POSITION_COUNT = 32
LEXICAL_FEATURE_COUNT = 3  # the leading features that name the word; word dropout hides these


def count_words(requests: Iterable[Tokenized]) -> Counter[str]:
    """The number of `requests` that contain each word."""
    return Counter(word for request in requests for word in {token.text.lower() for token in request.tokens})


def select_common_words(counts: Mapping[str, int], min_count: int, max_words: int) -> list[str]:
    common_words = (word for word, count in counts.items() if count >= min_count)
    return sorted(common_words, key=lambda word: (-counts[word], word))[:max_words]


def hash_word(word: str) -> str:
    """The vocabulary entry that stands for `word` without storing its text."""
    return f"#{blake2b(word.encode(errors='surrogatepass'), digest_size=6).hexdigest()}"


class TokenFeatures:
    """Ids into one embedding table. Id 0 stands for an unknown word, and words come last so that they can grow."""

    def __init__(self, words: Sequence[str], tokenizer: Tokenizer) -> None:
        component_count, sort_count = max(len(tokenizer.components), 1), tokenizer.sorts
        sizes = (
            1,
            _AFFIX_COUNT,
            _AFFIX_COUNT,
            _SHAPE_COUNT,
            _SURROUNDING_COUNT,
            _POSITION_COUNT,
            component_count,
            2 * sort_count,
        )
        *offsets, self._sort, first_word = accumulate(sizes)
        self._lexicon_kinds = range(LEXICON_BAND * KINDS, (LEXICON_BAND + sort_count) * KINDS)
        self._prefix, self._suffix, self._shape, self._surroundings, self._position, self.first_component = offsets
        self._last_component = self.first_component + component_count - 1
        self._context = ContextFeatures(first_word) if tokenizer.use_context else None
        self.first_word = first_word = self._context.end_id if self._context else first_word
        self._words = {word: word_id for word_id, word in enumerate(words, first_word)}
        self._get_word_features = lru_cache(maxsize=50_000)(self._compute_word_features)
        self._get_name_features = lru_cache(maxsize=50_000)(self._compute_name_features)
        self.size = first_word + len(words)

    def __call__(self, request: Tokenized) -> list[tuple[int, ...]]:
        rows = []
        component = first = 0
        for index, (token, surroundings) in enumerate(zip(request.tokens, list_surroundings(request), strict=True)):
            if token.component != component:
                component, first = token.component, index
            position = min(index - first, _POSITION_COUNT - 1)
            context_features = (
                self._surroundings + surroundings,
                self._position + position,
                self.first_component + component,
            )
            rows.append(self._get_word_features(token.text) + context_features)
        if self._lexicon_kinds:
            self._mark_mentions(request, rows)
        return self._add_context_features(self._context, request, rows) if self._context else rows

    def _add_context_features(
        self, features: ContextFeatures, request: Tokenized, rows: list[tuple[int, ...]]
    ) -> list[tuple[int, ...]]:
        linked = request.linked_context
        rows = [row + links for row, links in zip(rows, features.encode_links(linked, len(rows)), strict=True)]
        if linked:
            for entry, first, last, strength in linked.links:
                if strength == Strength.EXACT and first == last and entry.role == Role.VARIABLE:
                    name_features = self._get_name_features(entry.name)
                    rows[first] = name_features + rows[first][len(name_features) :]
            token_rows = zip(linked.tokens, features.encode_tokens(linked, self._last_component), strict=True)
            rows += [
                self._get_name_features(token.entry.name)[:LEXICAL_FEATURE_COUNT] + row for token, row in token_rows
            ]
        return rows

    def _mark_mentions(self, request: Tokenized, rows: list[tuple[int, ...]]) -> None:
        """In a phrase of the lexicon, the sort of the longest enclosing phrase replaces a token's shape."""
        mentions = [span for span in request.spans if span.kind in self._lexicon_kinds]
        for span in sorted(mentions, key=lambda span: span.first - span.last)[::-1]:
            for index in range(span.first, span.last + 1):
                sort = self._sort + 2 * (span.kind // KINDS - LEXICON_BAND) + (index > span.first)
                rows[index] = (*rows[index][:LEXICAL_FEATURE_COUNT], sort, *rows[index][LEXICAL_FEATURE_COUNT + 1 :])

    def _compute_word_features(self, text: str) -> tuple[int, ...]:
        word = text.lower()
        return (
            self._words.get(word) or self._words.get(hash_word(word), 0),
            self._prefix + _hash_affix(word[:3]),
            self._suffix + _hash_affix(word[-3:]),
            self._shape + classify_shape(text),
        )

    def _compute_name_features(self, name: str) -> tuple[int, ...]:
        """Ignores digits, and reads an unknown name as its last word: `lst0`, `lst2` and `my_lst` are `lst`."""
        parts = [part for part in split_name(name) if not part.isdigit()] or [name]
        word_id, *other_features = self._get_word_features("_".join(parts))
        last_word_id, *_ = self._get_word_features(parts[-1])
        return (word_id or last_word_id, *other_features)


def list_surroundings(request: Tokenized) -> list[int]:
    """For each token: how it joins its neighbours, whether it is in quotes, and whether it is repeated."""
    tokens, surroundings = request.tokens, []
    quoted = {inner for span in request.spans if span.kind == QUOTED for inner in range(span.first + 1, span.last)}
    counts = Counter([token.text for token in tokens])
    for index, token in enumerate(tokens):
        before_dot = index + 1 < len(tokens) and tokens[index + 1].joint == DOT
        surroundings.append(token.joint + 3 * before_dot + 6 * (index in quoted) + 12 * (counts[token.text] > 1))
    return surroundings


def _hash_affix(text: str) -> int:
    return crc32(text.encode(errors="replace")) % _AFFIX_COUNT


def classify_shape(text: str) -> int:
    letters = text.strip("_")
    if letters[:1].isdigit():
        case = 0 if letters.isdigit() else 1
    else:
        case = 2 if letters.islower() else 3 if letters.isupper() else 4 if letters.istitle() else 5
    underscores = 3 if text.startswith("__") else 2 if text.startswith("_") else "_" in text
    return case + 6 * underscores
