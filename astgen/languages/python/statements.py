"""Constraints on where each statement is allowed."""

import __future__

from functools import partial
from typing import Any

from astgen.errors import IllegalActionError
from astgen.languages.python.scopes import (
    ASYNC_FUNCTION,
    BREAK,
    FUNCTION,
    FUTURE,
    GENERATING,
    MODULE,
    OUTER_BREAK,
    RETURN,
    SYNC_FUNCTION,
    TRY,
    PythonSite,
    Scope,
    check_block_depth,
    narrow_block,
)
from astgen.transition import Constraints

_MAX_INDENT = 95  # the tokenizer's limit is 100 levels, and the function around a snippet uses some
_MAX_ELIFS = 200  # each is nested one level deeper in CPython's tree
# `barry_as_FLUFL` makes `!=` a syntax error.
_FUTURE_FEATURES = frozenset(__future__.all_feature_names) - {"barry_as_FLUFL"}

_LOOPS = ("While", "For", "AsyncFor")
_TRY_STATEMENTS = ("Try", "TryStar")
# The number of blocks that the compiler opens for each body. Those of a `try` allow for a `finally`.
_BODY_BLOCK_DEPTHS = {
    **{f"{name}.body": 0 for name in ("If", "Elif", "Else", "With", "AsyncWith", "match_case")},
    **{f"{name}.body": 0 for name in ("FunctionDef", "AsyncFunctionDef", "ClassDef")},
    **{f"{name}.{field}": depth for name in _LOOPS for field, depth in (("body", 1), ("orelse", 0))},
    **{
        f"{name}.{field}": depth
        for name in _TRY_STATEMENTS
        for field, depth in (("body", 2), ("orelse", 1), ("finalbody", 1))
    },
    "TryFinally.body": 1,
    "TryFinally.finalbody": 1,
    "ExceptHandler.body": 3,
    "BareExcept.body": 3,
    "Match.cases": 0,
}
BODY_FIELDS = tuple(field for field in _BODY_BLOCK_DEPTHS if field != "Match.cases")


def add_hooks(constraints: Constraints) -> None:
    _add_nesting_hooks(constraints)
    _add_jump_hooks(constraints)
    _add_import_hooks(constraints)

    @constraints.on("end", "Module.body")
    def check_module_body(site: PythonSite) -> None:
        if not site.value and site.scope.flags & GENERATING:
            raise IllegalActionError("generated code is never empty")

    @constraints.on("add", "If.branches", "Try.handlers")
    def check_clause_order(site: PythonSite) -> None:
        if site.previous and site.previous.constructor in ("Else", "BareExcept"):
            raise IllegalActionError(f"{site.value} cannot follow {site.previous.constructor}")

    @constraints.on("open", "Elif")
    def check_elif_count(site: PythonSite) -> None:
        if site.count >= _MAX_ELIFS:
            raise IllegalActionError(f"an `if` may have at most {_MAX_ELIFS} `elif` branches")

    @constraints.on("open", "AsyncFor", "AsyncWith")
    def check_async_statement(site: PythonSite) -> None:
        narrow_block(site, ASYNC_FUNCTION, "`async for` and `async with` are only allowed in an async function")


def _enter_body(added_depth: int, added_indent: int, site: PythonSite) -> None:
    scope = site.scope
    if scope.indent + added_indent > _MAX_INDENT:
        raise IllegalActionError(f"code may be indented at most {_MAX_INDENT} levels")
    check_block_depth(site, added_depth)
    indent, block_depth = scope.indent + added_indent, scope.block_depth + added_depth
    site.scope = Scope(scope.flags & ~FUTURE, indent, block_depth, scope.class_name, region=scope.region)


def _add_nesting_hooks(constraints: Constraints) -> None:
    for field, depth in _BODY_BLOCK_DEPTHS.items():
        constraints.on("begin", field)(partial(_enter_body, depth, 1))

    # Checked when the statement opens too, so that search does not build a header that can have no body.
    for name in (*_LOOPS, *_TRY_STATEMENTS, "TryFinally", "With", "AsyncWith"):
        constraints.on("open", name)(partial(check_block_depth, added_depth=3 if name in _TRY_STATEMENTS else 1))

    @constraints.on("add", "With.items", "AsyncWith.items")
    def check_with_item(site: PythonSite) -> None:
        check_block_depth(site, site.count + 1)

    @constraints.on("begin", "With.body", "AsyncWith.body")
    def enter_with_items(site: PythonSite) -> None:
        (items,) = site.siblings
        _enter_body(len(items), 0, site)


def _add_jump_hooks(constraints: Constraints) -> None:
    @constraints.on("begin", *(f"{name}.body" for name in _LOOPS))
    def enter_loop(site: PythonSite) -> None:
        site.scope = site.scope.change_flags(enable=BREAK)

    @constraints.on("begin", "TryStar.handlers")
    def enter_group_handlers(site: PythonSite) -> None:
        site.scope = site.scope.change_flags(disable=BREAK | OUTER_BREAK | RETURN)

    @constraints.on("open", "Break", "Continue")
    def check_loop_jump(site: PythonSite) -> None:
        if not site.scope.flags & BREAK:
            message = "`break` and `continue` are only allowed in a loop"
            site.require(site.scope.flags & OUTER_BREAK, message)
            narrow_block(site, FUNCTION, message)

    @constraints.on("open", "Return")
    def check_return(site: PythonSite) -> None:
        site.require(site.scope.flags & RETURN, "`return` is not allowed in `except*`")
        narrow_block(site, FUNCTION, "`return` is only allowed in a function")

    @constraints.on("add", "Return.value")
    def check_return_value(site: PythonSite) -> None:
        if site.facts.has_yield:
            narrow_block(site, SYNC_FUNCTION, "an async generator cannot return a value")
        site.facts = site.facts._replace(has_return_value=True)


def _add_import_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", "Module.body")
    def leave_preamble(site: PythonSite) -> None:
        if site.scope.flags & FUTURE and not _is_preamble(site.value, site.count):
            site.scope = site.scope.change_flags(disable=FUTURE)

    @constraints.on("fill", "ImportFrom.module")
    def check_future_position(site: PythonSite) -> None:
        if site.value == "__future__":
            site.require(site.scope.flags & FUTURE, "`from __future__` must precede all other statements")
            narrow_block(site, MODULE, "`from __future__` is only allowed at module level")

    @constraints.on("begin", "ImportFrom.names", "LazyImportFrom.names")
    def record_module(site: PythonSite) -> None:
        (module,) = site.siblings
        site.scope = site.scope._replace(siblings=module)

    @constraints.on("fill", "alias.name")
    def check_future_feature(site: PythonSite) -> None:
        if site.scope.siblings == "__future__" and site.value not in _FUTURE_FEATURES:
            raise IllegalActionError(f"unsupported future feature {site.value!r}")

    @constraints.on("open", "ImportAll")
    def check_star_import(site: PythonSite) -> None:
        narrow_block(site, MODULE, "`import *` is only allowed at module level")

    @constraints.on("fill", "ImportAll.module", "LazyImportFrom.module")
    def reject_future_module(site: PythonSite) -> None:
        site.require(site.value != "__future__", "`from __future__` can be neither lazy nor a star import")

    @constraints.on("open", *_TRY_STATEMENTS, "TryFinally")
    def enter_try(site: PythonSite) -> None:
        site.scope = site.scope.change_flags(enable=TRY)

    @constraints.on("open", "LazyImport", "LazyImportFrom")
    def check_lazy_import(site: PythonSite) -> None:
        site.require(not site.scope.flags & TRY, "a lazy import is not allowed in a `try` statement")
        narrow_block(site, MODULE, "a lazy import is only allowed at module level")


def _is_preamble(statement: Any, index: int) -> bool:
    """Whether `statement` is the docstring or a future import."""
    if statement.constructor == "Expr":
        (value,) = statement.children
        return index == 0 and value.constructor in ("Str", "UnicodeStr")
    if statement.constructor == "ImportFrom":
        module, _names = statement.children
        return bool(module == "__future__")
    return False
