"""Descriptions of the variables in a template's slots, from their kinds and from the source of their sample values."""

import ast
import builtins
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from random import Random
from string import Template
from typing import NamedTuple

from astgen.augmentation.idiom_names import sample_symbol
from astgen.augmentation.idiom_templates import PairTemplate, get_slot_suffix, strip_suffixes
from astgen.augmentation.idioms import get_slot_kind
from astgen.context.records import DtypeKind, Symbol

_CONTAINER_TYPES = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set", ast.Dict: "dict"}
_CONSTRUCTED_TYPES = {
    "pd.DataFrame": "pandas.DataFrame",
    "pd.Series": "pandas.Series",
    "np.array": "numpy.ndarray",
    "pd.Timestamp": "pandas.Timestamp",
}
_DTYPE_KINDS: dict[str, DtypeKind] = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "datetime": "datetime",
}
_LABELED_KINDS = {"column": ("frame",), "key": ("dict", "counts", "records")}  # the containers of each kind of label
# Code for these kinds works with other item types than those of the sample value.
_GENERIC_KINDS = frozenset(["list", "numbers", "set", "tuple", "number", "array", "object"])
_MODULE_NAMES = frozenset(["np", "pd", "plt", *sys.stdlib_module_names])


class SampleValue(NamedTuple):
    """What the source of a sample value shows. Unknown types are empty."""

    type: str
    item_type: str
    labels: Mapping[str, DtypeKind] | None  # a frame's columns, or the string keys of a dict or of the dicts in a list


def _describe_node(node: ast.expr) -> SampleValue:
    match node:
        case ast.Constant(value) | ast.UnaryOp(operand=ast.Constant(value)):
            return SampleValue("" if value is None else type(value).__name__, "", None)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            values = list(map(_describe_node, items))
            item_types = {value.type for value in values} - {""}  # None and NaN are ignored
            item_type = "float" if item_types == {"int", "float"} else item_types.pop() if len(item_types) == 1 else ""
            labels = values[0].labels if item_type == "dict" else None
            if isinstance(node, ast.Dict):
                labels = {
                    key.value: _DTYPE_KINDS.get(value.item_type or value.type, "")
                    for key, value in zip(node.keys, values, strict=True)
                    if isinstance(key, ast.Constant) and isinstance(key.value, str)
                }
            return SampleValue(_CONTAINER_TYPES[type(node)], item_type, labels)
        case ast.Call(function, arguments):
            name = ast.unparse(function)
            if name in ("pd.to_datetime", "pd.date_range"):
                return SampleValue("pandas.DatetimeIndex", "datetime", None)
            if name in _CONSTRUCTED_TYPES:
                data = _describe_node(arguments[0]) if arguments else SampleValue("", "", None)
                return SampleValue(_CONSTRUCTED_TYPES[name], _DTYPE_KINDS.get(data.item_type, ""), data.labels)
            if re.fullmatch(r"(?:collections|datetime)\.\w+", name) and name != "collections.namedtuple":
                return SampleValue(name, "", None)
    return SampleValue("", "", None)


@cache
def describe_source(source: str) -> SampleValue:
    """Returns the description of the expression `source`, which is not evaluated."""
    return _describe_node(ast.parse(source.strip(), mode="eval").body)


def find_free_names(tree: ast.AST) -> list[str]:
    """Returns the names that `tree` reads, other than builtins, `__file__` and those that it binds."""
    bound_names = {"__file__"}
    read_names, updated_targets = [], []
    for node in ast.walk(tree):
        match node:
            case ast.AugAssign(target=ast.Name(id=name) as target):
                read_names.append(name)
                updated_targets.append(target)
            case ast.Assign(targets=[ast.Name(id=name) as target], value=value) if name in find_free_names(value):
                updated_targets.append(target)
            case ast.Name() if node in updated_targets:  # `x += 1` and `x = x + 1` need an earlier binding
                pass
            case ast.Name(id=name, ctx=ast.Load() | ast.Del()):
                read_names.append(name)
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                bound_names.add(name)
            case ast.alias(name=name, asname=alias):
                bound_names.add(alias or name)
            case ast.ExceptHandler(name=str(name)):
                bound_names.add(name)
    return [name for name in dict.fromkeys(read_names) if name not in bound_names and not hasattr(builtins, name)]


def is_module_name(name: str) -> bool:
    return name in _MODULE_NAMES


@cache
def _reads_undefined_name(code: str) -> bool:
    slots = Template(code).get_identifiers()
    source = Template(code).substitute({slot: slot if get_slot_kind(slot) == "name" else "len" for slot in slots})
    return not all(map(is_module_name, find_free_names(ast.parse(source))))


def can_have_context(template: PairTemplate) -> bool:
    """Returns whether a context of the template's variable slots would define every name that its code reads."""
    if template.steps or ("\n" not in template.code and "$name" not in template.code):
        return True
    return not _reads_undefined_name(strip_suffixes(template.code))


def find_containers(template: PairTemplate, slot: str) -> dict[str, DtypeKind]:
    """Returns the slots of the frames or dicts that have the label `slot`, each with the label's dtype there."""
    container_kinds, containers = _LABELED_KINDS.get(get_slot_kind(slot), ()), {}
    for container, source in template.given.items():
        if get_slot_kind(container) not in container_kinds:
            continue
        labels, label = describe_source(source).labels, template.given[slot].strip("'\"")
        if labels is not None and label in labels:
            containers[container] = labels[label]
        elif labels is None or get_slot_suffix(container) != get_slot_suffix(slot):
            containers[container] = ""
    return containers


def sample_slot_symbol(template: PairTemplate, slot: str, labels: Mapping[str, DtypeKind], rng: Random) -> Symbol:
    """Returns a description of the variable in `slot`. If it is a frame or a dict, it has `labels`."""
    kind, sample = get_slot_kind(slot), describe_source(template.given[slot])
    strings = re.findall(r"""['"]([\w ]+)['"]""", template.code)
    fixed_labels = {label: dtype for label, dtype in (sample.labels or {}).items() if label in strings}
    symbol = sample_symbol(kind, rng, {**fixed_labels, **labels})
    has_attribute = f"${slot}." in template.code
    if f"${slot}.$" in template.code:  # the attribute's name is random
        return Symbol()
    if kind in ("list", "series") and (".$name" in template.code or not sample.item_type):
        return Symbol(symbol.type)
    if kind == "frame" or not sample.type or (kind in ("value", "object") and not has_attribute):
        return replace(symbol, type=sample.type) if kind == "object" and rng.random() < 0.7 else symbol
    is_typical = sample.type == symbol.type or ({sample.type, symbol.type} == {"int", "float"} and not has_attribute)
    if is_typical and kind in _GENERIC_KINDS and sample.item_type in ("", "int", "float", "str") and rng.random() < 0.6:
        return symbol
    return replace(symbol, type=sample.type, item_type=sample.item_type or ("" if kind == "dict" else symbol.item_type))
