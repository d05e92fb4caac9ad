"""The symbol table: which names a block uses and binds, and what `global` and `nonlocal` may declare."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from rpds import HashTrieMap

from astgen.errors import IllegalActionError
from astgen.languages.python.expressions import enter_annotation_scope
from astgen.languages.python.parameters import NAMED_PARAMETERS, TYPE_PARAMETERS
from astgen.languages.python.patterns import CAPTURE_FIELDS
from astgen.languages.python.scopes import (
    ASYNC_FUNCTION,
    AWAIT,
    BOUND,
    CLASS,
    COMPILER_SYMBOLS,
    COMPREHENSION,
    FUNCTION,
    GLOBAL,
    IMPORTED,
    ITERABLE,
    LOOP_TARGET,
    MODULE,
    NONLOCAL,
    RETURN,
    SYNC_FUNCTION,
    USED,
    WALRUS,
    YIELD,
    Block,
    PythonSite,
    get_symbol_flags,
    mangle_name,
    narrow_block,
    record_symbol,
)
from astgen.transition import Constraints

_BINDING_FIELDS = (
    *(f"{name}.name" for name in ("FunctionDef", "AsyncFunctionDef", "ClassDef", "TypeAlias", "ExceptHandler")),
    *CAPTURE_FIELDS,
    "NamedExpr.target",
)
# Assigned names that are not symbols of the current block.
_OTHER_ASSIGNED_FIELDS = (
    *(f"{name}.name" for name in (*NAMED_PARAMETERS, *TYPE_PARAMETERS)),
    *("Keyword.name", "attribute_pattern.name", "AttributeTarget.attr", "ParenthesizedAnnAssign.target"),
)


def add_hooks(constraints: Constraints) -> None:
    _add_symbol_hooks(constraints)
    _add_declaration_hooks(constraints)
    _add_block_hooks(constraints)


def _check_assignable(name: str) -> None:
    if name == "__debug__":
        raise IllegalActionError("`__debug__` cannot be assigned")


def _add_symbol_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", *_OTHER_ASSIGNED_FIELDS)
    def check_assigned_name(site: PythonSite) -> None:
        _check_assignable(site.value)

    @constraints.on("fill", *_BINDING_FIELDS)
    def record_binding(site: PythonSite) -> None:
        _check_assignable(site.value)
        record_symbol(site, site.value, BOUND)

    @constraints.on("fill", "Name.id", "Member.path", "MatchClass.cls", "ParenthesizedAnnAssign.target")
    def record_use(site: PythonSite) -> None:
        name, flags = site.value.partition(".")[0], site.scope.flags
        if flags & LOOP_TARGET:
            symbol = mangle_name(site, name)
            if symbol in site.facts.walrus_names:
                raise IllegalActionError(f"a comprehension's loop cannot rebind {name!r}, which `:=` assigns")
            site.facts = site.facts._replace(loop_names=site.facts.loop_names.insert(symbol))
        elif not flags & COMPREHENSION:
            record_symbol(site, name, USED)
            if name == "super":
                record_symbol(site, "__class__", USED)

    @constraints.on("fill", "NameTarget.id")
    def record_target(site: PythonSite) -> None:
        qualifier, _, name = site.value.rpartition(".")
        _check_assignable(name)
        if qualifier or site.scope.flags & LOOP_TARGET:
            record_use(site)
        else:
            record_symbol(site, name, BOUND)

    @constraints.on("end", "alias.asname", "module_alias.asname")
    def record_import(site: PythonSite) -> None:
        (imported_name,) = site.siblings
        name = site.value or imported_name.partition(".")[0]
        _check_assignable(name)
        record_symbol(site, name, IMPORTED)


def _declare_name(site: PythonSite, declaration: int) -> None:
    if site.value in COMPILER_SYMBOLS:
        raise IllegalActionError(f"the reserved name {site.value!r} cannot be declared global or nonlocal")
    if get_symbol_flags(site, site.value) & ~(declaration | IMPORTED):
        raise IllegalActionError(f"the name {site.value!r} is declared after its use, or both global and nonlocal")
    record_symbol(site, site.value, declaration)


def _add_declaration_hooks(constraints: Constraints) -> None:
    constraints.on("fill", "Global.names")(partial(_declare_name, declaration=GLOBAL))

    @constraints.on("open", "Nonlocal")
    def check_nonlocal(site: PythonSite) -> None:
        outer = site.facts.outer
        site.require(outer and _can_bind(outer), "`nonlocal` is only allowed in a nested function")

    @constraints.on("fill", "Nonlocal.names")
    def declare_nonlocal(site: PythonSite) -> None:
        _declare_name(site, NONLOCAL)
        nonlocal_names = site.facts.nonlocal_names.insert(mangle_name(site, site.value))
        site.facts = site.facts._replace(nonlocal_names=nonlocal_names)

    @constraints.on("fill", "AnnAssign.target")
    def check_annotated_name(site: PythonSite) -> None:
        if site.value.constructor == "NameTarget":
            (name,) = site.value.children
            if get_symbol_flags(site, name) & (GLOBAL | NONLOCAL):
                narrow_block(site, MODULE, f"the annotated name {name!r} cannot be global or nonlocal")


def _add_block_hooks(constraints: Constraints) -> None:
    @constraints.on("begin", "ClassDef.type_params", "ClassDef.body")
    def set_class_name(site: PythonSite) -> None:
        name, *_ = site.siblings
        site.scope = site.scope._replace(class_name=name)

    @constraints.on("begin", "ClassDef.bases", "ClassDef.keywords")
    def enter_class_arguments(site: PythonSite) -> None:
        _name, type_parameters, *_ = site.siblings
        if type_parameters:
            enter_annotation_scope(site)
            set_class_name(site)

    @constraints.on("begin", "ClassDef.body")
    def enter_class(site: PythonSite) -> None:
        _enter_block(site, CLASS, ())

    def enter_function(kind: int, site: PythonSite) -> None:
        _name, _type_parameters, parameters, _returns = site.siblings
        _enter_block(site, kind, parameters)

    constraints.on("begin", "FunctionDef.body")(partial(enter_function, SYNC_FUNCTION))
    constraints.on("begin", "AsyncFunctionDef.body")(partial(enter_function, ASYNC_FUNCTION))
    constraints.on("end", "FunctionDef.body", "AsyncFunctionDef.body", "ClassDef.body")(_leave_block)

    @constraints.on("begin", "Lambda.body")
    def enter_lambda(site: PythonSite) -> None:
        (parameters,) = site.siblings
        _enter_block(site, SYNC_FUNCTION, parameters)

    @constraints.on("end", "Lambda.body")
    def leave_lambda(site: PythonSite) -> None:
        assert site.facts.outer is not None
        _restore_block(site, site.facts.outer)


def _get_parameter_symbols(site: PythonSite, parameters: Iterable[Any]) -> list[str]:
    return [mangle_name(site, parameter.children[0]) for parameter in parameters if parameter.children]


def _enter_block(site: PythonSite, kind: int, parameters: Iterable[Any]) -> None:
    symbols = HashTrieMap(dict.fromkeys(_get_parameter_symbols(site, parameters), BOUND))
    site.facts = Block(symbols, kind, site.facts, environment=site.facts.environment)
    # `:=` is not allowed in a comprehension's iterable, nor in a lambda inside it.
    flags = RETURN | YIELD | AWAIT | WALRUS | site.scope.flags & ITERABLE
    site.scope = site.scope._replace(flags=flags, block_depth=0)


def _leave_block(site: PythonSite) -> None:
    """Propagates the nonlocal names that this block does not bind to the enclosing block."""
    block, outer = site.facts, site.facts.outer
    assert outer is not None
    unbound_names = set(block.nonlocal_names)
    for name in block.free_names:
        flags = block.symbols.get(name) or 0
        if block.kinds == CLASS:
            if name != "__class__":
                unbound_names.add(name)
        elif flags & GLOBAL:
            raise IllegalActionError(f"the nonlocal name {name!r} is global in the enclosing function")
        elif not flags & (BOUND | IMPORTED):
            unbound_names.add(name)
    if unbound_names:
        _name, type_parameters, *_ = site.siblings
        if conflicts := unbound_names.intersection(_get_parameter_symbols(site, type_parameters)):
            raise IllegalActionError(f"the type parameter {min(conflicts)!r} cannot be nonlocal")
        if not _can_bind(outer, unbound_names):
            raise IllegalActionError(f"no enclosing function binds the nonlocal name {min(unbound_names)!r}")
        outer = outer._replace(free_names=outer.free_names.update(unbound_names))
    _restore_block(site, outer)


def _restore_block(site: PythonSite, outer: Block) -> None:
    environment = site.facts.environment
    site.facts = outer if environment is outer.environment else outer._replace(environment=environment)


def _can_bind(block: Block, names: set[str] | None = None) -> bool:
    """Whether `block` or an enclosing block could bind `names`, or any name if it is None, for a nested block."""
    while block.outer is not None:
        if block.kinds & FUNCTION or names in (None, {"__class__"}):
            return True
        block = block.outer
    return False
