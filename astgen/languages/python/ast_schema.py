"""The node classes and fields of the `ast` module that the reader handles. Anything else is rejected by name."""

import ast

from astgen.errors import CodeError

# `ast.parse` leaves `type_comment` and `type_ignores` empty, and `ctx` follows from the position of its node.
_FIELD_NAMES = {
    "Module": "body type_ignores",
    "FunctionDef": "name args body decorator_list returns type_comment type_params",
    "AsyncFunctionDef": "name args body decorator_list returns type_comment type_params",
    "ClassDef": "name bases keywords body decorator_list type_params",
    "Return": "value",
    "Delete": "targets",
    "Assign": "targets value type_comment",
    "TypeAlias": "name type_params value",
    "AugAssign": "target op value",
    "AnnAssign": "target annotation value simple",
    "For": "target iter body orelse type_comment",
    "AsyncFor": "target iter body orelse type_comment",
    "While": "test body orelse",
    "If": "test body orelse",
    "With": "items body type_comment",
    "AsyncWith": "items body type_comment",
    "Match": "subject cases",
    "Raise": "exc cause",
    "Try": "body handlers orelse finalbody",
    "TryStar": "body handlers orelse finalbody",
    "Assert": "test msg",
    "Import": "names is_lazy",
    "ImportFrom": "module names level is_lazy",
    "Global": "names",
    "Nonlocal": "names",
    "Expr": "value",
    "BoolOp": "op values",
    "NamedExpr": "target value",
    "BinOp": "left op right",
    "UnaryOp": "op operand",
    "Lambda": "args body",
    "IfExp": "test body orelse",
    "Dict": "keys values",
    "Set": "elts",
    "ListComp": "elt generators",
    "SetComp": "elt generators",
    "DictComp": "key value generators",
    "GeneratorExp": "elt generators",
    "Await": "value",
    "Yield": "value",
    "YieldFrom": "value",
    "Compare": "left ops comparators",
    "Call": "func args keywords",
    "FormattedValue": "value conversion format_spec",
    "Interpolation": "value str conversion format_spec",
    "JoinedStr": "values",
    "TemplateStr": "values",
    "Constant": "value kind",
    "Attribute": "value attr ctx",
    "Subscript": "value slice ctx",
    "Starred": "value ctx",
    "Name": "id ctx",
    "List": "elts ctx",
    "Tuple": "elts ctx",
    "Slice": "lower upper step",
    "comprehension": "target iter ifs is_async",
    "ExceptHandler": "type name body",
    "arguments": "posonlyargs args vararg kwonlyargs kw_defaults kwarg defaults",
    "arg": "arg annotation type_comment",
    "keyword": "arg value",
    "alias": "name asname",
    "withitem": "context_expr optional_vars",
    "match_case": "pattern guard body",
    "MatchValue": "value",
    "MatchSingleton": "value",
    "MatchSequence": "patterns",
    "MatchMapping": "keys patterns rest",
    "MatchClass": "cls patterns kwd_attrs kwd_patterns",
    "MatchStar": "name",
    "MatchAs": "pattern name",
    "MatchOr": "patterns",
    "TypeVar": "name bound default_value",
    "ParamSpec": "name default_value",
    "TypeVarTuple": "name default_value",
}
_FIELDLESS_CLASSES = """
    Pass Break Continue And Or Invert Not UAdd USub Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn
    Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv
"""

KNOWN_FIELDS: dict[type, tuple[str, ...]] = {
    **{getattr(ast, name): () for name in _FIELDLESS_CLASSES.split()},
    **{getattr(ast, name): tuple(fields.split()) for name, fields in _FIELD_NAMES.items()},
}


def check_node[Node: ast.AST](node: Node) -> Node:
    """Returns `node`. Raises CodeError if its class or one of its fields is unknown."""
    expected = KNOWN_FIELDS.get(type(node))
    if node._fields == expected:
        return node
    name = type(node).__name__
    if expected is None:
        raise CodeError(f"unsupported Python syntax: unknown node or operator ast.{name}")
    fields = ", ".join(f"ast.{name}.{field}" for field in sorted(set(node._fields) ^ set(expected)) or node._fields)
    raise CodeError(f"unsupported Python syntax: unknown or missing field {fields}")
