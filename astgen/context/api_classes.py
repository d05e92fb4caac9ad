"""Describes the classes of a library, with what they inherit."""

import ast
import builtins
import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from astgen.context.api_names import NameResolver
from astgen.context.api_records import ApiClass
from astgen.context.api_signatures import (
    STATIC_DECORATORS,
    TRANSPARENT_DECORATORS,
    apply_metaclass,
    build_record_signature,
    forward_keywords,
    list_decorators,
    read_function_signature,
)
from astgen.context.api_source import Binding, collect_assigned_attributes, collect_bindings, get_dotted_name
from astgen.context.records import Signature
from astgen.context.signatures import bind_first_parameter, format_signature
from astgen.errors import DataError

MAX_ANCESTORS = 100

_DATACLASS = "dataclasses.dataclass"
_NAMED_TUPLE = "typing.NamedTuple"
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol")
_PLAIN_METACLASSES = ("builtins.type", "abc.ABCMeta")
_PROPERTY_DECORATORS = ("property", "cached_property", "abstractproperty", "setter", "getter", "deleter")


class _EmptyTuple(NamedTuple):
    pass


# The classes outside the library whose members are known.
_STANDARD_BASES: dict[str, type] = {
    **{f"builtins.{name}": value for name, value in vars(builtins).items() if isinstance(value, type)},
    **{f"enum.{name}": getattr(enum, name) for name in ("Enum", "Flag", "IntEnum", "IntFlag", "StrEnum")},
    _NAMED_TUPLE: _EmptyTuple,
}


@dataclass(frozen=True)
class _SourceClass:
    module_name: str
    node: ast.ClassDef
    bindings: Mapping[str, Binding]
    decorators: set[str]
    bases: list[str]
    ancestors: list[str]  # in method resolution order, including those outside the library
    metaclass: str


class ClassReader:
    def __init__(self, resolver: NameResolver) -> None:
        self._resolver = resolver
        self._classes: dict[str, _SourceClass | None] = {}
        self._constructors: dict[tuple[str, ...], Signature | None] = {}

    def describe_class(self, qualified_name: str) -> ApiClass:
        """Raises DataError if the class has more than MAX_ANCESTORS ancestors."""
        source = self._find_class(qualified_name)
        assert source is not None
        methods, static_methods = {}, {}
        attributes = {*self._resolver.modules[source.module_name].assigned_attributes.get(source.node.name, ())}
        for name, binding in source.bindings.items():
            if not isinstance(binding, ast.FunctionDef | ast.AsyncFunctionDef):
                attributes.add(name)
                continue
            decorators = list_decorators(self._resolver, source.module_name, binding)
            signature = read_function_signature(binding, decorators)
            if "builtins.staticmethod" not in decorators:
                signature = bind_first_parameter(signature)
            if any(decorator.rpartition(".")[2] in _PROPERTY_DECORATORS for decorator in decorators):
                attributes.add(name)
            elif decorators & STATIC_DECORATORS:
                static_methods[name] = format_signature(signature)
            elif not name.startswith("__") or name == "__call__":
                methods[name] = format_signature(signature)
        assigned = collect_assigned_attributes(source.node)
        attributes |= assigned.get("cls", set())
        if metaclass := self._find_class(source.metaclass):
            attributes.update(metaclass.bindings, *collect_assigned_attributes(metaclass.node).values())
        for base in source.bases:
            if base in _STANDARD_BASES:
                attributes.update(*map(vars, _STANDARD_BASES[base].__mro__))
        return ApiClass(
            signature=format_signature(self._read_constructor([qualified_name, *source.ancestors])),
            ancestors=tuple(filter(self._find_class, source.ancestors)),
            methods=methods,
            static_methods=static_methods,
            attributes=tuple(sorted(name for name in attributes if not name.startswith("__"))),
            instance_attributes=tuple(sorted(assigned.get("self", ()))),
            abstract_methods=self._list_abstract_methods(source),
            has_unknown_members=self._has_unknown_members(source),
        )

    def _find_class(self, qualified_name: str, depth: int = 0) -> _SourceClass | None:
        """None for a class outside the library, or one that is its own ancestor."""
        if qualified_name in self._classes:
            return self._classes[qualified_name]
        self._classes[qualified_name] = None
        module_name, node = qualified_name.rpartition(".")[0], self._resolver.find_binding(qualified_name)
        if not isinstance(node, ast.ClassDef):
            return None
        limit_error = DataError(f"the hierarchy of {qualified_name} in `api=` has more than {MAX_ANCESTORS} classes")
        if depth > MAX_ANCESTORS:
            raise limit_error
        bases = [self._resolver.resolve_expression(module_name, base) for base in node.bases]
        # In `class Path(Path)`, the base is an earlier binding of the name.
        bases = ["" if base == qualified_name else base for base in bases]
        parents = {base: self._find_class(base, depth + 1) for base in bases}
        ancestors = _merge_orders([[base, *(parent.ancestors if parent else ())] for base, parent in parents.items()])
        if len(ancestors) > MAX_ANCESTORS:
            raise limit_error
        metaclasses = [
            *(
                self._resolver.resolve_expression(module_name, keyword.value) or "unknown"
                for keyword in node.keywords
                if keyword.arg == "metaclass"
            ),
            *(parent.metaclass for parent in parents.values() if parent),
            "abc.ABCMeta" if "abc.ABC" in bases else "builtins.type",
        ]
        # A custom metaclass derives from the others.
        metaclass = min(metaclasses, key=lambda name: (name in _PLAIN_METACLASSES, name == "builtins.type"))
        decorators = list_decorators(self._resolver, module_name, node)
        source = _SourceClass(module_name, node, collect_bindings(node.body), decorators, bases, ancestors, metaclass)
        self._classes[qualified_name] = source
        return source

    def _read_constructor(self, order: Sequence[str]) -> Signature | None:
        """The signature of the first constructor in the method resolution order `order`."""
        order = tuple(name for name in order if name not in _EMPTY_BASES)
        if not order:
            return Signature()
        if order not in self._constructors:
            source = self._find_class(order[0])
            signature = self._read_declared_constructor(source, order[1:]) if source else None
            if source and source.metaclass not in _PLAIN_METACLASSES:
                metaclass = self._find_class(source.metaclass)
                is_known = metaclass and set(metaclass.ancestors) <= {*_PLAIN_METACLASSES}
                signature = apply_metaclass(metaclass.node, signature) if metaclass and is_known else None
            self._constructors[order] = signature
        return self._constructors[order]

    def _read_declared_constructor(self, source: _SourceClass, ancestors: Sequence[str]) -> Signature | None:
        if _has_unknown_decorator(source) or any(name.startswith("enum.") for name in ancestors):
            return None
        for name in ("__init__", "__new__"):
            if name in source.bindings:
                function = source.bindings[name]
                if not isinstance(function, ast.FunctionDef):
                    return None
                decorators = list_decorators(self._resolver, source.module_name, function)
                signature = bind_first_parameter(read_function_signature(function, decorators))
                return forward_keywords(signature, function, ["super().__init__"], self._read_constructor(ancestors))
        if _NAMED_TUPLE in source.bases:
            return build_record_signature([source.node])
        if _DATACLASS not in source.decorators:
            return self._read_constructor(ancestors)
        parents = [self._find_class(name) for name in reversed(source.ancestors) if name not in _EMPTY_BASES]
        if not all(parents):
            return None
        return build_record_signature(
            item.node for item in (*parents, source) if item and _DATACLASS in item.decorators
        )

    def _list_abstract_methods(self, source: _SourceClass) -> tuple[str, ...]:
        metaclass = self._find_class(source.metaclass)
        is_checked = "abc.ABCMeta" in (metaclass.ancestors if metaclass else [source.metaclass])
        parents = [self._find_class(name) for name in reversed(source.ancestors) if name not in _EMPTY_BASES]
        if not is_checked or not all(parents) or _has_unknown_decorator(source):
            return ()
        is_abstract = {
            name: isinstance(binding, ast.FunctionDef | ast.AsyncFunctionDef)
            and "abc.abstractmethod" in list_decorators(self._resolver, owner.module_name, binding)
            for owner in filter(None, (*parents, source))
            for name, binding in owner.bindings.items()
        }
        return tuple(name for name in is_abstract if is_abstract[name])

    def _has_unknown_members(self, source: _SourceClass) -> bool:
        known_bases = (*_EMPTY_BASES, *_STANDARD_BASES)
        return (
            _has_unknown_decorator(source)
            or not {"__getattr__", "__getattribute__"}.isdisjoint(source.bindings)
            or any(base not in known_bases and not self._find_class(base) for base in source.bases)
            or not (source.metaclass in _PLAIN_METACLASSES or self._find_class(source.metaclass))
            or any(map(_sets_computed_attribute, ast.walk(source.node)))
        )


def _has_unknown_decorator(source: _SourceClass) -> bool:
    return not source.decorators <= {*TRANSPARENT_DECORATORS, _DATACLASS}


def _sets_computed_attribute(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=function, args=[ast.Name(id="self" | "cls"), *_]):
            return get_dotted_name(function) in ("setattr", "vars", "object.__setattr__")
        case ast.Attribute(value=ast.Attribute(value=ast.Name(id="self"), attr="__dict__"), attr="update"):
            return True
    return False


def _merge_orders(orders: Sequence[Sequence[str]]) -> list[str]:
    """Each class at its last occurrence, so that it follows its subclasses as in the method resolution order."""
    names = [*order for order in orders]
    return list(reversed(dict.fromkeys(reversed(names))))
