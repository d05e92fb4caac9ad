"""Python source text to trees of grammars/python.asdl."""

import ast
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from astgen.errors import CodeError
from astgen.grammar import DEPTH_LIMIT_MESSAGE, MAX_DEPTH, Grammar, Tree
from astgen.languages.python.ast_schema import check_node
from astgen.languages.python.expression_printer import format_replacement_source
from astgen.languages.python.revisions import OPTIONAL_CONSTRUCTORS, OPTIONAL_ITEMS
from astgen.languages.python.shapes import (
    CONVERTERS,
    Shape,
    convert_conversion,
    convert_format_spec,
    convert_index,
    convert_key,
    convert_target,
)

# For the types in which a node maps to another constructor than it does as an expression.
_TYPE_CONVERTERS: dict[str, Callable[[Any], Shape | None]] = {
    **dict.fromkeys(("place", "target", "unpacked"), convert_target),
    "deletion": partial(convert_target, sequence_suffix="Deletion"),
    "key": convert_key,
    "index": convert_index,
}


class _FieldSpec(NamedTuple):
    name: str
    qualified_name: str  # Constructor.field
    constructors: frozenset[str]  # empty for a primitive
    converter: Callable[[Any], Shape | None] | None


class Reader:
    """Reads code into trees of one revision of the grammar."""

    def __init__(self, grammar: Grammar) -> None:
        members = {name: frozenset(member.name for member in group) for name, group in grammar.types.items()}
        self._root = _FieldSpec("root", "the root", members[grammar.root], None)
        self._fields = {
            name: [
                _FieldSpec(
                    field.name,
                    f"{name}.{field.name}",
                    members.get(field.type, frozenset()),
                    _TYPE_CONVERTERS.get(field.type),
                )
                for field in constructor.fields
            ]
            for name, constructor in grammar.constructors.items()
        }

    def read_code(self, code: str) -> Tree:
        """Raises CodeError if `code` does not parse, is nested too deeply, or has syntax that the grammar lacks."""
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(code)
        except SyntaxError as error:
            raise CodeError(f"not Python: {error.msg} (line {error.lineno or 1} of the code)") from None
        except ValueError as error:
            raise CodeError(f"not Python: {error}") from None
        except RecursionError, MemoryError:
            raise CodeError(DEPTH_LIMIT_MESSAGE) from None
        return self._read_node(module, self._root, 1)

    def _read_node(self, node: Any, field: _FieldSpec, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise CodeError(DEPTH_LIMIT_MESSAGE)
        node_class = type(node)
        if node_class is tuple:
            constructor, *values = node
        else:
            check_node(node)
            if field.converter and (shape := field.converter(node)):
                constructor, *values = shape
            elif converter := CONVERTERS.get(node_class):
                constructor, *values = converter(node)
            elif node_class is ast.Interpolation:
                return self._read_interpolation(node, field, depth)
            else:
                constructor = node_class.__name__
                values = [getattr(node, child.name) for child in self._fields[constructor]]
        if constructor not in field.constructors:
            raise _make_unsupported_error(constructor, field)
        fields = self._fields[constructor]
        for index, value in enumerate(values):
            if type(value) is list:
                child = fields[index]
                items = [self._read_node(item, child, depth + 1) for item in value] if child.constructors else value
                values[index] = tuple(items)
            elif value is not None and type(value) is not str:
                values[index] = self._read_node(value, fields[index], depth + 1)
        return Tree(constructor, tuple(values))

    def _read_interpolation(self, node: ast.Interpolation, field: _FieldSpec, depth: int) -> Tree:
        """Reads a t-string's replacement field, and keeps its source text only if printing would change it."""
        shape = ("Replacement", node.value, convert_conversion(node.conversion), convert_format_spec(node.format_spec))
        replacement = self._read_node(shape, field._replace(constructors=frozenset({"Replacement"})), depth)
        value, conversion, format_spec = replacement.children
        source = None if node.str == format_replacement_source(value) else node.str
        if "Interpolation" in field.constructors:
            return Tree("Interpolation", (value, source, conversion, format_spec))
        if source is not None:
            raise CodeError(
                f"this model's grammar cannot represent {OPTIONAL_CONSTRUCTORS['Interpolation']}: "
                f"{source!r} would be printed as {format_replacement_source(value)!r}"
            )
        return replacement


def _make_unsupported_error(constructor: str, field: _FieldSpec) -> CodeError:
    syntax = OPTIONAL_CONSTRUCTORS.get(constructor) or OPTIONAL_ITEMS.get((field.qualified_name, constructor))
    if syntax:
        return CodeError(f"this model's grammar cannot represent {syntax} ({constructor} in {field.qualified_name})")
    return CodeError(f"not Python: {constructor} is not allowed in {field.qualified_name}")
