"""The context of a request: its frames, the variables that it reads, and distractors."""

import re

from astgen.augmentation.frames.schemas import build_frame_symbol, sample_table
from astgen.augmentation.frames.slots import sample_column
from astgen.augmentation.frames.state import RequestState, Slot
from astgen.augmentation.frames.templates import UnsatisfiableError, read_data_file, sample_item
from astgen.context.records import Context, Symbol

_MODULES = {"pd": "pandas", "np": "numpy", "plt": "matplotlib.pyplot"}


def add_second_frame(state: RequestState, slot_names: tuple[str, ...]) -> dict[str, Slot]:
    """Adds a frame to `state`, and returns the slots `other`, `shared` and `foreign` that `slot_names` has.

    With `shared`, the frames have that key column in common. With `foreign` too, the second frame has another label for
    it. With neither, the frames have the same columns.
    """
    if not state.is_frame_named:
        raise UnsatisfiableError("a request on two frames must name both")
    table, slots = state.table, {}
    columns = table.columns
    if "shared" in slot_names:
        key = sample_column(state, "group", [])
        slots["shared"] = state.bind_column(key)
        table = sample_table(state.rng)
        labels = {column.label for column in columns}
        if "foreign" in slot_names:
            key = key._replace(label=state.expand_phrase("<foreign_label>"))
            key = key._replace(words=key.label, name=key.label)
            if key.label in labels:
                raise UnsatisfiableError(f"both frames have the label {key.label!r}")
            slots["foreign"] = state.bind_column(key)
        columns = [key, *(column for column in table.columns[:4] if column.label not in {*labels, key.label})]
    is_numbered = state.frame[-1].isdigit() or state.rng.random() < 0.2
    name = state.sample_name(state.frame) if is_numbered else state.sample_frame_name(table)
    state.other_frames[name] = columns
    return slots | {"other": Slot(name)}


def build_context(state: RequestState, text: str, code: str) -> Context:
    """Returns the context for the request `text`, whose answer is `code`. Distractors never make `text` ambiguous."""
    rng = state.rng
    symbols = {state.frame: build_frame_symbol(state.table.columns)}
    symbols[state.frame] = _vary_dtypes(state, symbols[state.frame], code)
    symbols |= {name: build_frame_symbol(columns) for name, columns in state.other_frames.items()}
    symbols |= {name: symbol for name, symbol in state.variables.items() if re.search(rf"\b{name}\b", code)}
    distractors: dict[str, Symbol] = {}
    used_names = {name for column in state.used_columns if repr(column.label) in code for name in column.spec.names}
    for _ in range(sample_item(rng, (0, 0, 0, 0, 0, 1, 1, 2))):
        if state.is_frame_named and rng.random() < 0.4:
            distractors[state.sample_name("<frame_name>|<frame_result_name>")] = symbols[state.frame]
        elif state.is_frame_named or (used_names and state.table.row_noun):
            table = sample_table(rng, generic_probability=0.1)
            is_distinct = all(used_names.isdisjoint(column.spec.names) for column in table.columns)
            if state.is_frame_named or is_distinct:
                distractors[state.sample_frame_name(table)] = build_frame_symbol(table.columns)
    for _ in range(sample_item(rng, (0, 0, 0, 0, 1, 2, 3, 5))):
        entry = sample_item(rng, read_data_file("tables")["distractors"])
        distractors[state.sample_name(entry["names"])] = Symbol(entry["type"], entry.get("item_type", ""))
    if distractors:
        words = set(re.findall(r"\w+", text.lower()))
        symbols |= {name: symbol for name, symbol in distractors.items() if name.lower() not in words}
    if rng.random() < 0.2:
        symbols |= {name: Symbol("module", module=module) for name, module in _MODULES.items() if rng.random() < 0.7}
    items = list(symbols.items())
    rng.shuffle(items)
    return Context(dict(items))


def _vary_dtypes(state: RequestState, symbol: Symbol, code: str) -> Symbol:
    """Returns `symbol`, sometimes with unknown or categorical dtypes, where `code` does not depend on them."""
    draw, columns = state.rng.random(), state.table.columns
    if draw < 0.06 and not any(column.spec.kind in ("date", "flag") for column in state.used_columns):
        return build_frame_symbol([column._replace(dtype="") for column in columns])
    if draw > 0.92 and not re.search(r"] = |replace|fillna| \+ ", code):
        return build_frame_symbol(
            [column._replace(dtype="category") if column.spec.kind == "cat" else column for column in columns]
        )
    return symbol
