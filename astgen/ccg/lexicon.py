"""Lexicons, and their text: a line `words :- category : meaning` for each entry."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import fmean

from astgen.ccg.categories import FILLER, NP, Category, parse_category
from astgen.ccg.entries import IDENTITY, Entry, Match, Words, create_entry
from astgen.encoding.spellings import SPELLINGS
from astgen.errors import CodeError, GrammarError
from astgen.resources import read_text
from astgen.semantics.normal import BINDER, CONSTANT, NormalForm, normalize_term

_SPELLINGS = {name: SPELLINGS[name].respell for name in ("snake_case", "clock")}
_POLYMORPHIC_MODIFIER = parse_category(FILLER.text)
_PUNCTUATION = '.,!?;:"()“”'


def split_words(text: str) -> Words:
    """Split `text` into lowercase words, without their surrounding punctuation."""
    cleaned = re.sub("//+|:-+", " ", text.lower().replace("\u2019", "'"))  # lexicon delimiters are not words
    stripped = (word.strip(_PUNCTUATION) for word in cleaned.split())
    return tuple(filter(None, stripped))


class Lexicon:
    """A set of lexical entries, indexed by their words."""

    def __init__(self, entries: Iterable[Entry] = (), typed: bool = False) -> None:
        self.typed = typed  # whether connectives are written with their types
        self.max_phrase_length = 1
        self._entries: dict[Words, dict[tuple[Category, NormalForm], Entry]] = defaultdict(dict)
        self._stems: dict[str, dict[Words, None]] = defaultdict(dict)
        self._number_weights: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(dict)  # by digit pattern
        for entry in entries:
            self.add(entry)

    @classmethod
    def read(cls, *paths: str | Path, weight: float = 0.0) -> Lexicon:
        """Read and merge lexicon files.

        Args:
            paths: Files with a line `words :- category : meaning` for each entry.
            weight: The weight of an entry that has none.

        Raises:
            AstgenError: A file is unreadable or has a malformed line.
        """
        parts = [cls.of(read_text(path), str(path), weight) for path in paths]
        return cls((entry for part in parts for entry in part), any(part.typed for part in parts))

    @classmethod
    def of(cls, text: str, source: str = "lexicon", weight: float = 0.0) -> Lexicon:
        """Parse a lexicon.

        Args:
            text: A line `words :- category : meaning` for each entry.
            source: The name of `text` in error messages.
            weight: The weight of an entry that has none.

        Raises:
            GrammarError: A line is malformed.
        """
        entries = parse_statements(
            text, source, lambda line, line_weight: parse_entry(line, weight if line_weight is None else line_weight)
        )
        return cls(entries, is_typed(text))

    def add(self, entry: Entry) -> None:
        """Add `entry`, replacing any entry that differs from it only in weight."""
        self._entries[entry.words][entry.category, entry.form] = entry
        if len(entry.words) == 1:
            self._index_word(entry)
        self.max_phrase_length = max(self.max_phrase_length, len(entry.words))

    def _index_word(self, entry: Entry) -> None:
        [word] = entry.words
        self._stems[_get_stem(word)][entry.words] = None
        if entry.form.is_name and entry.category is NP and (shape := _get_shape(word)) != word:
            name, colon, type_name = entry.form.label.partition(":")
            for spelling, respell in _SPELLINGS.items():
                if respell(word) == name:
                    self._number_weights[shape].setdefault((spelling, colon + type_name), []).append(entry.weight)

    def lookup(self, words: Words) -> Iterable[Entry]:
        """Return the entries for exactly the lowercase `words`."""
        return self._entries[words].values() if words in self._entries else ()

    def infer_entries(self, word: str) -> list[Entry]:
        """Return entries for the unknown `word`: those of words with its stem, or a name if it is a number."""
        if (shape := _get_shape(word)) != word:
            return [
                entry
                for spelling, sort in self._number_weights.get(shape, ())
                for entry in self._create_number_entries(word, spelling, sort)
            ]
        same_stem_words = self._stems.get(_get_stem(word), ())
        return [entry for words in same_stem_words for entry in self.lookup(words) if not entry.form.is_name]

    def _create_number_entries(self, word: str, spelling: str, sort: str) -> list[Entry]:
        name, weights = _SPELLINGS[spelling](word), self._number_weights[_get_shape(word)][spelling, sort]
        if not re.fullmatch(r"\w[\w.]*", name):
            return []
        return [create_entry((word,), NP, NormalForm(name + sort, CONSTANT, (), 0), fmean(weights))]

    def matches(self, words: Words) -> Iterator[Match]:
        """Yield each entry that matches a span of `words`."""
        for start in range(len(words)):
            for end in range(start + 1, min(start + self.max_phrase_length, len(words)) + 1):
                for entry in self.lookup(words[start:end]):
                    yield Match(start, end, entry)

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entries in self._entries.values() for entry in entries.values())

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def __str__(self) -> str:
        ordered = sorted(self, key=lambda entry: (entry.form.is_name, entry.words, -entry.weight))
        return "".join(f"{entry.format_line(self.typed)}  // {entry.weight:.3f}\n" for entry in ordered)


def _get_shape(word: str) -> str:
    return re.sub(r"\d+", "#", word)


def _get_stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(ies|ied|ing|est|ed|er|es|'s|[sey])$", "", word)[:5]


def is_typed(text: str) -> bool:
    return ":<" in re.sub(r"//.*|\$\w+:<", "", text) and not re.search(r"\(\s*and\s", text)


def parse_statements[T](text: str, source: str, parse_line: Callable[[str, float | None], T]) -> list[T]:
    """Call `parse_line` on each non-empty line and its weight, which is a `//` comment that is only a number."""
    statements = []
    for line_number, full_line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line, comment, *_ = *re.split(r"(?<![:/])//", full_line, maxsplit=1), ""
        weight = float(comment) if re.fullmatch(r"\s*[-+]?\d{1,9}(\.\d*)?\s*", comment) else None
        try:
            if line.strip():
                statements.append(parse_line(line, weight))
        except CodeError as error:
            raise GrammarError(str(error), line_number, source) from None
    return statements


def parse_entry(line: str, weight: float = 0.0) -> Entry:
    phrase, _, definition = line.partition(":-")
    syntax, _, meaning = definition.partition(":")
    if not (split_words(phrase) and syntax.strip() and meaning.strip()):
        raise CodeError(f"expected words :- category : meaning, got '{line.strip()[:80]}'")
    unclosed = meaning.count("(") - meaning.count(")")  # the published seed lexicon omits some closing brackets
    category, form = parse_category(syntax), normalize_term(meaning + ")" * unclosed)
    if category is _POLYMORPHIC_MODIFIER:
        if form.head != BINDER:
            raise CodeError(
                f"the meaning of X/X must be a lambda term, (lambda $0:e $0) for words that add nothing; "
                f"got '{meaning.strip()[:80]}'"
            )
        if form.parts == IDENTITY.parts:
            category = FILLER
    return create_entry(split_words(phrase), category, form, weight)
