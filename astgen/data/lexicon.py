"""Resolves the rows of a lexicon to the values, constructors and fields of a grammar."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from astgen.augmentation.english import stem_word
from astgen.augmentation.lexicon_groups import GroupedEntry
from astgen.data.examples import BadRows
from astgen.data.lexicon_rows import LexiconRow, LexiconSource, read_lexicon_rows
from astgen.grammar import Constructor, Field, Tree, get_items
from astgen.languages import Language
from astgen.languages.list_order import normalize_name
from astgen.languages.symbols import LexiconEntry, split_identifier

_WRAPPER = re.compile(r"([^\W\d]\w*)\s*\(([^()]+)\)")
_MIN_EVIDENCE = 0.5  # the fraction of a field's distinct training values that a group must list
_GENERIC_NAMES = frozenset(
    (stem_word(word),) for word in ("type", "name", "value", "item", "kind", "list", "symbol", "constant")
)


class _Group(NamedTuple):
    """Rows whose values belong to the same fields."""

    name: str
    value_count: int  # in each row
    is_required: bool  # whether the name must match a field; that of a file need not


def read_lexicon(
    source: LexiconSource, language: Language, trees: Iterable[Tree], bad_rows: BadRows
) -> list[LexiconEntry]:
    """Reads a lexicon, and finds the fields that each of its values belongs to.

    A row's group is its `field`, the name in a value such as `topping(OLIVES)`, or the name of its file. A group
    belongs to the fields with a matching name, and to those whose values in `trees` it lists.

    Args:
        source: A file, a directory or a list of files; rows with `text`, `code` and optionally `field`; a mapping
            from phrase to value; or a mapping from field to such a mapping or to a list of values.
        language: The language of the values.
        trees: The training trees.
        bad_rows: Receives the rows that cannot be read or that fit no field.

    Returns:
        One entry for each value of each row.

    Raises:
        DataError: `source` is unreadable or empty.
    """
    rows = read_lexicon_rows(source, bad_rows)
    index = _FieldIndex(language, trees)
    has_one_file = len({row.file_stem for row in rows}) == 1
    groups: dict[_Group, list[tuple[LexiconRow, list[str]]]] = defaultdict(list)
    for row in rows:
        name, values = row.field, [row.code]
        if (wrapper := _WRAPPER.fullmatch(row.code)) and not index.is_known_value(row.code):
            name, values = name or wrapper[1], [value.strip().strip("\"'") for value in wrapper[2].split(",")]
        # A single file may mix the values of several fields, so it is a group only if it has a field's name.
        is_field_name = get_name_key(row.file_stem) not in _GENERIC_NAMES and index.match_name(row.file_stem)
        stem = row.file_stem if is_field_name or not has_one_file else ""
        groups[_Group(name or stem, len(values), bool(name))].append((row, values))
    named_fields = {field for group in groups for field in index.match_name(group.name)}

    entries: dict[LexiconEntry, None] = {}
    for group, members in groups.items():
        layouts = index.match_constructors(group.name, group.value_count) if group.value_count > 1 else []
        fields = index.find_fields(group.name, [" ".join(values) for _, values in members], named_fields)
        for row, values in members:
            row_entries = index.resolve_values(row.phrase, values, layouts)
            if not row_entries and (fields or not group.is_required):
                row_entries = index.resolve_value(row.phrase, " ".join(values), fields, group.name)
            if not row_entries and not fields and not row.field:  # the parentheses may be part of the value
                row_entries = index.resolve_value(row.phrase, row.code, [])
            if not row_entries:
                bad_rows.add_error(row.origin, _describe_mismatch(row, group, list(chain(fields, *layouts))))
            for entry in row_entries:
                entry.group = group.name
                entries[entry] = None
    return list(entries)


def get_name_key(name: str) -> tuple[str, ...]:
    """Returns the stems of the words of `name`."""
    return tuple(map(stem_word, split_identifier(name)))


def _describe_mismatch(row: LexiconRow, group: _Group, fields: Sequence[str]) -> str:
    if fields:
        return f"{row.code!r} is not a value of {' or '.join(fields)}"
    if group.is_required:
        return f"{group.name!r} names no field of the grammar, and no training pair has a value such as {row.code!r}"
    return f"{row.code!r} is neither a constructor nor a value of any field of the grammar"


class _FieldIndex:
    """The fields that hold a primitive value or a constructor without fields, by name and by training value."""

    def __init__(self, language: Language, trees: Iterable[Tree]) -> None:
        self._language, self._grammar = language, language.grammar
        self._fields: dict[str, Field] = {}
        self._constants: dict[str, dict[str, str]] = {}  # for each type, the constructor with each normalized name
        for type_name, members in self._grammar.types.items():
            self._constants[type_name] = {
                normalize_name(name): member.name
                for member in members
                if not member.fields
                for name in reversed(self._list_names(member.name))
            }
        for constructor in self._grammar.constructors.values():
            for field in constructor.fields:
                if self._constants.get(field.type, True):
                    self._fields[f"{constructor.name}.{field.name}"] = field
        self._fields_by_name: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for constructor in self._grammar.constructors.values():
            self._index_names(constructor)
        self._values: dict[str, set[str]] = defaultdict(set)  # the training values and constructors of each field
        for tree in trees:
            for node in tree.nodes():
                self._index_values(node)

    def _list_names(self, symbol: str) -> list[str]:
        description = self._language.describe_symbol(symbol)
        return [name for name in (description.name, symbol.rpartition(".")[2], description.description) if name]

    def _iter_leaf_fields(self, constructor: str, field: Field, max_depth: int = 3) -> Iterator[str]:
        """Yields the field itself, or the field of the constructors that wrap its value."""
        if (key := f"{constructor}.{field.name}") in self._fields:
            yield key
        wrappers = [member for member in self._grammar.types.get(field.type, ()) if len(member.fields) == 1]
        if len(wrappers) == 1 and max_depth:
            yield from self._iter_leaf_fields(wrappers[0].name, wrappers[0].fields[0], max_depth - 1)

    def _index_names(self, constructor: Constructor) -> None:
        for field in constructor.fields:
            key = f"{constructor.name}.{field.name}"
            names = [key, field.type, *self._list_names(key)]
            if len(constructor.fields) == 1:
                names += self._list_names(constructor.name)
            for name in names:
                self._fields_by_name[get_name_key(name)] |= dict.fromkeys(
                    self._iter_leaf_fields(constructor.name, field)
                )

    def _index_values(self, node: Tree) -> None:
        for field, child in zip(self._grammar.constructors[node.constructor].fields, node.children, strict=True):
            for item in get_items(child):
                if isinstance(item, str) or not item.children:
                    self._values[f"{node.constructor}.{field.name}"].add(
                        item if isinstance(item, str) else item.constructor
                    )

    def is_known_value(self, value: str) -> bool:
        return any(value in values for values in self._values.values())

    def match_name(self, name: str) -> list[str]:
        """Returns the fields that are called `name`, ignoring case, separators and plurals."""
        if name in self._fields:
            return [name]
        text = "".join(get_name_key(name))
        matches = (fields for key, fields in self._fields_by_name.items() if text and "".join(key) == text)
        return list(dict.fromkeys(field for fields in matches for field in fields))

    def match_constructors(self, name: str, value_count: int) -> list[list[str]]:
        """Returns the fields of each constructor with `value_count` fields, those that are called `name` first."""
        constructors = [item for item in self._grammar.constructors.values() if len(item.fields) == value_count]
        words = set(get_name_key(name))
        layouts = (
            [next(self._iter_leaf_fields(constructor.name, field), "") for field in constructor.fields]
            for constructor in constructors
            if any(words & set(get_name_key(other)) for other in (constructor.name, constructor.type))
        )
        return [layout for layout in layouts if all(layout)]

    def find_fields(self, name: str, values: Sequence[str], named_fields: set[str]) -> list[str]:
        """Returns the fields of a group. Only its name gives it one of `named_fields`, which some group names."""
        if not name:
            return []
        fields = self.match_name(name)
        for key, training_values in self._values.items():
            listed_values = training_values & {self._convert_value(key, value, name) for value in values}
            if key not in named_fields and len(listed_values) >= _MIN_EVIDENCE * len(training_values):
                fields.append(key)
        if fields:
            return fields
        words = {word for word in get_name_key(name) if (word,) not in _GENERIC_NAMES}
        similar_fields = (keys for other, keys in self._fields_by_name.items() if words & set(other))
        fields = list(dict.fromkeys(key for keys in similar_fields for key in keys if key not in named_fields))
        # In a generic grammar, the values of all arguments share one field.
        return fields or [key for key, known_values in self._values.items() if not known_values.isdisjoint(values)]

    def _convert_value(self, key: str, value: str, group: str = "") -> str | None:
        """Returns the primitive value or the constructor that `value` denotes in the field `key`, or None."""
        type_name = self._fields[key].type
        if (constants := self._constants.get(type_name)) is not None:
            return constants.get(normalize_name(value)) or constants.get(normalize_name(group + value))
        primitive = self._language.system.constraints.primitives.get(type_name)
        return value if primitive is None or primitive.admits(value) else None

    def resolve_value(self, phrase: str, value: str, fields: Sequence[str], group: str = "") -> list[GroupedEntry]:
        """Returns the entries for `value` in `fields`, or in any field if `fields` is empty."""
        fields_by_target: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for key in fields or self._fields:
            if (target := self._convert_value(key, value, group)) is not None:
                fields_by_target[target, self._fields[key].type in self._constants].append(key)
        if not fields and (value, False) in fields_by_target:
            # A value that only resembles a constructor's name, such as `add` for `Add`, is primitive.
            fields_by_target = {key: [] for key in ((value, False), (value, True)) if key in fields_by_target}
        return [
            GroupedEntry(phrase, target, tuple(keys) if fields else (), is_constructor)
            for (target, is_constructor), keys in fields_by_target.items()
        ]

    def resolve_values(self, phrase: str, values: Sequence[str], layouts: list[list[str]]) -> list[GroupedEntry]:
        """Returns an entry for each of `values`, in each of `layouts` whose fields admit them all."""
        entries = []
        for layout in layouts:
            field_entries = [
                self.resolve_value(phrase, value, [key]) for value, key in zip(values, layout, strict=True)
            ]
            if all(field_entries):
                entries += [entry for [entry] in field_entries]
        return entries
