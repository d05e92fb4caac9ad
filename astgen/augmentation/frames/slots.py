"""Random columns and literals for the slots of a rule."""

from collections.abc import Callable

from astgen.augmentation.frames.schemas import Column, ColumnSpec, format_label, sample_random_word
from astgen.augmentation.frames.state import RequestState, Slot, Value
from astgen.augmentation.frames.templates import UnsatisfiableError, read_data_file, sample_item
from astgen.encoding.spellings import NUMBER_WORDS

# By slot kind: the kinds of column that can fill it.
COLUMN_KINDS = {
    "col": ("int", "float", "year", "id", "cat", "text", "date", "flag"),
    "num": ("int", "float"),
    "real": ("int", "float"),
    "int": ("int", "id"),
    "number": ("int", "float", "year", "id"),
    "ordered": ("int", "float", "year", "date"),
    "discrete": ("int", "year", "id", "cat", "text"),
    "cat": ("cat",),
    "key": ("cat", "year", "flag"),
    "group": ("cat", "year", "text", "id"),
    "text": ("text",),
    "str": ("cat", "text"),
    "date": ("date",),
    "time": ("date",),
    "year": ("year",),
    "bool": ("flag",),
    "bit": ("flag",),
}
_REQUIRED_DTYPES = {"time": "datetime", "real": "float", "bool": "bool", "bit": "int"}
# By slot kind: the slot kind of the items, and the possible lengths.
LIST_KINDS = {
    "cols": ("col", (2, 2, 2, 3, 3, 4)),
    "nums": ("num", (2, 2, 3)),
    "subset": ("col", (1, 1, 1, 2, 2, 3)),
    "labels": ("col", (1, 1, 1, 2, 2, 3)),
    "keys": ("key", (1, 1, 1, 1, 2)),
}


def sample_column(state: RequestState, kind: str, excluded: list[Column]) -> Column:
    """Samples a column for a slot of `kind` and appends it to `excluded`, the columns that the step already has."""
    kinds, dtype = COLUMN_KINDS[kind], _REQUIRED_DTYPES.get(kind)
    if kind == "key" and state.rng.random() < (0.1 if state.table.row_noun else 0.4):
        kinds = COLUMN_KINDS["discrete"]
    candidates = [
        column
        for column in state.columns
        if column.spec.kind in kinds or (kind == "key" and column.spec.kind == "int" and column.spec.maximum < 25)
        if dtype in (None, column.dtype) and column not in excluded
    ]
    if not candidates:
        raise UnsatisfiableError(f"no column is left for a slot of kind {kind!r}")
    if state.preferred_column in candidates:
        column, state.preferred_column = state.preferred_column, None
    else:
        unused = [column for column in candidates if column not in state.used_columns]
        column = sample_item(state.rng, unused if unused and state.rng.random() < 0.9 else candidates)
    excluded.append(column)
    return column


def bind_column_list(state: RequestState, kind: str, excluded: list[Column]) -> Slot:
    """Returns a slot of several columns. A single column is in a list only for the kind `subset`."""
    item_kind, lengths = LIST_KINDS[kind]
    columns = tuple(sample_column(state, item_kind, excluded) for _ in range(sample_item(state.rng, lengths)))
    if len(columns) == 1:
        slot = state.bind_column(columns[0])
        return slot._replace(code=f"[{slot.code}]") if kind == "subset" else slot
    if state.uses_variables and state.rng.random() < 0.6:
        name = state.define_variable("<labels_variable>", [column.label for column in columns])
        return Slot(name, state.expand_phrase("<labels_mention>").replace("$name", name), columns)
    code = f"[{', '.join(state.bind_column(column).code for column in columns)}]"
    if state.is_formal and state.rng.random() < 0.12:
        return Slot(code, code, columns)
    return Slot(code, state.format_list([state.format_column(column, "bare") for column in columns]), columns)


def bind_column_value(state: RequestState, column: Column, form: str, previous: list[Value]) -> Slot:
    """Returns a slot for values of `column`.

    Args:
        state: The request's state.
        column: The column.
        form: `value`, `values` (a list), or `part`, `prefix` or `suffix` of a string value.
        previous: The values that the step already has for `column`. New values are appended. They differ from the
            previous ones, and numbers and dates are larger.
    """
    rng = state.rng
    if form == "values":
        values = [_sample_value(state, column, previous) for _ in range(sample_item(rng, (2, 2, 3, 3, 4)))]
        if (state.uses_variables and rng.random() < 0.8) or (state.has_context and rng.random() < 0.05):
            name = state.define_variable("<values_variable>", values)
            return Slot(name, state.expand_phrase("|the list |list |the values in ") + name)
        slots = [state.bind_value(value) for value in values]
        code = f"[{', '.join(slot.code for slot in slots)}]"
        texts = [slot.text for slot in slots]
        if rng.random() < 0.35:
            return Slot(code, sample_item(rng, (code, f"[{', '.join(texts)}]", f"({', '.join(texts)})")))
        return Slot(code, state.format_list(texts, sample_item(rng, ("or", "or", "and"))))
    value = _sample_value(state, column, previous)
    if form != "value":
        word, length = str(value).split()[-1 if form == "suffix" else 0], sample_item(rng, (1, 1, 2, 3, 20, 20))
        value = word[-length:] if form == "suffix" else word[: length if form == "prefix" else length + 2]
    slot = state.bind_value(value)
    if column.spec.kind in ("int", "float") and slot.text == repr(value) and float(value) > 0:
        return slot._replace(text=_format_quantity(state, column, float(value), slot.text))
    return slot


def _format_quantity(state: RequestState, column: Column, value: float, digits: str) -> str:
    """Returns `digits`, sometimes with thousands separators, a scale word, or the unit of `column`."""
    rng, text = state.rng, digits
    if rng.random() > (0.2 if state.is_formal else 0.6):
        return digits
    if digits.isdigit() and value >= 1000 and rng.random() < 0.6:
        text = f"{int(value):,}"
        if value % 100_000 == 0 and value >= 1_000_000:
            text = f"{value / 1_000_000:g} million"
        elif value % 1000 == 0 and value < 1_000_000 and rng.random() < 0.5:
            text = f"{value / 1000:g}k"
    if not column.spec.unit or rng.random() < 0.2:
        return text
    unit = state.expand_phrase(column.spec.unit)
    default_template = "$value $unit|$value$unit" if text[-1].isdigit() else "$value $unit"
    template = read_data_file("lexicon")["units"].get(unit, default_template)
    return state.expand_phrase(template).replace("$value", text).replace("$unit", unit)


def bind_new_column(state: RequestState, kind: str = "float") -> Slot:
    """Returns a slot for the label of a column that does not exist yet."""
    rng = state.rng
    words = state.expand_phrase("<new_label>") if rng.random() < 0.93 else sample_random_word(rng)
    source = sample_item(rng, state.used_columns or state.columns)
    words = words.replace("$name", source.words.lower())
    label = format_label(words, sample_item(rng, ("snake",) * 6 + ("pascal", "pascal", "title", "camel")))
    if any(label.lower() == column.label.lower() for column in state.table.columns + state.columns):
        raise UnsatisfiableError(f"the label {label!r} exists")
    column = Column(label, label, label, "float", ColumnSpec(kind, (label,)))
    if state.uses_variables:
        slot = state.bind_column(column)
        return slot._replace(text=slot.code)
    is_quoted = " " in label or rng.random() < (0.8 if state.is_formal else 0.3)
    return Slot(repr(label), f"{state.quote}{label}{state.quote}" if is_quoted else label, (column,))


def _sample_value(state: RequestState, column: Column, previous: list[Value]) -> Value:
    rng, spec = state.rng, column.spec
    value: Value
    if spec.kind in ("cat", "text"):
        values = spec.values
        if state.is_formal and rng.random() < 0.12:  # an informal request can imply the column by its value
            values = tuple(sample_item(rng, list(read_data_file("columns")["cat"].values()))["values"].split("|"))
        remaining = [value for value in values if value not in previous]
        value = sample_item(rng, remaining) if remaining and rng.random() < 0.96 else sample_random_word(rng).title()
        if not state.is_formal and rng.random() < 0.15:
            value = value.lower()
    elif spec.kind == "date":
        year = int(str(previous[-1])[:4]) + 1 if previous else rng.randint(2005, 2026)
        value = f"{year}-{rng.randint(1, 12):02}-{sample_item(rng, (1, 1, 15, rng.randint(1, 28))):02}"
    elif spec.kind == "flag":
        value = len(previous) % 2
    else:
        value = _sample_number(state, column, float(previous[-1]) if previous else None)
    previous.append(value)
    return value


def _sample_number(state: RequestState, column: Column, lower_bound: float | None) -> int | float:
    rng, spec = state.rng, column.spec
    span = spec.maximum - spec.minimum
    number = spec.minimum + rng.random() * span if lower_bound is None else lower_bound + rng.random() * span / 3
    value: int | float
    if spec.kind == "float" and (span <= 1 or rng.random() < (0.5 if span <= 10 else 0.06)):
        value = round(number, sample_item(rng, (1, 1, 2)))
    elif spec.kind not in ("year", "id") and rng.random() < 0.7:
        value = int(float(f"{number:.{sample_item(rng, (1, 1, 2))}g}"))
    else:
        value = round(number)
    if lower_bound is None:
        return sample_item(rng, (0, 0, 1, -1)) if spec.kind != "year" and rng.random() < 0.06 else value
    return value if value > lower_bound else int(lower_bound) + sample_item(rng, (1, 2, 5, 10))


def _bind_count(state: RequestState) -> Slot:
    count = sample_item(state.rng, (2, 3, 3, 3, 4, 5, 5, 5, 6, 7, 8, 10, 10, 10, 12, 15, 20, 25, 30, 50, 100))
    if count <= 10 and state.rng.random() < 0.15:
        return Slot(str(count), NUMBER_WORDS[count])
    if state.uses_variables and state.rng.random() < 0.6:
        name = state.define_variable("<count_variable>", count)
        return Slot(name, name)
    return Slot(str(count), str(count))


def _bind_alias(state: RequestState) -> Slot:
    name = state.sample_name("<alias>")
    return Slot(name, state.quote_name(name))


def _create_number_binder(*numbers: int | float) -> Callable[[RequestState], Slot]:
    def bind_number(state: RequestState) -> Slot:
        number = repr(sample_item(state.rng, numbers))
        return Slot(number, number)

    return bind_number


def _create_string_binder(template: str) -> Callable[[RequestState], Slot]:
    return lambda state: state.bind_value(state.expand_phrase(template))


# By slot kind: the function that samples a literal.
LITERAL_BINDERS: dict[str, Callable[[RequestState], Slot]] = {
    "n": _bind_count,
    "new": bind_new_column,
    "alias": _bind_alias,
    "small": _create_number_binder(1, 2, 2, 2, 3),
    "start": _create_number_binder(1, 2, 3, 4, 5),
    "stop": _create_number_binder(6, 7, 8, 9, 10, 15, 20),
    "factor": _create_number_binder(2, 2, 3, 4, 5, 10, 10, 12, 60, 100, 100, 1000, 0.5, 1.1, 0.9, 2.5, 1.05),
    "fraction": _create_number_binder(0.1, 0.2, 0.25, 0.3, 0.5, 0.75, 0.8, 0.9, 0.95),
    "fill": _create_number_binder(0, 0, 0, 0, 1, -1, 5, 10, 99, 100, -999),
    "calendar": _create_number_binder(*range(1995, 2028)),
    "word": _create_string_binder("<placeholder_value>"),
    "tag": _create_string_binder("<tag_value>"),
    "sep": _create_string_binder("-|_|,|;|/|:|, | |@"),
    "symbol": _create_string_binder("$|%|,|-|#|_|*|kg|USD"),
    "csv": _create_string_binder("<file_stem>.csv"),
    "xlsx": _create_string_binder("<file_stem>.xlsx"),
    "json": _create_string_binder("<file_stem>.json"),
}
