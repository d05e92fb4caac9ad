"""Lambda calculus in which every symbol carries its type."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from astgen.grammar import Grammar, Tree
from astgen.languages.logic.base import create_primitive
from astgen.languages.logic.constraints import add_scope_constraints
from astgen.languages.logic.lambdas import SYMBOL_PATTERN, PlainLambda
from astgen.languages.logic.signature import get_sort, parse_ontology
from astgen.languages.logic.typing_rules import (
    TypedScope,
    UnknownSubtypes,
    add_type_constraints,
    get_declared_type,
    induce_parents,
)
from astgen.semantics import Function, Subtypes
from astgen.semantics.sexpression import Expression
from astgen.transition import Constraints, Primitive


class TypedLambda(PlainLambda):
    """`(lambda $0:e (and:<t*,t> (state:<s,t> $0) (next_to:<lo,<lo,t>> $0 texas:s)))`."""

    name = "lambda-typed"
    spaced = False

    def _format_operator(self, name: str) -> str:
        return f"{name}:<t,t>" if name == "not" else f"{name}:<t*,t>"

    def _format_lambda(self, variable: str, type_name: str) -> str:
        return f"lambda {variable}:{type_name}"

    def _format_brackets(self, text: str) -> str:
        return f"({text})"

    def _build_binder(self, head: str, rest: list[Expression]) -> Tree | None:
        match head, *rest:
            case "lambda", str(binder), body:
                variable, _, type_name = binder.partition(":")
                return Tree("Lambda", (variable, type_name, self._build_tree(body)))
        return None

    def _create_primitives(self) -> Mapping[str, Primitive]:
        predicates, constants = set(self.symbols), set(self.signature.constants)
        examples = self.symbols or ["p:<e,t>", "near:<e,<e,t>>", "size:<e,i>", "count:<<e,t>,i>", "exists:<<e,t>,t>"]
        constant_examples = {get_sort(name): name for name in self.signature.constants}.values()

        def is_predicate(name: str) -> bool:
            return name != self._format_operator("not") and (
                not predicates or name in predicates or name.startswith("$")
            )

        def is_constant(name: str) -> bool:
            return not constants or name in constants or name.partition(":")[0].isdigit()

        return {
            **super()._create_primitives(),
            "symbol": create_primitive(SYMBOL_PATTERN, list(constant_examples) or ["a:e", "b:e", "0:i"], is_constant),
            "predicate": create_primitive(r"[^\s()]+", examples, is_predicate),
            "type_name": create_primitive(
                r"[^\s:]+", ["e", "i"], lambda type_name: get_declared_type(f"x:{type_name}")
            ),
        }

    def _build_constraints(self, grammar: Grammar) -> Constraints:
        constraints = Constraints(self._create_primitives(), TypedScope(), generating=TypedScope(is_generating=True))
        add_scope_constraints(constraints)
        add_type_constraints(constraints, Subtypes(self.signature.parents) if self.symbols else UnknownSubtypes())
        return constraints

    def fit_to_trees(self, trees: Iterable[Tree], ontology: Sequence[str] = ()) -> Self:
        symbols, parents = parse_ontology(ontology)
        trees = list(trees)
        parents = {**(parents or induce_parents(trees)), **self.signature.parents}
        applied_names = (name for name in self.induce_from_trees(trees).arities if not name.startswith("$"))
        predicates = sorted(
            {*applied_names, *(name for name in symbols if isinstance(get_declared_type(name), Function))}
        )
        constants = [name for name in symbols if name not in predicates]
        if self.signature.constants:  # refitting a closed set of constants adds those of the new trees
            nodes = (node for tree in trees for node in tree.nodes())
            used_names = (node.children[0] for node in nodes if node.constructor == "Constant")
            constants = list(dict.fromkeys([*self.signature.constants, *constants, *map(str, used_names)]))
        return type(self)(self.grammar, arities={name: {} for name in predicates}, constants=constants, parents=parents)

    @property
    def names(self) -> Sequence[str]:
        return sorted({name.rpartition(":")[0] for name in self.signature.constants})

    def split_flat_tokens(self, code: str) -> list[str]:
        """Keep each symbol and its type in one token, since a type generated piecewise is rarely well-formed."""
        return re.findall(r" ?\(|[^ ()]+|.", code)

    def _matches_entity_type(self, entity: Tree, condition: Tree) -> bool:
        predicate_type = get_declared_type(str(condition.children[0])) if condition.constructor == "Apply" else None
        return isinstance(predicate_type, Function) and predicate_type.argument == get_declared_type(
            str(entity.children[0])
        )

    def _create_exists(self, variable: str, type_name: str, body: Tree) -> Tree:
        return Tree("Apply", ("exists:<<e,t>,t>", (Tree("Lambda", (variable, type_name, body)),)))
