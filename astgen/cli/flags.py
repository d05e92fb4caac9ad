"""Rewrites the Python parameters in an error message as command-line flags."""

import ast
import json
import shlex
from collections.abc import Iterable

from typer.core import TyperArgument, TyperOption

from astgen.errors import rewrite_parameters


def show_flags(message: str, parameters: Iterable[object]) -> str:
    """Rewrites each `name=value` in `message` whose name is among a command's `parameters`."""
    by_name = {
        parameter.name: parameter for parameter in parameters if isinstance(parameter, TyperOption | TyperArgument)
    }
    return rewrite_parameters(
        message, lambda name, source: _format_parameter(by_name[name], source) if name in by_name else None
    )


def _format_parameter(parameter: TyperOption | TyperArgument, source: str) -> str:
    """`source` is the value as Python source. It may be empty, or a placeholder such as FILE."""
    flag = parameter.opts[0] if isinstance(parameter, TyperOption) else str(parameter.name).upper()
    try:
        value = ast.literal_eval(source)
    except ValueError, SyntaxError, TypeError:
        return f"{flag} {source}".rstrip()
    if value is None or value is False:
        return f"no {flag}"
    if isinstance(value, dict):
        arguments = [f"{key}={_format_value(item)}" for key, item in value.items()]
    else:
        items = value if isinstance(value, list | tuple) else [value]
        arguments = [_format_value(item) for item in items if item is not True and item is not Ellipsis]
    return " ".join(f"{flag} {shlex.quote(argument)}" for argument in arguments) or flag


def _format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
