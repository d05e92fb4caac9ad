"""Judges code against a namespace of real objects, with `ast`, `symtable` and `inspect` and none of astgen's rules.

It does not run the code. It reads attributes and columns of the namespace's objects, and runs the import lines.
"""

import ast
import builtins
import inspect
import symtable
import types
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import pandas as pd

UNKNOWN = object()
COLUMNS = ("price", "city", "year", "name", "x", "unit cost")
NAMES = ("df", "sales", "x", "y", "data", "item", "f", "text", "words", "time", "np", "max", "self", "path")
_CHECKED_MODULES = frozenset(("collections", "itertools", "json", "math", "numpy", "os", "pandas", "posixpath", "re"))
_IMPLICIT_NAMES = frozenset(("__class__", "__classdict__", "__conditional_annotations__", "__file__", "__builtins__"))
_ROW_METHODS = frozenset(("copy", "dropna", "head", "sort_values", "tail"))
_COLUMN_PARAMETERS = {"groupby": "by", "sort_values": "by", "drop": "columns", "merge": "on", "pivot_table": "values"}
_DEFERRED_NODES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.AnnAssign, ast.TypeAlias)


class Point:
    def __init__(self, x: int, y: int = 0) -> None:
        self.x, self.y = x, y


def create_namespace(rng: Random) -> dict[str, object]:
    """Random names for random objects. It is sometimes empty."""
    frames = [pd.DataFrame({label: [1, 2] for label in rng.sample(COLUMNS, 3)}) for _ in range(4)]
    functions = [lambda x, y=1: x, lambda data, /, *, item: data, lambda *args, **kwargs: args, Point]
    values = [*frames, *functions, pd.Series([1.5]), np.zeros(2), Point(1), "a b", ["a"], {"a": 1}, 3, (1, 2), np]
    return dict(zip(rng.sample(NAMES, rng.randrange(len(NAMES))), rng.sample(values, len(NAMES)), strict=False))


def find_violations(code: str, imports: Sequence[str], namespace: dict[str, object]) -> list[str]:
    """The rules of the guarantee that `code` breaks after `imports`, in `namespace`."""
    module, imported = ast.parse(code), {}
    exec("\n".join(imports), imported)
    violations = [f"the import rebinds {name}" for name in imported.keys() & namespace.keys()]
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(module)):
        return violations
    for node in ast.walk(module):
        if isinstance(node, ast.TypeVar):
            node.bound = None
        if isinstance(node, ast.type_param):
            node.default_value = None
    objects = vars(builtins) | imported | namespace
    tables = list(_walk_tables(_build_table(module)))
    violations += _find_undefined_names(module, tables, objects.keys() | _IMPLICIT_NAMES)
    for table in tables:
        for symbol in table.get_symbols():
            if _is_bound(symbol):
                objects.pop(symbol.get_name(), None)
    evaluator = _Evaluator(module, objects)
    for node in ast.walk(module):
        try:
            evaluator.evaluate(node)
        except (AttributeError, KeyError, TypeError) as error:
            violations.append(f"{ast.unparse(node)}: {error!r}")
    return violations


def _build_table(module: ast.Module) -> symtable.SymbolTable:
    """`await` and `async` need an enclosing function, but would hide the module's scope; so they are removed."""

    class Synchronizer(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            node = self.generic_visit(node)
            if isinstance(node, ast.comprehension):
                node.is_async = 0
            elif isinstance(node, ast.Interpolation):
                node.str = None  # `ast.unparse` then prints `value`
            elif isinstance(node, ast.Await):
                return ast.UnaryOp(ast.USub(), node.value)
            elif isinstance(node, ast.AsyncFor | ast.AsyncWith):
                statement_class = ast.For if isinstance(node, ast.AsyncFor) else ast.With
                return ast.copy_location(statement_class(**dict(ast.iter_fields(node))), node)
            elif isinstance(node, ast.ListComp | ast.SetComp):  # a generator has its own table, and is never inlined
                return ast.GeneratorExp(node.elt, node.generators)
            elif isinstance(node, ast.DictComp):
                return ast.GeneratorExp(ast.Tuple([node.key, node.value or ast.Constant(0)]), node.generators)
            return node

    return symtable.symtable(
        ast.unparse(ast.fix_missing_locations(Synchronizer().visit(module))), "<generated>", "exec"
    )


def _walk_tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _walk_tables(child)


def _is_bound(symbol: symtable.Symbol) -> bool:
    return symbol.is_assigned() or symbol.is_imported() or symbol.is_parameter()


def _find_undefined_names(module: ast.Module, tables: list[symtable.SymbolTable], defined: set[str]) -> Iterator[str]:
    symbols = [symbol for table in tables for symbol in table.get_symbols() if symbol.is_global()]
    available = defined | {symbol.get_name() for symbol in symbols if _is_bound(symbol)}
    for symbol in symbols:
        if symbol.is_referenced() and symbol.get_name() not in available and symbol.get_name().isidentifier():
            yield f"{symbol.get_name()} is never defined"
    # A simple top-level statement cannot read a name that only its own targets or later statements bind.
    for index, statement in enumerate(module.body):
        nodes = list(ast.walk(statement))
        if hasattr(statement, "body") or any(isinstance(node, (*_DEFERRED_NODES, ast.match_case)) for node in nodes):
            continue
        earlier_tables = _walk_tables(_build_table(ast.Module(module.body[:index])))
        bound = {symbol.get_name() for table in earlier_tables for symbol in table.get_symbols() if _is_bound(symbol)}
        bound |= {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}
        for node in nodes:
            is_read = isinstance(node, ast.Name) and (
                not isinstance(node.ctx, ast.Store) or node is getattr(statement, "target", None)
            )
            if is_read and node.id not in defined | bound:
                yield f"{node.id} is read before it is defined"


class _Evaluator:
    """Evaluates attributes and columns of the objects whose names the code never binds."""

    def __init__(self, module: ast.Module, objects: dict[str, Any]) -> None:
        self._objects = objects
        nodes = list(ast.walk(module))
        targets = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)]
        self._assigned_attributes = {node.attr for node in targets if isinstance(node, ast.Attribute)}
        self._may_change_frames = any(not isinstance(node, ast.Name) for node in targets) or any(
            isinstance(node, ast.Call) and self._may_change_frame(node) for node in nodes
        )

    def _may_change_frame(self, call: ast.Call) -> bool:
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        names = [argument.id for argument in arguments if isinstance(argument, ast.Name)]
        return (
            any(isinstance(self._objects.get(name, pd.DataFrame()), pd.DataFrame) for name in names)
            or any(keyword.arg == "inplace" for keyword in call.keywords)
            or getattr(call.func, "attr", "") == "insert"
        )

    def evaluate(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(str() | int() | float() | bytes() as value):
                return value
            case ast.List(items, ast.Load()):
                return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
            case ast.Name(name, ast.Load()):
                return self._objects.get(name, UNKNOWN)
            case ast.Attribute(value, name, ast.Load()) if name not in self._assigned_attributes:
                return self._get_attribute(value, name)
            case ast.Subscript(value, index, ast.Load()):
                return self._get_item(self.evaluate(value), index)
            case ast.Call():
                return self._check_call(node)
        return UNKNOWN

    def _get_attribute(self, node: ast.expr, name: str) -> Any:
        owner = self.evaluate(node)
        if isinstance(owner, types.ModuleType):
            is_known = owner.__name__ in _CHECKED_MODULES and name not in ("sys", "abc")
        elif isinstance(owner, pd.DataFrame):
            is_known = not self._may_change_frames
        else:
            is_direct = not isinstance(node, ast.Attribute) or (isinstance(owner, pd.Series) and node.attr in COLUMNS)
            is_known = is_direct and isinstance(owner, str | list | dict | tuple | int | pd.Series | np.ndarray | Point)
        if not is_known or name.startswith("__"):
            return UNKNOWN
        value = getattr(owner, name)
        return value if not isinstance(value, pd.DataFrame) else UNKNOWN

    def _get_item(self, frame: Any, index: ast.expr) -> Any:
        if not isinstance(frame, pd.DataFrame) or self._may_change_frames:
            return UNKNOWN
        match index:
            case ast.Compare() | ast.Slice():
                return frame
            case ast.Constant(str() as label):
                return frame[label]
            case ast.List(items):
                selection = frame[self.evaluate(index)]
                return selection if len(selection.columns) == len(set(selection.columns)) == len(items) else frame
        return UNKNOWN

    def _check_call(self, call: ast.Call) -> Any:
        function = self.evaluate(call.func)
        has_unpacking = any(isinstance(node, ast.Starred) for node in call.args) or not all(
            keyword.arg for keyword in call.keywords
        )
        if function is UNKNOWN or has_unpacking or not callable(function):
            return UNKNOWN
        try:
            signature = inspect.signature(function)
        except ValueError:
            return UNKNOWN
        arguments = signature.bind(*call.args, **{keyword.arg: keyword.value for keyword in call.keywords}).arguments
        frame = getattr(function, "__self__", None)
        if not isinstance(frame, pd.DataFrame) or arguments.keys() & {"axis", "errors", "inplace"}:
            return UNKNOWN
        if labels := arguments.get(_COLUMN_PARAMETERS.get(function.__name__, "")):
            self._get_item(frame, labels)
        return frame if function.__name__ in _ROW_METHODS else UNKNOWN
