"""Compiles the nodes of a schema into a grammar, with a codec and a description for each symbol."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from astgen.errors import AstgenError
from astgen.grammar import Constructor, Field, Grammar
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.codecs import (
    ConstructorCodec,
    EmptyField,
    EntryCodec,
    FieldCodec,
    ObjectCodec,
    PrimitiveCodec,
    TupleCodec,
    UnionCodec,
    WrapperCodec,
)
from astgen.languages.json_schema.descriptions import Label, create_label
from astgen.languages.json_schema.nodes import ArrayVariant, MapEntry, Node, ObjectVariant, ScalarVariant, Variant
from astgen.languages.json_schema.satisfiability import create_unsatisfiable_error
from astgen.languages.json_schema.values import spell_value

_NON_IDENTIFIER = re.compile(r"[^A-Za-z0-9_]+")


class CompiledSchema(NamedTuple):
    grammar: Grammar
    root: UnionCodec
    constructors: dict[str, ConstructorCodec]
    primitives: list[PrimitiveCodec]
    fields: dict[str, FieldCodec]  # by `Constructor.field`
    labels: dict[str, Label]  # by constructor name or `Constructor.field`


class _NameAllocator:
    def __init__(self, *reserved_names: str) -> None:
        self._names = set(reserved_names)
        self._counts: Counter[str] = Counter()

    def allocate_name(self, text: str) -> str:
        """Return an unused ASDL identifier that resembles `text`."""
        stem = _NON_IDENTIFIER.sub("_", text) or "value"
        name = stem = f"_{stem}" if stem[0].isdigit() else stem
        while name in self._names:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem] + 1}"
        self._names.add(name)
        return name


class Compiler:
    """Types are defined from a queue, since a chain of `$ref` can be longer than the interpreter's stack."""

    def __init__(self) -> None:
        self._type_names, self._constructor_names = _NameAllocator(), _NameAllocator()
        self._types: dict[Hashable, UnionCodec] = {}
        self._primitives: dict[Hashable, PrimitiveCodec] = {}
        self._constructors: dict[str, ConstructorCodec] = {}
        self._fields: dict[str, FieldCodec] = {}
        self._labels: dict[str, Label] = {}
        self._pending: list[Callable[[], object]] = []

    def compile_value(self, node: Node) -> CompiledSchema:
        """Compile the language of the values of `node`."""
        label = create_label(node.annotations.title, node.annotations)
        if _get_only_variant(node, ScalarVariant) is None:
            return self._finish(self._get_union(node, label))
        root = self._create_union("root")
        self._add_variant(root, node.variants[0], label)
        return self._finish(root)

    def compile_calls(self, tools: list[tuple[Label, Node]]) -> tuple[CompiledSchema, list[list[ConstructorCodec]]]:
        """Compile the language of lists of calls. Also return the constructors of each of `tools`."""
        root, call = self._create_union("calls"), self._create_union("call")
        calls = self._add_constructor(root, WrapperCodec, "Calls", "array", None, Label())
        self._add_field(calls, FieldCodec(Field("calls", call.name, "*"), call, EmptyField.EMPTY_ARRAY), Label())
        for _, node in tools:
            if node.literals:
                raise AstgenError(f"'enum' or 'const' at {node.pointer} cannot be enforced on all parameters at once")
        constructors = [[self._add_variant(call, item, label) for item in node.variants] for label, node in tools]
        return self._finish(root), constructors

    def _finish(self, root: UnionCodec) -> CompiledSchema:
        for define in self._pending:
            define()
        types, lines = {}, []
        for union in self._types.values():
            members = [
                Constructor(name, union.name, tuple([codec.field for codec in branch.fields]))
                for name, branch in union.branches.items()
            ]
            members += [Constructor(name, union.name) for name in union.literal_values]
            types[union.name] = tuple(members)
            # Without parentheses, a lower-case constructor would be read as an included type.
            alternatives = (f"{member.name}({', '.join(map(str, member.fields))})" for member in members)
            lines.append(f"{union.name} = {'\n    | '.join(alternatives)}\n")
        constructors = {member.name: member for members in types.values() for member in members}
        field_types = (field.type for member in constructors.values() for field in member.fields)
        primitives = tuple(dict.fromkeys(name for name in field_types if name not in types))
        text = "".join([f"{', '.join(primitives)}\n\n" if primitives else "", *lines])
        grammar = Grammar(text, root.name, types, constructors, primitives, primitives)
        primitive_codecs = list(self._primitives.values())
        return CompiledSchema(grammar, root, self._constructors, primitive_codecs, self._fields, self._labels)

    def _create_union(self, name: str, key: Hashable = None) -> UnionCodec:
        union = UnionCodec(self._type_names.allocate_name(name))
        self._types[key or union.name] = union
        return union

    def _get_type(self, node: Node, label: Label, omits_null: bool = False) -> PrimitiveCodec | UnionCodec:
        variant = _get_only_variant(node, ScalarVariant, omits_null)
        return self._get_primitive(variant) if variant else self._get_union(node, label, omits_null)

    def _get_primitive(self, variant: ScalarVariant) -> PrimitiveCodec:
        key = variant.type, *(schema.pointer for schema in variant.deferred_schemas)
        if key not in self._primitives:
            self._primitives[key] = PrimitiveCodec(self._type_names.allocate_name(variant.type.name), variant)
        return self._primitives[key]

    def _get_union(self, node: Node, label: Label, omits_null: bool = False) -> UnionCodec:
        key = node, label.name, label.description, omits_null
        if key not in self._types:
            union = self._create_union(f"{label.name or 'value'}_type", key)
            self._pending.append(partial(self._define_union, union, node, label, omits_null))
        return self._types[key]

    def _define_union(self, union: UnionCodec, node: Node, label: Label, omits_null: bool) -> None:
        for key, literal in node.literals.items():
            if literal.value is not None or not omits_null:
                text = spell_value(literal.value)
                name = self._constructor_names.allocate_name(f"{label.name or 'value'}_{text[:40]}")
                union.literal_names[key], union.literal_values[name] = name, literal.value
                self._add_label(name, Label(text, literal.description))
        for variant in node.variants:
            title, description, _ = variant.annotations
            is_named = isinstance(variant, ObjectVariant) and title
            branch_label = label._replace(description=description or label.description)
            self._add_variant(union, variant, Label(title, description) if is_named else branch_label)

    def _add_variant(self, union: UnionCodec, variant: Variant, label: Label) -> ConstructorCodec:
        if isinstance(variant, ObjectVariant):
            constructor = self._add_constructor(union, ObjectCodec, label.name or "object", "object", variant, label)
            self._pending.append(partial(self._add_properties, constructor, variant, label))
            return constructor
        prefix = label.name or "value"
        if isinstance(variant, ScalarVariant):
            type_name, primitive = variant.type.name, self._get_primitive(variant)
            wrapper = self._add_constructor(union, WrapperCodec, f"{prefix}_{type_name}", type_name, None, label)
            label = label._replace(kind=type_name, examples=label.examples + variant.annotations.examples)
            self._add_field(wrapper, FieldCodec(Field("value", primitive.name), primitive), label)
            return wrapper
        assert isinstance(variant, ArrayVariant)
        array = self._add_constructor(union, TupleCodec, f"{prefix}_array", "array", variant, label)
        for index, node in enumerate(variant.prefix):
            if not node.is_satisfiable:
                return array
            item_label = label._replace(description=node.annotations.description or label.description)
            self._add_single_field(array, f"item_{index}", node, item_label, "" if index < variant.min_count else "?")
        if variant.item and variant.item.is_satisfiable:
            self._add_repeated_field(array, "items", variant, label, EmptyField.EMPTY_ARRAY)
        return array

    def _add_properties(self, constructor: ObjectCodec, variant: ObjectVariant, label: Label) -> None:
        field_names = _NameAllocator()
        for key, node in variant.properties.items():
            if node.is_satisfiable:
                name, is_required = field_names.allocate_name(key), key in variant.required_keys
                property_label = create_label(key, node.annotations)
                constructor.properties[key] = self._add_property(constructor, name, node, property_label, is_required)
            elif len(node.schemas) == 1 and not node.schemas[0].is_false():
                raise create_unsatisfiable_error(node)
        if entries := [entry for entry in variant.entries if all(node.is_satisfiable for node in entry)]:
            union = self._create_union(f"{label.name or 'value'}_entry")
            field = Field(field_names.allocate_name("entries"), union.name, "+" if variant.min_entry_count else "*")
            constructor.entries = FieldCodec(
                field, union, EmptyField.EMPTY_ARRAY, False, variant.min_entry_count, variant.max_entry_count
            )
            self._add_field(constructor, constructor.entries, label._replace(kind="object"))
            for entry in entries:
                self._add_entry(union, entry, label)

    def _add_entry(self, union: UnionCodec, entry: MapEntry, label: Label) -> None:
        constructor = self._add_constructor(union, EntryCodec, union.name, "array", None, label)
        self._add_single_field(constructor, "key", entry.key, label)
        self._add_single_field(constructor, "value", entry.value, label)

    def _add_property(
        self, constructor: ObjectCodec, name: str, node: Node, label: Label, is_required: bool
    ) -> FieldCodec:
        is_nullable = None in node.literals and len(node.literals) + len(node.variants) > 1
        array = _get_only_variant(node, ArrayVariant, is_nullable)
        if_empty = EmptyField.NULL if is_nullable else EmptyField.INVALID
        if not is_required:
            if_empty = EmptyField.ABSENT
        if array and array.item and array.item.is_satisfiable and not array.prefix and not array.deferred_schemas:
            if_empty = EmptyField.EMPTY_ARRAY if if_empty is EmptyField.INVALID else if_empty
            codec = self._add_repeated_field(constructor, name, array, label, if_empty)
        else:
            quantifier = "" if if_empty is EmptyField.INVALID else "?"
            codec = self._add_single_field(constructor, name, node, label, quantifier, is_nullable)
        codec.if_empty, codec.is_nullable = if_empty, is_nullable
        return codec

    def _add_single_field(
        self,
        constructor: ConstructorCodec,
        name: str,
        node: Node,
        label: Label,
        quantifier: str = "",
        omits_null: bool = False,
    ) -> FieldCodec:
        item = self._get_type(node, label, omits_null)
        codec = FieldCodec(Field(name, item.name, quantifier), item)
        self._add_field(constructor, codec, label._replace(kind=_get_kind(node)))
        return codec

    def _add_repeated_field(
        self, constructor: ConstructorCodec, name: str, variant: ArrayVariant, label: Label, if_empty: EmptyField
    ) -> FieldCodec:
        assert variant.item is not None
        label = label.add_item_annotations(variant.item.annotations)
        min_count, max_count = max(variant.min_count - len(variant.prefix), 0), variant.max_count - len(variant.prefix)
        quantifier = "+" if min_count and if_empty is EmptyField.EMPTY_ARRAY else "*"
        codec = self._add_single_field(constructor, name, variant.item, label, quantifier)
        codec.if_empty, codec.is_unique = if_empty, variant.is_unique
        codec.min_count, codec.max_count = min_count, max_count
        return codec

    def _add_constructor[C: ConstructorCodec](
        self, union: UnionCodec, codec_class: type[C], name: str, json_type: str, variant: Variant | None, label: Label
    ) -> C:
        constructor = codec_class(self._constructor_names.allocate_name(name), json_type, variant)
        union.branches[constructor.name] = self._constructors[constructor.name] = constructor
        self._add_label(constructor.name, Label(label.name, label.description))
        return constructor

    def _add_field(self, constructor: ConstructorCodec, codec: FieldCodec, label: Label) -> None:
        constructor.fields.append(codec)
        symbol = f"{constructor.name}.{codec.field.name}"
        self._fields[symbol] = codec
        self._add_label(symbol, label)

    def _add_label(self, symbol: str, label: Label) -> None:
        self._labels[symbol] = label
        if len(self._labels) > limits.MAX_SYMBOLS:
            raise AstgenError(f"the schema exceeds the limit of {limits.MAX_SYMBOLS:,} properties and enum values")


def _get_only_variant[V: Variant](node: Node, variant_class: type[V], omits_null: bool = False) -> V | None:
    if len(node.literals) == int(omits_null) and len(node.variants) == 1:
        return node.variants[0] if isinstance(node.variants[0], variant_class) else None
    return None


def _get_kind(node: Node) -> str:
    """Return the kind that all values of `node` but null have, or the empty string."""
    kinds = {
        "boolean" if isinstance(value, bool) else "enum" for value, _ in node.literals.values() if value is not None
    }
    for variant in node.variants:
        if isinstance(variant, ScalarVariant):
            kinds.add(variant.type.name)
        else:
            kinds.add("object" if isinstance(variant, ObjectVariant) else "array")
    if kinds == {"integer", "number"}:
        return "number"
    return "" if len(kinds) > 1 else next(iter(kinds), "enum")
