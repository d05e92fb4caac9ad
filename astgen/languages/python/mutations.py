"""What an assignment or a call may change: the columns of frames, the items of collections, and attributes."""

from typing import Any

from astgen.grammar import Tree
from astgen.languages.python.columns import add_columns, list_all_labels, list_labels
from astgen.languages.python.inference import Inference
from astgen.languages.python.values import FRAME, GROUPED_FRAME, INDEXERS, Value

_ITEM_MUTATORS = frozenset(("add", "append", "appendleft", "extend", "insert", "setdefault", "update"))


def _change_columns(inference: Inference, frame: Value, labels: list[str] | None) -> None:
    """Adds `labels`, or any labels if it is None, to `frame`. An unknown value may be any frame."""
    if frame.kind == "unknown" or frame.is_instance(FRAME):
        inference.environment = inference.environment.update_variables(
            lambda value: (
                add_columns(value, labels)
                if value is frame or frame.kind == "unknown" or value.type == GROUPED_FRAME
                else value
            )
        )


def mark_items_changed(inference: Inference) -> None:
    inference.environment = inference.environment._replace(has_mutated_items=True)


def _split_attribute(node: Any) -> tuple[Any, str]:
    """The object and the name of the attribute that `node` reads, or (None, "") if it reads none."""
    if node.constructor == "Attribute":
        owner, name = node.children
        return owner, name
    if node.constructor == "Name" and "." in node.children[0]:
        owner_name, _, name = node.children[0].rpartition(".")
        return Tree("Name", (owner_name,)), name
    return None, ""


def assign_item(inference: Inference, container: Any, index: Any) -> None:
    """Records the assignment `container[index] = ...`."""
    owner, attribute = _split_attribute(container)
    if attribute in INDEXERS:
        is_cell = index.constructor in ("Tuple", "Slices") and len(index.children[0]) == 2
        labels = list_all_labels(index.children[0][1]) if is_cell and attribute in ("loc", "at") else None
        container = owner
    else:
        labels = list_all_labels(index)
    _change_columns(inference, inference.try_infer(container), labels)
    mark_items_changed(inference)


def assign_attribute(inference: Inference, owner: Any, name: str) -> None:
    """Records the assignment `owner.name = ...`."""
    value = inference.try_infer(owner)
    if value.columns is not None and name in value.columns:
        _change_columns(inference, value, [name])
    elif name in ("columns", "index"):
        _change_columns(inference, value, None)
    elif name in ("name", "names") and value.owner is not None:  # of an index
        _change_columns(inference, value.owner, None)
    else:
        inference.environment = inference.environment.add_attribute(name)


def apply_call(inference: Inference, callee: Any, arguments: Any, keywords: Any) -> None:
    """Records the effects that a call may have."""
    owner, method = _split_attribute(callee)
    is_in_place = any(keyword.children[0] == "inplace" for keyword in keywords)
    if owner is not None and (is_in_place or method in _ITEM_MUTATORS):
        if is_in_place or method == "insert":
            _change_columns(inference, inference.try_infer(owner), None)
        mark_items_changed(inference)
    function = inference.try_infer(callee)
    if function.name == "setattr" and len(arguments) == 3:
        target, attribute, _value = arguments
        for name in list_labels(attribute):
            assign_attribute(inference, target, name)
    elif function.kind == "unknown" or (function.kind == "class" and not function.type):
        # User-defined code may change the objects that it is given.
        for node in (*arguments, *(keyword.children[-1] for keyword in keywords)):
            if node.constructor == "Name" and (value := inference.try_infer(node)).kind == "instance":
                if value.columns is not None:
                    _change_columns(inference, value, None)
                elif value.item_type:
                    mark_items_changed(inference)
