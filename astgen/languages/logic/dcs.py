"""Lambda DCS, as the Overnight datasets write it."""

from collections.abc import Hashable, Mapping

from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.base import guard_recursion
from astgen.languages.logic.base import Logic, create_primitive, get_parts, parse_form
from astgen.languages.logic.constraints import add_binders, add_scope_constraints
from astgen.semantics.sexpression import Expression, format_expression
from astgen.transition import Constraints, Primitive

_WORD = r"[^\s()]+"
_UNION, _INTERSECTION = "SW.concat", "SW.filter"  # the notation's `or` and `and`
_KEYWORDS = {"Apply": "call", "Variable": "var", "String": "string", "Number": "number", "Date": "date", "Time": "time"}


class Dcs(Logic):
    """`( call SW.listValue ( call SW.getProperty en.meeting.standup ( string date ) ) )`."""

    name = grammar_file = "dcs"

    def _create_primitives(self) -> Mapping[str, Primitive]:
        return {
            "variable": create_primitive(r"\w+", ["s", "x"]),
            "symbol": create_primitive(_WORD, self.get_example_constants(["en.a", "en.b"])),
            "predicate": create_primitive(_WORD, self.symbols or ["f", "g"]),
            "words": create_primitive(f"{_WORD}( {_WORD})*", ["size", "! type", "<="]),
            "number": create_primitive(r"-?[0-9]+(\.[0-9]+)?", ["1", "2015", "-1"]),
        }

    def _add_binding_constraints(self, constraints: Constraints) -> None:
        add_binders(constraints, {"Let.body": 0})
        add_scope_constraints(constraints)

    def parse(self, code: str) -> Tree:
        return parse_form(code, self._build_tree)

    def _build_tree(self, expression: Expression) -> Tree:
        match expression:
            case str(name):
                return Tree("Constant", (name,))
            case ["call", str(name), *arguments] if arguments:
                return Tree("Apply", (name, tuple(map(self._build_tree, arguments))))
            case [["lambda", str(variable), body], argument]:
                return Tree("Let", (variable, self._build_tree(body), self._build_tree(argument)))
            case [str(head), *rest] if rest and all(isinstance(word, str) for word in rest):
                texts = tuple(map(str, rest))
                match head, len(texts):
                    case "string", _:
                        return Tree("String", (" ".join(texts),))
                    case "number", 1 | 2:
                        return Tree("Number", (*texts, None)[:2])
                    case ("var", 1) | ("date", 3) | ("time", 2):
                        return Tree(next(name for name, word in _KEYWORDS.items() if word == head), texts)
        raise CodeError(
            f"expected a lambda applied to one term, or one of: {', '.join(_KEYWORDS.values())}; "
            f"got {format_expression(expression)}"
        )

    @guard_recursion
    def render(self, tree: Tree) -> str:
        parts = [self.render(item) if isinstance(item, Tree) else item for item in tree.items()]
        if tree.constructor == "Let":
            return "( ( lambda {} {} ) {} )".format(*parts)
        head = _KEYWORDS.get(tree.constructor)
        return f"( {head} {' '.join(parts)} )" if head else " ".join(parts)

    def sort_operands(self, tree: Tree) -> Tree:
        tree = tree.map_items(lambda item: self.sort_operands(item) if isinstance(item, Tree) else item)
        base, conditions = _split_filters(tree)
        for condition in sorted(set(conditions), key=repr):
            base = Tree("Apply", (_INTERSECTION, (base, *condition)))
        return base

    def canonical(self, tree: Tree, bound_names: tuple[object, ...] = ()) -> Hashable:
        match tree:
            case Tree("Apply", (name, _)) if name == _UNION:
                return name, frozenset(self.canonical(item, bound_names) for item in get_parts(tree, 1))
            case Tree("Apply", (name, _)) if name == _INTERSECTION:
                base, conditions = _split_filters(tree)
                condition_keys = (
                    tuple(self.canonical(item, bound_names) for item in condition) for condition in conditions
                )
                return name, self.canonical(base, bound_names), frozenset(condition_keys)
            case Tree("Variable", (name,)) if name in bound_names:
                return bound_names.index(name)
            case Tree("Let", (name, Tree() as body, Tree() as argument)):
                return "Let", self.canonical(body, (name, *bound_names)), self.canonical(argument, bound_names)
        return tree.constructor, *(
            self.canonical(item, bound_names) if isinstance(item, Tree) else item for item in tree.items()
        )


def _split_filters(tree: Tree) -> tuple[Tree, list[tuple[Tree, ...]]]:
    """Return the innermost set of nested filter calls, and the condition arguments of each call."""
    conditions = []
    while tree.constructor == "Apply" and tree.children[0] == _INTERSECTION:
        tree, *condition = get_parts(tree, 1)
        conditions.append(tuple(condition))
    return tree, conditions
