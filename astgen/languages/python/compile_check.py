"""The compile check: CPython compiles generated code, which is never run."""

import unicodedata
import warnings
lazy import ast

# SystemError is raised for some uses of the compiler's internal names, such as `global __classdict__`.
_COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, SystemError)
_FUNCTION_KEYWORDS = ("return", "yield", "break", "continue")


def is_compilable(code: str) -> bool:
    """Whether `code` compiles as a module, or inside a loop in a plain or an async function."""
    # A failed attempt costs several times a successful one, so the most probable wrapper is tried first.
    wrappers = ("def", None, "async def") if code.startswith(_FUNCTION_KEYWORDS) else (None, "def", "async def")
    with warnings.catch_warnings(action="ignore"):
        if "__classdict__" in unicodedata.normalize("NFKC", code) and _binds_classdict(code):
            return False
        for wrapper in wrappers:
            try:
                compile(_wrap_code(code, wrapper) if wrapper else code, "<generated>", "exec", dont_inherit=True)
            except _COMPILE_ERRORS:
                continue
            return True
    return False


def _binds_classdict(code: str) -> bool:
    """Whether a class in `code` binds `__classdict__`, which crashes the compiler of CPython 3.15.1."""
    try:
        classes = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ClassDef)]
    except _COMPILE_ERRORS:
        return False
    nodes = (node for definition in classes for statement in definition.body for node in ast.walk(statement))
    return any(_get_bound_name(node) == "__classdict__" for node in nodes)


def _get_bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    return getattr(node, "name", None)


def _wrap_code(code: str, keyword: str) -> str | ast.Module:
    if code.isprintable() and not code.startswith(" "):
        return f"{keyword} snippet():\n while busy:\n  {code}"
    # Indenting the text would alter strings that span lines.
    module = ast.parse(f"{keyword} snippet():\n while busy: pass")
    module.body[0].body[0].body = ast.parse(code).body  # type: ignore[attr-defined]
    return module
