"""Infers the values of finished expressions, and checks their names, attributes, columns and calls."""

from collections.abc import Mapping
from typing import Any

from astgen.errors import IllegalActionError
from astgen.languages.python import columns
from astgen.languages.python.environment import Environment, MissingAttributeError, Region, UndefinedNameError
from astgen.languages.python.implicit_imports import VARIABLE_LIKE_MODULES, find_implicit_import
from astgen.languages.python.result_types import get_result
from astgen.languages.python.signatures import bind_arguments
from astgen.languages.python.values import (
    ARRAY,
    FRAME,
    GROUPED_FRAME,
    SERIES,
    UNKNOWN,
    Value,
    create_instance,
    describe_value,
    find_attribute,
    find_module_member,
    get_column,
    get_item,
)

_LITERALS = {
    constructor: create_instance(type_name)
    for type_name, constructors in {
        "NoneType": "None",
        "bool": "True False Not",
        "bytes": "Bytes",
        "complex": "Imaginary",
        "dict": "Dict DictComp DictUnpackComp",
        "float": "Float",
        "int": "Int",
        "list": "List ListComp",
        "set": "Set SetComp",
        "str": "Str UnicodeStr JoinedStr",
        "tuple": "Tuple",
    }.items()
    for constructor in constructors.split()
}
_SEQUENCES = ("str", "list", "tuple")
_NUMBERS = ("int", "float", "bool")


def get_root_name(node: Any) -> str:
    """The name at the start of a chain of attributes, subscripts and calls, or "" if it starts with no name."""
    while node.constructor in ("Attribute", "Subscript", "Call", "BinOp"):
        node, *_ = node.children
    return str(node.children[0].partition(".")[0]) if node.constructor == "Name" else ""


def _is_mask(node: Any) -> bool:
    if node.constructor == "BinOp":
        return node.children[1].constructor in ("BitAnd", "BitOr", "BitXor")
    return node.constructor in ("Compare", "Invert")


class Inference:
    """Evaluates expressions at one point of a derivation. `environment` collects imports and deferred errors."""

    __slots__ = ("environment", "region")

    def __init__(self, environment: Environment, region: Region) -> None:
        self.environment, self.region = environment, region

    def check_node(self, node: Any) -> Value:
        """The value of `node`. A violation is deferred where later code can repair it, and is raised elsewhere."""
        try:
            return self.infer_value(node)
        except IllegalActionError as error:
            self.report_error(node, error)
            return UNKNOWN

    def report_error(self, node: Any, error: IllegalActionError) -> None:
        if self.environment.library:  # nothing is deferred
            raise error
        attribute = error.attribute if isinstance(error, MissingAttributeError) else ""
        self.environment = self.environment.report_error(get_root_name(node), str(error), self.region, attribute)

    def try_infer(self, node: Any) -> Value:
        """The value of `node`, whose own violations are reported by another call."""
        try:
            return self.infer_value(node)
        except IllegalActionError:
            return UNKNOWN

    def infer_value(self, node: Any) -> Value:
        """Raises IllegalActionError for a violation in the chain that ends in `node`. Operands are not checked."""
        match node.constructor:
            case "Name":
                return self.resolve_name(*node.children)
            case "Call":
                return self._infer_call(*node.children)
            case "Subscript":
                value, index = node.children
                return self._infer_subscript(self.infer_value(value), index)
            case "Attribute":
                value, name = node.children
                return self.get_attribute(self.infer_value(value), name)
            case "BinOp":
                left, operator, right = node.children
                return self._infer_operation(self.try_infer(left), operator.constructor, self.try_infer(right))
        return _LITERALS.get(node.constructor, UNKNOWN)

    def resolve_name(self, dotted_name: str, next_attribute: str | None = None) -> Value:
        """The value of `dotted_name`. `next_attribute` follows it in the code, and is not checked."""
        name, *attributes = dotted_name.split(".")
        path = attributes if next_attribute is None else [*attributes, next_attribute]
        value = self.environment.find_variable(name, self.region)
        if self.environment.library:
            value = self._import_from_library(name, path, value)
        value = value or find_module_member("builtins", name)
        if value is None or (value.kind == "module" and value.type == name and not value.members):
            value = self._import_name(name, path, value)
        for attribute in attributes:
            value = self.get_attribute(value, attribute)
        return value

    def _import_from_library(self, name: str, attributes: list[str], variable: Value | None) -> Value | None:
        """The value of `variable` or else of the API's `name`. It records the import that the code needs for it."""
        library, statement = self.environment.library, ""
        if variable is None:
            if implicit_import := library.find_name(name, attributes):
                statement, variable = implicit_import.statement, implicit_import.value
        elif variable.kind == "module" and variable.type == name:
            path = library.get_module_path(name, attributes)
            statement = "" if path == name else f"import {path}"
        if statement and statement not in self.environment.import_statements:
            statements = self.environment.import_statements | {statement}
            self.environment = self.environment._replace(import_statements=statements)
        return variable

    def _import_name(self, name: str, attributes: list[str], package: Value | None) -> Value:
        """Records the import that defines `name`, or that loads a submodule of its value `package`."""
        environment = self.environment
        implicit_import = find_implicit_import(name, attributes, environment.imported_values.get(name))
        if package is not None and not (implicit_import and implicit_import.is_submodule):
            return package
        if environment.allows_free_variables and (implicit_import is None or name in VARIABLE_LIKE_MODULES):
            return UNKNOWN
        if implicit_import is None:
            raise UndefinedNameError(name)
        if implicit_import.statement not in environment.import_statements:
            self.environment = environment._replace(
                imported_values={**environment.imported_values, name: implicit_import.value},
                import_statements=environment.import_statements | {implicit_import.statement},
            )
        return implicit_import.value

    def get_attribute(self, owner: Value, name: str) -> Value:
        if name in self.environment.assigned_attributes:
            return UNKNOWN
        value = find_attribute(owner, name)
        if value is None:
            raise MissingAttributeError(owner, name)
        return value

    def get_item(self, collection: Value) -> Value:
        may_have_changed = self.environment.has_mutated_items or self.region.may_run_later
        return UNKNOWN if may_have_changed and collection.type != "str" else get_item(collection)

    def infer_loop_item(self, iterable: Any) -> Value:
        value = self.try_infer(iterable)
        if value.is_instance("range"):
            return create_instance("int")
        return self.get_item(value) if value.is_instance(*_SEQUENCES, "set", "frozenset") else UNKNOWN

    def _infer_operation(self, left: Value, operator: str, right: Value) -> Value:
        if left.is_instance(SERIES) and right.is_instance(SERIES, "str", *_NUMBERS) and operator != "MatMult":
            return create_instance(SERIES)
        if operator == "Add" and left.is_instance(*_SEQUENCES) and right.is_instance(left.type):
            return create_instance(left.type)
        return UNKNOWN

    def _infer_subscript(self, value: Value, index: Any) -> Value:
        if value.is_instance(FRAME, GROUPED_FRAME):
            return self._select_columns(value, index) or self._select_rows(value, index)
        if value.owner is not None and value.owner.is_instance(FRAME) and value.name in ("loc", "at", "iloc"):
            return self._infer_indexer(value.owner, value.name, index)
        if value.is_instance(*_SEQUENCES):
            if index.constructor == "Slice":
                return value
            return self.get_item(value) if self.try_infer(index).is_instance("int") else UNKNOWN
        return self.get_item(value) if value.is_instance("dict") else UNKNOWN

    def _select_columns(self, frame: Value, index: Any) -> Value | None:
        labels = columns.list_labels(index)
        columns.check_labels(frame, labels)
        if index.constructor == "List":
            return columns.select_columns(frame, index)
        return get_column(frame, *labels) if labels else None

    def _select_rows(self, frame: Value, index: Any) -> Value:
        is_frame = index.constructor in ("Slice", "List") or _is_mask(index)
        return frame._replace() if is_frame or self.try_infer(index).is_instance(SERIES, ARRAY, "list") else UNKNOWN

    def _infer_indexer(self, frame: Value, indexer: str, index: Any) -> Value:
        if index.constructor not in ("Tuple", "Slices"):
            return self._select_rows(frame, index)
        match index.children[0]:
            # With several index levels, the second item may be a row label.
            case rows, labels if indexer != "iloc" and (len(frame.index_names) < 2 or _is_mask(rows)):
                selection = self._select_columns(frame, labels)
                return selection if selection and self._select_rows(frame, rows) is not UNKNOWN else UNKNOWN
        return UNKNOWN

    def check_defined(self, node: Any) -> None:
        """Raises UndefinedNameError if `node` is a free variable."""
        if self.environment.allows_free_variables and node.constructor == "Name" and "." not in node.children[0]:
            Inference(self.environment._replace(allows_free_variables=False), self.region).infer_value(node)

    def check_callable(self, callee: Any, function: Value) -> None:
        """Raises IllegalActionError if the expression `callee`, whose value is `function`, cannot be called."""
        self.check_defined(callee)
        if function.kind == "class" and function.abstract_methods:
            raise IllegalActionError(f"{describe_value(function)} is abstract")
        is_callable = function.kind != "instance" or function.signature or "__call__" in (function.attributes or ())
        if function.kind == "module" or not is_callable:
            raise IllegalActionError(f"{describe_value(function)} is not callable")

    def _infer_call(self, callee: Any, arguments: Any, keywords: Any) -> Value:
        function = self.infer_value(callee)
        self.check_callable(callee, function)
        owner = function.owner
        if function.name == "super" and not arguments and self.environment.library:
            return self._infer_super()
        if function.signature is None:
            return get_result(function)
        bound = bind_arguments(function.signature, arguments, keywords)
        if owner is None or not owner.type.startswith("pandas"):
            return get_result(function)
        if any(node.constructor in ("Starred", "KeywordUnpack") for node in arguments + keywords):
            return UNKNOWN
        if owner.kind == "module" and (parameter := columns.FRAME_PARAMETERS.get(function.name)):
            owner = self.try_infer(bound[parameter])
        result = (
            self._infer_frame_call(owner, function.name, bound) if owner.is_instance(FRAME, GROUPED_FRAME) else None
        )
        return UNKNOWN if "inplace" in bound else result or get_result(function)

    def _infer_super(self) -> Value:
        """The value of `super()`."""
        match self.environment.namespaces:
            case [*_, definition, method] if not method.is_class:
                return definition.base
        return UNKNOWN

    def _infer_frame_call(self, frame: Value, method: str, arguments: Mapping[str, Any]) -> Value | None:
        columns.check_column_arguments(frame, method, arguments)
        if method != "merge":
            return columns.infer_frame_result(frame, method, arguments)
        right = self.try_infer(arguments["right"])
        columns.check_right_frame(right, arguments)
        return columns.merge_frames(frame, right, arguments)
