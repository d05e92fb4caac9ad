"""Type checking of the typed notation, done top-down so that an ill-typed term cannot be started."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, override

from astgen.errors import CodeError, IllegalActionError
from astgen.grammar import Tree
from astgen.languages.logic.base import CACHE_SIZE, get_parts
from astgen.semantics import Function, Subtypes, Type, parse_type
from astgen.transition import Constraints, Site


class TypedScope(NamedTuple):
    """The inherited context of a term in the typed language."""

    is_generating: bool = False
    variables: Mapping[str, Type] = {}
    expected_type: Type | None = None  # None allows any type
    function_type: Type | None = None  # the predicate's type after the arguments that it has so far


type TypedSite = Site[TypedScope, None]


class UnknownSubtypes(Subtypes):
    """The hierarchy of an unfitted language, in which any type of individual may be a subtype of any other."""

    @override
    def is_subtype(self, subtype: Type, supertype: Type) -> bool:
        are_individuals = _is_individual_type(subtype) and _is_individual_type(supertype)
        return are_individuals or super().is_subtype(subtype, supertype)


@lru_cache(maxsize=CACHE_SIZE)
def get_declared_type(symbol: str) -> Type | None:
    """Return the type in `name:type`, or None if `symbol` has no valid type."""
    name, _, type_name = symbol.rpartition(":")
    try:
        return parse_type(type_name) if name else None
    except CodeError:
        return None


def induce_parents(trees: Iterable[Tree]) -> dict[str, str]:
    """Infer a hierarchy without an ontology: the type of an argument is a subtype of the parameter's type."""
    parents: dict[str, str] = {}
    for node in (node for tree in trees for node in tree.nodes() if node.constructor == "Apply"):
        function_type = get_declared_type(str(node.children[0]))
        for argument in get_parts(node, 1):
            if not isinstance(function_type, Function):
                break
            expected, function_type = function_type.argument, function_type.result
            if argument.constructor not in ("Constant", "Apply"):
                continue
            actual = _get_result_type(get_declared_type(str(argument.children[0])))
            are_individuals = _is_individual_type(actual) and _is_individual_type(expected)
            if actual and are_individuals and not Subtypes(parents).is_compatible(actual, expected):
                parents.setdefault(str(actual), str(expected))
    return parents


def _is_individual_type(term_type: Type | None) -> bool:
    return isinstance(term_type, str) and term_type != "t"


def _get_result_type(term_type: Type | None) -> Type | None:
    while isinstance(term_type, Function):
        term_type = term_type.result
    return term_type


def _get_symbol_type(scope: TypedScope, name: str) -> Type | None:
    return scope.variables.get(name) if name.startswith("$") else get_declared_type(name)


def add_type_constraints(constraints: Constraints, subtypes: Subtypes) -> None:
    """Allow only terms that are well-typed under `subtypes`."""

    # Hooks run for every action that search tries, so each pair of types is compared, and its message formatted, once.
    @lru_cache(maxsize=CACHE_SIZE)
    def find_mismatch(actual: Type | None, expected: Type | None) -> str | None:
        if actual is not None and (expected is None or subtypes.is_compatible(actual, expected)):
            return None
        return f"a term of type {actual} stands where {expected} is needed"

    @constraints.on("open", "Quantify", "Aggregate")
    def reject_untyped_binder(site: TypedSite) -> None:
        raise IllegalActionError(f"in the typed notation only lambda binds a variable, not {site.value}")

    @constraints.on("open", "And", "Or", "Not")
    def check_connective(site: TypedSite) -> None:
        scope = site.scope
        if scope.expected_type != "t":
            if message := find_mismatch("t", scope.expected_type):
                raise IllegalActionError(message)
            site.scope = TypedScope(scope.is_generating, scope.variables, "t")

    @constraints.on("fill", "Variable.name", "Constant.name")
    def check_leaf(site: TypedSite) -> None:
        if message := find_mismatch(_get_symbol_type(site.scope, site.value), site.scope.expected_type):
            raise IllegalActionError(message)

    @constraints.on("open", "Lambda")
    def check_function_expected(site: TypedSite) -> None:
        if isinstance(site.scope.expected_type, str):
            raise IllegalActionError(f"a function stands where {site.scope.expected_type} is needed")

    @constraints.on("fill", "Lambda.type")
    def check_parameter_type(site: TypedSite) -> None:
        expected = site.scope.expected_type
        if isinstance(expected, Function) and (message := find_mismatch(parse_type(site.value), expected.argument)):
            raise IllegalActionError(f"the variable {site.siblings[0]} is ill-typed: {message}")

    @constraints.on("begin", "Lambda.body")
    def bind_variable(site: TypedSite) -> None:
        scope, (variable, type_name) = site.scope, site.siblings
        body_type = scope.expected_type.result if isinstance(scope.expected_type, Function) else None
        site.scope = TypedScope(scope.is_generating, {**scope.variables, variable: parse_type(type_name)}, body_type)

    @constraints.on("fill", "Apply.name")
    def check_result_type(site: TypedSite) -> None:
        function_type = _get_symbol_type(site.scope, site.value)
        if not isinstance(function_type, Function) or function_type.variadic:
            raise IllegalActionError(f"{site.value} is not a function")
        if message := find_mismatch(_get_result_type(function_type), site.scope.expected_type):
            raise IllegalActionError(message)

    @constraints.on("add", "Apply.arguments")
    def expect_next_argument(site: TypedSite) -> None:
        scope = site.scope
        function_type = scope.function_type if site.count else _get_symbol_type(scope, site.siblings[0])
        if not isinstance(function_type, Function):
            raise IllegalActionError(f"{site.siblings[0]} is given too many arguments: it takes {site.count}")
        site.scope = TypedScope(scope.is_generating, scope.variables, function_type.argument, function_type.result)

    @constraints.on("end", "Apply.arguments")
    def require_all_arguments(site: TypedSite) -> None:
        if isinstance(site.scope.function_type, Function):
            raise IllegalActionError(f"{site.siblings[0]} needs more arguments than {len(site.value)}")
