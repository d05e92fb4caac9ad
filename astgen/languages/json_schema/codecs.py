"""Conversion between JSON values and the trees of a compiled schema. `path` locates a value in error messages."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from enum import Enum
from math import inf
from typing import Any

from astgen.errors import CodeError
from astgen.grammar import Field, Tree, Value, get_items
from astgen.languages.json_schema.nodes import ScalarVariant, Variant
from astgen.languages.json_schema.values import format_value, freeze_value, get_json_type, has_type


class EmptyField(Enum):
    """What a field without items stands for."""

    INVALID = "invalid"
    ABSENT = "absent"
    NULL = "null"
    EMPTY_ARRAY = "empty array"


@dataclass(eq=False, slots=True)
class PrimitiveCodec:
    name: str
    variant: ScalarVariant

    def build_item(self, value: Any, path: str) -> str:
        scalar_type = self.variant.type
        if not scalar_type.admits_value(value):
            raise CodeError(f"{path} must be {scalar_type}, got {format_value(value)}")
        _run_deferred_checks(self.variant, value, path)
        return scalar_type.format_text(value)

    def read_item(self, item: Any) -> Any:
        return self.variant.type.parse_text(item)


@dataclass(eq=False, slots=True)
class UnionCodec:
    """A composite type."""

    name: str
    literal_names: dict[Hashable, str] = field(default_factory=dict)  # constructor names by frozen value
    literal_values: dict[str, Any] = field(default_factory=dict)  # by constructor name
    branches: dict[str, ConstructorCodec] = field(default_factory=dict)

    def build_item(self, value: Any, path: str) -> Tree:
        if self.literal_names and (name := self.literal_names.get(freeze_value(value))):
            return Tree(name)
        branches = [branch for branch in self.branches.values() if has_type(value, branch.json_type)]
        trees, errors = [], []
        for branch in branches:
            try:
                trees.append(branch.build_tree(value, path))
            except CodeError as error:
                errors.append(str(error))
                continue
            # A branch that keeps every null and empty array is preferred to one that only accepts them.
            if len(branches) == 1 or freeze_value(branch.read_tree(trees[-1])) == freeze_value(value):
                return trees[-1]
        if trees:
            return trees[0]
        if len(errors) > 1:
            raise CodeError(f"{path} matches no branch of its union: {'; '.join(dict.fromkeys(errors))[:1000]}")
        if errors:
            raise CodeError(errors[0])
        expected = [f"of type {name}" for name in dict.fromkeys(item.json_type for item in self.branches.values())]
        if self.literal_values:
            expected.append(f"one of {format_value(list(self.literal_values.values()))}")
        raise CodeError(f"{path} must be {' or '.join(expected)}, got {format_value(value)}")

    def read_item(self, item: Any) -> Any:
        if branch := self.branches.get(item.constructor):
            return branch.read_tree(item)
        return deepcopy(self.literal_values[item.constructor])


@dataclass(eq=False, slots=True)
class FieldCodec:
    field: Field
    item: PrimitiveCodec | UnionCodec
    if_empty: EmptyField = EmptyField.INVALID
    is_nullable: bool = False
    min_count: int = 0  # if the field is repeated and has items
    max_count: float = inf
    is_unique: bool = False

    def build_child(self, value: Any, path: str) -> Value:
        if value is None and self.is_nullable:
            return self.get_empty_child()
        if not self.field.repeated:
            return self.item.build_item(value, path)
        if get_json_type(value) != "array":
            raise CodeError(f"{path} must be an array, got {format_value(value)}")
        items = tuple(self.item.build_item(item, f"{path}[{index}]") for index, item in enumerate(value))
        self.check_count(len(items), path)
        if self.is_unique and len(set(map(freeze_value, value))) < len(items):
            raise CodeError(f"{path} must have unique items, got {format_value(value)}")
        return items

    def check_count(self, count: int, path: str) -> None:
        if count < self.min_count:
            raise CodeError(f"{path} must have at least {self.min_count} items, got {count}")
        if count > self.max_count:
            raise CodeError(f"{path} must have at most {self.max_count} items, got {count}")

    def get_empty_child(self) -> Value:
        return () if self.field.repeated else None

    def read_child(self, child: Value) -> Any:
        if child is None or child == ():
            return [] if self.if_empty is EmptyField.EMPTY_ARRAY else None
        return list(map(self.item.read_item, child)) if isinstance(child, tuple) else self.item.read_item(child)


@dataclass(eq=False, slots=True)
class ConstructorCodec(ABC):
    name: str
    json_type: str
    variant: Variant | None  # whose deferred checks apply to the finished node
    fields: list[FieldCodec] = field(default_factory=list)

    def build_tree(self, value: Any, path: str) -> Tree:
        tree = Tree(self.name, tuple(self._build_children(value, path)))
        if self.variant and self.variant.deferred_schemas:
            _run_deferred_checks(self.variant, self.read_tree(tree), path)
        return tree

    @abstractmethod
    def _build_children(self, value: Any, path: str) -> list[Value]: ...

    @abstractmethod
    def read_tree(self, tree: Tree) -> Any: ...


class WrapperCodec(ConstructorCodec):
    """A constructor whose only field holds its value."""

    def _build_children(self, value: Any, path: str) -> list[Value]:
        return [self.fields[0].build_child(value, path)]

    def read_tree(self, tree: Tree) -> Any:
        return self.fields[0].read_child(tree.children[0])


class TupleCodec(ConstructorCodec):
    """An array with a field for each item of its prefix, and perhaps a repeated field for the other items."""

    def _build_children(self, value: Any, path: str) -> list[Value]:
        children: list[Value] = []
        for index, codec in enumerate(self.fields):
            if codec.field.repeated:
                return [*children, codec.build_child(value[index:], f"{path}[{index}:]")]
            if index >= len(value) and codec.field.required:
                raise CodeError(f"{path} lacks the required item at index {index}, got {format_value(value)}")
            children.append(codec.build_child(value[index], f"{path}[{index}]") if index < len(value) else None)
        if len(value) > len(children):
            raise CodeError(f"{path} must have at most {len(children)} items, got {len(value)}")
        return children

    def read_tree(self, tree: Tree) -> list[Any]:
        pairs = zip(self.fields, tree.children, strict=True)
        return [codec.item.read_item(item) for codec, child in pairs for item in get_items(child)]


@dataclass(eq=False, slots=True)
class ObjectCodec(ConstructorCodec):
    """An object with a field for each property, and perhaps a last field of (key, value) tuples for other keys."""

    properties: dict[str, FieldCodec] = field(default_factory=dict)
    entries: FieldCodec | None = None

    def _build_children(self, value: Mapping[str, Any], path: str) -> list[Value]:
        other_keys = [key for key in value if key not in self.properties]
        if other_keys and not self.entries:
            allowed_keys = format_value(list(self.properties))
            raise CodeError(f"{path} has the unknown key {other_keys[0]!r}; the keys are {allowed_keys}")
        children: dict[str, Value] = {}
        for key, codec in self.properties.items():
            if key not in value and codec.if_empty in (EmptyField.INVALID, EmptyField.EMPTY_ARRAY):
                raise CodeError(f"{path} lacks the required key {key!r}")
            children[key] = codec.get_empty_child()
        # Literals come first, so that the wrong branch of a tagged union fails before it recurses.
        for key in sorted(children.keys() & value.keys(), key=lambda key: (_has_branches(self.properties[key]), key)):
            children[key] = self.properties[key].build_child(value[key], f"{path}.{key}")
        if not self.entries:
            return list(children.values())
        self.entries.check_count(len(other_keys), path)
        entries = tuple(self.entries.item.build_item((key, value[key]), f"{path}.{key}") for key in other_keys)
        return [*children.values(), entries]

    def read_tree(self, tree: Tree) -> dict[str, Any]:
        members = {
            key: codec.read_child(child)
            for (key, codec), child in zip(self.properties.items(), tree.children, strict=False)
            if get_items(child) or codec.if_empty is not EmptyField.ABSENT
        }
        if self.entries:
            members.update(self.entries.read_child(tree.children[-1]))
        return members


class EntryCodec(TupleCodec):
    """A key and its value."""

    def _build_children(self, value: Any, path: str) -> list[Value]:
        (key, item), (key_codec, item_codec) = value, self.fields
        return [key_codec.build_child(key, f"the key of {path}"), item_codec.build_child(item, path)]


def _has_branches(codec: FieldCodec) -> bool:
    return isinstance(codec.item, UnionCodec) and bool(codec.item.branches)


def _run_deferred_checks(variant: Variant, value: object, path: str) -> None:
    if not variant.passes_deferred_checks(value):
        pointers = ", ".join(schema.pointer for schema in variant.deferred_schemas)
        raise CodeError(f"{path} does not satisfy the schema at {pointers}, got {format_value(value)}")
