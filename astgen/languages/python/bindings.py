"""The hooks that track which names a snippet defines, under a context."""

from typing import Any

from astgen.errors import IllegalActionError
from astgen.grammar import Tree
from astgen.languages.python.environment import (
    LAMBDA,
    LAZY,
    LOOP,
    NESTED,
    REPEATED,
    UNCHECKED,
    VOLATILE,
    Namespace,
    Region,
    UndefinedNameError,
)
from astgen.languages.python.implicit_imports import list_importable_names
from astgen.languages.python.inference import Inference
from astgen.languages.python.inference_hooks import (
    add_flags,
    add_local_names,
    list_declared_names,
    set_region,
    with_checks,
    with_inference,
)
from astgen.languages.python.members import find_member
from astgen.languages.python.module_index import MODULES
from astgen.languages.python.mutations import assign_attribute, assign_item, mark_items_changed
from astgen.languages.python.parameters import TYPE_PARAMETERS
from astgen.languages.python.patterns import CAPTURE_FIELDS
from astgen.languages.python.scopes import GLOBAL, NONLOCAL, USED, PythonSite, get_symbol_flags
from astgen.languages.python.signatures import read_parameters
from astgen.languages.python.statements import BODY_FIELDS
from astgen.languages.python.values import UNKNOWN, Value, create_module, find_module_member
from astgen.transition import Constraints

_FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
_LOOPS = ("For", "AsyncFor", "While")
_BRANCH_FIELDS = (
    *("If.body", "If.branches", "IfExp.body", "IfExp.orelse", "And.rest", "Or.rest", "Match.cases", "Assert.msg"),
    *(f"{name}.{field}" for name in ("Try", "TryStar") for field in ("body", "handlers", "orelse", "finalbody")),
    *(f"{name}.orelse" for name in _LOOPS),
    *("TryFinally.body", "TryFinally.finalbody"),
)
_ANNOTATED = ("TypedParam", "TypedDefaultParam", "TypedVarParam", "TypedKwParam", "AnnAssign", "ParenthesizedAnnAssign")
_TARGET_GROUPS = ("TupleTarget", "ListTarget", "StarredTarget", "TupleDeletion", "ListDeletion")


def add_hooks(constraints: Constraints) -> None:
    _add_control_flow_hooks(constraints)
    _add_assignment_hooks(constraints)
    _add_import_hooks(constraints)
    _add_definition_hooks(constraints)


def _list_simple_targets(target: Any) -> list[Any]:
    if target.constructor not in _TARGET_GROUPS:
        return [target]
    return [*_list_simple_targets(item) for item in target.items()]


def list_target_names(target: Any) -> list[str]:
    names = (item.children[0] for item in _list_simple_targets(target) if item.constructor == "NameTarget")
    return [name for name in names if "." not in name]


def check_target_owner(inference: Inference, dotted_name: str) -> None:
    """`a.b.c = ...` reads `a.b`."""
    if "." in dotted_name:
        owner_name, _, attribute = dotted_name.rpartition(".")
        try:
            inference.resolve_name(owner_name, next_attribute=attribute)
        except IllegalActionError as error:
            inference.report_error(Tree("Name", (owner_name,)), error)


def _bind_name(site: PythonSite, inference: Inference, name: str, value: Value = UNKNOWN) -> None:
    environment, region = inference.environment, inference.region
    depth = len(environment.namespaces) - 1
    symbol_flags = get_symbol_flags(site, name)
    if depth and symbol_flags & (GLOBAL | NONLOCAL):
        for outer_depth, namespace in enumerate(environment.namespaces[:-1]):
            if outer_depth == 0 if symbol_flags & GLOBAL else outer_depth and name in namespace.variables:
                environment = environment.bind_name(name, VOLATILE, outer_depth)
        inference.environment = environment
        return
    is_new = name not in environment.namespaces[depth].variables
    if is_new and depth and depth == region.function_depth and symbol_flags & USED and not region.flags & LOOP:
        raise IllegalActionError(f"the local variable {name!r} is read before it is assigned")
    if region.flags & NESTED and not (is_new and not environment.find_variable(name, region) and _is_unused(name)):
        value = UNKNOWN  # the earlier value may reach later code too
    inference.environment = environment.bind_name(name, value)


def _is_unused(name: str) -> bool:
    return name not in list_importable_names() and not find_member("builtins", name)


def _assign_target(site: PythonSite, inference: Inference, target: Any, value: Value = UNKNOWN) -> None:
    for item in _list_simple_targets(target):
        if item.constructor == "SubscriptTarget":
            assign_item(inference, *item.children)
        elif item.constructor == "AttributeTarget":
            assign_attribute(inference, *item.children)
        elif "." in item.children[0]:
            owner_name, _, attribute = item.children[0].rpartition(".")
            assign_attribute(inference, Tree("Name", (owner_name,)), attribute)
        else:
            _bind_name(site, inference, item.children[0], value if item is target else UNKNOWN)


def _infer_assigned_value(inference: Inference, node: Any) -> Value:
    """In a loop or a function, a variable that `node` reads may have another value when the code runs."""
    environment, region = inference.environment, inference.region
    if region.flags & LOOP or region.function_depth:
        names = (item.children[0].partition(".")[0] for item in node.nodes() if item.constructor == "Name")
        if any(environment.find_variable(name, region) for name in names):
            return UNKNOWN
    return inference.try_infer(node)


def _check_existing_target(inference: Inference, target: Any) -> None:
    """An augmented assignment and `del` read their target. A name must be a variable, and not a builtin or module."""
    node = Tree(target.constructor.removesuffix("Target"), target.children)
    if node.constructor != "Name" or "." in (name := target.children[0]):
        inference.check_node(node)
    elif not (
        inference.environment.find_variable(name, inference.region) or inference.environment.allows_free_variables
    ):
        inference.report_error(node, UndefinedNameError(name))


def _check_local_target(site: PythonSite, inference: Inference, target: Any) -> None:
    _check_existing_target(inference, target)
    depth, namespace = len(inference.environment.namespaces) - 1, inference.environment.namespaces[-1]
    for name in list_target_names(target):
        is_local = depth and not namespace.is_class and not get_symbol_flags(site, name) & (GLOBAL | NONLOCAL)
        if is_local and name not in namespace.variables and not inference.region.flags & REPEATED:
            raise IllegalActionError(f"the local variable {name!r} is read before it is assigned")


def _add_control_flow_hooks(constraints: Constraints) -> None:
    @constraints.on("begin", *_BRANCH_FIELDS)
    def enter_branch(site: PythonSite) -> None:
        add_flags(site, NESTED | REPEATED if site.scope.region.flags & LOOP else NESTED)

    @constraints.on("begin", "While.test", *(f"{name}.body" for name in _LOOPS))
    def enter_loop(site: PythonSite) -> None:
        enter_branch(site)
        add_flags(site, LOOP)

    @constraints.on("end", *(f"{name}.orelse" for name in _LOOPS))
    @with_inference
    def leave_loop(_site: PythonSite, inference: Inference) -> None:
        if not inference.region.flags & LOOP:
            inference.environment = inference.environment.leave_loop(inference.region)

    @constraints.on("end", "Module.body")
    def check_deferred_errors(site: PythonSite) -> None:
        for error in site.facts.environment.deferred_errors:
            raise IllegalActionError(error.message)


def _add_assignment_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", "NameTarget.id")
    @with_checks
    def check_dotted_target(site: PythonSite, inference: Inference) -> None:
        check_target_owner(inference, site.value)

    @constraints.on("fill", "Assign.value")
    @with_inference
    def bind_assignment(site: PythonSite, inference: Inference) -> None:
        (targets,), value = site.siblings, _infer_assigned_value(inference, site.value)
        for target in targets:
            _assign_target(site, inference, target, value)

    @constraints.on("fill", "AnnAssign.value", "ParenthesizedAnnAssign.value")
    @with_inference
    def bind_annotated_assignment(site: PythonSite, inference: Inference) -> None:
        target, _annotation = site.siblings
        _assign_target(site, inference, Tree("NameTarget", (target,)) if isinstance(target, str) else target)

    @constraints.on("fill", "AugAssign.target")
    @with_inference
    def check_augmented_target(site: PythonSite, inference: Inference) -> None:
        _check_local_target(site, inference, site.value)

    @constraints.on("fill", "AugAssign.value")
    @with_inference
    def bind_augmented_assignment(site: PythonSite, inference: Inference) -> None:
        target, _operator = site.siblings
        # It defines no name, so it must not withdraw the error about an undefined one.
        if all(inference.environment.find_variable(name, inference.region) for name in list_target_names(target)):
            _assign_target(site, inference, target)
            mark_items_changed(inference)

    @constraints.on("fill", "Delete.targets")
    @with_inference
    def delete_target(site: PythonSite, inference: Inference) -> None:
        for target in _list_simple_targets(site.value):
            _check_local_target(site, inference, target)
            if not inference.region.flags & NESTED:
                namespace, names = inference.environment.namespaces[-1], list_target_names(target)
                variables = {name: value for name, value in namespace.variables.items() if name not in names}
                inference.environment = inference.environment.replace_namespace(namespace._replace(variables=variables))

    @constraints.on("fill", "For.iter", "AsyncFor.iter")
    @with_inference
    def bind_loop_target(site: PythonSite, inference: Inference) -> None:
        region = inference.region
        is_certain = not region.flags & LOOP and not region.function_depth
        item = inference.infer_loop_item(site.value) if is_certain else UNKNOWN
        inference.region = region._replace(flags=region.flags | NESTED)  # the loop may not run
        _assign_target(site, inference, site.siblings[0], item)

    @constraints.on("fill", "withitem.optional_vars")
    @with_inference
    def bind_with_target(site: PythonSite, inference: Inference) -> None:
        manager = inference.try_infer(*site.siblings)
        _assign_target(site, inference, site.value, manager if manager.is_instance("file") else UNKNOWN)

    @constraints.on("fill", "ExceptHandler.name", "TypeAlias.name", *CAPTURE_FIELDS)
    @with_inference
    def bind_identifier(site: PythonSite, inference: Inference) -> None:
        _bind_name(site, inference, site.value)

    @constraints.on("fill", "NamedExpr.value")
    @with_inference
    def bind_walrus_target(site: PythonSite, inference: Inference) -> None:
        (name,), environment = site.siblings, inference.environment
        if inference.region.flags & LAMBDA:
            inference.environment = environment._replace(lambda_names=environment.lambda_names | {name})
        else:
            _bind_name(site, inference, name)


def _add_import_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", "Import.names", "LazyImport.names")
    @with_inference
    def bind_module(site: PythonSite, inference: Inference) -> None:
        module, alias = site.value.children
        name, _, submodule = module.partition(".")
        # Importing a submodule that is not indexed adds an attribute to its package.
        value = UNKNOWN if submodule and (name not in MODULES or module not in MODULES) else create_module(name)
        library = inference.environment.library
        library_value = library and library.find_module(module if alias else name)
        _bind_name(site, inference, alias or name, library_value or (create_module(module) if alias else value))

    @constraints.on("fill", "ImportFrom.names", "LazyImportFrom.names")
    @with_inference
    def bind_member(site: PythonSite, inference: Inference) -> None:
        (module,), (name, alias) = site.siblings, site.value.children
        library = inference.environment.library
        if library and (owner := library.find_module(module)):
            _bind_name(site, inference, alias or name, inference.get_attribute(owner, name))
            return
        if module in MODULES and not find_member(module, name):
            raise IllegalActionError(f"the module {module} has no attribute {name!r}")
        _bind_name(site, inference, alias or name, find_module_member(module, name) or UNKNOWN)

    @constraints.on("fill", "ImportAll.module")
    @with_inference
    def bind_all_names(_site: PythonSite, inference: Inference) -> None:
        inference.environment = inference.environment._replace(has_star_import=True, deferred_errors=())


def _add_definition_hooks(constraints: Constraints) -> None:
    @constraints.on("begin", *(f"{name}.annotation" for name in _ANNOTATED), "TypeAlias.value")
    @constraints.on("begin", *(f"{name}.returns" for name in _FUNCTIONS))
    def enter_annotation(site: PythonSite) -> None:
        set_region(site, add_local_names(site.scope.region, site.scope.region.type_parameters, LAZY))

    @constraints.on("begin", *(f"{name}.args" for name in _FUNCTIONS))
    def enter_parameters(site: PythonSite) -> None:
        _name, type_parameters = site.siblings
        set_region(site, site.scope.region._replace(type_parameters=tuple(list_declared_names(type_parameters))))

    @constraints.on("open", *TYPE_PARAMETERS)
    def enter_type_parameter(site: PythonSite) -> None:
        add_flags(site, UNCHECKED)

    @constraints.on("begin", *(f"{name}.{field}" for name in _FUNCTIONS for field in ("returns", "body")))
    @constraints.on("begin", "ClassDef.bases", "ClassDef.keywords", "ClassDef.body", "TypeAlias.value")
    def bind_type_parameters(site: PythonSite) -> None:
        _name, type_parameters, *_ = site.siblings
        if type_parameters:
            set_region(site, add_local_names(site.scope.region, list_declared_names(type_parameters)))

    @constraints.on("begin", *(f"{name}.body" for name in _FUNCTIONS))
    @with_inference
    def enter_function(site: PythonSite, inference: Inference) -> None:
        name, _type_parameters, parameters, _returns = site.siblings
        depth = len(inference.environment.namespaces)
        set_region(site, Region(function_depth=depth, local_names=inference.region.local_names))
        variables = dict.fromkeys(list_declared_names(parameters), UNKNOWN)
        inference.environment = inference.environment.enter_namespace(Namespace(variables), name)

    @constraints.on("begin", "ClassDef.body")
    @with_inference
    def enter_class(site: PythonSite, inference: Inference) -> None:
        variables = dict.fromkeys(("__module__", "__qualname__"), UNKNOWN)
        name, *_ = site.siblings
        inference.environment = inference.environment.enter_namespace(Namespace(variables, is_class=True), name)

    @constraints.on("end", "ClassDef.body", *(f"{name}.body" for name in _FUNCTIONS))
    @with_inference
    def leave_definition(_site: PythonSite, inference: Inference) -> None:
        inference.environment = inference.environment.leave_namespace()

    # A definition is bound where it is an item, since only there is it known whether it has decorators.
    @constraints.on("fill", "Module.body", *BODY_FIELDS)
    def bind_definition(site: PythonSite) -> None:
        if site.value.constructor in ("Decorated", "ClassDef", *_FUNCTIONS):
            bind_defined_name(site)

    @with_inference
    def bind_defined_name(site: PythonSite, inference: Inference) -> None:
        definition = site.value.children[-1] if site.value.constructor == "Decorated" else site.value
        name, _type_parameters, parameters, *_ = definition.children
        signature = read_parameters(parameters) if site.value.constructor in _FUNCTIONS else None
        _bind_name(site, inference, name, Value(signature=signature))

    @constraints.on("fill", "Global.names")
    @with_inference
    def declare_global(site: PythonSite, inference: Inference) -> None:
        namespace = inference.environment.namespaces[-1]
        namespace = namespace._replace(global_names=namespace.global_names | {site.value})
        inference.environment = inference.environment.replace_namespace(namespace)
