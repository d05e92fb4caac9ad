"""The lookup tables of a context, which all of its requests share."""

from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from astgen.context.records import Context
from astgen.encoding.context_records import Entry, Role
from astgen.encoding.name_matching import (
    MIN_COMPOUND_PART_LENGTH,
    STOP_WORDS,
    fold_name,
    is_approximate_match,
    split_name,
    stem_word,
)

_MAX_NAME_LENGTH = 200  # characters; a longer label or key is not linked
_SUFFIX_LENGTH = MIN_COMPOUND_PART_LENGTH - 1  # a stem can be one letter shorter than its word
_MAX_COMPARISONS = 300  # for one word of the request


class NameKeys(NamedTuple):
    folded: str
    stem: str  # of `folded`
    part_stems: frozenset[str]  # without stop words
    approximate_keys: tuple[tuple[str, str], ...]  # each word of the name with its bucket


@lru_cache(maxsize=50_000)
def compute_name_keys(name: str) -> NameKeys:
    folded, parts = fold_name(name), [part for part in split_name(name) if part not in STOP_WORDS]
    words = [word for word in dict.fromkeys([*parts, folded]) if len(word) > 2 and word.isalpha()]
    keys = tuple((word, bucket) for word in words for bucket in _list_buckets(word))
    return NameKeys(folded, stem_word(folded), frozenset(map(stem_word, parts)), keys)


@lru_cache(maxsize=50_000)
def _list_buckets(word: str) -> tuple[str, str]:
    """Two words can match approximately only if they have a bucket in common."""
    return word[0], "-" + stem_word(word)[-_SUFFIX_LENGTH:]


class ContextIndex:
    """Modules are left out, since code refers to them by their conventional names."""

    def __init__(self, context: Context) -> None:
        self.variables: dict[str, Entry] = {}
        self.members: dict[str, list[Entry]] = {}  # the columns or keys of each variable that has any
        self.by_stem: dict[str, list[Entry]] = defaultdict(list)
        self.by_part_stem: dict[str, list[Entry]] = defaultdict(list)
        self._words_by_bucket: dict[str, dict[str, None]] = defaultdict(dict)
        self._folded_names: list[str] = []
        self._member_entries: dict[tuple[str, Role], Entry] = {}
        for name, symbol in context.symbols.items():
            if symbol.type == "module" or len(name) > _MAX_NAME_LENGTH:
                continue
            self.variables[name] = self._add_entry(Entry(name, Role.VARIABLE, symbol.type, symbol.item_type, [name]))
            if symbol.columns:
                for label, dtype in symbol.columns.items():
                    self._add_member(name, label, Role.COLUMN, dtype)
            for key in symbol.keys:
                role = Role.KEY if symbol.columns is None else Role.COLUMN  # the name of an index level
                self._add_member(name, key, role, "" if symbol.item_type == "dict" else symbol.item_type)
        self._folded_names.sort()
        entries = [*self.variables.values(), *self._member_entries.values()]
        self.positions = {entry: position for position, entry in enumerate(entries)}

    def _add_member(self, owner: str, name: str, role: Role, item_type: str) -> None:
        if 0 < len(name) <= _MAX_NAME_LENGTH:
            if not (entry := self._member_entries.get((name, role))):
                entry = self._member_entries[name, role] = self._add_entry(Entry(name, role, "", item_type, []))
            entry.owners.append(owner)
            self.members.setdefault(owner, []).append(entry)

    def _add_entry(self, entry: Entry) -> Entry:
        keys = compute_name_keys(entry.name)
        self.by_stem[keys.stem].append(entry)
        self._folded_names.append(keys.folded)
        if not entry.name.startswith("__"):
            for stem in keys.part_stems:
                self.by_part_stem[stem].append(entry)
            for word, bucket in keys.approximate_keys:
                self._words_by_bucket[bucket][word] = None
        return entry

    def has_longer_name(self, prefix: str) -> bool:
        """Whether the folded form of a name extends `prefix`."""
        index = bisect_left(self._folded_names, prefix + "\0")
        return index < len(self._folded_names) and self._folded_names[index].startswith(prefix)

    def find_similar_words(self, word: str) -> list[str]:
        """The words of names, and the folded names, that `word` matches approximately."""
        similar_words = []
        for bucket in _list_buckets(word):
            if candidates := self._words_by_bucket.get(bucket):
                similar_words += [
                    candidate
                    for candidate in islice(candidates, _MAX_COMPARISONS)
                    if is_approximate_match(word, candidate)
                ]
        return similar_words


@lru_cache(maxsize=8)
def index_context(context: Context) -> ContextIndex:
    return ContextIndex(context)
