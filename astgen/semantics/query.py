"""Evaluation of closed, reduced terms against a database.

Formulas are solved like database queries: a relation binds the variables among its arguments, and a conjunction
solves its most selective goal first. Each subterm is compiled to a closure once for each set of bound variables.
A term can have several values (a superlative with a tie), and a function maps over them.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from astgen.errors import CodeError
from astgen.semantics.notation import show
from astgen.semantics.relations import Database, Row, Values
from astgen.semantics.terms import Apply, Constant, Lambda, Term, Variable, apply_constant, get_operator

type Bindings = dict[str, Any]  # never mutated
type Solver = Callable[[Bindings], Iterable[Bindings]]  # gives the extensions of the bindings that satisfy a formula
type Evaluator = Callable[[Bindings], Values]

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {"<": operator.lt, ">": operator.gt}
_EQUALITIES = ("=", "equals")
_EXTREMA = {"argmax": max, "argmin": min, "max": max, "min": min}
LOGICAL_OPERATORS = ("and", "or", "not", "implies", "exists", "forall", *_EQUALITIES, *_COMPARISONS)
VALUE_OPERATORS = ("the", "count", "sum", *_EXTREMA)
TRUTH_VALUES = ("true", "false")
_MAX_STEPS = 2_000_000  # bindings tried for one term


class Query:
    """The compiled subterms, memoized values and step count of one evaluation."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._evaluators: dict[Term, Evaluator] = {}
        self._step_count = 0

    def is_true(self, formula: Term) -> bool:
        return _has_solution(self._compile_goals([formula]), {})

    def compute_values(self, term: Term) -> Values:
        return self._compile_value(term)({})

    def _count_step(self) -> None:
        self._step_count += 1
        if self._step_count > _MAX_STEPS:
            raise CodeError(f"the term takes more than {_MAX_STEPS:,} steps to evaluate")

    def _compile_value(self, term: Term) -> Evaluator:
        """Return an evaluator of `term` that is memoized on the values of its free variables."""
        if isinstance(term, Variable):
            name = term.name
            return lambda bindings: frozenset([bindings[name]])
        if isinstance(term, Constant):
            values = self._database.resolve_constant(term)
            return lambda _: values
        if evaluator := self._evaluators.get(term):
            return evaluator
        generate_values, names = self._compile_compound_value(term), tuple(term.free_variables)
        memo: dict[Row, Values] = {}

        def evaluate(bindings: Bindings) -> Values:
            key = tuple([bindings[name] for name in names])
            if key not in memo:
                memo[key] = frozenset(generate_values(bindings))
            return memo[key]

        self._evaluators[term] = evaluate
        return evaluate

    def _compile_compound_value(self, term: Term) -> Callable[[Bindings], Iterable[Any]]:
        match term:
            case Lambda():
                return self._compile_set(term)
            case Apply(Constant("the"), (domain,)):
                return self._compile_value(domain)
            case Apply(Constant("count"), (domain,)):
                get_members = self._compile_value(domain)
                return lambda bindings: [len(get_members(bindings))]
            case Apply(Constant("max" | "min" as name), (domain,)):
                return self._compile_aggregate(f"arg{name}", domain, Lambda("", "e", Variable("")))
            case Apply(Constant("argmax" | "argmin" | "sum" as name), (domain, measure)):
                return self._compile_aggregate(name, domain, measure)
            case Apply(Constant(name), arguments) if name not in LOGICAL_OPERATORS:
                evaluators, select_rows = list(map(self._compile_value, arguments)), self._database.select_rows
                return lambda bindings: [
                    row[-1] for row in select_rows(name, [*[evaluate(bindings) for evaluate in evaluators], None])
                ]
        return partial(_reject_term, term, "a value")

    def _compile_aggregate(self, name: str, domain: Term, measure: Term) -> Callable[[Bindings], Iterable[Any]]:
        if not isinstance(measure, Lambda):
            measure = Lambda("", "e", Apply(measure, (Variable(""),)))
        get_members, get_scores = self._compile_value(domain), self._compile_value(measure.body)
        variable = measure.variable

        def aggregate(bindings: Bindings) -> Iterable[Any]:
            scored_members = [
                (member, score)
                for member in get_members(bindings)
                for score in get_scores({**bindings, variable: member})
                if _is_number(score)
            ]
            scores = [score for _, score in scored_members]
            if name == "sum":
                return [math.fsum(scores)]
            best_score = _EXTREMA[name](scores, default=None)
            return [member for member, score in scored_members if score == best_score]

        return aggregate

    def _compile_set(self, term: Term) -> Callable[[Bindings], Iterable[Any]]:
        free_names, variables = term.free_variables, []
        while isinstance(term, Lambda):
            variables.append(term.variable)
            term = term.body
        solve, individuals = self._compile_goals([term]), self._database.individuals

        def generate_members(bindings: Bindings) -> Iterator[Any]:
            for solution in solve({name: bindings[name] for name in free_names}):
                for row in product(*[(solution[name],) if name in solution else individuals for name in variables]):
                    self._count_step()
                    yield row if len(row) > 1 else row[0]

        return generate_members

    def _compile_goals(self, goals: Sequence[Term]) -> Solver:
        """Return a solver for the conjunction of `goals`, which makes one plan for each set of bound variables."""
        plans: dict[frozenset[str], Solver] = {}

        def solve(bindings: Bindings) -> Iterable[Bindings]:
            self._count_step()
            bound_names = frozenset(bindings)
            if bound_names not in plans:
                plans[bound_names] = self._plan_goals(list(_flatten_conjunctions(goals)), bound_names)
            return plans[bound_names](bindings)

        return solve if goals else lambda bindings: (bindings,)

    def _plan_goals(self, goals: list[Term], bound_names: frozenset[str]) -> Solver:
        """Check the fully bound goals if there are any, and otherwise bind variables with the cheapest goal."""
        if checks := [self._compile_goal(goal, bound_names) for goal in goals if goal.free_variables <= bound_names]:
            solve_rest = self._compile_goals([goal for goal in goals if not goal.free_variables <= bound_names])

            def check_and_solve(bindings: Bindings) -> Iterable[Bindings]:
                for check in checks:
                    if not _has_solution(check, bindings):
                        return ()
                return solve_rest(bindings)

            return check_and_solve
        if not goals:
            return self._compile_goals(goals)
        goal = min(goals, key=lambda goal: _estimate_cost(goal, bound_names))
        unbound_names = sorted(goal.free_variables - bound_names)
        if _estimate_cost(goal, bound_names) == math.inf:
            name, solve_all = unbound_names[0], self._compile_goals(goals)
            return lambda bindings: (
                solution for value in self._database.individuals for solution in solve_all({**bindings, name: value})
            )
        solve_goal = self._compile_goal(goal, bound_names)
        solve_rest = self._compile_goals([other for other in goals if other is not goal])

        def bind_and_solve(bindings: Bindings) -> Iterator[Bindings]:
            seen = set()
            for solution in solve_goal(bindings):
                key = tuple(map(solution.get, unbound_names))
                if key not in seen:
                    seen.add(key)
                    yield from solve_rest(solution)

        return bind_and_solve

    def _compile_goal(self, goal: Term, bound_names: frozenset[str]) -> Solver:
        match goal:
            case Constant(name) if name in TRUTH_VALUES:
                return lambda bindings: (bindings,) if name == "true" else ()
            case Constant(name, None | "t"):
                return self._compile_relation(name, (), bound_names)
            case Apply(Constant("or"), alternatives):
                solvers = [self._compile_goals([alternative]) for alternative in alternatives]
                return lambda bindings: (solution for solve in solvers for solution in solve(bindings))
            case Apply(Constant("implies"), (condition, consequence)):
                disjunction = apply_constant("or", apply_constant("not", condition), consequence)
                return self._compile_goal(disjunction, bound_names)
            case Apply(Constant("not"), (formula,)):
                solve = self._compile_goals([formula])
                return lambda bindings: () if _has_solution(solve, bindings) else (bindings,)
            case Apply(Constant("exists"), (Lambda(variable, _, body),)):
                solve = self._compile_goals([body])
                return lambda bindings: (
                    _unbind(solution, variable) | bindings for solution in solve(_unbind(bindings, variable))
                )
            case Apply(Constant("forall"), (Lambda(),)):
                return self._compile_goal(apply_constant("not", negate(goal)), bound_names)
            case Apply(Constant(name), arguments):
                return self._compile_relation(name, arguments, bound_names)
        return partial(_reject_term, goal, "a formula")

    def _compile_relation(self, name: str, arguments: Sequence[Term], bound_names: frozenset[str]) -> Solver:
        evaluators = [self._compile_value(term) if term.free_variables <= bound_names else None for term in arguments]
        outputs = [
            (term.name, column)
            for column, term in enumerate(arguments)
            if isinstance(term, Variable) and term.name not in bound_names
        ]
        is_builtin = name in _EQUALITIES or (name in _COMPARISONS and len(arguments) == 2)
        select_rows = _select_builtin_rows if is_builtin else self._database.select_rows

        def check(bindings: Bindings) -> Iterable[Bindings]:
            for _ in select_rows(name, [evaluate(bindings) if evaluate else None for evaluate in evaluators]):
                return (bindings,)
            return ()

        def bind(bindings: Bindings) -> Iterator[Bindings]:
            for row in select_rows(name, [evaluate(bindings) if evaluate else None for evaluate in evaluators]):
                solution = bindings.copy()
                for variable, column in outputs:
                    if solution.setdefault(variable, row[column]) != row[column]:
                        break  # the variable is in two columns, and their values differ
                else:
                    yield solution

        return bind if outputs else check


def negate(formula: Term) -> Term:
    """Return the negation of `formula`, with `not` moved inward where that lets a relation bind the variables."""
    match formula:
        case Apply(Constant("implies"), (condition, consequence)):
            return apply_constant("and", condition, apply_constant("not", consequence))
        case Apply(Constant("forall"), (Lambda(variable, type_name, body),)):
            return apply_constant("exists", Lambda(variable, type_name, negate(body)))
    return apply_constant("not", formula)


def _has_solution(solve: Solver, bindings: Bindings) -> bool:
    for _ in solve(bindings):
        return True
    return False


def _reject_term(term: Term, expected: str, _bindings: Bindings) -> Iterable[Any]:
    raise CodeError(f"expected {expected}, got {show(term)}")


def _flatten_conjunctions(goals: Iterable[Term]) -> Iterator[Term]:
    for goal in goals:
        if isinstance(goal, Apply) and get_operator(goal) == "and":
            yield from _flatten_conjunctions(goal.arguments)
        else:
            yield goal


def _select_builtin_rows(name: str, columns: Sequence[Values | None]) -> Iterable[Row]:
    known_columns = [values for values in columns if values is not None]
    if name in _EQUALITIES:
        return [(value,) * len(columns) for value in frozenset.intersection(*known_columns)]
    return (pair for pair in product(*known_columns) if all(map(_is_number, pair)) and _COMPARISONS[name](*pair))


def _estimate_cost(goal: Term, bound_names: frozenset[str]) -> float:
    """Rank `goal` by its likely number of solutions. The cost is infinite if it cannot bind its own variables."""
    if not isinstance(goal, Apply):
        return 0
    name = get_operator(goal)
    if name in ("or", "exists") and (name == "or" or isinstance(goal.arguments[0], Lambda)):
        return 3 + len(goal.free_variables - bound_names)
    open_arguments = [argument for argument in goal.arguments if not argument.free_variables <= bound_names]
    is_all_open = len(open_arguments) == len(goal.arguments)
    if (
        not all(isinstance(argument, Variable) for argument in open_arguments)
        or name in ("not", "implies", "forall", *_COMPARISONS)
        or (name in _EQUALITIES and is_all_open)
    ):
        return math.inf
    if name in _EQUALITIES:
        return 0.5
    return 1 + len(open_arguments) if is_all_open else 1


def _unbind(bindings: Bindings, variable: str) -> Bindings:
    return {name: value for name, value in bindings.items() if name != variable}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
