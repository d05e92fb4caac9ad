"""Reads classes, attributes and signatures without running any code of the inspected objects.

`isinstance`, `getattr`, `dir` and `inspect.signature` can all call user-defined hooks, so this module reads the
dictionaries of classes and instances through the descriptors of `type`.
"""

import inspect
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

from astgen.context.records import Signature
from astgen.context.signatures import bind_first_parameter

MAX_ATTRIBUTES = 5_000  # of an instance; past this they are unknown
_MAX_WRAPPER_DEPTH = 8
_PROXY_TYPES = ("weakref.ProxyType", "weakref.CallableProxyType", "_thread._local", "types.GenericAlias", "super")


def _get_class_slot(cls: type, name: str) -> Any:
    return vars(type)[name].__get__(cls)


def get_mro(cls: type) -> tuple[type, ...]:
    mro: tuple[type, ...] = _get_class_slot(cls, "__mro__")
    return mro


def format_type_name(cls: type) -> str:
    """The name of a builtin type, or else the qualified name."""
    name: str = _get_class_slot(cls, "__qualname__")
    try:
        module = _get_class_slot(cls, "__module__")
    except AttributeError:
        return name
    return f"{module}.{name}" if type(module) is str and module != "builtins" else name


def find_class_attribute(cls: type, name: str) -> object:
    """The unbound attribute `name` of `cls` or of a base class, or None."""
    for base in get_mro(cls):
        if name in (namespace := _get_class_slot(base, "__dict__")):
            return namespace[name]
    return None


def get_instance_dict(value: object) -> Mapping[str, object]:
    descriptor = find_class_attribute(type(value), "__dict__")
    if type(descriptor) is GetSetDescriptorType or type(descriptor) is MemberDescriptorType:
        namespace = descriptor.__get__(value)
        if type(namespace) is dict:
            return namespace
    return {}


def list_attributes(value: object) -> frozenset[str] | None:
    """The attribute names of an instance or a class, or None if it computes attributes dynamically."""
    cls, instance_dict = type(value), get_instance_dict(value)
    if (
        find_class_attribute(cls, "__getattr__") is not None
        or type(find_class_attribute(cls, "__getattribute__")) is FunctionType
        or type(find_class_attribute(cls, "__dict__")) is property
        or format_type_name(cls) in _PROXY_TYPES
        or len(instance_dict) > MAX_ATTRIBUTES
    ):
        return None
    classes = [*get_mro(cls), *(get_mro(value) if issubclass(cls, type) else ())]  # type: ignore[arg-type]
    namespaces = [instance_dict, *(_get_class_slot(base, "__dict__") for base in classes)]
    return frozenset(name for namespace in namespaces for name in list(namespace) if type(name) is str)


def list_added_attributes(value: object, base: type) -> frozenset[str] | None:
    """The attribute names that the class of `value` adds to `base` or overrides, or None if they are dynamic."""
    classes = get_mro(type(value))
    added_classes = [cls for cls in classes if not any(cls is ancestor for ancestor in get_mro(base))]
    namespaces = [get_instance_dict(value), *(_get_class_slot(cls, "__dict__") for cls in added_classes)]
    names = frozenset(name for namespace in namespaces for name in list(namespace) if type(name) is str)
    return names if len(names) <= MAX_ATTRIBUTES and names.isdisjoint(("__getattr__", "__getattribute__")) else None


def read_signature(value: Any, depth: int = 0) -> Signature | None:
    """The signature of a callable, or None if it is unknown."""
    cls = type(value)
    if depth > _MAX_WRAPPER_DEPTH:
        return None
    if cls is MethodType:
        return bind_first_parameter(read_signature(value.__func__, depth + 1))
    if cls is BuiltinFunctionType:
        return _read_builtin_signature(value)
    if issubclass(cls, type):
        return _read_constructor_signature(value)
    function = value if cls is FunctionType else find_class_attribute(cls, "__call__")
    signature = _read_function_signature(function) if type(function) is FunctionType else None
    if cls is not FunctionType:
        signature = bind_first_parameter(signature)
    wrapped = get_instance_dict(value).get("__wrapped__")
    if wrapped is not None and (signature is None or (signature.has_var_positional and not signature.positional)):
        return read_signature(wrapped, depth + 1)
    return signature


def convert_signature(signature: inspect.Signature) -> Signature:
    parameters = signature.parameters.values()
    kinds = [parameter.kind for parameter in parameters]
    variadic_kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    named = [parameter for parameter in parameters if parameter.kind not in variadic_kinds]
    return Signature(
        positional=tuple(parameter.name for parameter in named if parameter.kind != parameter.KEYWORD_ONLY),
        positional_only_count=kinds.count(inspect.Parameter.POSITIONAL_ONLY),
        keyword_only=tuple(parameter.name for parameter in named if parameter.kind == parameter.KEYWORD_ONLY),
        required=frozenset(parameter.name for parameter in named if parameter.default is parameter.empty),
        has_var_positional=inspect.Parameter.VAR_POSITIONAL in kinds,
        has_var_keyword=inspect.Parameter.VAR_KEYWORD in kinds,
    )


def _read_function_signature(function: FunctionType) -> Signature:
    """Inspects a copy of `function`, since reading its annotations would evaluate them."""
    copy = FunctionType(
        function.__code__, {}, None, function.__defaults__, function.__closure__, function.__kwdefaults__
    )
    return convert_signature(inspect.signature(copy))


def _read_builtin_signature(function: BuiltinFunctionType) -> Signature | None:
    owner = function.__self__
    if owner is not None and type(owner) is not type(inspect):  # inspecting a method would inspect its instance
        return None
    try:
        return convert_signature(inspect.signature(function))
    except ValueError:
        return None


def _read_constructor_signature(cls: type) -> Signature | None:
    if find_class_attribute(type(cls), "__call__") is not vars(type)["__call__"]:
        return None
    initializer, allocator = find_class_attribute(cls, "__init__"), find_class_attribute(cls, "__new__")
    if type(initializer) is FunctionType:
        return bind_first_parameter(read_signature(initializer))
    if type(allocator) is staticmethod and type(allocator.__func__) is FunctionType:
        return bind_first_parameter(read_signature(allocator.__func__))
    return Signature() if initializer is object.__init__ and allocator is object.__new__ else None
