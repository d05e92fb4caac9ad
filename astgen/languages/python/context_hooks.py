"""The hooks that enforce a context on expressions. bindings.py has those for statements."""

from typing import Any

from astgen.errors import IllegalActionError
from astgen.grammar import Tree
from astgen.languages.python import bindings
from astgen.languages.python.environment import INNER_SCOPE, LAMBDA, LAZY, UNCHECKED, Region
from astgen.languages.python.inference import Inference, get_root_name
from astgen.languages.python.inference_hooks import (
    add_flags,
    add_local_names,
    list_declared_names,
    set_region,
    with_checks,
    with_inference,
)
from astgen.languages.python.mutations import apply_call
from astgen.languages.python.scopes import PythonSite
from astgen.languages.python.signatures import check_positional_count
from astgen.transition import Constraints

_ELEMENT_FIELDS = {
    "ListComp": ("elt",),
    "SetComp": ("elt",),
    "GeneratorExp": ("elt",),
    "DictComp": ("key", "value"),
    "DictUnpackComp": ("value",),
}
_CLAUSES = ("ForClause", "AsyncForClause")
# Functions and methods that call a lambda argument at once, so it cannot read a name that is bound later.
_EAGER_CALLERS = frozenset(
    "agg aggregate apply assign filter groupby map max min pipe reduce rename sort sort_values sorted sub transform"  # noqa: SIM905
    " where".split()
)


def add_context_hooks(constraints: Constraints) -> None:
    bindings.add_hooks(constraints)
    _add_read_hooks(constraints)
    _add_lambda_hooks(constraints)
    _add_comprehension_hooks(constraints)


def _add_read_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", "Name.id", "Member.path", "MatchClass.cls")
    @with_checks
    def check_name(site: PythonSite, inference: Inference) -> None:
        inference.check_node(Tree("Name", (site.value,)))

    @constraints.on("fill", "Attribute.attr")
    @with_checks
    def check_attribute(site: PythonSite, inference: Inference) -> None:
        inference.check_node(Tree("Attribute", (*site.siblings, site.value)))

    @constraints.on("fill", "Subscript.slice")
    @with_checks
    def check_subscript(site: PythonSite, inference: Inference) -> None:
        inference.check_node(Tree("Subscript", (*site.siblings, site.value)))

    @constraints.on("fill", "Call.func")
    @with_checks
    def check_callee(site: PythonSite, inference: Inference) -> None:
        try:
            inference.check_callable(site.value, inference.try_infer(site.value))
        except IllegalActionError as error:
            inference.report_error(site.value, error)

    @constraints.on("add", "Call.args")
    @with_checks
    def check_argument_count(site: PythonSite, inference: Inference) -> None:
        (callee,) = site.siblings
        count = site.scope.region.argument_count + (site.value != "Starred")
        set_region(site, site.scope.region._replace(argument_count=count))
        if signature := inference.try_infer(callee).signature:
            try:
                check_positional_count(signature, count)
            except IllegalActionError as error:
                inference.report_error(callee, error)

    @constraints.on("end", "Call.keywords")
    @with_checks
    def check_call(site: PythonSite, inference: Inference) -> None:
        callee, arguments = site.siblings
        inference.check_node(Tree("Call", (callee, arguments, site.value)))
        apply_call(inference, callee, arguments, site.value)


def _is_eager_caller(callee: Any) -> bool:
    return callee.constructor in ("Name", "Attribute") and callee.children[-1].rpartition(".")[-1] in _EAGER_CALLERS


def _enter_lambda(region: Region, parameters: Any) -> Region:
    flags = INNER_SCOPE | (0 if region.is_eager_argument else LAZY)
    return add_local_names(region, list_declared_names(parameters), flags | LAMBDA)._replace(is_eager_argument=False)


def _add_lambda_hooks(constraints: Constraints) -> None:
    @constraints.on("begin", "Call.args", "Call.keywords")
    def enter_arguments(site: PythonSite) -> None:
        region, is_eager = site.scope.region, _is_eager_caller(site.siblings[0])
        if region.argument_count or region.is_eager_argument != is_eager:
            set_region(site, region._replace(argument_count=0, is_eager_argument=is_eager))

    @constraints.on("begin", "Lambda.body")
    def enter_lambda(site: PythonSite) -> None:
        region = _enter_lambda(site.scope.region, *site.siblings)
        set_region(site, region._replace(outer_lambda_names=site.facts.environment.lambda_names))

    @constraints.on("end", "Lambda.body")
    @with_inference
    def leave_lambda(_site: PythonSite, inference: Inference) -> None:
        if inference.environment.lambda_names:
            inference.environment = inference.environment._replace(lambda_names=inference.region.outer_lambda_names)


def _add_comprehension_hooks(constraints: Constraints) -> None:
    # An element precedes the targets that it reads, so it is checked when the comprehension ends.
    @constraints.on("begin", *(f"{name}.{field}" for name, fields in _ELEMENT_FIELDS.items() for field in fields))
    def enter_element(site: PythonSite) -> None:
        add_flags(site, UNCHECKED)

    @constraints.on("begin", *(f"{name}.target" for name in _CLAUSES))
    def enter_target(site: PythonSite) -> None:
        add_flags(site, INNER_SCOPE)

    @constraints.on("begin", *(f"{name}.ifs" for name in _CLAUSES))
    @with_checks
    def enter_conditions(site: PythonSite, inference: Inference) -> None:
        set_region(site, _bind_clause(inference, *site.siblings))

    @constraints.on("fill", *(f"{name}.generators" for name in _ELEMENT_FIELDS))
    @with_checks
    def leave_clause(site: PythonSite, inference: Inference) -> None:
        target, iterable, _conditions = site.value.children
        set_region(site, _bind_clause(inference, target, iterable))

    @constraints.on("end", *(f"{name}.generators" for name in _ELEMENT_FIELDS))
    @with_checks
    def check_element(site: PythonSite, inference: Inference) -> None:
        for element in site.siblings:
            _check_tree(inference, element)


def _bind_clause(inference: Inference, target: Any, iterable: Any) -> Region:
    """The region after `for target in iterable`."""
    region = add_local_names(inference.region, bindings.list_target_names(target), INNER_SCOPE)
    is_certain = not inference.environment.can_defer(get_root_name(iterable), inference.region)
    if is_certain and target.constructor == "NameTarget" and (name := target.children[0]) in region.local_names:
        return region._replace(local_names={**region.local_names, name: inference.infer_loop_item(iterable)})
    return region


def _check_tree(inference: Inference, node: Any) -> None:
    """Applies to a finished expression the checks that the hooks apply while one is built."""
    region = inference.region
    if node.constructor in _ELEMENT_FIELDS:
        *children, clauses = node.children
        for clause in clauses:
            target, iterable, conditions = clause.children
            _check_tree(inference, iterable)
            inference.region = _bind_clause(inference, target, iterable)
            for child in (target, *conditions):
                _check_tree(inference, child)
    elif node.constructor == "Lambda":
        parameters, body = node.children
        for parameter in parameters:
            _check_tree(inference, parameter)
        assigned_names = [item.children[0] for item in body.nodes() if item.constructor == "NamedExpr"]
        inference.region = add_local_names(_enter_lambda(region, parameters), assigned_names)
        children = [body]
    else:
        children = [item for item in node.items() if isinstance(item, Tree)]
        if node.constructor == "Call":
            inference.region = region._replace(is_eager_argument=_is_eager_caller(node.children[0]))
    for child in children:
        _check_tree(inference, child)
    inference.region = region
    if node.constructor in ("Name", "Attribute", "Subscript", "Call"):
        inference.check_node(node)
    if node.constructor == "Call":
        apply_call(inference, *node.children)
    elif node.constructor == "NameTarget":
        bindings.check_target_owner(inference, *node.children)
