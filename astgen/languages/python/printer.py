"""Source text of statements and modules, in the layout of `ast.unparse`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.python.expression_printer import (
    BINARY_OPERATORS,
    TUPLE,
    YIELD,
    format_list,
    format_node,
    format_optional,
)
from astgen.languages.python.literals import format_docstring

_INDENT = "    "

type Nodes = tuple[Any, ...]

# Throughout, `newline` is a line break followed by the indentation of the statement.


def format_tree(tree: Any) -> str:
    """The source text of a module, or of a single statement or expression."""
    if tree.constructor == "Module":
        (body,) = tree.children
        return _format_documented_body("\n", body).lstrip("\n")
    if tree.constructor in _SIMPLE_FORMATTERS or tree.constructor in _COMPOUND_FORMATTERS:
        return _format_body("\n", (tree,)).lstrip("\n")
    return format_node(tree)


def _format_body(newline: str, statements: Nodes) -> str:
    parts = []
    for statement in statements:
        if formatter := _SIMPLE_FORMATTERS.get(statement.constructor):
            parts.append(newline + formatter(*statement.children))
        elif formatter := _COMPOUND_FORMATTERS.get(statement.constructor):
            parts.append(formatter(newline, *statement.children))
        else:
            raise CodeError(f"Python has no statement constructor {statement.constructor!r}")
    return "".join(parts)


def _format_documented_body(newline: str, statements: Nodes) -> str:
    if statements and statements[0].constructor == "Expr":
        (value,) = statements[0].children
        if value.constructor in ("Str", "UnicodeStr"):
            prefix = "u" if value.constructor == "UnicodeStr" else ""
            return f"{newline}{prefix}{format_docstring(*value.children)}{_format_body(newline, statements[1:])}"
    return _format_body(newline, statements)


def _format_block(newline: str, header: str, body: Nodes) -> str:
    """A clause of a compound statement, or nothing for an absent clause."""
    return f"{newline}{header}:{_format_body(newline + _INDENT, body)}" if body else ""


def _format_if(newline: str, test: Tree, body: Nodes, branches: Nodes, keyword: str = "if") -> str:
    parts = [_format_block(newline, f"{keyword} {format_node(test)}", body)]
    for branch in branches:
        match branch.children:
            case (branch_test, branch_body):
                parts.append(_format_block(newline, f"elif {format_node(branch_test)}", branch_body))
            case ((Tree("If") as nested,),):
                parts.append(_format_if(newline, *nested.children, keyword="elif"))  # type: ignore[arg-type, misc]
            case (else_body,):
                parts.append(_format_block(newline, "else", else_body))
    return "".join(parts)


def _format_while(newline: str, test: Tree, body: Nodes, orelse: Nodes) -> str:
    return _format_block(newline, f"while {format_node(test)}", body) + _format_block(newline, "else", orelse)


def _format_for(keyword: str, newline: str, target: Tree, iterable: Tree, body: Nodes, orelse: Nodes) -> str:
    header = f"{keyword} {format_node(target, TUPLE)} in {format_node(iterable)}"
    return _format_block(newline, header, body) + _format_block(newline, "else", orelse)


def _format_with(keyword: str, newline: str, items: Nodes, body: Nodes) -> str:
    return _format_block(newline, f"{keyword} {', '.join([_format_with_item(*item.children) for item in items])}", body)


def _format_with_item(context: Tree, target: Tree | None) -> str:
    if target is None and context.constructor == "Tuple" and any(context.children):
        return f"({format_node(context)})"  # `with (a, b):` would be parsed as two items
    return format_node(context) + format_optional(" as ", target)


def _format_try(keyword: str, newline: str, body: Nodes, handlers: Nodes, orelse: Nodes, finalbody: Nodes) -> str:
    parts = [_format_block(newline, "try", body)]
    for handler in handlers:
        if handler.constructor == "BareExcept":
            parts.append(_format_block(newline, keyword, *handler.children))
        else:
            exception, name, handler_body = handler.children
            header = f"{keyword} {format_node(exception)}"
            parts.append(_format_block(newline, f"{header} as {name}" if name else header, handler_body))
    parts += _format_block(newline, "else", orelse), _format_block(newline, "finally", finalbody)
    return "".join(parts)


def _format_match(newline: str, subject: Tree, cases: Nodes) -> str:
    parts = [f"{newline}match {format_node(subject)}:"]
    for case in cases:
        pattern, guard, body = case.children
        header = f"case {format_node(pattern)}{format_optional(' if ', guard)}"
        parts.append(_format_block(newline + _INDENT, header, body))
    return "".join(parts)


def _format_type_parameters(parameters: Nodes) -> str:
    return f"[{format_list(parameters)}]" if parameters else ""


def _format_function(
    keyword: str, newline: str, name: str, type_parameters: Nodes, parameters: Nodes, returns: Tree | None, body: Nodes
) -> str:
    header = f"{keyword} {name}{_format_type_parameters(type_parameters)}({format_list(parameters)})"
    return f"\n{newline}{header}{format_optional(' -> ', returns)}:{_format_documented_body(newline + _INDENT, body)}"


def _format_class(newline: str, name: str, type_parameters: Nodes, bases: Nodes, keywords: Nodes, body: Nodes) -> str:
    arguments = f"({format_list(bases + keywords)})" if bases or keywords else ""
    header = f"class {name}{_format_type_parameters(type_parameters)}{arguments}"
    return f"\n{newline}{header}:{_format_documented_body(newline + _INDENT, body)}"


def _format_decorated(newline: str, decorators: Nodes, definition: Tree) -> str:
    lines = "".join([f"{newline}@{format_node(decorator)}" for decorator in decorators])
    # The blank line before the definition moves in front of its decorators.
    return "\n" + lines + _format_body(newline, (definition,)).removeprefix("\n")


_SIMPLE_FORMATTERS: dict[str, Callable[..., str]] = {
    "Pass": lambda: "pass",
    "Break": lambda: "break",
    "Continue": lambda: "continue",
    "Reraise": lambda: "raise",
    "Expr": lambda value: format_node(value, YIELD),
    "Assign": lambda targets, value: " = ".join([*[format_node(node, TUPLE) for node in targets], format_node(value)]),
    "AugAssign": lambda target, operator, value: (
        f"{format_node(target)} {BINARY_OPERATORS[operator.constructor].symbol}= {format_node(value)}"
    ),
    "AnnAssign": lambda target, annotation, value: (
        f"{format_node(target)}: {format_node(annotation)}{format_optional(' = ', value)}"
    ),
    "ParenthesizedAnnAssign": lambda name, annotation, value: (
        f"({name}): {format_node(annotation)}{format_optional(' = ', value)}"
    ),
    "Return": lambda value: f"return{format_optional(' ', value)}",
    "Delete": lambda targets: f"del {format_list(targets)}",
    "Raise": lambda exception, cause: f"raise {format_node(exception)}{format_optional(' from ', cause)}",
    "Assert": lambda test, message: f"assert {format_node(test)}{format_optional(', ', message)}",
    "Import": lambda names: f"import {format_list(names)}",
    "ImportFrom": lambda module, names: f"from {module} import {format_list(names)}",
    "ImportAll": lambda module: f"from {module} import *",
    "LazyImport": lambda names: f"lazy import {format_list(names)}",
    "LazyImportFrom": lambda module, names: f"lazy from {module} import {format_list(names)}",
    "Global": lambda names: f"global {', '.join(names)}",
    "Nonlocal": lambda names: f"nonlocal {', '.join(names)}",
    "TypeAlias": lambda name, parameters, value: (
        f"type {name}{_format_type_parameters(parameters)} = {format_node(value)}"
    ),
}

_COMPOUND_FORMATTERS: dict[str, Callable[..., str]] = {
    "If": _format_if,
    "While": _format_while,
    "For": partial(_format_for, "for"),
    "AsyncFor": partial(_format_for, "async for"),
    "With": partial(_format_with, "with"),
    "AsyncWith": partial(_format_with, "async with"),
    "Match": _format_match,
    "Try": partial(_format_try, "except"),
    "TryStar": partial(_format_try, "except*"),
    "TryFinally": lambda newline, body, finalbody: _format_try("except", newline, body, (), (), finalbody),
    "Decorated": _format_decorated,
    "FunctionDef": partial(_format_function, "def"),
    "AsyncFunctionDef": partial(_format_function, "async def"),
    "ClassDef": _format_class,
}
