"""Source text of expressions, targets, parameters and patterns, in the layout of `ast.unparse`.

Printing a tree directly takes a fraction of the time of converting it to CPython's nodes and unparsing those.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.python.literals import (
    CONVERSIONS,
    Segment,
    format_float,
    format_imaginary,
    format_integer,
    format_interpolated_string,
    has_radix_prefix,
)

# Precedence levels, lowest first. Plain integers, because enum members are slower to look up.
TUPLE, YIELD, TEST, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, AWAIT, ATOM = (
    range(17)
)


class Operator(NamedTuple):
    symbol: str
    precedence: int


BINARY_OPERATORS = {
    "Add": Operator("+", SUM),
    "Sub": Operator("-", SUM),
    "Mult": Operator("*", PRODUCT),
    "MatMult": Operator("@", PRODUCT),
    "Div": Operator("/", PRODUCT),
    "Mod": Operator("%", PRODUCT),
    "FloorDiv": Operator("//", PRODUCT),
    "Pow": Operator("**", POWER),
    "LShift": Operator("<<", SHIFT),
    "RShift": Operator(">>", SHIFT),
    "BitOr": Operator("|", BIT_OR),
    "BitXor": Operator("^", BIT_XOR),
    "BitAnd": Operator("&", BIT_AND),
}
_COMPARISONS = {
    "Eq": "==",
    "NotEq": "!=",
    "Lt": "<",
    "LtE": "<=",
    "Gt": ">",
    "GtE": ">=",
    "Is": "is",
    "IsNot": "is not",
    "In": "in",
    "NotIn": "not in",
}
_CONVERSION_SUFFIXES = {constructor: f"!{character}" for character, constructor in CONVERSIONS.items()}

# Takes the minimum precedence that needs no parentheses, then the node's field values.
type Formatter = Callable[..., str]


def format_node(node: Any, min_precedence: int = TEST) -> str:
    """The text of `node`, in parentheses if its precedence is below `min_precedence`."""
    formatter = _FORMATTERS.get(node.constructor)
    if formatter is None:
        raise CodeError(f"Python has no expression constructor {node.constructor!r}")
    return formatter(min_precedence, *node.children)


def format_list(nodes: Iterable[Tree]) -> str:
    return ", ".join([format_node(node) for node in nodes])


def format_optional(prefix: str, node: Tree | None) -> str:
    return "" if node is None else prefix + format_node(node)


def format_replacement_source(value: Any) -> str:
    """The text of the expression `value` between the braces of an f-string or a t-string."""
    source, last_operand = format_node(value), value
    while last_operand.constructor == "IfExp":
        *_, last_operand = last_operand.children
    if last_operand.constructor == "Lambda":  # its colon would start a format specification
        return f"({source})"
    return f" {source}" if source.startswith("{") else source


def _parenthesize(text: str, precedence: int, min_precedence: int) -> str:
    return f"({text})" if precedence < min_precedence else text


def _format_elements(elements: tuple[Tree, ...]) -> str:
    return f"{format_list(elements)}," if len(elements) == 1 else format_list(elements)


def _format_tuple(min_precedence: int, elements: tuple[Tree, ...]) -> str:
    return _parenthesize(_format_elements(elements), TUPLE, min_precedence) if elements else "()"


def _format_attribute(_: int, value: Any, attribute: str) -> str:
    text = format_node(value, ATOM)
    # `1.real` would be tokenized as a float.
    needs_space = text in ("True", "False") or (value.constructor == "Int" and not has_radix_prefix(text))
    return f"{text} .{attribute}" if needs_space else f"{text}.{attribute}"


def _format_subscript(_: int, value: Tree, index: Any) -> str:
    is_tuple = index.constructor in ("Tuple", "Slices") and any(index.children)
    return f"{format_node(value, ATOM)}[{_format_elements(*index.children) if is_tuple else format_node(index)}]"


def _format_binary(min_precedence: int, left: Tree, operator: Tree, right: Tree) -> str:
    symbol, precedence = BINARY_OPERATORS[operator.constructor]
    left_precedence, right_precedence = (POWER + 1, POWER) if precedence == POWER else (precedence, precedence + 1)
    text = f"{format_node(left, left_precedence)} {symbol} {format_node(right, right_precedence)}"
    return _parenthesize(text, precedence, min_precedence)


def _format_comparison(min_precedence: int, left: Tree, comparisons: tuple[Tree, ...]) -> str:
    parts = [format_node(left, BIT_OR)]
    for comparison in comparisons:
        (right,) = comparison.children
        parts += _COMPARISONS[comparison.constructor], format_node(right, BIT_OR)
    return _parenthesize(" ".join(parts), COMPARE, min_precedence)


def _format_conditional(min_precedence: int, test: Tree, body: Tree, orelse: Tree) -> str:
    text = f"{format_node(body, OR)} if {format_node(test, OR)} else {format_node(orelse)}"
    return _parenthesize(text, TEST, min_precedence)


def _format_lambda(min_precedence: int, parameters: tuple[Tree, ...], body: Tree) -> str:
    header = f"lambda {format_list(parameters)}" if parameters else "lambda"
    return _parenthesize(f"{header}: {format_node(body)}", TEST, min_precedence)


def _format_clauses(clauses: tuple[Any, ...]) -> str:
    parts = []
    for clause in clauses:
        target, iterable, conditions = clause.children
        keyword = "async for" if clause.constructor == "AsyncForClause" else "for"
        parts.append(f" {keyword} {format_node(target, TUPLE)} in {format_node(iterable, OR)}")
        parts += [f" if {format_node(condition, OR)}" for condition in conditions]
    return "".join(parts)


def _format_or_pattern(min_precedence: int, first: Tree, rest: tuple[Tree, ...]) -> str:
    text = " | ".join([format_node(pattern, BIT_XOR) for pattern in (first, *rest)])
    return _parenthesize(text, BIT_OR, min_precedence)


def _format_mapping_pattern(_: int, entries: tuple[Tree, ...], rest: str | None) -> str:
    parts = [format_node(entry) for entry in entries]
    return f"{{{', '.join([*parts, f'**{rest}'] if rest else parts)}}}"


def _split_segments(parts: tuple[Any, ...], in_format_spec: bool = False) -> list[Segment]:
    segments = []
    for part in parts:
        if part.constructor == "Text":
            (text,) = part.children
            segments.append(Segment(text, in_format_spec=in_format_spec))
            continue
        if part.constructor == "Interpolation":
            value, source, conversion, format_spec = part.children
        else:
            source, (value, conversion, format_spec) = None, part.children
        suffix = _CONVERSION_SUFFIXES[conversion.constructor] if conversion else ""
        segments.append(Segment(f"{{{source or format_replacement_source(value)}{suffix}", is_code=True))
        if format_spec:
            (spec_parts,) = format_spec.children
            segments += Segment(":", is_code=True), *_split_segments(spec_parts, in_format_spec=True)
        segments.append(Segment("}", is_code=True))
    return segments


def _make_boolean_formatter(separator: str, precedence: int) -> Formatter:
    def format_boolean(min_precedence: int, first: Tree, rest: tuple[Tree, ...]) -> str:
        # As in `ast.unparse`, each further operand is printed one precedence level higher.
        operands = enumerate((first, *rest), precedence + 1)
        text = separator.join([format_node(operand, min(level, ATOM)) for level, operand in operands])
        return _parenthesize(text, precedence, min_precedence)

    return format_boolean


def _make_prefix_formatter(prefix: str, precedence: int, operand_precedence: int) -> Formatter:
    def format_prefixed(min_precedence: int, operand: Tree | None) -> str:
        text = prefix.rstrip() if operand is None else prefix + format_node(operand, operand_precedence)
        return _parenthesize(text, precedence, min_precedence)

    return format_prefixed


def _make_number_formatter(format_number: Callable[[str], str]) -> Formatter:
    # The constraints admit no sign, but a tree that a caller built may have one.
    return lambda min_precedence, text: _parenthesize(
        format_number(text), UNARY if text.startswith("-") else ATOM, min_precedence
    )


def _make_constant_formatter(text: str) -> Formatter:
    return lambda _: text


_FORMATTERS: dict[str, Formatter] = {
    **dict.fromkeys(("Name", "NameTarget", "Param", "Capture", "Member"), lambda _, name: name),
    **dict.fromkeys(("Attribute", "AttributeTarget"), _format_attribute),
    **dict.fromkeys(("Subscript", "SubscriptTarget"), _format_subscript),
    **dict.fromkeys(("Tuple", "TupleTarget", "TupleDeletion", "Slices"), _format_tuple),
    **dict.fromkeys(
        ("List", "ListTarget", "ListDeletion", "MatchSequence"), lambda _, elements: f"[{format_list(elements)}]"
    ),
    **dict.fromkeys(("Set", "Dict"), lambda _, elements: f"{{{format_list(elements)}}}"),
    **dict.fromkeys(("Pair", "key_pattern"), lambda _, key, value: f"{format_node(key)}: {format_node(value)}"),
    **dict.fromkeys(("Starred", "StarredTarget"), _make_prefix_formatter("*", ATOM, BIT_OR)),
    **dict.fromkeys(
        ("Keyword", "DefaultParam", "attribute_pattern"), lambda _, name, value: f"{name}={format_node(value)}"
    ),
    "DictUnpack": _make_prefix_formatter("**", ATOM, BIT_OR),
    "KeywordUnpack": _make_prefix_formatter("**", ATOM, TEST),
    "Call": lambda _, function, arguments, keywords: (
        f"{format_node(function, ATOM)}({format_list(arguments + keywords)})"
    ),
    "Slice": lambda _, lower, upper, step: (
        f"{format_optional('', lower)}:{format_optional('', upper)}{format_optional(':', step)}"
    ),
    # Operators
    "And": _make_boolean_formatter(" and ", AND),
    "Or": _make_boolean_formatter(" or ", OR),
    "Not": _make_prefix_formatter("not ", NOT, NOT),
    "USub": _make_prefix_formatter("-", UNARY, UNARY),
    "UAdd": _make_prefix_formatter("+", UNARY, UNARY),
    "Invert": _make_prefix_formatter("~", UNARY, UNARY),
    "Await": _make_prefix_formatter("await ", AWAIT, ATOM),
    "Yield": _make_prefix_formatter("yield ", YIELD, ATOM),
    "YieldFrom": _make_prefix_formatter("yield from ", YIELD, ATOM),
    "BinOp": _format_binary,
    "Compare": _format_comparison,
    "IfExp": _format_conditional,
    "Lambda": _format_lambda,
    "NamedExpr": lambda _, name, value: f"({name} := {format_node(value, ATOM)})",
    # Comprehensions
    "ListComp": lambda _, element, clauses: f"[{format_node(element)}{_format_clauses(clauses)}]",
    "SetComp": lambda _, element, clauses: f"{{{format_node(element)}{_format_clauses(clauses)}}}",
    "GeneratorExp": lambda _, element, clauses: f"({format_node(element)}{_format_clauses(clauses)})",
    "DictComp": lambda _, key, value, clauses: (
        f"{{{format_node(key)}: {format_node(value)}{_format_clauses(clauses)}}}"
    ),
    "DictUnpackComp": lambda _, value, clauses: f"{{**{format_node(value)}{_format_clauses(clauses)}}}",
    # Literals
    **{name: _make_constant_formatter(name) for name in ("None", "True", "False")},
    "Ellipsis": _make_constant_formatter("..."),
    "Int": _make_number_formatter(format_integer),
    "Float": _make_number_formatter(format_float),
    "Imaginary": _make_number_formatter(format_imaginary),
    "Str": lambda _, text: repr(text),
    "UnicodeStr": lambda _, text: f"u{text!r}",
    "Bytes": lambda _, text: repr(text.encode("latin-1")),
    "JoinedStr": lambda _, parts: format_interpolated_string("f", _split_segments(parts)),
    "TemplateStr": lambda _, parts: format_interpolated_string("t", _split_segments(parts)),
    # Parameters
    "Slash": _make_constant_formatter("/"),
    "Star": _make_constant_formatter("*"),
    "VarParam": lambda _, name: f"*{name}",
    "KwParam": lambda _, name: f"**{name}",
    "TypedParam": lambda _, name, annotation: f"{name}: {format_node(annotation)}",
    "TypedDefaultParam": lambda _, name, annotation, default: (
        f"{name}: {format_node(annotation)}={format_node(default)}"
    ),
    "TypedVarParam": lambda _, name, annotation: f"*{name}: {format_node(annotation)}",
    "TypedKwParam": lambda _, name, annotation: f"**{name}: {format_node(annotation)}",
    "TypeVar": lambda _, name, bound, default: f"{name}{format_optional(': ', bound)}{format_optional(' = ', default)}",
    "TypeVarTuple": lambda _, name, default: f"*{name}{format_optional(' = ', default)}",
    "ParamSpec": lambda _, name, default: f"**{name}{format_optional(' = ', default)}",
    **dict.fromkeys(("alias", "module_alias"), lambda _, name, alias: f"{name} as {alias}" if alias else name),
    # Patterns
    "Wildcard": _make_constant_formatter("_"),
    "MatchStar": lambda _, name: f"*{name or '_'}",
    "MatchAs": lambda min_precedence, pattern, name: _parenthesize(
        f"{format_node(pattern, BIT_OR)} as {name}", TEST, min_precedence
    ),
    "MatchOr": _format_or_pattern,
    "MatchMapping": _format_mapping_pattern,
    "MatchClass": lambda _, name, patterns, attributes: f"{name}({format_list(patterns + attributes)})",
    **dict.fromkeys(("Negative", "NegativeReal"), _make_prefix_formatter("-", ATOM, UNARY)),
    **dict.fromkeys(("Positive", "PositiveReal"), _make_prefix_formatter("+", ATOM, UNARY)),
    "Complex": lambda _, real, sign, imaginary: f"{format_node(real)} {format_node(sign)} {format_node(imaginary)}",
    "Plus": _make_constant_formatter("+"),
    "Minus": _make_constant_formatter("-"),
}
