"""A language is a grammar, its constraints, and the conversions between text and trees."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import wraps
from random import Random
from typing import Any, Self

from astgen.errors import AstgenError, CodeError
from astgen.grammar import DEPTH_LIMIT_MESSAGE, Grammar, Tree, read_grammar
from astgen.languages.list_order import SortOrder, find_list_fields, sort_lists
from astgen.languages.symbols import SymbolDescription
from astgen.transition import (
    Action,
    Constraints,
    Primitive,
    State,
    TransitionSystem,
    complete_derivation,
    derive_actions,
    sample_derivation,
)
lazy from astgen.context.records import Context

SAMPLE_BUDGET = 200  # actions beyond those of the shortest derivation
LIST_ORDER_KEY = "list_order"  # in the result of `to_config`
_BOOLEANS = ("True", "False")
# White space stays with the symbol beside it, and a string's content is a token of its own.
_TOKEN = re.compile(r"""(['"])((?:\\.|(?!\1).)*)(\1)|([\w.]+|\n\s*| ?[^\w\s'".]+ ?|.)""")


def guard_recursion[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that recurses over a tree, so that a tree past the depth limit raises CodeError."""

    @wraps(function)
    def call_guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except RecursionError:
            raise CodeError(DEPTH_LIMIT_MESSAGE) from None

    return call_guarded


class Language(ABC):
    """A grammar, its constraints, and the conversions between code and trees.

    To define one, subclass it with `parse` and `render`. Everything else has a default.

    Attributes:
        name: The name that a saved model records.
        grammar: The ASDL grammar. `grammar.text` is its source.
        system: The `TransitionSystem` of the grammar and the constraints.
    """

    name = ""  # the default is the class name
    grammar_file = ""  # the file stem of a built-in language's ASDL in grammars/
    has_values = False  # whether trees stand for plain data, which `convert_to_value` returns
    spaced = False  # whether printed code is tokens with a space between them
    unordered_fields: frozenset[str] = frozenset()  # each `Constructor.field` whose items may come in any order
    sort_orders: Mapping[str, SortOrder] = frozendict()  # of the unordered fields that are printed sorted
    _system_class = TransitionSystem

    def __init__(self, grammar: Grammar | str, constraints: Constraints | None = None) -> None:
        """Create a language.

        Args:
            grammar: A grammar, or its ASDL text.
            constraints: The rules that the grammar cannot express, and the values of its primitive types.

        Raises:
            AstgenError: `grammar` is invalid, or `constraints` names a constructor or field that it lacks.
        """
        self.name = self.name or type(self).__name__
        self.grammar = read_grammar(grammar) if isinstance(grammar, str) else grammar
        self.unordered_fields |= self.grammar.unordered_fields
        constraints = copy(constraints or Constraints())
        # A grammar that declares `bool` itself gives it no built-in meaning.
        self._has_builtin_bool = "bool" in self.grammar.primitives and "bool" not in (
            *self.grammar.declared_primitives,
            *constraints.primitives,
        )
        if self._has_builtin_bool:
            boolean = Primitive(_BOOLEANS, admits=lambda text: text in _BOOLEANS, admits_piece=lambda _: False)
            constraints.primitives = {**constraints.primitives, "bool": boolean}
        self.system = self._system_class(self.grammar, constraints)

    @abstractmethod
    def parse(self, code: str) -> Tree:
        """Return the tree of `code`. Raises ValueError, or its subclass CodeError, if it is not in the language."""

    @abstractmethod
    def render(self, tree: Tree) -> str:
        """Return the code of `tree`."""

    def is_well_formed(self, code: str) -> bool:
        """Check generated `code` independently of the constraints. A candidate that fails is dropped."""
        return True

    @property
    def is_built_in(self) -> bool:
        """Whether `restore_language` can rebuild this language from a saved model."""
        return type(self).__module__.startswith("astgen.")

    def accepts_tree(self, tree: Tree) -> bool:
        """Return whether `tree` may be output."""
        return self.is_well_formed(self.render(tree))

    def start_state(self, context: Context | None = None) -> State:
        """Return the state from which a tree is generated. A language that has names enforces `context` from it."""
        return self.system.start(generating=True)

    def list_imports(self, tree: Tree, context: Context | None = None) -> list[str]:
        """Return the import lines that must precede the code of `tree`, given the names that `context` defines."""
        return []

    def describe_symbol(self, symbol: str) -> SymbolDescription:
        """Return what a model reads about `symbol`, which is a constructor's name or `Constructor.field`."""
        return SymbolDescription(symbol.rpartition(".")[2])

    def convert_to_value(self, tree: Tree) -> Any:
        """Return `tree` as plain data, if the language is that of a schema or of tools, and otherwise None."""
        return None

    def canonical(self, tree: Tree) -> Hashable:
        """Return a key for `tree` that is equal for trees that count as an exact match."""
        return sort_lists(self.grammar, tree, dict.fromkeys(self.unordered_fields, SortOrder()))

    def normalize_order(self, tree: Tree) -> Tree:
        """Return an equivalent tree whose unordered lists are sorted as in the training pairs, if they were sorted."""
        return sort_lists(self.grammar, tree, self.sort_orders)

    def with_unordered(self, names: Iterable[str] | Mapping[str, SortOrder | None] | bool = True) -> Self:
        """Return a copy of the language in which the order of further lists has no meaning.

        Args:
            names: Each is `Constructor.field`, or the name of a field, a constructor or a type (in Lark, an alias or
                a rule) in any case style. True selects every list. A mapping also gives the order in which
                `normalize_order` sorts each list, or None.

        Raises:
            AstgenError: A name selects no list.
        """
        language = copy(self)
        language.unordered_fields |= find_list_fields(self.grammar, names)
        if isinstance(names, Mapping):
            language.sort_orders = {**self.sort_orders} | {
                field: order for name, order in names.items() if order for field in find_list_fields(self.grammar, name)
            }
        return language

    def restore_list_order(self, config: Mapping[str, Any]) -> Self:
        """Return the language with the unordered lists of `config`, a result of `Language.to_config`."""
        if LIST_ORDER_KEY not in config:
            return self
        saved_orders = config[LIST_ORDER_KEY].items()
        return self.with_unordered({field: order and SortOrder(**order) for field, order in saved_orders})

    def sort_operands(self, tree: Tree) -> Tree:
        """Return an equivalent tree with commutative operands sorted, so that a model has one order to learn."""
        return tree

    def fit_to_trees(self, trees: Iterable[Tree], ontology: Sequence[str] = ()) -> Self:
        """Return the language fitted to the training `trees` and to `ontology`, the texts of ontology files."""
        if ontology:
            raise AstgenError(f"the language {self.name} reads no ontology, but ontology has {len(ontology)} file(s)")
        return self

    def to_config(self) -> dict[str, Any]:
        """Return the JSON-compatible state, such as what `fit_to_trees` learned, that `from_config` needs."""
        saved_orders = {
            field: order._asdict() if (order := self.sort_orders.get(field)) else None
            for field in sorted(self.unordered_fields)
        }
        return {LIST_ORDER_KEY: saved_orders} if saved_orders else {}

    @classmethod
    def from_config(cls, grammar: Grammar, config: Mapping[str, Any]) -> Self:
        """Rebuild a language from its `grammar` and from `config`, the result of `to_config`."""
        arguments = {key: value for key, value in config.items() if key != LIST_ORDER_KEY}
        return cls(grammar, **arguments).restore_list_order(config)

    @property
    def symbols(self) -> Sequence[str]:
        """Values that every vocabulary holds whole."""
        return _BOOLEANS if self._has_builtin_bool else ()

    @property
    def names(self) -> Sequence[str]:
        """Known names in snake_case, which a request may mention without their first or last word."""
        return ()

    def split_flat_tokens(self, code: str) -> list[str]:
        """For `seq2seq`, in a language that is not `spaced`: tokens that give `code` back when they are joined."""
        return [token for groups in _TOKEN.findall(code) for token in groups if token]

    def nest_tree(self, outer: Tree, entity: Tree, inner: Tree) -> Tree | None:
        """For recombination: replace the node `entity` of `outer` with `inner`, or return None if the types differ."""
        sibling_constructors = {
            member.name
            for members in self.grammar.types.values()
            if any(member.name == entity.constructor for member in members)
            for member in members
        }
        while inner.constructor not in sibling_constructors:
            match inner.items():
                case [Tree() as only_child]:
                    inner = only_child
                case _:
                    return None
        return outer.replace_nodes(lambda node: inner if node == entity else None)

    def join_trees(self, first: Tree, second: Tree) -> Tree | None:
        """For recombination: concatenate `first` and `second` if the root holds one list, else return None."""
        match first, second:
            case Tree(root, (tuple(first_items),)), Tree(other_root, (tuple(second_items),)) if root == other_root:
                return Tree(root, (first_items + second_items,))
        return None

    def actions(self, tree: Tree) -> list[Action]:
        """Return the derivation of `tree`. Raises CodeError if `tree` does not match the grammar."""
        return derive_actions(self.grammar, tree)

    def replay(self, actions: Iterable[Action]) -> Tree:
        """Return the tree that `actions` build. Raises IllegalActionError at the first illegal action."""
        return self.system.replay(actions)

    def check(self, tree: Tree) -> None:
        """Raises CodeError, with the cause, if no legal actions build `tree`."""
        self.replay(self.actions(tree))

    def sample(self, random: Random | int | None = None, max_steps: int | None = None) -> Tree:
        """Return a random well-formed tree.

        Args:
            random: A random number generator, or a seed.
            max_steps: The maximum number of actions. The default is 200 more than the shortest derivation.

        Raises:
            AstgenError: No tree was found within `max_steps` actions.
        """
        budget = max_steps or SAMPLE_BUDGET + self.system.start().min_remaining_steps
        state = sample_derivation(self.system, random if isinstance(random, Random) else Random(random), budget)
        tree = complete_derivation(self.system, state, budget, self.accepts_tree).tree
        assert tree is not None
        return tree

    def _repr_html_(self) -> str:
        return self.grammar._repr_html_()

    def __repr__(self) -> str:
        return f"<Language {self.name}>"
