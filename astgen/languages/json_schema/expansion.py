"""Rewrites `$ref`, `allOf`, `anyOf` and `oneOf` as a union of branches, within the limits on size."""

from collections.abc import Iterable

from astgen.errors import AstgenError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.document import Document, Subschema

type Branch = list[Subschema]  # a value satisfies the branch if it satisfies the plain keywords of every subschema

_LOGIC_KEYWORDS = frozenset({"$ref", "allOf", "anyOf", "oneOf", "not"})


class Expander:
    def __init__(self, document: Document, budget: limits.Budget) -> None:
        self._document, self._budget = document, budget

    def expand_schemas(self, schemas: list[Subschema], ancestors: tuple[str, ...] = ()) -> list[Branch]:
        """Return the branches of the conjunction of `schemas`."""
        return self._combine_branches((self._expand_schema(schema, ancestors) for schema in schemas), schemas)

    def _expand_schema(self, schema: Subschema, ancestors: tuple[str, ...]) -> list[Branch]:
        keywords = schema.keywords
        if _LOGIC_KEYWORDS.isdisjoint(keywords):
            return [[schema]]
        if schema.pointer in ancestors:
            raise AstgenError(f"'$ref' leads from {schema.pointer} back to itself with no object or array in between")
        if len(ancestors) > limits.MAX_NESTING:
            raise AstgenError(f"{schema.pointer} is nested deeper than the limit of {limits.MAX_NESTING} levels")
        ancestors = (*ancestors, schema.pointer)
        if "not" in keywords:
            if schema.is_false():
                return []
            self._expand_schema(schema.get_child("not"), ancestors)  # rejects a cycle, which validation would follow
        conjuncts = schema.list_branches("allOf")
        if "$ref" in keywords:
            conjuncts.insert(0, self._document.resolve_reference(schema))
        unions = [[[schema]], self.expand_schemas(conjuncts, ancestors)]
        for keyword in ("anyOf", "oneOf"):
            if keyword in keywords:
                children = schema.list_branches(keyword)
                unions.append([branch for child in children for branch in self._expand_schema(child, ancestors)])
        return self._combine_branches(unions, [schema])

    def _combine_branches(self, unions: Iterable[list[Branch]], schemas: list[Subschema]) -> list[Branch]:
        branches: list[Branch] = [[]]
        for union in unions:
            max_count = limits.MAX_BRANCHES if len(branches) > 1 and len(union) > 1 else limits.MAX_ENUM_VALUES
            if len(branches) * len(union) > max_count:
                raise AstgenError(f"the unions at {schemas[0].pointer} exceed the limit of {max_count:,} branches")
            branches = [left + right for left in branches for right in union]
            self._budget.charge_expansions(sum(map(len, branches)), schemas[0].pointer)
        return branches
