"""Maps one of CPython's nodes to a constructor of grammars/python.asdl and the values of its fields."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from astgen.errors import CodeError
from astgen.languages.python.ast_schema import check_node
from astgen.languages.python.literals import CONVERSIONS

# A constructor, then the value of each field: text, None, CPython's nodes, further shapes, or a list of these.
# A plain tuple, because one is created for every node.
type Shape = tuple[Any, ...]

_NO_CONVERSION = -1
_MAX_DECIMAL_BITS = 2000  # the interpreter's limit on decimal digits can be set as low as 640


def get_dotted_name(node: ast.expr) -> str | None:
    """`a.b.c` for a chain of attributes that starts at a name, and None for any other expression."""
    names = []
    while type(check_node(node)) is ast.Attribute:
        names.append(node.attr)  # type: ignore[attr-defined]
        node = node.value  # type: ignore[attr-defined]
    return ".".join([node.id, *reversed(names)]) if type(node) is ast.Name else None


def convert_target(node: Any, sequence_suffix: str = "Target") -> Shape:
    if dotted_name := get_dotted_name(node):
        return "NameTarget", dotted_name
    suffix = sequence_suffix if type(node) in (ast.Tuple, ast.List) else "Target"
    return type(node).__name__ + suffix, *[getattr(node, field) for field in node._fields if field != "ctx"]


def convert_index(node: ast.expr) -> Shape | None:
    if type(node) is ast.Tuple and any(type(element) is ast.Slice for element in node.elts):
        return "Slices", node.elts
    return None


def convert_key(node: ast.expr) -> Shape:
    """Converts the value of a literal or value pattern, or a key of a mapping pattern."""
    match check_node(node):
        case ast.Constant() as constant:
            return _convert_constant(constant)
        case ast.UnaryOp(operator, operand):
            return _get_sign(operator), operand
        case ast.BinOp(real, operator, imaginary):
            sign = _get_operator_constructor(operator, {"Add": "Plus", "Sub": "Minus"})
            signed = (f"{_get_sign(check_node(real).op)}Real", real.operand) if type(real) is ast.UnaryOp else real
            return "Complex", signed, (sign,), imaginary
    dotted_name = get_dotted_name(node)
    if dotted_name is None:
        raise CodeError(f"not Python: a pattern may only match literals and attributes, not ast.{type(node).__name__}")
    return "Member", dotted_name


def convert_conversion(code: int) -> Shape | None:
    if code == _NO_CONVERSION:
        return None
    if chr(code) not in CONVERSIONS:
        raise CodeError(f"unsupported Python syntax: unknown conversion !{chr(code)}")
    return (CONVERSIONS[chr(code)],)


def convert_format_spec(node: Any) -> Shape | None:
    return None if node is None else ("format_spec", _convert_string_parts(check_node(node)))


def _get_operator_name(operator: ast.AST) -> str:
    return type(check_node(operator)).__name__


def _get_operator_constructor(operator: ast.AST, constructors: dict[str, str]) -> str:
    name = _get_operator_name(operator)
    if name not in constructors:
        raise CodeError(f"unsupported Python syntax: operator ast.{name} in a pattern")
    return constructors[name]


def _get_sign(operator: ast.unaryop) -> str:
    return _get_operator_constructor(operator, {"USub": "Negative", "UAdd": "Positive"})


def _get_name(node: Any) -> str:
    if type(check_node(node)) is not ast.Name:
        raise CodeError(f"unsupported Python syntax: ast.{type(node).__name__} in place of a name")
    return str(node.id)


def _convert_attribute(node: ast.Attribute) -> Shape:
    dotted_name = get_dotted_name(node)
    return ("Name", dotted_name) if dotted_name else ("Attribute", node.value, node.attr)


def _convert_constant(node: ast.Constant | ast.MatchSingleton) -> Shape:
    match value := node.value:
        case str():
            return "UnicodeStr" if getattr(node, "kind", None) else "Str", value
        case None | True | False:
            return (str(value),)
        case int():
            return "Int", str(value) if value.bit_length() < _MAX_DECIMAL_BITS else hex(value)
        case float():
            return "Float", repr(value).replace("inf", "1e999")
        case bytes():
            return "Bytes", value.decode("latin-1")
        case complex():
            return "Imaginary", repr(value.imag).replace("inf", "1e999").removesuffix(".0")
    if value is not Ellipsis:
        raise CodeError(f"unsupported Python syntax: constant {value!r} of type {type(value).__name__}")
    return ("Ellipsis",)


def _convert_parameter(kind: str, argument: ast.arg, default: ast.expr | None = None) -> Shape:
    constructor = f"{'Typed' if check_node(argument).annotation else ''}{'Default' if default else ''}{kind}"
    return constructor, *filter(None, (argument.arg, argument.annotation, default))


def _convert_parameters(arguments: ast.arguments) -> list[Shape]:
    positional = [*check_node(arguments).posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    shapes = [_convert_parameter("Param", *pair) for pair in zip(positional, defaults, strict=True)]
    if arguments.posonlyargs:
        shapes.insert(len(arguments.posonlyargs), ("Slash",))
    if arguments.vararg:
        shapes.append(_convert_parameter("VarParam", arguments.vararg))
    elif arguments.kwonlyargs:
        shapes.append(("Star",))
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    shapes += [_convert_parameter("Param", *pair) for pair in keyword_only]
    if arguments.kwarg:
        shapes.append(_convert_parameter("KwParam", arguments.kwarg))
    return shapes


def _convert_definition(node: Any) -> Shape:
    is_class = type(node) is ast.ClassDef
    header = (node.bases, node.keywords) if is_class else (_convert_parameters(node.args), node.returns)
    shape = (type(node).__name__, node.name, node.type_params, *header, node.body)
    return ("Decorated", node.decorator_list, shape) if node.decorator_list else shape


def _convert_if(node: ast.If) -> Shape:
    branches: list[Shape] = []
    orelse = node.orelse
    while len(orelse) == 1 and type(nested := orelse[0]) is ast.If:
        branches.append(("Elif", check_node(nested).test, nested.body))
        orelse = nested.orelse
    return "If", node.test, node.body, [*branches, ("Else", orelse)] if orelse else branches


def _convert_import(node: ast.Import) -> Shape:
    aliases = [("module_alias", check_node(alias).name, alias.asname) for alias in node.names]
    return "LazyImport" if node.is_lazy else "Import", aliases


def _convert_import_from(node: ast.ImportFrom) -> Shape:
    module = "." * node.level + (node.module or "")
    if check_node(node.names[0]).name != "*":
        return "LazyImportFrom" if node.is_lazy else "ImportFrom", module, node.names
    if node.is_lazy:
        raise CodeError(f"not Python: `lazy from {module} import *` is not allowed")
    return "ImportAll", module


def _convert_annotated_assignment(node: ast.AnnAssign) -> Shape:
    if type(node.target) is ast.Name and not node.simple:
        return "ParenthesizedAnnAssign", _get_name(node.target), node.annotation, node.value
    return "AnnAssign", node.target, node.annotation, node.value


def _convert_string_parts(node: Any) -> list[Any]:
    parts: list[Any] = []
    for part in node.values if type(node) in (ast.JoinedStr, ast.TemplateStr) else [node]:
        if type(check_node(part)) is not ast.Constant:
            parts.append(part)
        elif part.value:  # the parser leaves empty text in some format specifications
            parts.append(("Text", part.value))
    return parts


def _convert_match_as(node: ast.MatchAs) -> Shape:
    if node.pattern:
        return "MatchAs", node.pattern, node.name
    return ("Capture", node.name) if node.name else ("Wildcard",)


def _convert_match_class(node: ast.MatchClass) -> Shape:
    attributes = _zip_shapes("attribute_pattern", node.kwd_attrs, node.kwd_patterns)
    return "MatchClass", get_dotted_name(node.cls) or _get_name(node.cls), node.patterns, attributes


def _convert_dict(node: ast.Dict) -> Shape:
    entries = zip(node.keys, node.values, strict=True)
    return "Dict", [("Pair", key, value) if key else ("DictUnpack", value) for key, value in entries]


def _zip_shapes(constructor: str, keys: Iterable[Any], values: Iterable[Any]) -> list[Shape]:
    return [(constructor, *pair) for pair in zip(keys, values, strict=True)]


# For the classes that differ from the constructor of the same name.
CONVERTERS: dict[type, Callable[[Any], Shape]] = {
    ast.AnnAssign: _convert_annotated_assignment,
    ast.AsyncFunctionDef: _convert_definition,
    ast.Attribute: _convert_attribute,
    ast.BoolOp: lambda node: (_get_operator_name(node.op), node.values[0], node.values[1:]),
    ast.ClassDef: _convert_definition,
    ast.Compare: lambda node: (
        "Compare",
        node.left,
        list(zip(map(_get_operator_name, node.ops), node.comparators, strict=True)),
    ),
    ast.Constant: _convert_constant,
    ast.Dict: _convert_dict,
    ast.DictComp: lambda node: (
        ("DictComp", node.key, node.value, node.generators)
        if node.value
        else ("DictUnpackComp", node.key, node.generators)
    ),
    ast.ExceptHandler: lambda node: (
        ("ExceptHandler", node.type, node.name, node.body) if node.type else ("BareExcept", node.body)
    ),
    ast.FormattedValue: lambda node: (
        "Replacement",
        node.value,
        convert_conversion(node.conversion),
        convert_format_spec(node.format_spec),
    ),
    ast.FunctionDef: _convert_definition,
    ast.If: _convert_if,
    ast.Import: _convert_import,
    ast.ImportFrom: _convert_import_from,
    ast.JoinedStr: lambda node: ("JoinedStr", _convert_string_parts(node)),
    ast.Lambda: lambda node: ("Lambda", _convert_parameters(node.args), node.body),
    ast.MatchAs: _convert_match_as,
    ast.MatchClass: _convert_match_class,
    ast.MatchMapping: lambda node: ("MatchMapping", _zip_shapes("key_pattern", node.keys, node.patterns), node.rest),
    ast.MatchOr: lambda node: ("MatchOr", node.patterns[0], node.patterns[1:]),
    ast.MatchSingleton: _convert_constant,
    ast.MatchValue: lambda node: convert_key(node.value),
    ast.Name: lambda node: ("Name", node.id),
    ast.NamedExpr: lambda node: ("NamedExpr", _get_name(node.target), node.value),
    ast.Raise: lambda node: ("Raise", node.exc, node.cause) if node.exc else ("Reraise",),
    ast.TemplateStr: lambda node: ("TemplateStr", _convert_string_parts(node)),
    ast.Try: lambda node: (
        ("Try", node.body, node.handlers, node.orelse, node.finalbody)
        if node.handlers
        else ("TryFinally", node.body, node.finalbody)
    ),
    ast.TypeAlias: lambda node: ("TypeAlias", _get_name(node.name), node.type_params, node.value),
    ast.UnaryOp: lambda node: (_get_operator_name(node.op), node.operand),
    ast.comprehension: lambda node: (
        "AsyncForClause" if node.is_async else "ForClause",
        node.target,
        node.iter,
        node.ifs,
    ),
    ast.keyword: lambda node: ("Keyword", node.arg, node.value) if node.arg else ("KeywordUnpack", node.value),
}
