"""The limits on the size of a schema, which docs/schemas.md states."""

from dataclasses import dataclass

from astgen.errors import AstgenError

MAX_FILE_BYTES = 16 << 20
MAX_TOOLS = 5_000
MAX_NESTING = 32  # levels of subschemas, and of the smallest value
MAX_EXPANDED_SCHEMAS = 100_000  # subschemas, with each use of `$ref`, `allOf`, `anyOf` and `oneOf` counted
MAX_VALIDATIONS = 200_000  # of enum values and example values against subschemas
MAX_BRANCHES = 256  # of one union, after `allOf` is distributed over it
MAX_SYMBOLS = 50_000  # constructors and fields of the grammar
MAX_ENUM_VALUES = 10_000
MAX_REQUIRED_ITEMS = 100  # `minItems` and `minProperties`
MAX_REQUIRED_LENGTH = 1_000  # `minLength`
MAX_REQUIRED_ACTIONS = 1_000  # of the smallest value
MAX_PATTERN_LENGTH = 2_000


@dataclass
class Budget:
    """The work done for one language. Each method raises AstgenError, which names `pointer`, past its limit."""

    expansion_count: int = 0
    validation_count: int = 0

    def charge_expansions(self, count: int, pointer: str) -> None:
        self.expansion_count += count
        if self.expansion_count > MAX_EXPANDED_SCHEMAS:
            raise AstgenError(
                f"the schema at {pointer} exceeds the limit of {MAX_EXPANDED_SCHEMAS:,} subschemas, "
                "with each use of '$ref', 'allOf', 'anyOf' and 'oneOf' counted"
            )

    def charge_validations(self, count: int, pointer: str) -> None:
        self.validation_count += count
        if self.validation_count > MAX_VALIDATIONS:
            raise AstgenError(
                f"the schema at {pointer} exceeds the limit of {MAX_VALIDATIONS:,} checks of values against 'enum', "
                "'oneOf' and 'not'; replace 'oneOf' with 'anyOf' where its branches overlap"
            )
