"""Derives the signatures of a library's functions and constructors from their definitions."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from astgen.context.api_names import NameResolver
from astgen.context.api_source import Function, get_dotted_name
from astgen.context.records import Signature
from astgen.context.signatures import bind_first_parameter, convert_arguments

STATIC_DECORATORS = frozenset(("builtins.staticmethod", "builtins.classmethod"))
# Decorators that keep the signature of a function, or the constructor and the members of a class.
TRANSPARENT_DECORATORS = STATIC_DECORATORS | {
    *("abc.abstractmethod", "contextlib.asynccontextmanager", "contextlib.contextmanager", "enum.unique"),
    *("functools.cache", "functools.lru_cache", "functools.total_ordering", "warnings.deprecated"),
    *("typing.final", "typing.override", "typing.runtime_checkable"),
}


def list_decorators(resolver: NameResolver, module_name: str, node: Function | ast.ClassDef) -> set[str]:
    expressions = (item.func if isinstance(item, ast.Call) else item for item in node.decorator_list)
    return {resolver.resolve_expression(module_name, expression) for expression in expressions}


def read_function_signature(function: Function, decorators: set[str]) -> Signature | None:
    """None if one of `decorators` may change the signature."""
    return convert_arguments(function.args) if decorators <= TRANSPARENT_DECORATORS else None


def forward_keywords(
    signature: Signature | None, function: Function, callee_names: Iterable[str], callee: Signature | None
) -> Signature | None:
    """Replaces the `**kwargs` of `function` by the keywords of `callee`, if it only passes them on to that.

    Args:
        signature: Of `function`, without `self`.
        function: A constructor.
        callee_names: How `function` may refer to the other constructor: `super().__init__`, or an unbound function.
        callee: The signature of that constructor, without `self`.
    """
    if signature is None or callee is None or function.args.kwarg is None:
        return signature
    variable, nodes = function.args.kwarg.arg, list(ast.walk(function))
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == variable]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if [keyword.value for keyword in call.keywords if not keyword.arg] != uses or len(uses) != 1:
            continue
        if ast.unparse(call.func) not in callee_names or any(isinstance(item, ast.Starred) for item in call.args):
            break
        passed_count = len(call.args) - bool(get_dotted_name(call.func))  # an unbound function also receives `self`
        used_names = {*signature.positional, *signature.keyword_only, *(keyword.arg for keyword in call.keywords)}
        names = (*callee.positional[max(passed_count, callee.positional_only_count) :], *callee.keyword_only)
        keywords = [name for name in names if name not in used_names]
        return replace(
            signature,
            keyword_only=(*signature.keyword_only, *keywords),
            required=signature.required | callee.required.intersection(keywords),
            has_var_keyword=callee.has_var_keyword,
        )
    return signature


def apply_metaclass(metaclass: ast.ClassDef, signature: Signature | None) -> Signature | None:
    """The signature of a constructor after `metaclass` has replaced it with `cls.__init__ = function`, if it does."""
    nodes = list(ast.walk(metaclass))
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    if "__call__" in functions or "__new__" in functions or "setattr" in map(get_dotted_name, nodes):
        return None
    assignments = [
        (get_dotted_name(target), get_dotted_name(node.value))
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
    ]
    match [value for target, value in assignments if target.endswith(".__init__")]:
        case []:
            return signature
        case [name] if name in functions and not functions[name].decorator_list:
            original_names = [target for target, value in assignments if value.endswith(".__init__")]
            replacement = bind_first_parameter(convert_arguments(functions[name].args))
            return forward_keywords(replacement, functions[name], original_names, signature)
    return None


def read_record_fields(node: ast.ClassDef) -> dict[str, ast.AnnAssign]:
    """The annotated names of a dataclass or a named tuple, except class variables."""
    return {
        item.target.id: item
        for item in node.body
        if isinstance(item, ast.AnnAssign)
        and isinstance(item.target, ast.Name)
        and "ClassVar" not in ast.unparse(item.annotation)
    }


def build_record_signature(classes: Iterable[ast.ClassDef]) -> Signature | None:
    """The generated constructor of a dataclass or a named tuple. `classes` ends with it, after its record bases."""
    names: dict[str, None] = {}
    keyword_only: set[str] = set()
    optional: set[str] = set()
    for node in classes:
        options = {key: value for item in node.decorator_list for key, value in _read_options(item).items()}
        if not options.get("init", True):
            return None
        is_keyword_only = options.get("kw_only", False)
        for name, item in read_record_fields(node).items():
            if get_dotted_name(item.annotation).endswith("KW_ONLY"):
                is_keyword_only = True
                continue
            is_field = isinstance(item.value, ast.Call) and get_dotted_name(item.value.func).split(".")[-1] == "field"
            options = _read_options(item.value) if is_field else {}
            has_default = "default" in options or "default_factory" in options if is_field else item.value is not None
            names[name] = None
            if not options.get("init", True):
                del names[name]
            keyword_only.discard(name)
            if options.get("kw_only", is_keyword_only):
                keyword_only.add(name)
            if has_default:
                optional.add(name)
    return Signature(
        positional=tuple(name for name in names if name not in keyword_only),
        keyword_only=tuple(name for name in names if name in keyword_only),
        required=frozenset(names.keys() - optional),
    )


def _read_options(node: ast.expr | None) -> dict[str | None, bool]:
    """The keyword arguments of a call, with the truth value of each constant."""
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return {item.arg: isinstance(item.value, ast.Constant) and bool(item.value.value) for item in keywords}
