"""The text of tool calls: Python calls, which are parsed and never evaluated, and JSON."""

import keyword
from collections.abc import Mapping
from typing import Any
lazy import ast

from astgen.errors import CodeError
from astgen.languages.json_schema.values import build_object, format_value, parse_json

_JSON_CONSTANTS = {"true": True, "false": False, "null": None}
_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")
_METADATA_KEYS = ("name", "id", "call_id", "type", "index", "status")


def render_call(name: str, arguments: Mapping[str, Any]) -> str:
    """A name that is not a Python identifier is written as in `tools['get-weather'](**{'from': 'Oslo'})`."""
    function = name if all(map(_is_identifier, name.split("."))) else f"tools[{name!r}]"
    keywords = (
        f"{key}={value!r}" if _is_identifier(key) else f"**{{{key!r}: {value!r}}}" for key, value in arguments.items()
    )
    return f"{function}({', '.join(keywords)})"


def parse_calls(code: str) -> Any:
    """Return the calls of `code`, which is Python or JSON, in a form that `read_calls` accepts."""
    code = code.strip()
    if code.removeprefix("[").lstrip().startswith("{"):
        return parse_json(code)
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CodeError(f"{format_value(code)} is neither Python calls nor JSON: {error}") from None
    calls: list[dict[str, Any]] = []
    for statement in statements:
        expression = statement.value if isinstance(statement, ast.Expr) else statement
        calls += map(_read_python_call, expression.elts if isinstance(expression, ast.List) else [expression])
    return calls


def read_calls(value: Any) -> list[tuple[str, Mapping[str, Any]]]:
    """Return the name and the arguments of each call in `value`, a call object or a list of them."""
    return [_read_json_call(call) for call in (value if isinstance(value, list | tuple) else [value])]


def _is_identifier(name: str) -> bool:
    # Python applies NFKC normalization to identifiers, so only ASCII ones are certain to be read back unchanged.
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and name != "__debug__"


def _read_json_call(call: Any) -> tuple[str, Mapping[str, Any]]:
    if isinstance(call, Mapping) and isinstance(call.get("function"), Mapping):
        call = call["function"]
    if not isinstance(call, Mapping) or not isinstance(name := call.get("name"), str):
        raise CodeError(f"a call must be an object with a string under the key 'name', got {format_value(call)}")
    arguments_key = next((key for key in _ARGUMENT_KEYS if key in call), "arguments")
    for key in call:
        if key != arguments_key and key not in _METADATA_KEYS:
            raise CodeError(f"the call of {name!r} has the unknown key {key!r}; put arguments under 'arguments'")
    arguments = call.get(arguments_key, {})
    if isinstance(arguments, str):
        arguments = parse_json(arguments or "{}")
    if not isinstance(arguments, Mapping):
        raise CodeError(f"{arguments_key!r} of the call of {name!r} must be an object, got {format_value(arguments)}")
    return name, arguments


def _read_python_call(node: ast.AST) -> dict[str, Any]:
    if not isinstance(node, ast.Call):
        raise CodeError(f"expected a call such as name(key=value), got {format_value(ast.unparse(node))}")
    name = _read_function_name(node.func)
    if node.args:
        raise CodeError(f"{name} takes only keyword arguments, got {format_value(ast.unparse(node.args[0]))}")
    pairs = []
    for argument in node.keywords:
        value = _read_literal(argument.value, f"{name}.{argument.arg or '**'}")
        if argument.arg is not None:
            pairs.append((argument.arg, value))
        elif isinstance(value, dict):
            pairs += value.items()
        else:
            raise CodeError(f"** in the call of {name} needs a dict, got {format_value(value)}")
    return {"name": name, "arguments": build_object(pairs)}


def _read_function_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Subscript(ast.Name("tools"), ast.Constant(str(name))):
            return name
        case ast.Attribute(parent, attribute):
            return f"{_read_function_name(parent)}.{attribute}"
    raise CodeError(f"expected the name of a tool, got {format_value(ast.unparse(node))}")


def _read_literal(node: ast.expr | None, path: str) -> Any:
    match node:
        case ast.Constant(str(text)):  # joins an escaped surrogate pair, as JSON does
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in _JSON_CONSTANTS:
            return _JSON_CONSTANTS[name]
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float() as value)) if type(value) is not bool:
            return ast.literal_eval(node)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_read_literal(item, path) for item in items]
        case ast.Dict(keys, values):
            names = [_read_literal(key, path) for key in keys]
            if all(isinstance(name, str) for name in names):
                return build_object(
                    [(name, _read_literal(item, path)) for name, item in zip(names, values, strict=True)]
                )
    raise CodeError(
        f"{path} must be a JSON value as a literal, got {format_value(ast.unparse(node) if node else '**')}"
    )
