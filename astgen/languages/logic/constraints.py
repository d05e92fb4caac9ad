"""Constraints on logical forms: variables are bound, and predicates get the arguments that their signature lists.

Hooks run for every action that search tries, so they format a message only when they reject the action.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from astgen.errors import IllegalActionError
from astgen.grammar import Grammar
from astgen.languages.logic.signature import ROOT, FieldRoles, Signature, get_sort
from astgen.transition import Constraints, Site


class Scope(NamedTuple):
    """The inherited context of a term in an untyped language."""

    is_generating: bool = False
    variables: frozenset[str] = frozenset()
    role: str = ROOT
    slot: str = ROOT  # the role, or `predicate/argument index`
    arities: Sequence[int] = ()  # those that the enclosing predicate allows in its role


type LogicSite = Site[Scope, None]


def add_binders(constraints: Constraints, binders: Mapping[str, int]) -> None:
    """`binders` maps each field that is in a new variable's scope to the index of the field that names the variable."""
    for field_name, variable_index in binders.items():

        @constraints.on("begin", field_name)
        def bind_variable(site: LogicSite, variable_index: int = variable_index) -> None:
            is_generating, variables, role, slot, arities = site.scope
            site.scope = Scope(is_generating, variables | {site.siblings[variable_index]}, role, slot, arities)


def add_scope_constraints(constraints: Constraints) -> None:
    """Require bound variables and one generated term. The scope must have `variables` and `is_generating`."""

    @constraints.on("open", "Variable")
    def require_any_variable(site: Site[Any, None]) -> None:
        if not site.scope.variables:
            raise IllegalActionError("no variable is bound here")

    @constraints.on("fill", "Variable.name")
    def require_bound_variable(site: Site[Any, None]) -> None:
        if site.value not in site.scope.variables:
            raise IllegalActionError(f"the variable {site.value} is not bound")

    @constraints.on("add", "Form.terms")
    def require_single_term(site: Site[Any, None]) -> None:
        if site.count and site.scope.is_generating:
            raise IllegalActionError("a generated form has exactly one term")


def add_signature_constraints(
    constraints: Constraints, grammar: Grammar, signature: Signature, field_roles: FieldRoles
) -> None:
    """Allow only the constructors, predicates, arities and sorts that `signature` lists for each slot."""
    fillers = {slot: frozenset(names) for slot, names in signature.fillers.items()}
    allowed_arities: dict[tuple[str, str], list[int]] = {}  # by predicate and role; the root role allows them all
    for predicate, arities_by_role in signature.arities.items():
        for role, arities in arities_by_role.items():
            for key in {(predicate, role), (predicate, ROOT)}:
                allowed_arities.setdefault(key, []).extend(arities)

    @constraints.on("begin", "Apply.arguments")
    def look_up_arities(site: LogicSite) -> None:
        is_generating, variables, role, slot, _ = site.scope
        site.scope = Scope(is_generating, variables, role, slot, allowed_arities[site.siblings[0], role])

    for constructor in grammar.constructors.values():
        for index, field in enumerate(constructor.fields):
            if field.type in grammar.types:

                @constraints.on("begin", f"{constructor.name}.{field.name}")
                def set_role(site: LogicSite, role: str | None = field_roles.get((constructor.name, index))) -> None:
                    scope = site.scope
                    role = role or scope.role
                    if role != scope.role or role != scope.slot:
                        site.scope = Scope(scope.is_generating, scope.variables, role, role, scope.arities)

    term_constructors = [name for name, constructor in grammar.constructors.items() if constructor.type != grammar.root]

    @constraints.on("open", *term_constructors)
    def check_constructor_role(site: LogicSite) -> None:
        if site.value not in fillers.get(site.scope.role, ()):
            raise IllegalActionError(f"{site.value} cannot stand as a {site.scope.role}")

    @constraints.on("fill", "Constant.name")
    def check_constant_sort(site: LogicSite) -> None:
        if get_sort(site.value) not in fillers.get(site.scope.slot, ()):
            raise IllegalActionError(f"{site.value} is ill-typed at {site.scope.slot}")

    @constraints.on("fill", "Apply.name")
    def require_known_predicate(site: LogicSite) -> None:
        if not allowed_arities.get((site.value, site.scope.role)):
            raise IllegalActionError(f"the signature has no {site.scope.role} {site.value}")

    @constraints.on("add", "Apply.arguments")
    def check_max_arity(site: LogicSite) -> None:
        is_generating, variables, role, _, arities = site.scope
        predicate = site.siblings[0]
        if site.count >= max(arities):
            raise IllegalActionError(f"{predicate} takes at most {max(arities)} arguments")
        site.scope = Scope(is_generating, variables, role, f"{predicate}/{site.count}", arities)

    @constraints.on("end", "Apply.arguments")
    def check_final_arity(site: LogicSite) -> None:
        if len(site.value) not in site.scope.arities:
            raise IllegalActionError(f"{site.siblings[0]} needs more arguments than {len(site.value)}")
