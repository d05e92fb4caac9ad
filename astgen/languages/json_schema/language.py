"""The language of a JSON Schema's values, and the language of calls of tools."""

import json
from abc import abstractmethod
from collections.abc import Hashable, Mapping
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

from astgen.errors import AstgenError, CodeError
from astgen.grammar import Grammar, Tree
from astgen.languages.base import SAMPLE_BUDGET, Language, guard_recursion
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.calls import parse_calls, read_calls, render_call
from astgen.languages.json_schema.codecs import ObjectCodec, PrimitiveCodec, UnionCodec
from astgen.languages.json_schema.compiler import CompiledSchema, Compiler
from astgen.languages.json_schema.constraints import build_constraints
from astgen.languages.json_schema.descriptions import Label, list_suggested_values
from astgen.languages.json_schema.document import Document
from astgen.languages.json_schema.files import copy_as_json, read_json_file
from astgen.languages.json_schema.resolver import resolve_documents
from astgen.languages.json_schema.system import SchemaSystem
from astgen.languages.json_schema.tools import ToolDefinition, is_tool_list, read_tools
from astgen.languages.json_schema.values import format_value, normalize_numbers, parse_json
from astgen.languages.symbols import SymbolDescription
from astgen.transition import ApplyRule, State, complete_derivation
lazy from astgen.languages.json_schema.python_objects import create_type_schema

_NO_VALUE_FOUND = (
    "may be unsatisfiable: no value was found that satisfies its 'uniqueItems', 'oneOf', 'not', 'dependentRequired' "
    "and counts of items and properties"
)


class _JsonLanguage(Language):
    """A language whose trees stand for JSON values."""

    _system_class = SchemaSystem
    has_values = True

    def __init__(self, compiled: CompiledSchema, source: Any) -> None:
        super().__init__(compiled.grammar, build_constraints(compiled))
        self._compiled = compiled
        # Text keeps the order of properties, on which the grammar depends, however the config is stored.
        self._source_text = json.dumps(source)
        self.unordered_fields = frozenset(
            f"{name}.{codec.field.name}"
            for name, constructor in compiled.constructors.items()
            for codec in constructor.fields
            if codec.is_unique or (isinstance(constructor, ObjectCodec) and codec is constructor.entries)
        )
        self._check_sizes()

    @abstractmethod
    def build_tree(self, value: Any) -> Tree:
        """Return the tree of `value`, which is plain data. Raises CodeError, naming the key, if it is invalid."""

    def is_well_formed(self, code: str) -> bool:
        try:
            self.parse(code)
        except CodeError:
            return False
        return True

    def describe_symbol(self, symbol: str) -> SymbolDescription:
        label, codec = self._compiled.labels.get(symbol, Label()), self._compiled.fields.get(symbol)
        if codec and isinstance(codec.item, PrimitiveCodec):
            values = list_suggested_values(label, codec.item.variant.admits_text)
            return SymbolDescription(label.name, label.description, label.kind, values)
        return SymbolDescription(label.name, label.description, label.kind)

    @guard_recursion
    def canonical(self, tree: Tree) -> Hashable:
        # Rebuilding the tree selects one spelling for each number, and one branch where those of a union overlap.
        return super().canonical(self.build_tree(normalize_numbers(self.convert_to_value(tree))))

    def to_config(self) -> dict[str, Any]:
        return {"source": self._source_text} | super().to_config()

    @classmethod
    def from_config(cls, grammar: Grammar, config: Mapping[str, Any]) -> Self:
        language = cls(parse_json(config["source"]))  # type: ignore[call-arg]
        if language.grammar != grammar:
            raise AstgenError(f"the saved grammar is not that of the saved {cls.name}: {format_value(grammar.text)}")
        return language.restore_list_order(config)

    def _check_sizes(self) -> None:
        for rules in {slot.field.type: slot.rules for slot in self.system.slots}.values():
            for name, rule in rules.items():
                if rule.cost > limits.MAX_REQUIRED_ACTIONS:
                    raise AstgenError(
                        f"the smallest value of {self._compiled.labels[name].name or 'the schema'!r} exceeds the limit "
                        f"of {limits.MAX_REQUIRED_ACTIONS:,} actions (one for each property and required item)"
                    )

    def _can_complete(self, state: State | None) -> bool:
        """Return whether a search that starts at `state` finds a tree that passes the hooks."""
        if state is None:
            return False
        try:
            complete_derivation(self.system, _detach_state(state), state.min_total_steps + SAMPLE_BUDGET)
        except AstgenError:
            return False
        return True


class SchemaLanguage(_JsonLanguage):
    """The values of a JSON Schema. Their code is JSON."""

    name = "schema"

    def __init__(self, schema: dict[str, Any] | bool) -> None:
        [root] = resolve_documents([Document(schema)])
        super().__init__(Compiler().compile_value(root), schema)
        if self.system.constraints.hooks and not self._can_complete(self.system.start()):
            raise AstgenError(f"the schema at # {_NO_VALUE_FOUND}")

    @classmethod
    def from_schema(cls, schema: Any) -> Self:
        """Return the language of the values of `schema`.

        Args:
            schema: A JSON Schema, the path of a file that holds one, or a type: a Pydantic model, a dataclass, a
                TypedDict or an annotation such as `list[Item]`. A function stands for the object of its arguments.

        Raises:
            AstgenError: `schema` is invalid, unsatisfiable or too large, or has a keyword that cannot be enforced.
        """
        if isinstance(schema, str | PathLike):
            schema = read_json_file(Path(schema))
        elif not isinstance(schema, dict | bool | list):
            schema = create_type_schema(schema)
        if is_tool_list(schema):
            raise AstgenError(f"schema={format_value(schema)} is a list of tools or a tool; pass it as `tools=`")
        return cls(copy_as_json(schema, "schema"))

    def parse(self, code: str) -> Tree:
        return self.build_tree(parse_json(code))

    def render(self, tree: Tree) -> str:
        return json.dumps(self.convert_to_value(tree), ensure_ascii=False)

    @guard_recursion
    def build_tree(self, value: Any) -> Tree:
        return self._compiled.root.build_item(value, "value")

    @guard_recursion
    def convert_to_value(self, tree: Tree) -> Any:
        return self._compiled.root.read_item(tree)


class ToolsLanguage(_JsonLanguage):
    """Lists of calls of tools. Their code is Python calls, one per line."""

    name = "tools"

    def __init__(self, definitions: list[ToolDefinition]) -> None:
        roots = resolve_documents(Document(tool["parameters"], tool["name"]) for tool in definitions)
        labels = [Label(tool["name"], tool["description"]) for tool in definitions]
        compiled, constructors = Compiler().compile_calls(list(zip(labels, roots, strict=True)))
        super().__init__(compiled, definitions)
        self._tools = {
            tool["name"]: UnionCodec(tool["name"], branches={branch.name: branch for branch in branches})
            for tool, branches in zip(definitions, constructors, strict=True)
        }
        self._tool_names = {name: tool.name for tool in self._tools.values() for name in tool.branches}
        if self.system.constraints.hooks:
            for tool in self._tools.values():
                if not any(map(self._can_call, tool.branches)):
                    raise AstgenError(f"the schema at {tool.name}# {_NO_VALUE_FOUND}")

    @classmethod
    def from_tools(cls, tools: Any) -> Self:
        """Return the language of the calls of `tools`.

        Args:
            tools: An iterable of functions, Pydantic models, dataclasses, TypedDicts and tool definitions in the form
                of OpenAI, Anthropic or MCP; an object that holds it under "tools"; or a JSON or JSON Lines file's path.

        Raises:
            AstgenError: `tools` is empty or repeats a name, or the parameters of a tool are invalid, unsatisfiable or
                too large, or have a keyword that cannot be enforced.
        """
        return cls(read_tools(tools))

    def list_tool_definitions(self) -> list[ToolDefinition]:
        """Return each tool as {"name", "description", "parameters"}, where `parameters` is a valid JSON Schema."""
        definitions: list[ToolDefinition] = json.loads(self._source_text)
        return definitions

    @guard_recursion
    def parse(self, code: str) -> Tree:
        return self.build_tree(parse_calls(code))

    def render(self, tree: Tree) -> str:
        return "\n".join(render_call(**call) for call in self.convert_to_value(tree))

    @guard_recursion
    def build_tree(self, value: Any) -> Tree:
        calls = []
        for name, arguments in read_calls(value):
            if name not in self._tools:
                raise CodeError(f"unknown tool {name!r}; the tools are {format_value(list(self._tools))}")
            calls.append(self._tools[name].build_item(arguments, name))
        [root] = self._compiled.root.branches
        return Tree(root, (tuple(calls),))

    @guard_recursion
    def convert_to_value(self, tree: Tree) -> list[dict[str, Any]]:
        return [
            {
                "name": self._tool_names[call.constructor],
                "arguments": self._compiled.constructors[call.constructor].read_tree(call),
            }
            for call in tree.items()
            if isinstance(call, Tree)
        ]

    def _can_call(self, constructor: str) -> bool:
        state = self.system.run(map(ApplyRule, self._compiled.root.branches))
        return self._can_complete(self.system.try_apply(state, ApplyRule(constructor)))


def load_json_language(path: Path) -> SchemaLanguage | ToolsLanguage:
    """Return the language of a file that holds a JSON Schema or tools."""
    content = read_json_file(path)
    try:
        return ToolsLanguage.from_tools(content) if is_tool_list(content) else SchemaLanguage(content)
    except AstgenError as error:
        raise AstgenError(f"{path}: {error}") from None


def _detach_state(state: State) -> State:
    """Return `state` without its history, so that `complete_derivation` cannot backtrack past it."""
    detached = copy(state)
    detached.previous = None
    return detached
