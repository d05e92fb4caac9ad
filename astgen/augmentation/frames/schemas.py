"""Random tables: a schema of tables.toml, recombined and relabelled, or meaningless columns."""

import re
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any, NamedTuple

from astgen.augmentation.frames.templates import expand_template, read_data_file, sample_item
from astgen.context.records import DtypeKind, Symbol

_DTYPES: dict[str, tuple[DtypeKind, ...]] = {
    "int": ("int", "int", "int", "float"),
    "float": ("float", "float", "float", "int"),
    "year": ("int",),
    "id": ("int",),
    "cat": ("str",),
    "text": ("str",),
    "date": ("datetime", "datetime", "str"),
    "flag": ("bool", "int"),
}
_LABEL_STYLES = ("snake",) * 7 + ("title",) * 3 + ("pascal",) * 3 + ("camel", "upper", "lower", "sentence", "joined")
_GENERIC_KINDS = ("int", "int", "int", "float", "float", "cat", "cat", "cat", "text")


@dataclass(frozen=True, slots=True)
class ColumnSpec:
    """An entry of columns.toml. Each `str` field but `kind` is a phrase template, or empty."""

    kind: str
    names: tuple[str, ...]
    abbreviations: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    minimum: int = 0
    maximum: int = 100
    more: str = ""  # the comparative for larger values: "older"
    less: str = ""
    verb: str = ""  # links a row to a value: "released", "from"
    unit: str = ""


class Column(NamedTuple):
    label: str
    words: str  # the label as lowercase words
    name: str  # the part of the label that identifies the column, unabbreviated
    dtype: DtypeKind
    spec: ColumnSpec


class Table(NamedTuple):
    row_noun: str  # empty if the columns are meaningless
    columns: list[Column]


def pluralize_noun(noun: str) -> str:
    """Returns the plural of `noun`, or `noun` if it is already plural."""
    if noun.endswith(("ss", "us", "ch", "sh", "x")):
        return f"{noun}es"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return f"{noun[:-1]}ies"
    return "people" if noun == "person" else noun.removesuffix("s") + "s"


def build_frame_symbol(columns: list[Column]) -> Symbol:
    """Returns the context's description of a data frame with `columns`."""
    return Symbol("pandas.DataFrame", columns={column.label: column.dtype for column in columns})


def sample_table(rng: Random, generic_probability: float = 0.25) -> Table:
    """Samples a table, whose columns are meaningless with probability `generic_probability`."""
    if rng.random() < generic_probability:
        return Table("", _sample_generic_columns(rng))
    row_nouns, schema = sample_item(rng, _read_schemas())
    row_noun, style = sample_item(rng, row_nouns), sample_item(rng, _LABEL_STYLES)
    specs = [spec for spec in schema if rng.random() < 0.85]
    for _ in range(sample_item(rng, (0, 0, 0, 1, 1, 2, 3, 6))):
        specs.insert(int(rng.random() * (len(specs) + 1)), sample_item(rng, _list_column_specs()))
    if rng.random() < 0.3:
        rng.shuffle(specs)
    columns, reserved_names = [], set[str]()
    for spec in specs:
        if reserved_names.isdisjoint(spec.names + spec.abbreviations):
            column = _sample_column(rng, spec, row_noun, style)
            if column.words not in reserved_names:
                reserved_names.update(spec.names, spec.abbreviations, [column.words])
                columns.append(column)
    return Table(row_noun, columns)


@cache
def format_label(words: str, style: str) -> str:
    """Returns `words` in the label style `style`."""
    match style:
        case "snake":
            return words.replace(" ", "_")
        case "title":
            return re.sub(r"\bId\b", "ID", words.title())
        case "pascal":
            return words.title().replace(" ", "")
        case "camel":
            return words[0] + words.title().replace(" ", "")[1:]
        case "upper":
            return words.upper().replace(" ", "_")
        case "sentence":
            return words.capitalize()
        case "joined":
            return words.title().replace(" ", "_")
    return words


def sample_random_word(rng: Random) -> str:
    """Returns a pronounceable word that has no meaning."""
    return expand_template("<syllable><syllable>[<syllable>]", rng)


def _sample_column(rng: Random, spec: ColumnSpec, row_noun: str, style: str) -> Column:
    words = name = spec.names[0] if rng.random() < 0.5 else sample_item(rng, spec.names)
    draw, suffix = rng.random(), ""
    if draw < 0.2 and spec.abbreviations:
        words = sample_item(rng, spec.abbreviations)
    elif 0.2 < draw < 0.45 and spec.unit:
        unit = expand_template(spec.unit, rng)
        words, suffix = (name, f" ({unit})") if style in ("title", "sentence") else (f"{name} {unit}", "")
    elif draw > (0.6 if name in ("id", "name", "type") else 0.88) and " " not in name and name != row_noun:
        words = expand_template(f"<{spec.kind}_label>", rng).replace("$name", name).replace("$row", row_noun)
    return Column(format_label(words, style) + suffix, words, name, sample_item(rng, _DTYPES[spec.kind]), spec)


def _sample_generic_columns(rng: Random) -> list[Column]:
    data = read_data_file("tables")["generic"]
    column_count, draw = rng.randint(3, 8), rng.random()
    if draw < 0.55:
        labels = sample_item(rng, data["labels"]).split()[:column_count]
    elif draw < 0.75:
        labels = [sample_random_word(rng) for _ in range(column_count)]
    else:
        labels = [sample_item(rng, _list_column_specs()).names[-1].split()[-1] for _ in range(column_count)]
    style = sample_item(rng, _LABEL_STYLES) if draw >= 0.55 else ""
    columns = []
    for label in dict.fromkeys(labels):
        kind = sample_item(rng, _GENERIC_KINDS) if rng.random() < 0.93 else sample_item(rng, ("date", "flag"))
        values = tuple(sample_item(rng, data["values"]).split())
        spec = ColumnSpec(kind, (label,), values=values, maximum=sample_item(rng, (5, 10, 10, 60, 100, 1000)))
        columns.append(Column(format_label(label, style), label, label, sample_item(rng, _DTYPES[kind]), spec))
    return columns


def _parse_column_spec(kind: str, name: str, entry: dict[str, Any]) -> ColumnSpec:
    def split_field(key: str) -> tuple[str, ...]:
        return tuple(filter(None, entry.get(key, "").split("|")))

    minimum, maximum = entry.get("range", (1980, 2025) if kind == "year" else (1, 500))
    spec = ColumnSpec(kind, (name.replace("_", " "), *split_field("also")), split_field("short"), split_field("values"))
    templates = {key: entry[key] for key in ("more", "less", "verb", "unit") if key in entry}
    return replace(spec, minimum=minimum, maximum=maximum, **templates)


@cache
def _read_column_specs() -> dict[str, ColumnSpec]:
    return {
        name: _parse_column_spec(kind, name, entry)
        for kind, entries in read_data_file("columns").items()
        for name, entry in entries.items()
    }


@cache
def _list_column_specs() -> list[ColumnSpec]:
    return list(_read_column_specs().values())


@cache
def _read_schemas() -> list[tuple[list[str], list[ColumnSpec]]]:
    specs = _read_column_specs()
    return [
        (row_nouns.split("-"), [specs[name] for name in names.split()])
        for row_nouns, names in read_data_file("tables")["tables"].items()
    ]
