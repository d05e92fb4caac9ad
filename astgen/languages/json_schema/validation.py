"""Validates a value against a subschema, for the keywords that a grammar's shape cannot express."""

from collections.abc import Iterable
from math import inf
from typing import Any

from astgen.languages.json_schema.document import Document, Subschema
from astgen.languages.json_schema.limits import Budget
from astgen.languages.json_schema.scalars import create_scalar_type
from astgen.languages.json_schema.values import freeze_value, get_json_type, has_type

type _Path = tuple[str | int | None, ...]


def validate_value(
    document: Document, schemas: Iterable[Subschema], value: object, budget: Budget | None = None
) -> bool:
    """Return whether `value` satisfies all of `schemas`, which belong to `document`. `budget` counts the work."""
    validator = _Validator(document)
    is_valid = validator.validate_all(schemas, value, ())
    if budget:
        budget.charge_validations(len(validator.results), document.root.pointer)
    return is_valid


class _Validator:
    """Caches its results by path in one value, since nested unions would otherwise take exponential time."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.results: dict[tuple[str, _Path, bool], bool] = {}
        self._is_negated = False  # inside an odd number of `not`

    def validate_all(self, schemas: Iterable[Subschema], value: object, path: _Path) -> bool:
        return all(self._validate_schema(schema, value, path) for schema in schemas)

    def _validate_schema(self, schema: Subschema, value: object, path: _Path) -> bool:
        key = schema.pointer, path, self._is_negated
        if key not in self.results:
            self.results[key] = self._validate_type(schema, value, path) and self._validate_logic(schema, value, path)
        return self.results[key]

    def _validate_logic(self, schema: Subschema, value: object, path: _Path) -> bool:
        keywords = schema.keywords

        def count_matches(keyword: str) -> int:
            branches = self._document.list_possible_branches(schema, keyword, value)
            return sum(self._validate_schema(branch, value, path) for branch in branches)

        return (
            ("const" not in keywords or freeze_value(value) == freeze_value(keywords["const"]))
            and ("enum" not in keywords or freeze_value(value) in self._document.get_enum_keys(schema))
            and ("$ref" not in keywords or self._validate_schema(self._document.resolve_reference(schema), value, path))
            and self.validate_all(schema.list_branches("allOf"), value, path)
            and ("anyOf" not in keywords or count_matches("anyOf") > 0)
            and ("oneOf" not in keywords or count_matches("oneOf") == 1)
            and ("not" not in keywords or not self._validate_negated(schema.get_child("not"), value, path))
        )

    def _validate_negated(self, schema: Subschema, value: object, path: _Path) -> bool:
        self._is_negated = not self._is_negated
        is_valid = self._validate_schema(schema, value, path)
        self._is_negated = not self._is_negated
        return is_valid

    def _validate_type(self, schema: Subschema, value: Any, path: _Path) -> bool:
        if not any(has_type(value, name) for name in schema.list_types()):
            return False
        match get_json_type(value):
            case "array":
                return self._validate_array(schema, value, path)
            case "object":
                return self._validate_object(schema, value, path)
            case "string" if self._is_negated:
                # Validators differ on formats, and on whether `$` matches before a final newline. Assume a match.
                string_type = create_scalar_type("string", [schema.keywords | {"format": ""}])
                return string_type.admits_value(value) or string_type.admits_value(value.removesuffix("\n"))
            case "string" | "integer" | "number" as name:
                return create_scalar_type(name, [schema.keywords]).admits_value(value)
        return True

    def _validate_array(self, schema: Subschema, items: list[Any], path: _Path) -> bool:
        keywords = schema.keywords
        return (
            keywords.get("minItems", 0) <= len(items) <= keywords.get("maxItems", inf)
            and (not keywords.get("uniqueItems") or len(set(map(freeze_value, items))) == len(items))
            and all(
                self.validate_all(schema.list_item_schemas(index), item, (*path, index))
                for index, item in enumerate(items)
            )
        )

    def _validate_object(self, schema: Subschema, members: dict[str, Any], path: _Path) -> bool:
        keywords = schema.keywords
        key_schemas = [schema.get_child("propertyNames")] if "propertyNames" in keywords else []
        return (
            keywords.get("minProperties", 0) <= len(members) <= keywords.get("maxProperties", inf)
            and all(key in members for key in keywords.get("required", ()))
            and all(dependency in members for key, dependency in schema.list_dependencies() if key in members)
            and all(self.validate_all(key_schemas, key, (*path, key, None)) for key in members)
            and all(
                self.validate_all(schema.list_property_schemas(key), item, (*path, key))
                for key, item in members.items()
            )
        )
