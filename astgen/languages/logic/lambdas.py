"""Lambda calculus, without types."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import count
from typing import Any, ClassVar

from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.base import guard_recursion
from astgen.languages.logic.base import Logic, create_primitive, get_parts, parse_form
from astgen.languages.logic.constraints import add_binders, add_scope_constraints
from astgen.languages.logic.signature import FORMULA, VALUE
from astgen.semantics import Apply, Lambda, Term, Variable, show
from astgen.semantics.notation import parse_constant
from astgen.semantics.sexpression import Expression, format_expression
from astgen.semantics.terms import apply_constant, canonicalize_term
from astgen.transition import Constraints, Primitive

QUANTIFIERS = ("exists", "forall", "the", "count", "max", "min")
AGGREGATORS = ("argmax", "argmin", "sum")
_CONNECTIVES = {"And": "and", "Or": "or", "Not": "not"}
_VARIABLE_FIELD_INDEX = {"Lambda": 0, "Quantify": 1, "Aggregate": 1}
_VARIABLE_PATTERN = r"\$\w+"
SYMBOL_PATTERN = r"[^\s()$][^\s()]*"


class PlainLambda(Logic):
    """`( lambda $0 e ( and ( flight $0 ) ( to $0 ci0 ) ) )`."""

    name = "lambda"
    grammar_file = "lambda"
    prefix = ""  # before each operator, predicate and type of a constant
    field_roles: ClassVar = {
        **{(name, 0): FORMULA for name in _CONNECTIVES},
        **{(name, 2): FORMULA for name in ("Lambda", "Quantify", "Aggregate")},
        ("Aggregate", 3): VALUE,
        ("Apply", 1): VALUE,
    }

    def _format_operator(self, name: str) -> str:
        return self.prefix + name

    def _create_primitives(self) -> Mapping[str, Primitive]:
        operators = {
            "lambda",
            *map(self._format_operator, ("lambda", *_CONNECTIVES.values(), *QUANTIFIERS, *AGGREGATORS)),
        }
        predicates = self.symbols or [self.prefix + name for name in ("p", "q", "near", "<")]
        return {
            "variable": create_primitive(_VARIABLE_PATTERN, ["$0", "$1", "$2"]),
            "symbol": create_primitive(SYMBOL_PATTERN, self.get_example_constants(["a", "b", f"c:{self.prefix}e"])),
            "predicate": create_primitive(SYMBOL_PATTERN, predicates, lambda name: name not in operators),
            "type_name": create_primitive(r"\w+", ["e", "i"]),
            "quantifier": create_primitive("|".join(QUANTIFIERS), QUANTIFIERS),
            "aggregator": create_primitive("|".join(AGGREGATORS), AGGREGATORS),
        }

    def _add_binding_constraints(self, constraints: Constraints) -> None:
        add_binders(constraints, {"Lambda.body": 0, "Quantify.body": 1, "Aggregate.body": 1, "Aggregate.measure": 1})
        add_scope_constraints(constraints)

    def parse(self, code: str) -> Tree:
        return parse_form(code, self._build_tree)

    def _build_tree(self, expression: Expression) -> Tree:
        if isinstance(expression, str):
            return Tree("Variable" if expression.startswith("$") else "Constant", (expression,))
        if len(expression) < 2 or not isinstance(head := expression[0], str):
            raise CodeError(f"expected a name and its arguments in brackets, got {format_expression(expression)}")
        rest = expression[1:]
        if binder := self._build_binder(head, rest):
            return _add_variable_sigil(binder)
        operands = tuple(map(self._build_tree, rest))
        connective = self._connective_constructors.get(head)
        if connective == "Not" and len(operands) == 1:
            return Tree(connective, operands)
        if connective in ("And", "Or"):
            return Tree(connective, (operands,))
        return Tree("Apply", (head, operands))

    @cached_property
    def _connective_constructors(self) -> dict[str, str]:
        return {self._format_operator(name): constructor for constructor, name in _CONNECTIVES.items()}

    def _build_binder(self, head: str, rest: list[Expression]) -> Tree | None:
        match head.removeprefix(self.prefix) if head.startswith(self.prefix) else "", *rest:
            case "lambda", str(variable), str(type_name), body:
                return Tree("Lambda", (variable, type_name, self._build_tree(body)))
            case str(name), str(variable), body if name in QUANTIFIERS:
                return Tree("Quantify", (name, variable, self._build_tree(body)))
            case str(name), str(variable), body, measure if name in AGGREGATORS:
                return Tree("Aggregate", (name, variable, self._build_tree(body), self._build_tree(measure)))
        return None

    @guard_recursion
    def render(self, tree: Tree) -> str:
        if tree.constructor in ("Variable", "Constant"):
            return str(tree.children[0])
        parts = [self.render(item) if isinstance(item, Tree) else item for item in tree.items()]
        match tree.constructor:
            case "Form":
                return " ".join(parts)
            case "Quantify" | "Aggregate":
                parts[0] = self._format_operator(parts[0])
            case "Lambda":
                parts[:2] = [self._format_lambda(*parts[:2])]
            case "And" | "Or" | "Not":
                parts.insert(0, self._format_operator(_CONNECTIVES[tree.constructor]))
        return self._format_brackets(" ".join(parts))

    def _format_lambda(self, variable: str, type_name: str) -> str:
        return f"{self.prefix}lambda {variable} {type_name}"

    def _format_brackets(self, text: str) -> str:
        return f"( {text} )"

    def term(self, tree: Tree) -> Term:
        """Convert a form, or one of its nodes, to a term of `astgen.semantics`."""
        node: Any = (tree.constructor, *tree.children)
        match node:
            case "Form", (only,):
                return self.term(only)
            case (("Variable" | "Constant"), name):
                return self._convert_symbol(name)
            case "Apply", name, arguments:
                return Apply(self._convert_symbol(name), tuple(map(self.term, arguments)))
            case "Lambda", variable, type_name, body:
                return Lambda(variable, type_name, self.term(body))
            case (("Quantify" | "Aggregate"), name, variable, *bodies):
                return apply_constant(name, *(Lambda(variable, "e", self.term(body)) for body in bodies))
            case (("And" | "Or" | "Not") as connective, operands):
                operands = operands if isinstance(operands, tuple) else (operands,)
                return Apply(
                    self._convert_symbol(self._format_operator(_CONNECTIVES[connective])),
                    tuple(map(self.term, operands)),
                )
        raise CodeError(f"expected a form with one term, got {tree.constructor} with {len(tree.items())} items")

    def _convert_symbol(self, name: str) -> Term:
        if name.startswith("$"):
            return Variable(name)
        return parse_constant(self.remove_prefix(name) if self.prefix else name)

    def remove_prefix(self, symbol: str) -> str:
        return symbol.removeprefix(self.prefix).replace(f":{self.prefix}", ":")

    def pretty(self, tree: Tree) -> str:
        """Return `tree` in mathematical notation, such as `λx. flight(x) ∧ to(x, PRG)`."""
        return show(self.term(tree))

    def canonical(self, tree: Tree) -> Hashable:
        return tuple(canonicalize_term(self.term(root), ignore_order=True) for root in get_parts(tree))

    def sort_operands(self, tree: Tree) -> Tree:
        return _renumber_variables(super().sort_operands(tree))

    def nest_tree(self, outer: Tree, entity: Tree, inner: Tree) -> Tree | None:
        """Substitute `inner` for `entity` in `outer`. A set replaces an individual through `exists`."""
        inner_term: Any = get_parts(_renumber_variables(inner, "$n"))[0]
        if inner_term.constructor != "Lambda":
            return _renumber_variables(outer.replace_nodes(lambda node: inner_term if node == entity else None))
        name, type_name, condition = inner_term.children
        conditions = get_parts(condition) if condition.constructor == "And" else (condition,)
        if not self._matches_entity_type(entity, conditions[0]):
            return None

        def join_relation(node: Tree) -> Tree | None:
            if node.constructor != "Apply" or entity not in get_parts(node, 1):
                return None
            relation = node.replace_nodes(lambda part: Tree("Variable", (name,)) if part == entity else None)
            return self._create_exists(name, type_name, Tree("And", ((*conditions, relation),)))

        return _renumber_variables(outer.replace_nodes(join_relation))

    def _matches_entity_type(self, entity: Tree, condition: Tree) -> bool:
        return True

    def _create_exists(self, variable: str, type_name: str, body: Tree) -> Tree:
        return Tree("Quantify", ("exists", variable, body))


class JiaLambda(PlainLambda):
    """`( _lambda $0 e ( _and ( _flight $0 ) ( _to $0 boston:_ci ) ) )`."""

    name = "lambda-jia"
    prefix = "_"


def _add_variable_sigil(binder: Tree) -> Tree:
    """Rename a bound variable written `x` to `$x`."""
    field_index = _VARIABLE_FIELD_INDEX[binder.constructor]
    name = str(binder.children[field_index])
    if name.startswith("$"):
        return binder
    children = binder.replace_nodes(
        lambda node: Tree("Variable", (f"${name}",)) if node == Tree("Constant", (name,)) else None
    ).children
    return Tree(binder.constructor, (*children[:field_index], f"${name}", *children[field_index + 1 :]))


def _renumber_variables(form: Tree, prefix: str = "$") -> Tree:
    """Number the variables in the order of their binders, as the datasets do."""
    counter = count()

    def rename_variables(tree: Tree, names: Mapping[str, str]) -> Tree:
        field_index = _VARIABLE_FIELD_INDEX.get(tree.constructor)
        if field_index is not None:
            names = {**names, str(tree.children[field_index]): f"{prefix}{next(counter)}"}
        return tree.map_items(
            lambda item: names.get(item, item) if isinstance(item, str) else rename_variables(item, names)
        )

    return rename_variables(form, {})
