"""A world to which statements can be added."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, override

from astgen.errors import CodeError
from astgen.semantics.denotation import World
from astgen.semantics.notation import show
from astgen.semantics.query import LOGICAL_OPERATORS, TRUTH_VALUES, VALUE_OPERATORS, Query, negate
from astgen.semantics.relations import Values
from astgen.semantics.terms import Apply, Constant, Lambda, Term, beta_reduce, get_operator, require_closed, substitute

# Limits on the inference that one statement starts.
MAX_ROUNDS = 50
MAX_NEW_INDIVIDUALS = 2_000


class KnowledgeBase(World):
    """A world under the closed-world assumption: whatever has not been asserted or inferred is false.

    A universal statement is stored as a meaning postulate, and also applies to facts that are asserted later.

    Args:
        relations: The initial facts, as for `World`.
        constants: As for `World`.
    """

    def __init__(
        self,
        relations: Mapping[str, Iterable[Any] | bool] | None = None,
        constants: Mapping[str, Iterable[Hashable]] | None = None,
    ) -> None:
        super().__init__({}, constants)
        self._database.allow_unknown = True
        self._log: list[tuple[str, list[Any] | bool]] = []  # every addition, replayed to roll back a statement
        self._postulates: list[Term] = []
        self._witness_count = 0
        for name, rows in (relations or {}).items():
            self._add_rows(name, rows if isinstance(rows, bool) else list(rows))

    def tell(self, statement: Term) -> None:
        """Make `statement` true. An `exists` that no individual satisfies creates a new individual.

        Raises:
            CodeError: `statement` is not a closed formula, does not determine which facts hold, contradicts a
                postulate, or exceeds the inference limits. The knowledge base is then unchanged.
        """
        log_length, postulate_count, witness_count = len(self._log), len(self._postulates), self._witness_count
        individual_count = len(self._database.individuals)
        try:
            self._assert_statement(beta_reduce(require_closed(statement)))
            self._apply_postulates()
        except BaseException:
            del self._log[log_length:], self._postulates[postulate_count:]
            self._witness_count = witness_count
            self._database.individuals = dict.fromkeys(islice(self._database.individuals, individual_count))
            self._database.tables.clear()
            for name, rows in self._log:
                self._database.add_relation(name, rows)
            raise

    def ask(self, question: Term) -> bool | Values:
        """Return the denotation of `question`, as `World.denote` does."""
        return self.denote(question)

    @override
    def _is_predicate(self, name: str, arity: int) -> bool:
        if self._database.has_table(name, arity):
            return True
        if arity == 0:
            return not self._database.is_individual(name)
        return name not in VALUE_OPERATORS and not self._database.has_table(name, arity + 1)

    def _add_rows(self, name: str, rows: list[Any] | bool) -> None:
        self._log.append((name, rows))
        self._database.add_relation(name, rows)

    def _is_true(self, statement: Term) -> bool:
        return self._is_formula(statement) and Query(self._database).is_true(statement)

    def _assert_statement(self, statement: Term) -> None:
        match statement:
            case Apply(Constant("and"), conjuncts):
                for conjunct in conjuncts:
                    self._assert_statement(conjunct)
            case Apply(Constant("forall" | "implies" | "not")):
                if statement not in self._postulates:
                    self._postulates.append(statement)
            case _ if self._is_true(statement):
                pass
            case Constant(name) if name in TRUTH_VALUES:
                raise CodeError(f"the statement is a contradiction: {name} would be true")
            case Constant(name) if self._is_formula(statement):
                self._add_rows(name, True)
            case Constant(name):
                raise CodeError(f"cannot be told {name}: it is not a formula; write {name}:t for a proposition")
            case Apply(Constant("exists"), (Lambda(variable, _, body),)):
                self._witness_count += 1
                witness = f"_{self._witness_count}"
                self._database.individuals[witness] = None
                self._assert_statement(substitute(body, {variable: Constant(witness)}))
            case Apply(Constant(name), arguments) if name not in (*LOGICAL_OPERATORS, *VALUE_OPERATORS):
                self._add_rows(name, [tuple(map(self._resolve_individual, arguments))])
            case _:
                raise CodeError(f"cannot be told {show(statement)}: it does not say which facts hold")

    def _resolve_individual(self, term: Term) -> Any:
        values = self._database.resolve_constant(term) if isinstance(term, Constant) else self.denote(term)
        if isinstance(values, bool) or len(values) != 1:
            raise CodeError(f"{show(term)} does not denote exactly one individual")
        return next(iter(values))

    def _apply_postulates(self) -> None:
        max_individuals = len(self._database.individuals) + MAX_NEW_INDIVIDUALS
        for _ in range(MAX_ROUNDS):
            consequences = [term for postulate in self._postulates for term in self._find_unmet_consequences(postulate)]
            if not consequences:
                return
            for consequence in consequences:
                if isinstance(consequence, Apply) and get_operator(consequence) == "not":
                    negated = show(consequence.arguments[0])
                    raise CodeError(f"the statement is a contradiction: {negated} would be both true and false")
                self._assert_statement(consequence)
            if len(self._database.individuals) > max_individuals:
                break
        raise CodeError(
            f"the postulates still add facts after {MAX_ROUNDS} rounds or {MAX_NEW_INDIVIDUALS:,} new individuals"
        )

    def _find_unmet_consequences(self, postulate: Term) -> Iterator[Term]:
        match postulate:
            case Apply(Constant("forall"), (Lambda(variable, type_name, body),)):
                counterexamples = Query(self._database).compute_values(Lambda(variable, type_name, negate(body)))
                for individual in sorted(counterexamples, key=repr):
                    constant = Constant(str(individual), "individual")  # no declared constant need denote it
                    self._database.constants[f"{constant.name}:{constant.type}"] = frozenset([individual])
                    yield from self._find_unmet_consequences(substitute(body, {variable: constant}))
            case _ if self._is_true(postulate):
                pass
            case Apply(Constant("implies"), (_, consequence)):
                yield from self._find_unmet_consequences(consequence)
            case Apply(Constant("and"), conjuncts):
                for conjunct in conjuncts:
                    yield from self._find_unmet_consequences(conjunct)
            case _:
                yield postulate
