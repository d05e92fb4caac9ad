"""Converts signatures from and to Python's syntax. Nothing in a parameter list is evaluated."""

import reprlib
from dataclasses import replace
from functools import lru_cache
lazy import ast

from astgen.context.records import Signature
from astgen.errors import RequestError


@lru_cache(maxsize=4096)
def parse_signature(text: str) -> Signature:
    """Parses a parameter list such as `(path, mode='r', *, strict=False)`. Raises RequestError if it is invalid."""
    try:
        body = ast.parse(f"def function{text}: pass").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        body = []
    match body:
        case [ast.FunctionDef(name="function", args=arguments, body=[ast.Pass()])]:
            if signature := convert_arguments(arguments):
                return signature
    raise RequestError(f"'signature' must be a parameter list such as '(path, mode=\"r\")', not {reprlib.repr(text)}")


def convert_arguments(arguments: ast.arguments) -> Signature | None:
    """The signature of a function definition, or None if it repeats a parameter name."""
    positional = tuple(argument.arg for argument in (*arguments.posonlyargs, *arguments.args))
    keyword_only = tuple(argument.arg for argument in arguments.kwonlyargs)
    if len({*positional, *keyword_only}) < len(positional) + len(keyword_only):
        return None
    defaults = zip(keyword_only, arguments.kw_defaults, strict=True)
    required = [
        *positional[: len(positional) - len(arguments.defaults)],
        *(name for name, default in defaults if default is None),
    ]
    return Signature(
        positional=positional,
        positional_only_count=len(arguments.posonlyargs),
        keyword_only=keyword_only,
        required=frozenset(required),
        has_var_positional=arguments.vararg is not None,
        has_var_keyword=arguments.kwarg is not None,
    )


def format_signature(signature: Signature | None) -> str | None:
    """The inverse of `parse_signature`, with `...` for each default. An unknown signature stays None."""
    if signature is None:
        return None
    names = (*signature.positional, *signature.keyword_only)
    parts = [name if name in signature.required else f"{name}=..." for name in names]
    if signature.has_var_positional or signature.keyword_only:
        parts.insert(len(signature.positional), "*args" if signature.has_var_positional else "*")
    if signature.positional_only_count:
        parts.insert(signature.positional_only_count, "/")
    if signature.has_var_keyword:
        parts.append("**kwargs")
    return f"({', '.join(parts)})"


def bind_first_parameter(signature: Signature | None) -> Signature | None:
    """The signature of a method that is called on an instance."""
    if signature is None or not signature.positional:
        return signature
    first, *others = signature.positional
    return replace(
        signature,
        positional=tuple(others),
        positional_only_count=max(signature.positional_only_count - 1, 0),
        required=signature.required - {first},
    )
