"""The base class of the logical languages, whose signature is fitted to the training data."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any, ClassVar, Self, cast

from astgen.errors import CodeError
from astgen.grammar import Grammar, Tree
from astgen.languages.base import Language
from astgen.languages.logic.constraints import Scope, add_signature_constraints
from astgen.languages.logic.signature import FieldRoles, Signature, induce_signature
from astgen.semantics.sexpression import Expression, parse_expressions
from astgen.transition import Constraints, Primitive

CACHE_SIZE = 4096  # entries in each memoized check on symbols or types


def create_primitive(pattern: str, examples: Iterable[str], admits: Callable[[str], object] = bool) -> Primitive:
    """Return a primitive type whose values match `pattern` and satisfy `admits`."""
    fullmatch = re.compile(pattern).fullmatch
    is_valid = lru_cache(CACHE_SIZE)(lambda text: bool(fullmatch(text) and admits(text)))
    return Primitive(tuple(examples), is_valid, re.compile(r"[^()\n]+").fullmatch)


class Logic(Language):
    spaced = True
    field_roles: ClassVar[FieldRoles] = {}

    def __init__(self, grammar: Grammar, **signature: Any) -> None:
        self.signature = Signature(**signature)
        super().__init__(grammar, self._build_constraints(grammar))

    def _build_constraints(self, grammar: Grammar) -> Constraints:
        constraints = Constraints(self._create_primitives(), Scope(), generating=Scope(is_generating=True))
        self._add_binding_constraints(constraints)
        if self.signature.fillers:
            add_signature_constraints(constraints, grammar, self.signature, self.field_roles)
        return constraints

    @abstractmethod
    def _create_primitives(self) -> Mapping[str, Primitive]: ...

    @abstractmethod
    def _add_binding_constraints(self, constraints: Constraints) -> None: ...

    def to_config(self) -> dict[str, Any]:
        return asdict(self.signature)

    @property
    def symbols(self) -> Sequence[str]:
        return list(self.signature.arities)

    def fit_to_trees(self, trees: Iterable[Tree], ontology: Sequence[str] = ()) -> Self:
        super().fit_to_trees(trees, ontology)
        return type(self)(self.grammar, **asdict(self.induce_from_trees(list(trees))))

    def sort_operands(self, tree: Tree) -> Tree:
        def sort_conjuncts(item: Tree | str) -> Tree | str:
            if isinstance(item, str):
                return item
            node = item.map_items(sort_conjuncts)
            if node.constructor not in ("And", "Query", "Group"):
                return node
            return Tree(node.constructor, (tuple(sorted(get_parts(node), key=_get_conjunct_sort_key)),))

        return cast(Tree, sort_conjuncts(tree))

    def induce_from_trees(self, trees: Sequence[Tree]) -> Signature:
        return induce_signature((root for tree in trees for root in get_parts(tree)), self.field_roles, self.signature)

    def get_example_constants(self, default: Sequence[str]) -> Sequence[str]:
        """Return one constant of each sort in the signature, or `default` if it has none."""
        sorts = sorted(
            {filler for fillers in self.signature.fillers.values() for filler in fillers if filler.startswith(":")}
        )
        return [f"a{sort}".rstrip(":") for sort in sorts] or default


def parse_form(code: str, build_term: Callable[[Expression], Tree]) -> Tree:
    expressions = parse_expressions(code)
    if not expressions:
        raise CodeError("the form is empty")
    return Tree("Form", (tuple(map(build_term, expressions)),))


def _get_conjunct_sort_key(node: Tree) -> tuple[bool, int, str]:
    """Order conjuncts so that predicates on variables and constants precede nested terms."""
    is_flat = node.constructor == "Apply" and all(
        argument.constructor in ("Variable", "Constant") for argument in get_parts(node, 1)
    )
    return not is_flat, len(node.items()), repr(node)


def get_parts(node: Tree, field_index: int = 0) -> tuple[Tree, ...]:
    """Return the child nodes in the repeated field of `node` at `field_index`."""
    items: Any = node.children[field_index]
    return tuple(items)
