"""The state of one request: its table, its writing style, and how it mentions columns and values."""

import keyword
import re
from random import Random
from typing import NamedTuple

from astgen.augmentation.frames.schemas import Column, Table, pluralize_noun, sample_random_word, sample_table
from astgen.augmentation.frames.templates import UnsatisfiableError, expand_template, sample_item
from astgen.augmentation.idiom_noise import add_typo
from astgen.context.records import Symbol

type Value = str | int | float

_NO_CONTEXT_PROBABILITY = 0.17
_SUPERLATIVES = {"more": "most", "less": "least", "better": "best", "worse": "worst"}
_RESERVED_NAMES = frozenset([*keyword.kwlist, "pd", "np", "len", "list", "str", "int", "dict", "x", "set", "round"])


class Slot(NamedTuple):
    """A slot's code and text. The text of a single column is sampled at each mention instead."""

    code: str
    text: str = ""
    columns: tuple[Column, ...] = ()


class RequestState:
    """Holds the choices that all clauses of a request share."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.has_context = rng.random() >= _NO_CONTEXT_PROBABILITY
        self.table = sample_table(rng)
        if not self.has_context:
            self.table = Table(self.table.row_noun, [_assume_dtype(column) for column in self.table.columns])
        self.columns = list(self.table.columns)  # those that the next step can read
        self.used_columns: list[Column] = []
        self.preferred_column: Column | None = None
        self.other_frames: dict[str, list[Column]] = {}
        self.variables: dict[str, Symbol] = {}
        self.variable_values: dict[str, Value | list[Value]] = {}
        self._label_variables: dict[str, str] = {}
        self._assigned_names: set[str] = set()

        # A formal request has exact labels and names its frame, as a task description does.
        self.is_formal = rng.random() < (0.36 if self.table.row_noun else 0.8)
        self.quote = rng.choice("''''''\"\"\"`" if self.is_formal else "''\"")
        self.uses_variables = self.has_context and self.is_formal and rng.random() < 0.16
        self._label_quote_probability = sample_item(rng, (0, 0.6, 1, 1) if self.is_formal else (0,) * 9 + (0.7,))
        self._value_quote_probability = sample_item(rng, (0.3, 1, 1, 1) if self.is_formal else (0, 0, 0, 1))
        self._noun_probability = sample_item(rng, (0.1, 0.5, 0.9) if self.is_formal else (0, 0, 0.05, 0.3))
        self._has_exact_labels = not self.has_context or rng.random() < (0.85 if self.is_formal else 0.2)
        self.is_frame_named = rng.random() < (0.75 if self.is_formal else 0.2)
        # A brief request has one common step, as a notebook user types it.
        self.is_brief = not self.is_formal and rng.random() < 0.45
        if self.is_brief:
            self.is_frame_named = rng.random() < 0.08
            self._label_quote_probability = 0
        self.frame = "df"
        if self.has_context or self.is_frame_named:
            self.frame = self.sample_frame_name(self.table)
        self._assigned_names.update([self.frame], [column.label for column in self.columns])

    def expand_phrase(self, template: str) -> str:
        """Samples a phrase from `template`, leaving its slots in the text."""
        return expand_template(template, self.rng)

    def sample_frame_name(self, table: Table) -> str:
        """Returns an unused variable name for `table`."""
        if table.row_noun and self.rng.random() < 0.45:
            return self.sample_name("<topic_frame_name>", table.row_noun)
        return self.sample_name("<frame_name>")

    def sample_name(self, template: str, noun: str = "") -> str:
        """Reserves and returns an identifier from `template`, in which `$row` and `$rows` stand for `noun`."""
        name = sample_random_word(self.rng) if self.rng.random() < 0.03 else self.expand_phrase(template)
        name = name.replace("$rows", pluralize_noun(noun)).replace("$row", noun).replace(" ", "_")
        while name in self._assigned_names or name in _RESERVED_NAMES:
            name = f"{name[:-1]}{int(name[-1]) + 1}" if name[-1].isdigit() else f"{name}2"
        self._assigned_names.add(name)
        return name

    def define_variable(self, template: str, value: Value | list[Value]) -> str:
        """Adds a variable that holds `value` to the context, and returns its name, which comes from `template`."""
        name = self.sample_name(template)
        item_type = type(value[0]).__name__ if isinstance(value, list) else ""
        self.variables[name], self.variable_values[name] = Symbol(type(value).__name__, item_type), value
        return name

    def quote_name(self, name: str) -> str:
        """Returns the mention of the variable `name`."""
        is_quoted = self.rng.random() < self._label_quote_probability * 0.7
        return f"{self.quote}{name}{self.quote}" if is_quoted else name

    def bind_column(self, column: Column) -> Slot:
        """Returns the slot for `column`, whose code is its label or a variable that holds the label."""
        if self.uses_variables and column not in self.used_columns and self.rng.random() < 0.8:
            self._label_variables[column.label] = self.define_variable("<label_variable>", column.label)
        self.used_columns.append(column)
        return Slot(self._label_variables.get(column.label) or repr(column.label), columns=(column,))

    def bind_value(self, value: Value) -> Slot:
        """Returns the slot for the literal `value`, or for a variable that holds it."""
        if self.uses_variables and self.rng.random() < 0.6:
            name = self.define_variable("<str_variable>" if isinstance(value, str) else "<number_variable>", value)
            return Slot(name, self.expand_phrase("|||the value |the given value ") + name)
        if not isinstance(value, str):
            return Slot(repr(value), repr(value))
        is_quoted = self.rng.random() < self._value_quote_probability or not re.fullmatch(r"\w[\w .@/-]*", value)
        is_quoted |= any(value.lower() == column.words.lower() for column in self.columns)
        quote = "'" if self.quote == "`" else self.quote
        return Slot(repr(value), f"{quote}{value}{quote}" if is_quoted else value)

    def format_column(self, column: Column, form: str = "") -> str:
        """Returns a mention of `column`.

        Args:
            column: The column.
            form: `bare` has no "column", `column` usually has it, and `plural` is the plural if the style allows it.
                `more`, `less`, `most`, `least` and `verb` imply the column without naming it.

        Raises:
            UnsatisfiableError: If the column has no such form, or the form needs a context.
        """
        if form in ("more", "less", "most", "least", "verb"):
            return self._format_implied_column(column, form)
        text = self._label_variables.get(column.label) or self._format_label(column, form == "plural")
        if not form and self.is_formal and self.is_frame_named and self.rng.random() < 0.015:
            return f"{self.frame}[{self._label_variables.get(column.label) or repr(column.label)}]"
        if form == "column":
            return self.expand_phrase("<column_mention>").replace("$name", text)
        if not form and self.rng.random() < self._noun_probability:
            return self.expand_phrase("<column_mention>").replace("$name", text)
        return text

    def format_list(self, texts: list[str], conjunction: str = "and") -> str:
        """Joins `texts` as an enumeration."""
        *leading, last = texts
        if not leading:
            return last
        separator = sample_item(
            self.rng, (f" {conjunction} ",) * 5 + (", ", f", {conjunction} " if leading[1:] else ", ")
        )
        return ", ".join(leading) + separator + last

    def format_row_noun(self, is_plural: bool = True) -> str:
        """Returns what the request calls a row, or rows."""
        probability = 0.15 if self.is_formal or not self.has_context else 0.65
        is_specific = self.table.row_noun and self.rng.random() < probability
        noun = self.table.row_noun if is_specific else self.expand_phrase("<row>")
        return pluralize_noun(noun) if is_plural else noun

    def _format_label(self, column: Column, is_plural: bool) -> str:
        rng = self.rng
        if rng.random() < self._label_quote_probability or (not self.has_context and " " in column.label):
            is_exact = self._has_exact_labels or rng.random() < 0.8
            return f"{self.quote}{column.label if is_exact else column.label.lower()}{self.quote}"
        if self._has_exact_labels or (len(column.label) < 3 and rng.random() < 0.8):
            return column.label
        draw = rng.random()
        if draw < 0.1:
            return sample_item(rng, (column.label, column.label.lower(), column.words.title()))
        text = column.words if draw < 0.45 else column.name if draw < 0.88 else sample_item(rng, column.spec.names)
        if draw > 0.8 and " " in text:
            text = self._abbreviate_mention(column, text)
        if rng.random() < 0.03:
            return add_typo(text, rng)
        if is_plural and self.table.row_noun and not text.endswith("ed") and rng.random() < 0.85:
            return pluralize_noun(text)
        return text

    def _abbreviate_mention(self, column: Column, text: str) -> str:
        """Returns a word of `text` that no other column has, or `text`."""
        word = text.split()[-1 if self.rng.random() < 0.7 else 0]
        is_ambiguous = any(word in other.words or word in other.spec.names for other in self.columns if other != column)
        return text if is_ambiguous or len(word) < 4 or word in ("number", "total", "count") else word

    def _format_implied_column(self, column: Column, form: str) -> str:
        spec = column.spec
        template = spec.verb if form == "verb" else spec.more if form in ("more", "most") else spec.less
        if not template or not self.has_context or self.is_formal:
            raise UnsatisfiableError(f"column {column.label!r} has no form {form!r}")
        text = self.expand_phrase(template)
        if form in ("most", "least"):
            adjective, space, remainder = text.partition(" ")
            return _SUPERLATIVES.get(adjective, f"{adjective[:-1]}st") + space + remainder
        return text


def _assume_dtype(column: Column) -> Column:
    """Returns `column` with the dtype that code assumes when there is no context."""
    if column.spec.kind == "date":
        return column._replace(dtype="datetime")
    return column._replace(dtype="bool") if column.spec.kind == "flag" else column
