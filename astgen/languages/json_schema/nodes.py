"""A schema in normal form: a graph in which each node is a union of variants of one type each."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from astgen.languages.json_schema.document import Document, Subschema
from astgen.languages.json_schema.scalars import ScalarType
from astgen.languages.json_schema.validation import validate_value


class Annotations(NamedTuple):
    title: str = ""
    description: str = ""
    examples: tuple[Any, ...] = ()  # the default comes first


class Literal(NamedTuple):
    """A value of an enum, a const, a boolean or null."""

    value: Any
    description: str = ""


@dataclass(eq=False, slots=True)
class Node:
    """The values that satisfy all of `schemas`."""

    document: Document
    schemas: list[Subschema]
    pointer: str
    annotations: Annotations = field(default_factory=Annotations)
    literals: dict[Hashable, Literal] = field(default_factory=dict)  # by frozen value
    variants: list[Variant] = field(default_factory=list)
    is_satisfiable: bool = False
    conflict: str = ""  # why a variant was discarded


@dataclass(eq=False, slots=True, kw_only=True)
class Variant:
    document: Document
    pointer: str
    annotations: Annotations  # of the union's branch
    # Subschemas with keywords, such as `oneOf`, that can be checked only on a finished value.
    deferred_schemas: list[Subschema]

    def list_required_nodes(self) -> list[Node]:
        return []

    def passes_deferred_checks(self, value: object) -> bool:
        return not self.deferred_schemas or validate_value(self.document, self.deferred_schemas, value)


@dataclass(eq=False, slots=True, kw_only=True)
class ScalarVariant(Variant):
    type: ScalarType

    def admits_text(self, text: str) -> bool:
        return self.type.admits_text(text) and self.passes_deferred_checks(self.type.parse_text(text))


@dataclass(eq=False, slots=True, kw_only=True)
class ArrayVariant(Variant):
    prefix: list[Node]
    item: Node | None  # after the prefix
    min_count: int = 0
    max_count: float = inf
    is_unique: bool = False

    def list_required_nodes(self) -> list[Node]:
        required_items = [self.item] if self.item and self.min_count > len(self.prefix) else []
        return [*self.prefix[: self.min_count], *required_items]


class MapEntry(NamedTuple):
    """The keys that one pattern, or `additionalProperties`, allows, and their values."""

    key: Node
    value: Node


@dataclass(eq=False, slots=True, kw_only=True)
class ObjectVariant(Variant):
    properties: dict[str, Node]
    required_keys: frozenset[str]
    entries: list[MapEntry]
    min_count: int  # of keys
    max_count: float
    dependencies: list[tuple[str, str]]  # the first key requires the second

    @property
    def min_entry_count(self) -> int:
        return max(self.min_count - len(self.properties), 0)

    @property
    def max_entry_count(self) -> float:
        return self.max_count - len(self.required_keys)

    def list_required_nodes(self) -> list[Node]:
        required_entry = self.entries[0] if self.min_entry_count else ()
        return [*(node for key, node in self.properties.items() if key in self.required_keys), *required_entry]
