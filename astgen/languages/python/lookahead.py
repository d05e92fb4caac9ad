"""Rejects a token as soon as it rules out every legal value under a context. The hooks would reject it later."""

from collections.abc import Iterable
from typing import Any

from astgen.errors import IllegalActionError
from astgen.languages.python.columns import check_labels
from astgen.languages.python.environment import UNCHECKED
from astgen.languages.python.implicit_imports import list_importable_names
from astgen.languages.python.inference import Inference
from astgen.languages.python.members import load_entries
from astgen.languages.python.signatures import check_keyword, count_positional, list_keywords
from astgen.languages.python.values import FRAME, GROUPED_FRAME, Value, list_attributes, list_packages
from astgen.transition import Action, Reduce, State


def check_token(state: State, action: Action) -> None:
    """Raises IllegalActionError if no legal value starts with the text that `action` makes at `state`."""
    if isinstance(action, Reduce):
        return
    frame: Any = state.frame
    token: Any = action
    constructor, region = frame.slot.constructor, frame.scope.region
    if region.flags & UNCHECKED or (region.may_run_later and not state.facts.environment.library):  # type: ignore[attr-defined]
        return
    inference, text = Inference(state.facts.environment, region), state.pieces + token.token  # type: ignore[attr-defined]
    if constructor == "Str":
        _check_column(inference, frame.parent, text, token.last)
    elif constructor == "Keyword":
        _check_keyword(inference, frame.parent, text, token.last)
    elif constructor == "Name" and not token.last:
        _check_name(inference, text)
    elif constructor == "Attribute" and not token.last:
        _check_attribute(inference, inference.try_infer(*frame.siblings), text)


def _check_prefix(prefix: str, names: Iterable[str], description: str) -> None:
    if not any(name.startswith(prefix) for name in names):
        raise IllegalActionError(f"no {description} starts with {prefix!r}")


def _check_name(inference: Inference, text: str) -> None:
    environment = inference.environment
    owner_name, _, prefix = text.rpartition(".")
    if not owner_name:
        is_unchecked = environment.has_star_import or environment.allows_free_variables
        if not is_unchecked and not environment.find_variable(text, inference.region):
            names = [
                *(*namespace.variables for namespace in environment.namespaces),
                *inference.region.local_names,
                *environment.lambda_names,
                *list_importable_names(),
                *load_entries("builtins"),
                "__class__",
                *(namespace.name for namespace in environment.namespaces),
                *(environment.library.names if environment.library else ()),
            ]
            _check_prefix(text, names, "defined name")
    elif environment.find_variable(name := owner_name.partition(".")[0], inference.region):
        _check_attribute(inference, inference.resolve_name(owner_name), prefix)
    elif name != "datetime" and name not in list_packages():  # their meaning depends on the attributes
        _check_attribute(inference, inference.resolve_name(owner_name, next_attribute=prefix), prefix)


def _check_attribute(inference: Inference, owner: Value, prefix: str) -> None:
    if not prefix.startswith("_") and (names := list_attributes(owner)) is not None:
        _check_prefix(prefix, [*names, *inference.environment.assigned_attributes], "attribute")


def _check_keyword(inference: Inference, parent: Any, text: str, is_complete: bool) -> None:
    if parent.slot.constructor != "Call":
        return
    callee, arguments = parent.siblings
    if signature := inference.try_infer(callee).signature:
        if is_complete:
            check_keyword(signature, count_positional(arguments), text)
        elif not signature.has_var_keyword:
            _check_prefix(text, list_keywords(signature, count_positional(arguments)), "keyword parameter")


def _check_column(inference: Inference, parent: Any, text: str, is_complete: bool) -> None:
    if parent.slot.constructor == "List":
        parent = parent.parent
    if parent.slot.constructor == "Subscript" and parent.siblings:
        value = inference.try_infer(*parent.siblings)
        if value.columns is not None and value.is_instance(FRAME, GROUPED_FRAME):
            if is_complete:
                check_labels(value, [text])
            else:
                _check_prefix(text, value.columns, "column")
