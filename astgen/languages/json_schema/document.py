"""A schema document: checks the keywords of its subschemas, and resolves its references."""

import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple
lazy from urllib.parse import unquote

from astgen.errors import AstgenError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.values import JSON_TYPES, format_value, freeze_value, has_type
lazy from astgen.languages.json_schema.patterns import compile_pattern

_UNSUPPORTED_KEYWORDS = frozenset(
    {"if", "contains", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"}
)
SINGLE_SCHEMA_KEYWORDS = ("items", "additionalItems", "additionalProperties", "propertyNames", "not")
SCHEMA_LIST_KEYWORDS = ("items", "prefixItems", "allOf", "anyOf", "oneOf")
SCHEMA_MAP_KEYWORDS = ("properties", "patternProperties")
DEFINITION_KEYWORDS = ("$defs", "definitions")
_NO_CONST = object()
_MAX_VALUES = {
    "minItems": limits.MAX_REQUIRED_ITEMS,
    "minProperties": limits.MAX_REQUIRED_ITEMS,
    "minLength": limits.MAX_REQUIRED_LENGTH,
}


class Subschema(NamedTuple):
    keywords: dict[str, Any]  # the schema `true` is {}, and `false` is {"not": {}}
    pointer: str

    def get_child(self, *keys: str | int) -> Subschema:
        """Return the subschema at the path `keys` below this one."""
        child: Any = self.keywords
        pointer = self.pointer
        for key in keys:
            child, pointer = child[key], f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
        return create_subschema(child, pointer)

    def is_false(self) -> bool:
        return self.keywords.get("not") in ({}, True)

    def list_branches(self, keyword: str) -> list[Subschema]:
        return [self.get_child(keyword, index) for index in range(len(self.keywords.get(keyword, ())))]

    def list_types(self) -> list[str]:
        types = self.keywords.get("type", JSON_TYPES)
        return [types] if isinstance(types, str) else list(types)

    def list_dependencies(self) -> list[tuple[str, str]]:
        """Return each pair of keys of which the first requires the second."""
        tables = [self.keywords[name] for name in ("dependentRequired", "dependencies") if name in self.keywords]
        return [(key, name) for table in tables for key, names in table.items() for name in names]

    def count_prefix_items(self) -> int:
        return len(self.keywords.get(self._get_prefix_keyword(), ()))

    def list_item_schemas(self, index: int) -> list[Subschema]:
        """Return the subschema, if there is one, that applies to the array item at `index`."""
        prefix_keyword = self._get_prefix_keyword()
        if index < self.count_prefix_items():
            return [self.get_child(prefix_keyword, index)]
        keyword = "additionalItems" if prefix_keyword == "items" else "items"
        return [self.get_child(keyword)] if keyword in self.keywords else []

    def list_property_schemas(self, key: str) -> list[Subschema]:
        """Return the subschemas that apply to the value of `key`."""
        schemas = [self.get_child("properties", key)] if key in self.keywords.get("properties", ()) else []
        for pattern in self.keywords.get("patternProperties", ()):
            if compile_pattern(pattern).matches(key):
                schemas.append(self.get_child("patternProperties", pattern))
        if not schemas and "additionalProperties" in self.keywords:
            return [self.get_child("additionalProperties")]
        return schemas

    def _get_prefix_keyword(self) -> str:
        return "items" if isinstance(self.keywords.get("items"), list) else "prefixItems"


def create_subschema(schema: object, pointer: str) -> Subschema:
    if isinstance(schema, dict):
        return Subschema(schema, pointer)
    if isinstance(schema, bool):
        return Subschema({} if schema else {"not": {}}, pointer)
    raise AstgenError(f"{pointer} must be a schema (an object or a boolean), got {format_value(schema)}")


class Document:
    """A schema in which every reachable subschema has only keywords that can be enforced."""

    def __init__(self, schema: object, tool_name: str = "") -> None:
        """`tool_name` precedes the `#` of every pointer. Raises AstgenError if `schema` is invalid or unsupported."""
        self.root = create_subschema(schema, f"{tool_name}#")
        self.tool_name = tool_name
        self._enum_keys: dict[str, frozenset[Hashable]] = {}
        self._branches_by_const: dict[tuple[str, str], dict[Hashable, list[Subschema]]] = {}
        self._targets: dict[str, Subschema] = {}
        self._anchors: dict[str, Subschema] | None = None
        pending, visited = [(self.root, 0)], set()
        for subschema, depth in pending:
            if subschema.pointer in visited:
                continue
            visited.add(subschema.pointer)
            if depth > limits.MAX_NESTING:
                raise AstgenError(f"{subschema.pointer} is nested deeper than the limit of {limits.MAX_NESTING} levels")
            if len(pending) > limits.MAX_EXPANDED_SCHEMAS:
                raise AstgenError(
                    f"{self.root.pointer} exceeds the limit of {limits.MAX_EXPANDED_SCHEMAS:,} subschemas"
                )
            _check_keywords(subschema)
            pending += [(child, depth + 1) for child in _iterate_children(subschema)]
            if "$ref" in subschema.keywords:
                pending.append((self.resolve_reference(subschema), 0))

    def resolve_reference(self, subschema: Subschema) -> Subschema:
        """Return the target of the `$ref` of `subschema`."""
        if subschema.pointer not in self._targets:
            self._targets[subschema.pointer] = self._find_target(subschema)
        return self._targets[subschema.pointer]

    def get_enum_keys(self, subschema: Subschema) -> frozenset[Hashable]:
        """Return the frozen values of the `enum` of `subschema`."""
        if subschema.pointer not in self._enum_keys:
            self._enum_keys[subschema.pointer] = frozenset(map(freeze_value, subschema.keywords["enum"]))
        return self._enum_keys[subschema.pointer]

    def list_possible_branches(self, subschema: Subschema, keyword: str, value: object) -> list[Subschema]:
        """Return the branches of the union `keyword` of `subschema`, without those whose `const` is not `value`."""
        key = subschema.pointer, keyword
        if key not in self._branches_by_const:
            self._branches_by_const[key] = {}
            for branch in subschema.list_branches(keyword):
                const = freeze_value(branch.keywords["const"]) if "const" in branch.keywords else _NO_CONST
                self._branches_by_const[key].setdefault(const, []).append(branch)
        branches = self._branches_by_const[key]
        if branches.keys() == {_NO_CONST}:
            return branches[_NO_CONST]
        return [*branches.get(freeze_value(value), ()), *branches.get(_NO_CONST, ())]

    def _find_target(self, subschema: Subschema) -> Subschema:
        reference = subschema.keywords["$ref"]
        description = f"'$ref' at {subschema.pointer}/$ref is {reference!r}"
        base, _, fragment = reference.partition("#")
        if base and base != str(self.root.keywords.get("$id")).removesuffix("#"):
            raise AstgenError(f"{description}, a remote reference, which is never fetched; copy its target into $defs")
        for ancestor in self._walk_pointer(subschema.pointer.removeprefix(self.root.pointer)).values():
            if isinstance(ancestor, dict) and _has_base_uri(ancestor):
                raise AstgenError(
                    f"{description}, and is relative to the nested '$id' {ancestor['$id']!r}; remove that"
                )
        try:
            if fragment and not fragment.startswith("/"):
                return self._get_anchors()[fragment]
            path = next(reversed(self._walk_pointer(unquote(fragment))), ())
        except LookupError, TypeError, ValueError:
            raise AstgenError(f"{description}, which the schema does not define") from None
        return self.root.get_child(*path)

    def _walk_pointer(self, pointer: str) -> dict[tuple[str | int, ...], Any]:
        """Return each value that `pointer` passes through below the root, by its path."""
        values: dict[tuple[str | int, ...], Any] = {}
        path: tuple[str | int, ...] = ()
        value: Any = self.root.keywords
        for token in pointer.split("/")[1:]:
            key = int(token) if isinstance(value, list) else token.replace("~1", "/").replace("~0", "~")
            path = (*path, key)
            values[path] = value = value[key]
        return values

    def _get_anchors(self) -> dict[str, Subschema]:
        if self._anchors is None:
            self._anchors = {}
            pending = [self.root]
            for subschema in pending:
                keywords = subschema.keywords
                self._anchors[str(keywords.get("$anchor", keywords.get("$id"))).removeprefix("#")] = subschema
                pending += _iterate_children(subschema, (*SCHEMA_MAP_KEYWORDS, *DEFINITION_KEYWORDS))
        return self._anchors


def _has_base_uri(keywords: dict[str, Any]) -> bool:
    return isinstance(identifier := keywords.get("$id"), str) and not identifier.startswith("#")


def _iterate_children(subschema: Subschema, map_keywords: tuple[str, ...] = SCHEMA_MAP_KEYWORDS) -> Iterator[Subschema]:
    for keyword, value in subschema.keywords.items():
        if keyword in map_keywords and isinstance(value, dict):
            yield from (subschema.get_child(keyword, key) for key in value)
        elif keyword in SCHEMA_LIST_KEYWORDS and isinstance(value, list):
            yield from subschema.list_branches(keyword)
        elif keyword in SINGLE_SCHEMA_KEYWORDS:
            yield subschema.get_child(keyword)


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_number(value: Any) -> bool:
    return has_type(value, "number") and abs(value) <= sys.float_info.max


def _is_type(value: object) -> bool:
    return value in JSON_TYPES or (isinstance(value, list) and all(item in JSON_TYPES for item in value))


# The test that the value of a keyword must pass, and its description.
_EXPECTED_VALUES: dict[str, tuple[Callable[[Any], object], str]] = {
    keyword: (test, description)
    for keywords, test, description in (
        (["type"], _is_type, f"one of {', '.join(JSON_TYPES)}, or a list of them"),
        (["$ref", "pattern", "format"], lambda value: isinstance(value, str), "a string"),
        (["uniqueItems"], lambda value: isinstance(value, bool), "a boolean"),
        (["required"], _is_string_list, "a list of strings"),
        (["enum", "prefixItems", "allOf", "anyOf", "oneOf"], lambda value: isinstance(value, list), "a list"),
        (SCHEMA_MAP_KEYWORDS, lambda value: isinstance(value, dict), "an object"),
        (["multipleOf"], lambda value: _is_number(value) and value > 0, "a positive number"),
        (
            ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
            _is_number,
            "a number",
        ),
        (
            ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"],
            lambda value: has_type(value, "integer") and value >= 0,
            "a non-negative integer",
        ),
        (
            ["dependentRequired", "dependencies"],
            lambda value: isinstance(value, dict) and all(map(_is_string_list, value.values())),
            "an object of lists of property names (a dependent schema cannot be enforced)",
        ),
    )
    for keyword in keywords
}


def _check_keywords(subschema: Subschema) -> None:
    for keyword, value in subschema.keywords.items():
        if problem := _find_problem(keyword, value):
            raise AstgenError(f"the keyword {keyword!r} at {subschema.pointer}/{keyword} {problem}")


def _find_problem(keyword: str, value: Any) -> str | None:
    if keyword in _UNSUPPORTED_KEYWORDS:
        return "cannot be enforced"
    if keyword not in _EXPECTED_VALUES:
        return None
    test, description = _EXPECTED_VALUES[keyword]
    if not test(value):
        return f"must be {description}, got {format_value(value)}"
    if keyword in _MAX_VALUES and value > _MAX_VALUES[keyword]:
        return f"is {value}, which exceeds the limit of {_MAX_VALUES[keyword]:,}"
    if keyword == "enum" and len(value) > limits.MAX_ENUM_VALUES:
        return f"has {len(value):,} values, which exceeds the limit of {limits.MAX_ENUM_VALUES:,}"
    if keyword in ("pattern", "patternProperties"):
        try:
            for pattern in [value] if keyword == "pattern" else value:
                compile_pattern(pattern)
        except AstgenError as error:
            return f"cannot be enforced: {error}"
    return None
