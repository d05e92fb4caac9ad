"""Rules, each a code template with its phrase templates, and their instantiation for a table."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from astgen.augmentation.frames.schemas import Column
from astgen.augmentation.frames.slots import (
    COLUMN_KINDS,
    LIST_KINDS,
    LITERAL_BINDERS,
    bind_column_list,
    bind_column_value,
    sample_column,
)
from astgen.augmentation.frames.state import RequestState, Slot, Value
from astgen.augmentation.frames.templates import UnsatisfiableError, expand_template, read_data_file, sample_item

_RULE_FILES = ("options", "conditions", "queries", "transforms", "derived_columns", "results")
_CODE_SLOT = re.compile(r"([$@])([a-z]\w*)")
_PHRASE_ATTEMPTS = 6


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule, whose fields datasets/frames/README.md describes."""

    code: str
    say: list[str]
    slot_names: tuple[str, ...]
    weight: int = 1
    gives: str = ""
    subject: str = ""
    implied: list[str] | None = None
    keeps: str = ""
    removes: str = ""
    updates: str = ""
    inplace: bool = False
    final: bool = False
    implies: str = ""


class Step(NamedTuple):
    """An instance of a rule. Its code still has `$INPUT`, and its text `$rows`, `$df` and `$in`."""

    code: str
    text: str
    rule: Rule
    slots: dict[str, Slot]


@cache
def read_rules() -> dict[str, list[Rule]]:
    """Returns the rules by group. Each rule is repeated as many times as its weight."""
    groups: dict[str, list[Rule]] = defaultdict(list)
    for stem in _RULE_FILES:
        for group, entries in read_data_file(stem).items():
            for rule in map(_parse_rule, entries):
                groups[group] += [rule] * rule.weight
    return dict(groups)


def sample_rule(state: RequestState, group: str) -> Rule:
    """Samples a rule of `group` by weight. For a brief request, rules of low weight are less probable still."""
    rules = read_rules()[group]
    rule = sample_item(state.rng, rules)
    return sample_item(state.rng, rules) if state.is_brief and rule.weight == 1 and state.rng.random() < 0.6 else rule


def instantiate_rule(
    state: RequestState,
    rule: Rule,
    bound_slots: Mapping[str, Slot] | None = None,
    *,
    mode: str = "",
    excluded: list[Column] | None = None,
    values: dict[str, list[Value]] | None = None,
) -> Step:
    """Fills the slots of `rule` and samples a phrase.

    Args:
        state: The request's state.
        rule: The rule.
        bound_slots: Slots that the caller has filled.
        mode: The lexicon's mode. In the mode `implied`, the phrase comes from `rule.implied`.
        excluded: Columns that must not be sampled. Sampled columns are appended.
        values: By label, the values that were already sampled for a column. Sampled values are appended.

    Raises:
        UnsatisfiableError: If the table has no columns for the slots, or no phrase applies.
    """
    if rule.implies:
        candidate_count = sum(column.spec.kind == rule.implies for column in state.columns)
        if candidate_count != 1 or not state.has_context or not state.table.row_noun:
            raise UnsatisfiableError(f"the rule {rule.code!r} cannot imply its {rule.implies} column")
    slots = dict(bound_slots or {})
    excluded, values = [] if excluded is None else excluded, {} if values is None else values
    for name in rule.slot_names:
        if name not in slots:
            slots[name] = _bind_slot(state, name, slots, excluded, values)

    def format_code_slot(match: re.Match[str]) -> str:
        sigil, name = match.groups()
        return slots[name].code if sigil == "$" else _format_series(state, slots[name], rule)

    def format_text_slot(name: str, form: str) -> str:
        if name not in slots:
            return state.format_row_noun(name == "items") if name in ("item", "items") else f"${name}"
        slot = slots[name]
        if slot.text and form == "column" and len(slot.columns) > 1 and "columns" not in slot.text:
            return state.expand_phrase("<columns_mention>").replace("$name", slot.text)
        return slot.text if slot.text or not slot.columns else state.format_column(slot.columns[0], form)

    code = _CODE_SLOT.sub(format_code_slot, rule.code.replace("$FRAME", state.frame))
    code = code.replace("(, ", "(")
    templates = rule.implied if mode == "implied" else rule.say
    for _ in range(_PHRASE_ATTEMPTS if templates else 0):
        try:
            text = expand_template(sample_item(state.rng, templates or []), state.rng, format_text_slot, mode)
        except UnsatisfiableError:
            continue
        return Step(code, text, rule, slots)
    raise UnsatisfiableError(f"no phrase of the rule {rule.code!r} applies in mode {mode!r}")


def _parse_rule(entry: dict[str, Any]) -> Rule:
    names = dict.fromkeys(name for _, name in _CODE_SLOT.findall(entry["code"]))
    phrases = [entry["say"]] if isinstance(entry["say"], str) else entry["say"]
    phrase_names = [name for _, name in _CODE_SLOT.findall(" ".join(phrases))]
    names |= dict.fromkeys(name for name in phrase_names if name.partition("_")[0] in COLUMN_KINDS)
    # A column is bound before its values, and a new label last, since it can derive from a column's label.
    slot_names = tuple(sorted(names, key=lambda name: (name.startswith("new"), "_" in name, name)))
    fields: dict[str, Any] = entry | {"say": phrases, "slot_names": slot_names}
    return Rule(**fields)


def _format_series(state: RequestState, slot: Slot, rule: Rule) -> str:
    code, column = f"{state.frame}[{slot.code}]", slot.columns[0]
    is_unparsed_date = column.spec.kind == "date" and column.dtype == "str"
    return f"pd.to_datetime({code})" if is_unparsed_date and (rule.subject == "date" or "@date" in rule.code) else code


def _bind_slot(
    state: RequestState, name: str, slots: dict[str, Slot], excluded: list[Column], values: dict[str, list[Value]]
) -> Slot:
    column_slot, _, form = name.rstrip("0123456789").partition("_")
    if form:
        column = slots[column_slot].columns[0]
        return bind_column_value(state, column, form, values.setdefault(column.label, []))
    kind = column_slot
    if kind in COLUMN_KINDS:
        return state.bind_column(sample_column(state, kind, excluded))
    if kind in LIST_KINDS:
        return bind_column_list(state, kind, excluded)
    if kind in LITERAL_BINDERS:
        slot = LITERAL_BINDERS[kind](state)
    else:
        step = instantiate_rule(state, sample_rule(state, kind), excluded=excluded, values=values)
        slot = Slot(step.code, step.text)
    if name != kind and any(slot.code == other.code for key, other in slots.items() if key.startswith(kind)):
        return _bind_slot(state, name, slots, excluded, values)
    return slot
