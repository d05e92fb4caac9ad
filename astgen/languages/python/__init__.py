"""Python 3.15."""

from collections.abc import Mapping
from functools import cached_property, reduce
from typing import Any, Self

from astgen.errors import CodeError
from astgen.grammar import Grammar, Tree
from astgen.languages.base import Language, guard_recursion
from astgen.languages.python.compile_check import is_compilable
from astgen.languages.python.constraints import build_constraints
from astgen.languages.python.printer import format_tree
from astgen.transition import Action, State, TransitionSystem
lazy from astgen.context.api_records import Api, convert_to_json
lazy from astgen.context.records import Context
lazy from astgen.languages.python.environment import create_start_state
lazy from astgen.languages.python.imports import find_required_imports
lazy from astgen.languages.python.library import Library
lazy from astgen.languages.python.lookahead import check_token
lazy from astgen.languages.python.reader import Reader
lazy from astgen.settings import validate_record


class _PythonSystem(TransitionSystem):
    """Under a context, it also checks unfinished values, which hooks do not see."""

    def apply(self, state: State, action: Action) -> State:
        successor = TransitionSystem.apply(self, state, action)
        if state.facts.environment is not None and state.frame.slot.primitive:  # type: ignore[attr-defined]
            check_token(state, action)
        return successor


class Python(Language):
    """Python under grammars/python.asdl, or under the earlier revision of it that a model was saved with."""

    name = grammar_file = "python"
    _system_class = _PythonSystem

    def __init__(self, grammar: Grammar, api: Api | None = None) -> None:
        super().__init__(grammar, build_constraints(grammar, self.parse))
        self.api = api

    @cached_property
    def _library(self) -> Library | None:
        return Library(self.api) if self.api else None

    @cached_property
    def _context_system(self) -> TransitionSystem:
        """A state refers to the hooks of the system that started it, so these cost nothing without a context."""
        constraints = build_constraints(self.grammar, self.parse, has_context=True, has_api=self.api is not None)
        return TransitionSystem(self.grammar, constraints)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.grammar)

    def parse(self, code: str) -> Tree:
        """Reads source text.

        Args:
            code: A module or a snippet.

        Returns:
            Its tree. Comments and layout are not kept.

        Raises:
            CodeError: `code` does not parse, is nested too deeply, or has syntax that the grammar lacks.
        """
        return self._reader.read_code(code)

    @guard_recursion
    def render(self, tree: Tree) -> str:
        """The source text of `tree`, in the layout of `ast.unparse`."""
        return format_tree(tree)

    def start_state(self, context: Context | None = None) -> State:
        """The state from which code is generated. docs/guarantee.md lists the rules that `context` and an API add."""
        if context is None and self.api is None:
            return super().start_state()
        return create_start_state(self._context_system, context, self._library)

    def run_derivation(self, tree: Tree, context: Context | None = None) -> State:
        """The final state of `tree`. Raises IllegalActionError if it violates `context` or the API."""
        return reduce(self._context_system.apply, self.actions(tree), self.start_state(context))

    def list_imports(self, tree: Tree, context: Context | None = None) -> list[str]:
        """The sorted import statements for the API's and the well-known names that `tree` uses and does not bind.

        A name that `context` defines is never imported.
        """
        if context is None and self.api is None:
            return find_required_imports(tree)
        try:
            state: Any = self.run_derivation(tree, context)
        except CodeError:  # the tree was not generated under this context
            return find_required_imports(tree, context.symbols if context else ())
        environment = state.facts.environment
        if environment.allows_free_variables:  # a name such as `copy` may be a module or a variable
            return sorted({*environment.import_statements, *find_required_imports(tree, environment.library.names)})
        return sorted(environment.import_statements)

    def with_api(self, api: Api | None) -> Self:
        """A copy of the language whose generated code can use `api`, and must use it correctly."""
        return type(self)(self.grammar, api).restore_list_order(super().to_config())

    def to_config(self) -> dict[str, Any]:
        return super().to_config() | ({"api": convert_to_json(self.api)} if self.api else {})

    @classmethod
    def from_config(cls, grammar: Grammar, config: Mapping[str, Any]) -> Self:
        if "api" in config:
            config = {**config, "api": validate_record(Api, config["api"])}
        return super().from_config(grammar, config)

    def is_well_formed(self, code: str) -> bool:
        """Whether `code` compiles as a module, or inside a loop in a plain or an async function. It is not run."""
        return is_compilable(code)
