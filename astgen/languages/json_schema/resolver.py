"""Brings a schema into normal form: follows `$ref`, merges `allOf`, and discards branches that no value satisfies."""

from collections.abc import Iterable
from functools import partial
from math import inf
from typing import Any

from astgen.languages.json_schema.document import Document, Subschema
from astgen.languages.json_schema.expansion import Branch, Expander
from astgen.languages.json_schema.limits import Budget
from astgen.languages.json_schema.nodes import (
    Annotations,
    ArrayVariant,
    Literal,
    MapEntry,
    Node,
    ObjectVariant,
    ScalarVariant,
)
from astgen.languages.json_schema.satisfiability import create_unsatisfiable_error, discard_unsatisfiable_variants
from astgen.languages.json_schema.scalars import ScalarType, create_scalar_type
from astgen.languages.json_schema.validation import validate_value
from astgen.languages.json_schema.values import JSON_TYPES, format_value, freeze_value

_LITERALS_BY_TYPE: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
# A schema without `type` generates only the types that its keywords constrain, if there are any.
_KEYWORDS_BY_TYPE = {
    "string": {"minLength", "maxLength", "pattern", "format"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems"},
    "object": {"properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties"},
}
_DEFERRED_KEYWORDS = frozenset({"oneOf", "not"})
_KEY_SET_KEYWORDS = frozenset({"dependentRequired", "dependencies", "minProperties", "maxProperties"})
_PLAIN_ENUM_KEYWORDS = frozenset({"type", "enum", "title", "description", "default"})


def resolve_documents(documents: Iterable[Document]) -> list[Node]:
    """Return the root node of each document. Raises AstgenError if one is unsatisfiable, or all exceed a limit."""
    budget = Budget()
    return [_Resolver(document, budget).resolve_root() for document in documents]


class _Resolver:
    def __init__(self, document: Document, budget: Budget) -> None:
        self._document, self._budget, self._expander = document, budget, Expander(document, budget)
        self._nodes: dict[tuple[str, ...], Node] = {}
        self._pending: list[Node] = []
        self._root = self._get_node([self._document.root])

    def resolve_root(self) -> Node:
        for node in self._pending:
            self._resolve_node(node)
        discard_unsatisfiable_variants(self._pending)
        if not self._root.is_satisfiable:
            raise create_unsatisfiable_error(self._root)
        return self._root

    def _get_node(self, schemas: Iterable[Subschema]) -> Node:
        schemas_by_pointer = {schema.pointer: schema for schema in schemas}
        key = tuple(sorted(schemas_by_pointer))
        if key not in self._nodes:
            pointer = next(iter(schemas_by_pointer), self._document.root.pointer)
            self._nodes[key] = Node(self._document, list(schemas_by_pointer.values()), pointer)
            self._pending.append(self._nodes[key])
        return self._nodes[key]

    def _validate_value(self, schemas: list[Subschema], value: object) -> bool:
        return validate_value(self._document, schemas, value, self._budget)

    def _resolve_node(self, node: Node) -> None:
        branches = self._expander.expand_schemas(node.schemas)
        # The subschemas that every branch but a null one has describe the node. The others describe their branch.
        described = [branch for branch in branches if not branch or branch[-1].keywords.get("type") != "null"]
        common = described[0] if described else node.schemas
        for branch in described[1:]:
            pointers = {schema.pointer for schema in branch}
            common = [schema for schema in common if schema.pointer in pointers]
        node.annotations = _read_annotations(common)
        common_pointers = {schema.pointer for schema in common}
        node.conflict = "" if branches else "it allows no value"
        for branch in branches:
            annotations = _read_annotations([schema for schema in branch if schema.pointer not in common_pointers])
            self._add_branch(node, branch, annotations)

    def _add_branch(self, node: Node, branch: Branch, annotations: Annotations) -> None:
        for schema in branch:
            if "const" in schema.keywords or "enum" in schema.keywords:
                values = [schema.keywords["const"]] if "const" in schema.keywords else schema.keywords["enum"]
                node.conflict = f"none of the values {format_value(values)} satisfies the other keywords"
                self._add_literals(node, branch, values, annotations)
                return
        node.conflict = node.conflict or "its types and constraints have no value in common"
        deferred_schemas = [schema for schema in branch if not _DEFERRED_KEYWORDS.isdisjoint(schema.keywords)]
        for type_name in _list_generated_types(branch):
            common: dict[str, Any] = {
                "document": self._document,
                "pointer": node.pointer,
                "annotations": annotations,
                "deferred_schemas": [*deferred_schemas],
            }
            if type_name in _LITERALS_BY_TYPE:
                self._add_literals(node, deferred_schemas, _LITERALS_BY_TYPE[type_name], annotations)
            elif type_name == "array":
                self._add_array(node, branch, common)
            elif type_name == "object":
                self._add_object(node, branch, common)
            else:
                self._add_scalar(node, create_scalar_type(type_name, [schema.keywords for schema in branch]), common)

    def _add_scalar(self, node: Node, scalar_type: ScalarType, common: dict[str, Any]) -> None:
        variant = ScalarVariant(type=scalar_type, **common)
        values = map(scalar_type.parse_text, filter(scalar_type.admits_text, scalar_type.generate_candidates()))
        if scalar_type.is_empty():
            node.conflict = f"no value is {scalar_type}"
        elif variant.deferred_schemas and not any(map(partial(self._validate_value, variant.deferred_schemas), values)):
            node.conflict = f"no value was found that satisfies 'oneOf' and 'not' and is {scalar_type}"
        else:
            node.variants.append(variant)

    def _add_literals(self, node: Node, schemas: list[Subschema], values: list[Any], annotations: Annotations) -> None:
        self._budget.charge_expansions(len(values), node.pointer)
        is_plain = len(schemas) == 1 and schemas[0].keywords.keys() <= _PLAIN_ENUM_KEYWORDS
        allows_strings = is_plain and "string" in schemas[0].list_types()
        description = annotations.description or annotations.title
        for value in values:
            is_plain_string = allows_strings and isinstance(value, str) and value.isascii()
            if is_plain_string or self._validate_value(schemas, value):
                node.literals.setdefault(freeze_value(value), Literal(value, description))

    def _add_array(self, node: Node, branch: Branch, common: dict[str, Any]) -> None:
        min_count, max_count = _read_count_range(branch, "Items")
        if min_count > max_count:
            node.conflict = f"minItems {min_count} exceeds maxItems {max_count}"
            return
        prefix_count = max([schema.count_prefix_items() for schema in branch], default=0)
        *prefix_schemas, item_schemas = (
            [child for schema in branch for child in schema.list_item_schemas(index)]
            for index in range(int(min(prefix_count, max_count)) + 1)
        )
        has_items = max_count > prefix_count and (item_schemas or not prefix_count or min_count > prefix_count)
        variant = ArrayVariant(
            prefix=[self._get_node(schemas) for schemas in prefix_schemas],
            item=self._get_node(item_schemas) if has_items else None,
            min_count=min_count,
            max_count=max_count,
            **common,
        )
        unique_schemas = [schema for schema in branch if schema.keywords.get("uniqueItems")]
        if prefix_count:
            variant.deferred_schemas += unique_schemas
        else:
            variant.is_unique = bool(unique_schemas)
        node.variants.append(variant)

    def _add_object(self, node: Node, branch: Branch, common: dict[str, Any]) -> None:
        required_keys = [key for schema in branch for key in schema.keywords.get("required", ())]
        declared_keys = [key for schema in branch for key in schema.keywords.get("properties", ())]
        key_schemas = [schema.get_child("propertyNames") for schema in branch if "propertyNames" in schema.keywords]
        properties = {}
        for key in dict.fromkeys([*declared_keys, *required_keys]):
            schemas = [child for schema in branch for child in schema.list_property_schemas(key)]
            if key_schemas and not self._validate_value(key_schemas, key):
                schemas = [Subschema({"not": {}}, f"{key_schemas[0].pointer} (key {key!r})")]
            properties[key] = self._get_node(schemas)
        self._budget.charge_expansions(len(properties) * len(branch), node.pointer)
        min_count, max_count = _read_count_range(branch, "Properties")
        required = frozenset(required_keys)
        # Keys that `properties` does not declare are generated only if the schema asks for them.
        is_open = (
            (not properties and not (self._document.tool_name and node is self._root))
            or min_count > len(properties)
            or any(schema.keywords.get("additionalProperties", True) not in (True, {}) for schema in branch)
        )
        entries = self._list_entries(branch, key_schemas, is_open) if max_count > len(required) else []
        if max(min_count, len(required)) > min(max_count, inf if entries else len(properties)):
            node.conflict = "minProperties or maxProperties conflicts with the allowed and the required keys"
            return
        variant = ObjectVariant(
            properties=properties,
            required_keys=required,
            entries=entries,
            min_count=min_count,
            max_count=max_count,
            dependencies=[pair for schema in branch for pair in schema.list_dependencies()],
            **common,
        )
        if variant.dependencies or (len(required) < len(properties) and (min_count or max_count < inf)):
            variant.deferred_schemas += [schema for schema in branch if _KEY_SET_KEYWORDS & schema.keywords.keys()]
        node.variants.append(variant)

    def _list_entries(self, branch: Branch, key_schemas: list[Subschema], is_open: bool) -> list[MapEntry]:
        """Return an entry for the keys that match each pattern alone, and if `is_open` for those that match none."""
        patterns = dict.fromkeys(text for schema in branch for text in schema.keywords.get("patternProperties", ()))
        has_other_keys = is_open and (not patterns or any("additionalProperties" in item.keywords for item in branch))
        entries = []
        for pattern in [*patterns, None] if has_other_keys else patterns:
            value_schemas = []
            for schema in branch:
                if pattern in schema.keywords.get("patternProperties", ()):
                    value_schemas.append(schema.get_child("patternProperties", str(pattern)))
                elif "additionalProperties" in schema.keywords:
                    value_schemas.append(schema.get_child("additionalProperties"))
            if any(schema.is_false() for schema in value_schemas):
                continue
            self._budget.charge_expansions(len(patterns), self._document.root.pointer)
            key_keywords: dict[str, Any] = {"type": "string"}
            if pattern is not None:
                key_keywords["pattern"] = pattern
            if other_patterns := [{"pattern": text} for text in patterns if text != pattern]:
                key_keywords["not"] = {"anyOf": other_patterns}
            location = value_schemas[0].pointer if value_schemas else self._document.root.pointer
            key_schema = Subschema(key_keywords, f"{location} (keys: {key_keywords})")
            entries.append(MapEntry(self._get_node([*key_schemas, key_schema]), self._get_node(value_schemas)))
        return entries


def _list_generated_types(branch: Branch) -> list[str]:
    typed_schemas = [schema for schema in branch if "type" in schema.keywords]
    if not typed_schemas:
        keywords = {keyword for schema in branch for keyword in schema.keywords}
        implied_types = [name for name, names in _KEYWORDS_BY_TYPE.items() if not names.isdisjoint(keywords)]
        return implied_types or [name for name in JSON_TYPES if name != "integer"]
    types = list(JSON_TYPES)
    for schema in typed_schemas:
        allowed = schema.list_types()
        types = [name for name in types if name in allowed or (name == "integer" and "number" in allowed)]
    return [name for name in types if name != "integer" or "number" not in types]


def _read_count_range(branch: Branch, noun: str) -> tuple[int, float]:
    min_count = max([schema.keywords.get(f"min{noun}", 0) for schema in branch], default=0)
    return int(min_count), min([schema.keywords.get(f"max{noun}", inf) for schema in branch], default=inf)


def _read_annotations(schemas: list[Subschema]) -> Annotations:
    """The outermost title and description take precedence. An annotation of the wrong type is ignored."""
    title = description = ""
    examples = []
    for keywords, _ in schemas:
        if not title and isinstance(keywords.get("title"), str):
            title = keywords["title"]
        if not description and isinstance(keywords.get("description"), str):
            description = keywords["description"]
        if "default" in keywords:
            examples.append(keywords["default"])
        if isinstance(keywords.get("examples"), list):
            examples += keywords["examples"]
    return Annotations(title, description, tuple(examples))
