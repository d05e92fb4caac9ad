"""The denotation of a term in a world of individuals and relations."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from astgen.semantics.query import LOGICAL_OPERATORS, TRUTH_VALUES, Query
from astgen.semantics.relations import Database, Values
from astgen.semantics.terms import Apply, Constant, Term, beta_reduce, require_closed


class World:
    """A finite model in which terms are evaluated.

    Args:
        relations: The rows of each relation, or the truth value of a proposition. A row of one individual need not be
            a tuple. A function is a relation whose last column is the value. One name may have several arities.
        constants: The individuals that each `name:type` or `name` denotes. Any other constant denotes the number
            that it spells, or else its own name.
    """

    def __init__(
        self, relations: Mapping[str, Iterable[Any] | bool], constants: Mapping[str, Iterable[Hashable]] | None = None
    ) -> None:
        self._database = Database(constants or {})
        for name, rows in relations.items():
            self._database.add_relation(name, rows)

    def denote(self, term: Term) -> bool | Values:
        """Evaluate `term`.

        Returns:
            The truth value of a formula, the set that satisfies a lambda term (of tuples, if it has several
            variables), or the set of values of any other term.

        Raises:
            CodeError: `term` has a free variable, uses an unknown relation, or exceeds the step limit.
        """
        term, query = beta_reduce(require_closed(term)), Query(self._database)
        return query.is_true(term) if self._is_formula(term) else query.compute_values(term)

    def _is_formula(self, term: Term) -> bool:
        match term:
            case Constant(name, None):
                return name in TRUTH_VALUES or self._is_predicate(name, 0)
            case Constant(_, type_name):
                return type_name == "t"
            case Apply(Constant(name, type_name), arguments) if name not in LOGICAL_OPERATORS:
                if type_name is not None and type_name.startswith("<"):
                    return type_name.rstrip(">").endswith(",t")
                return self._is_predicate(name, len(arguments))
        return isinstance(term, Apply)

    def _is_predicate(self, name: str, arity: int) -> bool:
        """Return whether the untyped constant `name`, applied to `arity` arguments, gives a truth value."""
        return self._database.has_table(name, arity)
