"""Constraints on `yield`, `await`, `:=`, comprehensions, annotations, keyword arguments and unpacking."""

from typing import Any

from astgen.errors import IllegalActionError
from astgen.languages.python.parameters import TYPE_PARAMETERS
from astgen.languages.python.scopes import (
    ASYNC_FUNCTION,
    AWAIT,
    CLASS,
    COMPREHENSION,
    FUNCTION,
    GENERATOR_EXPRESSION,
    ITERABLE,
    LOOP_TARGET,
    NO_NAMES,
    SYNC_FUNCTION,
    WALRUS,
    YIELD,
    PythonSite,
    check_block_depth,
    clear_siblings,
    has_sibling,
    mangle_name,
    narrow_block,
    record_sibling,
)
from astgen.transition import Constraints

_COMPREHENSIONS = ("ListComp", "SetComp", "DictComp", "DictUnpackComp", "GeneratorExp")
_CLAUSES = ("ForClause", "AsyncForClause")
_UNPACKING_FIELDS = ("TupleTarget.elts", "ListTarget.elts", "MatchSequence.patterns")
_ANNOTATED = ("TypedParam", "TypedDefaultParam", "TypedVarParam", "TypedKwParam", "AnnAssign", "ParenthesizedAnnAssign")
_COMPREHENSION_BLOCK_DEPTH = 2
_MAX_ITEMS_BEFORE_STAR = 255  # the compiler stores the count in one byte


def add_hooks(constraints: Constraints) -> None:
    _add_coroutine_hooks(constraints)
    _add_comprehension_hooks(constraints)
    _add_annotation_hooks(constraints)
    _add_sibling_hooks(constraints)


def _add_coroutine_hooks(constraints: Constraints) -> None:
    @constraints.on("open", "Yield", "YieldFrom")
    def check_yield(site: PythonSite) -> None:
        site.require(site.scope.flags & YIELD, "`yield` is not allowed in a comprehension or an annotation")
        narrow_block(site, FUNCTION, "`yield` is only allowed in a function")
        if site.value == "YieldFrom" or site.facts.has_return_value:
            narrow_block(site, SYNC_FUNCTION, "an async generator can neither `yield from` nor return a value")
        site.facts = site.facts._replace(has_yield=True)

    @constraints.on("open", "Await", "AsyncForClause")
    def check_await(site: PythonSite) -> None:
        site.require(site.scope.flags & AWAIT, "`await` and `async for` are not allowed in an annotation")
        if not site.scope.flags & GENERATOR_EXPRESSION:
            narrow_block(site, ASYNC_FUNCTION, "`await` and `async for` are only allowed in an async function")


def _add_comprehension_hooks(constraints: Constraints) -> None:
    @constraints.on("open", *_COMPREHENSIONS)
    def enter_comprehension(site: PythonSite) -> None:
        scope, block = site.scope, site.facts
        if not scope.flags & (COMPREHENSION | ITERABLE) and (block.loop_names or block.walrus_names):
            site.facts = block._replace(loop_names=NO_NAMES, walrus_names=NO_NAMES)
        check_block_depth(site, _COMPREHENSION_BLOCK_DEPTH)
        flags = scope.flags & ~YIELD | COMPREHENSION | (GENERATOR_EXPRESSION if site.value == "GeneratorExp" else 0)
        site.scope = scope._replace(
            flags=flags, outer_flags=scope.flags, block_depth=scope.block_depth + _COMPREHENSION_BLOCK_DEPTH
        )

    @constraints.on("open", *_CLAUSES)
    def enter_clause(site: PythonSite) -> None:
        check_block_depth(site, site.count if site.value == "AsyncForClause" else 0)
        if site.count:  # only the first iterable is evaluated outside the comprehension
            site.scope = site.scope._replace(outer_flags=site.scope.flags)

    @constraints.on("begin", *(f"{name}.target" for name in _CLAUSES))
    def enter_target(site: PythonSite) -> None:
        site.scope = site.scope.change_flags(enable=LOOP_TARGET, disable=WALRUS)

    @constraints.on("begin", *(f"{name}.iter" for name in _CLAUSES))
    def enter_iterable(site: PythonSite) -> None:
        site.scope = site.scope._replace(flags=site.scope.outer_flags | ITERABLE)

    @constraints.on("open", "NamedExpr")
    def check_walrus(site: PythonSite) -> None:
        flags = site.scope.flags
        if flags & ITERABLE or not flags & WALRUS:
            raise IllegalActionError("`:=` is not allowed in an annotation or in a comprehension's target or iterable")
        if flags & COMPREHENSION and site.facts.kinds == CLASS:
            raise IllegalActionError("`:=` is not allowed in a comprehension in a class body")

    @constraints.on("fill", "NamedExpr.target")
    def check_walrus_target(site: PythonSite) -> None:
        if site.scope.flags & COMPREHENSION:
            name = mangle_name(site, site.value)
            if name in site.facts.loop_names:
                raise IllegalActionError(f"`:=` cannot rebind the comprehension variable {site.value!r}")
            site.facts = site.facts._replace(walrus_names=site.facts.walrus_names.insert(name))


def enter_annotation_scope(site: PythonSite) -> None:
    site.scope = site.scope.change_flags(disable=YIELD | AWAIT | WALRUS)


def _add_annotation_hooks(constraints: Constraints) -> None:
    fields = ("FunctionDef.returns", "AsyncFunctionDef.returns", "TypeAlias.value")
    constraints.on("begin", *fields, *(f"{name}.annotation" for name in _ANNOTATED))(enter_annotation_scope)
    constraints.on("open", *TYPE_PARAMETERS)(enter_annotation_scope)

    @constraints.on("end", "AnnAssign.value")
    def check_annotated_subscript(site: PythonSite) -> None:
        target, _annotation = site.siblings
        if site.value is None and target.constructor == "SubscriptTarget":
            _value, index = target.children
            site.require(not _has_starred(index), "an annotated subscript without a value cannot contain `*`")


def _has_starred(index: Any) -> bool:
    if index.constructor in ("Tuple", "Slices"):
        return any(map(_has_starred, index.items()))
    return bool(index.constructor == "Starred")


def _add_sibling_hooks(constraints: Constraints) -> None:
    constraints.on("begin", "Call.keywords", "ClassDef.keywords", *_UNPACKING_FIELDS)(clear_siblings)

    @constraints.on("fill", "Keyword.name")
    def check_keyword(site: PythonSite) -> None:
        if has_sibling(site, site.value):
            raise IllegalActionError(f"the keyword argument {site.value!r} is repeated")

    @constraints.on("fill", "Call.keywords", "ClassDef.keywords")
    def record_keyword(site: PythonSite) -> None:
        if site.value.constructor == "Keyword":
            name, _value = site.value.children
            record_sibling(site, name)

    @constraints.on("add", *_UNPACKING_FIELDS)
    def check_starred_item(site: PythonSite) -> None:
        if site.value in ("StarredTarget", "MatchStar"):
            site.require(not has_sibling(site, "*"), "only one item may be starred")
            if site.count > _MAX_ITEMS_BEFORE_STAR:
                raise IllegalActionError(
                    f"{site.count} items precede the starred item; the limit is {_MAX_ITEMS_BEFORE_STAR}"
                )
            record_sibling(site, "*")
