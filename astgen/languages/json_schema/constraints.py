"""The rules of a schema that its grammar cannot express."""

from contextlib import nullcontext
from functools import partial
from math import inf
from typing import Any

lazy from rpds import HashTrieSet

from astgen.errors import AstgenError
from astgen.grammar import Tree, get_items
from astgen.languages.json_schema.codecs import ConstructorCodec, FieldCodec, ObjectCodec, PrimitiveCodec, TupleCodec
from astgen.languages.json_schema.compiler import CompiledSchema
from astgen.languages.json_schema.nodes import ObjectVariant
from astgen.languages.json_schema.scalars import StringType
from astgen.languages.json_schema.system import CountConstraints
from astgen.languages.json_schema.values import freeze_value
from astgen.transition import Constraints, Primitive, Site
lazy from astgen.languages.lark_grammar.matching import share_timeout

_MIN_EXAMPLES = 3

type _Site = Site[Any, Any]  # in a field of unique items or of map entries, the scope holds the keys so far


def build_constraints(compiled: CompiledSchema) -> CountConstraints:
    constraints = CountConstraints(compiled.fields)
    example_count = _MIN_EXAMPLES  # closing a tree early draws distinct items from the examples
    for name, constructor in compiled.constructors.items():
        for index, codec in enumerate(constructor.fields):
            symbol = f"{name}.{codec.field.name}"
            if codec.is_unique:
                constraints.on("begin", symbol)(partial(_start_key_set, []))
                constraints.on("fill", symbol)(partial(_add_unique_item, codec, symbol))
                example_count = max(example_count, codec.min_count)
            if isinstance(constructor, TupleCodec) and index and not constructor.fields[index - 1].field.required:
                constraints.on("add", symbol)(_require_previous_item)
                constraints.on("fill", symbol)(_require_previous_item)
        if isinstance(constructor, ObjectCodec) and isinstance(variant := constructor.variant, ObjectVariant):
            if constructor.entries:
                _require_unique_keys(constraints, compiled, f"{name}.{constructor.entries.field.name}", variant)
                example_count = max(example_count, variant.min_count)
            if variant.dependencies or variant.min_count or variant.max_count < inf:
                symbols = (f"{name}.{codec.field.name}" for codec in constructor.properties.values())
                constraints.on("end", *symbols)(partial(_check_keys_so_far, constructor, variant))
        if constructor.variant and constructor.variant.deferred_schemas:
            if constructor.fields:
                constraints.on("end", f"{name}.{constructor.fields[-1].field.name}")(partial(_check_node, constructor))
            else:
                constraints.on("open", name)(partial(_check_node, constructor))
    constraints.primitives = {codec.name: _create_primitive(codec, example_count) for codec in compiled.primitives}
    return constraints


def _create_primitive(codec: PrimitiveCodec, example_count: int) -> Primitive:
    scalar_type = codec.variant.type
    admits = codec.variant.admits_text if codec.variant.deferred_schemas else scalar_type.admits_text
    examples: dict[object, str] = {}
    with share_timeout(0) if isinstance(scalar_type, StringType) and scalar_type.patterns else nullcontext():
        for text in filter(admits, scalar_type.generate_candidates()):
            examples.setdefault(scalar_type.parse_text(text), text)
            if len(examples) == example_count:
                break
    if not examples:
        raise AstgenError(
            f"the schema at {codec.variant.pointer} may be unsatisfiable: no value was found that is {scalar_type}"
        )
    return Primitive(tuple(examples.values()), admits, scalar_type.admits_piece)


def _require_unique_keys(
    constraints: Constraints, compiled: CompiledSchema, symbol: str, variant: ObjectVariant
) -> None:
    """`symbol` is the field of the map entries of `variant`."""
    constraints.on("begin", symbol)(partial(_start_key_set, list(variant.properties)))
    constraints.on("fill", symbol)(partial(_add_entry_key, compiled))
    for entry in compiled.grammar.types[compiled.fields[symbol].field.type]:
        key_codec = compiled.constructors[entry.name].fields[0]
        key_symbol = f"{entry.name}.{key_codec.field.name}"
        constraints.on("fill", key_symbol)(partial(_add_unique_item, key_codec, key_symbol))


def _start_key_set(keys: list[str], site: _Site) -> None:
    site.scope = HashTrieSet(keys)


def _add_unique_item(codec: FieldCodec, symbol: str, site: _Site) -> None:
    key = freeze_value(codec.item.read_item(site.value))
    site.require(key not in site.scope, f"{symbol} must be unique, but a value is repeated")
    site.scope = site.scope.insert(key)


def _add_entry_key(compiled: CompiledSchema, site: _Site) -> None:
    key_codec = compiled.constructors[site.value.constructor].fields[0]
    site.scope = site.scope.insert(key_codec.item.read_item(site.value.children[0]))


def _require_previous_item(site: _Site) -> None:
    site.require(get_items(site.siblings[-1]), "an array item cannot follow an absent one")


def _check_keys_so_far(constructor: ObjectCodec, variant: ObjectVariant, site: _Site) -> None:
    """Reject the choice of keys as soon as it is wrong, and not only when the object is finished."""
    children = zip(constructor.properties.items(), (*site.siblings, site.value), strict=False)
    is_present = {key: bool(get_items(child)) or key in variant.required_keys for (key, _), child in children}
    present_keys = variant.required_keys | {key for key in is_present if is_present[key]}
    for key, dependency in variant.dependencies:
        site.require(key not in present_keys or is_present.get(dependency, True), f"{key!r} requires {dependency!r}")
    site.require(len(present_keys) <= variant.max_count, f"{constructor.name} has at most {variant.max_count} keys")
    possible_count = sum(is_present.get(key, True) for key in constructor.properties)
    site.require(
        constructor.entries or possible_count >= variant.min_count,
        f"{constructor.name} has at least {variant.min_count} keys",
    )


def _check_node(constructor: ConstructorCodec, site: _Site) -> None:
    assert constructor.variant is not None
    tree = Tree(constructor.name, (*site.siblings, site.value) if constructor.fields else ())
    is_valid = constructor.variant.passes_deferred_checks(constructor.read_tree(tree))
    site.require(is_valid, f"{constructor.name} does not satisfy the schema at {constructor.variant.pointer}")
