"""Translation of GeoQuery's Prolog queries to lambda terms over the relations of `astgen.geoquery.facts`."""

from collections.abc import Iterator

from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.logic.base import get_parts
from astgen.languages.logic.prolog import get_variables
from astgen.semantics import Constant, Lambda, Term, Variable
from astgen.semantics.terms import apply_constant

_SUPERLATIVES = {
    "largest": ("max", "size"),
    "smallest": ("min", "size"),
    "highest": ("max", "elevation"),
    "lowest": ("min", "elevation"),
    "longest": ("max", "len"),
    "shortest": ("min", "len"),
}
_COMPARATIVES = {
    "higher": (">", "elevation"),
    "lower": ("<", "elevation"),
    "longer": (">", "len"),
    "shorter": ("<", "len"),
}


def convert_query(query: Tree) -> Term:
    """Return the lambda term for `_answer(A, goal)`, so that both notations use the same executor."""
    match get_parts(query):
        case (Tree("Apply", ("_answer", (Tree("Variable", (str(answer),)), Tree() as goal))),):
            return _convert_set(answer, goal)
    raise CodeError(f"expected a GeoQuery query _answer(Variable, goal), got {repr(query)[:80]}")


def _convert_set(name: str, goal: Tree, outer_names: tuple[str, ...] = ()) -> Term:
    return Lambda(name, "e", _convert_closed_goal(goal, {name, *outer_names}))


def _convert_closed_goal(goal: Tree, outer_names: set[str]) -> Term:
    """Convert `goal`, and bind its variables that are not in `outer_names` with `exists`."""
    local_names = [name for name in dict.fromkeys(_find_shared_variables(goal)) if name not in outer_names]
    term = _convert_goal(goal, outer_names.union(local_names))
    for name in reversed(local_names):
        term = apply_constant("exists", Lambda(name, "e", term))
    return term


def _find_shared_variables(goal: Tree) -> Iterator[str]:
    """Yield the variables that `goal` binds. One that occurs only under a negation is local to the negation."""
    if goal.constructor == "Variable":
        yield from get_variables(goal)
    elif goal.constructor != "Not":
        for item in goal.items():
            if isinstance(item, Tree):
                yield from _find_shared_variables(item)


def _convert_goal(goal: Tree, outer_names: set[str]) -> Term:
    operands = [item for item in goal.items() if isinstance(item, Tree)]
    if goal.constructor == "Not":
        return apply_constant("not", _convert_closed_goal(operands[0], outer_names))
    if goal.constructor in ("Group", "Or"):
        return apply_constant(
            "and" if goal.constructor == "Group" else "or", *(_convert_goal(item, outer_names) for item in operands)
        )
    name = str(goal.children[0]).removeprefix("_")
    arguments = [str(item.children[0]) if item.constructor == "Variable" else item for item in operands]
    match name, *arguments:
        case _, str(variable), Tree() as subgoal if name in _SUPERLATIVES:
            extremum_name, measure = _SUPERLATIVES[name]
            # The variable may be a number already: _largest(P, (_city(C), _population(C, P))).
            domain = _convert_set(variable, subgoal)
            extrema = (
                apply_constant(extremum_name, domain),
                apply_constant(f"arg{extremum_name}", domain, Constant(measure)),
            )
            return apply_constant(
                "and",
                apply_constant("or", *(apply_constant("=", Variable(variable), item) for item in extrema)),
                _convert_goal(subgoal, outer_names),
            )
        case (("most" | "fewest"), str(variable), str(counted), Tree() as subgoal):
            count_measure = Lambda(variable, "e", apply_constant("count", _convert_set(counted, subgoal, (variable,))))
            extremum = apply_constant(
                "argmax" if name == "most" else "argmin", _convert_set(variable, subgoal), count_measure
            )
            return apply_constant("=", Variable(variable), extremum)
        case "count", str(counted), Tree() as subgoal, str(result):
            return apply_constant("=", Variable(result), apply_constant("count", _convert_set(counted, subgoal)))
        case "sum", str(summed), Tree() as subgoal, Tree("Apply", (str(measure), _)), str(result):
            return apply_constant(
                "=",
                Variable(result),
                apply_constant("sum", _convert_set(summed, subgoal), Constant(measure.removeprefix("_"))),
            )
        case _, _, _ if name in _COMPARATIVES:
            comparison, measure = _COMPARATIVES[name]
            return apply_constant(comparison, *(apply_constant(measure, _convert_value(item)) for item in operands))
    return apply_constant("=" if name == "const" else name, *map(_convert_value, operands))


def _convert_value(argument: Tree) -> Term:
    name = str(argument.children[0])
    if argument.constructor == "Apply":
        words = (str(item.children[0]) for item in get_parts(argument, 1) if item.constructor == "Constant")
        return Constant("_".join(words).replace(".", "").replace(" ", "_"), name.removeprefix("_"))
    if argument.constructor == "Constant":
        return Constant(name)
    if argument.constructor != "Variable" or name == "_":
        raise CodeError(f"expected a constant or a named variable, got {repr(argument)[:80]}")
    return Variable(name)
