"""Lists the names that a module's or a class's source binds."""

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from astgen.context.api_files import ModuleFile
from astgen.errors import DataError

type Function = ast.FunctionDef | ast.AsyncFunctionDef


class Reference(NamedTuple):
    """An imported name."""

    qualified_name: str


# An expression is an assigned value. None is a value about which nothing is known.
type Binding = ast.ClassDef | Function | ast.expr | Reference | None


class SourceModule(NamedTuple):
    file: ModuleFile
    bindings: Mapping[str, Binding]
    star_imports: list[str]
    declared_exports: list[str] | None  # `__all__`, if it is a literal
    assigned_attributes: Mapping[str, set[str]]  # by the name of the object, which is empty if it is an expression
    has_unknown_members: bool


def read_module(file: ModuleFile) -> SourceModule:
    """Raises DataError if the file cannot be read or parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.path.read_bytes() if file.path else "", str(file.path))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise DataError(f"cannot read {file.path}: {error}; `api_exclude={file.name!r}` leaves it out") from None
    package = file.name if file.is_package else file.name.rpartition(".")[0]
    bindings = collect_bindings(tree.body, package)
    statements = list(_walk_block(tree.body))
    star_imports = [
        _resolve_import(node, package)
        for node in statements
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
    ]
    is_dynamic = "__getattr__" in bindings or any(
        isinstance(node, ast.Name) and node.id in ("globals", "exec") for node in ast.walk(tree)
    )
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            bindings |= dict.fromkeys(node.names)
    return SourceModule(
        file,
        bindings,
        star_imports,
        _read_declared_exports(statements),
        collect_assigned_attributes(tree),
        has_unknown_members=is_dynamic or not (file.path or file.is_package),
    )


def collect_bindings(body: list[ast.stmt], package: str = "") -> dict[str, Binding]:
    """The last binding of each name in `body`. A name that a branch rebinds has an unknown value."""
    bindings: dict[str, Binding] = {}
    for statement in body:
        for node in _walk_block([statement]):
            for name, binding in _list_bindings(node, package):
                is_ambiguous = node is not statement and bindings.get(name, binding) != binding
                bindings[name] = None if is_ambiguous else binding
        if isinstance(statement, ast.Delete):
            for target in statement.targets:
                bindings.pop(get_dotted_name(target), None)
    return bindings


def collect_assigned_attributes(tree: ast.AST) -> dict[str, set[str]]:
    attributes: dict[str, set[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            attributes.setdefault(get_dotted_name(node.value), set()).add(node.attr)
    return attributes


def get_dotted_name(node: ast.AST) -> str:
    """The text of `node` if it is a name or a chain of attributes of a name, and otherwise the empty string."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(attributes)]) if isinstance(node, ast.Name) else ""


def _walk_block(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The statements that run in the scope of `nodes` when the module is imported, in order."""
    for node in nodes:
        match node:
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
                yield from _walk_block(node.orelse)
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                yield node
            case ast.stmt() | ast.excepthandler() | ast.match_case():
                yield node
                yield from _walk_block(ast.iter_child_nodes(node))


def _list_bindings(node: ast.AST, package: str) -> list[tuple[str, Binding]]:
    match node:
        case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
            return [(node.name, node)]
        case ast.Import(names=aliases):
            targets = ((alias, alias.name if alias.asname else alias.name.partition(".")[0]) for alias in aliases)
            return [(alias.asname or target, Reference(target)) for alias, target in targets]
        case ast.ImportFrom(names=aliases) if aliases[0].name != "*":
            module = _resolve_import(node, package)
            return [(alias.asname or alias.name, Reference(f"{module}.{alias.name}")) for alias in aliases]
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value) | ast.AnnAssign(target=ast.Name(id=name), value=value)
        ):
            return [(name, value)]
        case ast.Assign(targets=assigned):
            pass
        case ast.For(target=target) | ast.TypeAlias(name=target):
            assigned = [target]
        case ast.With(items=items):
            assigned = [item.optional_vars for item in items if item.optional_vars]
        case _:
            return []
    nodes = (*ast.walk(target) for target in assigned)
    return [(item.id, None) for item in nodes if isinstance(item, ast.Name) and isinstance(item.ctx, ast.Store)]


def _resolve_import(node: ast.ImportFrom, package: str) -> str:
    parts = package.split(".")
    parents = parts[: max(len(parts) - node.level + 1, 0)] if node.level else []
    return ".".join(filter(None, [*parents, node.module]))


def _read_declared_exports(statements: Iterable[ast.AST]) -> list[str] | None:
    exports: list[str] | None = None
    for node in statements:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id="__all__")], value=value)
                | ast.AnnAssign(target=ast.Name(id="__all__"), value=value)
                | ast.AugAssign(target=ast.Name(id="__all__"), value=value)
            ):
                if not isinstance(value, ast.List | ast.Tuple):
                    return None
                names = [item.value for item in value.elts if isinstance(item, ast.Constant)]
                if len(names) < len(value.elts):
                    return None
                exports = [*(exports or ()), *map(str, names)]
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id="__all__")))):
                return None
    return exports
