"""Prolog queries."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from string import ascii_uppercase
from typing import Any, ClassVar

import lark

from astgen.errors import CodeError, IllegalActionError
from astgen.grammar import Tree
from astgen.languages.base import guard_recursion
from astgen.languages.logic.base import Logic, create_primitive, get_parts
from astgen.languages.logic.constraints import LogicSite
from astgen.languages.logic.signature import FORMULA, VALUE, Signature
from astgen.semantics.sexpression import check_nesting
from astgen.transition import Constraints, Primitive

# The datasets write predicates with a leading underscore, so here only `_` itself and capitals start a variable.
_VARIABLE_PATTERN = r"[A-Z]\w*|_(?!\w)"
_ATOM_PATTERN = r"_?[a-z]\w*|-?[0-9]+(?:\.[0-9]+)?"
_MAX_PERMUTED_VARIABLES = 6

SYNTAX = rf"""
    start: body "."?
    body: conjunction (";" conjunction)*
    conjunction: goal ("," goal)*
    ?goal: ATOM "(" argument ("," argument)* ")" -> apply
         | "(" body ")" -> group
         | "\\+" goal -> negation
    ?argument: goal | VARIABLE -> variable | (ATOM | QUOTED) -> constant
    VARIABLE: /{_VARIABLE_PATTERN}/
    ATOM: /{_ATOM_PATTERN}/
    QUOTED: /'[^']*'/
    %ignore /\s+/
"""


@lark.v_args(inline=True)
class _TreeBuilder(lark.Transformer[lark.Token, Tree]):
    """Builds a Tree during parsing. Lark requires each method to have the name of its rule in SYNTAX."""

    def start(self, body: Tree) -> Tree:
        return Tree("Query", body.children if body.constructor == "Group" else ((body,),))

    def body(self, *alternatives: Tree) -> Tree:
        if len(alternatives) == 1:
            return alternatives[0]
        first, *rest = (get_parts(group)[0] if len(get_parts(group)) == 1 else group for group in alternatives)
        return Tree("Or", (first, tuple(rest)))

    def conjunction(self, *goals: Tree) -> Tree:
        return Tree("Group", (goals,))

    def group(self, body: Tree) -> Tree:
        return body

    def apply(self, name: str, *arguments: Tree) -> Tree:
        return Tree("Apply", (str(name), arguments))

    def negation(self, goal: Tree) -> Tree:
        return Tree("Not", (goal,))

    def variable(self, name: str) -> Tree:
        return Tree("Variable", (str(name),))

    def constant(self, name: str) -> Tree:
        return Tree("Constant", (name.strip("'").strip(),))


@cache
def _build_parser() -> lark.Lark:
    return lark.Lark(SYNTAX, parser="lalr", transformer=_TreeBuilder())


def get_variables(tree: Tree) -> list[str]:
    """Return the variable names of `tree` in order of appearance, without `_`."""
    names = (node.children[0] for node in tree.nodes() if node.constructor == "Variable")
    return [str(name) for name in dict.fromkeys(names) if name != "_"]


def _binds_leading_variables(arguments: Sequence[Tree]) -> bool:
    """Return whether the variables before the first goal in `arguments` all occur in that goal."""
    for index, argument in enumerate(arguments):
        if argument.constructor not in ("Variable", "Constant"):
            return {name for earlier in arguments[:index] for name in get_variables(earlier)} <= set(
                get_variables(argument)
            )
    return False


class Prolog(Logic):
    """`_answer ( A , ( _state ( A ) , _const ( A , _stateid ( ' new york ' ) ) ) )`."""

    name = grammar_file = "prolog"
    field_roles: ClassVar = {
        ("Apply", 1): VALUE,
        **dict.fromkeys((("Group", 0), ("Or", 0), ("Or", 1), ("Not", 0)), FORMULA),
    }

    def _create_primitives(self) -> Mapping[str, Primitive]:
        examples = self.get_example_constants(["a", "new york", "1"])
        constants = [f"{name.removeprefix('a:')}0" if ":" in name else name for name in examples]
        return {
            "variable": create_primitive(_VARIABLE_PATTERN, ["A", "B", "C"]),
            "symbol": create_primitive(r"[^'\s()]+( [^'\s()]+)*", constants),
            "predicate": create_primitive(r"_?[a-z]\w*", self.symbols or ["p", "q", "near"]),
        }

    def _add_binding_constraints(self, constraints: Constraints) -> None:
        binders = frozenset(self.signature.binders)

        @constraints.on("end", "Apply.arguments")
        def require_bound_variables(site: LogicSite) -> None:
            name = site.siblings[0]
            if name in binders and not _binds_leading_variables(site.value):
                raise IllegalActionError(f"{name} has a variable that its goal lacks")

    def induce_from_trees(self, trees: Sequence[Tree]) -> Signature:
        signature = super().induce_from_trees(trees)
        calls = (node for tree in trees for node in tree.nodes() if node.constructor == "Apply")
        non_binders = {call.children[0] for call in calls if not _binds_leading_variables(get_parts(call, 1))}
        non_binders |= set(self.signature.arities) - set(self.signature.binders)
        return replace(signature, binders=[name for name in signature.arities if name not in non_binders])

    def parse(self, code: str) -> Tree:
        check_nesting(code, extra_depth=code.count("\\+"))
        try:
            tree = _build_parser().parse(code)
        except lark.UnexpectedInput as error:
            raise CodeError(f"not a Prolog query: see column {error.column}") from None
        assert isinstance(tree, Tree)
        return tree

    @guard_recursion
    def render(self, tree: Tree) -> str:
        children: Any = tree.children
        match tree.constructor:
            case "Variable":
                return str(children[0])
            case "Constant":
                return str(children[0]) if re.fullmatch(_ATOM_PATTERN, children[0]) else f"' {children[0]} '"
            case "Not":
                return f"\\+ {self.render(children[0])}"
            case "Or":
                return f"( {' ; '.join(map(self.render, (children[0], *children[1])))} )"
            case "Apply":
                return f"{children[0]} ( {' , '.join(map(self.render, children[1]))} )"
        goals = " , ".join(map(self.render, children[0]))
        return goals if tree.constructor == "Query" else f"( {goals} )"

    def canonical(self, tree: Tree) -> Hashable:
        """Return the minimal form over all renamings of the first six variables. Later ones are named in order."""
        names = get_variables(tree)
        orders = ((*order, *names[_MAX_PERMUTED_VARIABLES:]) for order in permutations(names[:_MAX_PERMUTED_VARIABLES]))
        return min(_format_canonical(tree, {name: f"V{index}" for index, name in enumerate(order)}) for order in orders)

    def join_trees(self, first: Tree, second: Tree) -> Tree:
        return Tree("Query", (tuple(dict.fromkeys(get_parts(first) + get_parts(second))),))

    def nest_tree(self, outer: Tree, entity: Tree, inner: Tree) -> Tree | None:
        """Replace the goal `p(X, ... entity ...)` with the goal of `inner`, `answer(Y, goal)`, renaming Y to X."""
        match get_parts(inner):
            case (Tree("Apply", (_, (Tree("Variable", (str(answer),)), Tree() as goal))),):
                pass
            case _:
                return None

        def substitute_goal(node: Tree) -> Tree | None:
            match node:
                case Tree("Apply", (_, (Tree("Variable", (str(name),)), Tree() as entity_term))):
                    if entity in entity_term.walk() and not get_variables(entity_term):
                        return _rename_variables(
                            goal, {**{old: f"{old}1" for old in get_variables(goal)}, answer: name}
                        )
            return None

        nested = _flatten_groups(outer.replace_nodes(substitute_goal))
        return (
            None
            if entity in nested.walk()
            else _rename_variables(nested, dict(zip(get_variables(nested), ascii_uppercase, strict=False)))
        )


def _rename_variables(tree: Tree, names: Mapping[str, str]) -> Tree:
    return tree.replace_nodes(
        lambda node: node.map_items(lambda name: names.get(str(name), name)) if node.constructor == "Variable" else None
    )


def _flatten_groups(tree: Tree) -> Tree:
    tree = tree.map_items(lambda item: _flatten_groups(item) if isinstance(item, Tree) else item)
    if tree.constructor != "Group":
        return tree
    return Tree(
        "Group",
        (
            tuple(
                conjunct
                for goal in get_parts(tree)
                for conjunct in (get_parts(goal) if goal.constructor == "Group" else (goal,))
            ),
        ),
    )


def _format_canonical(tree: Tree, names: Mapping[str, str]) -> str:
    items = tree.items()
    if tree.constructor == "Variable":
        return names.get(str(items[0]), "_")
    parts = [_format_canonical(item, names) if isinstance(item, Tree) else repr(item) for item in items]
    if tree.constructor in ("Query", "Group", "Or"):
        if len(parts) == 1:
            return parts[0]
        parts.sort()
    return f"{tree.constructor}({','.join(parts)})"
