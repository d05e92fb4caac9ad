"""The imports that a snippet needs. A module is proposed only for one of its members, and is never imported here."""

import re
from collections import defaultdict
from collections.abc import Container
from typing import Any, NamedTuple

from astgen.grammar import Tree
from astgen.languages.python.members import find_member, parse_signature
from astgen.languages.python.module_index import MODULES
from astgen.languages.python.parameters import NAMED_PARAMETERS, TYPE_PARAMETERS

ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
# Names that are imported from a module when they are called.
CALLABLE_MODULES = {
    **dict.fromkeys(("Counter", "OrderedDict", "defaultdict", "deque", "namedtuple"), "collections"),
    **dict.fromkeys(("attrgetter", "itemgetter"), "operator"),
    "timedelta": "datetime",
    "Decimal": "decimal",
    "Fraction": "fractions",
    "reduce": "functools",
    "Path": "pathlib",
}
_CLASS_METHOD_MODULES = {
    **{
        f"datetime.{method}": "datetime"
        for method in ("now", "today", "utcnow", "strptime", "fromtimestamp", "fromisoformat", "combine")
    },
    **dict.fromkeys(("Path.cwd", "Path.home"), "pathlib"),
    "OrderedDict.fromkeys": "collections",
}
_IMPORTABLE_NAMES = frozenset((*ALIASES, *CALLABLE_MODULES, *(name.partition(".")[0] for name in MODULES)))
_BUILTIN_METHODS = frozenset(name for cls in (str, bytes, int, float, list, dict, set) for name in dir(cls))
# `requests.get(x)` is also a dictionary lookup, so its argument decides.
_URL_PATTERN = r"(?i)://|www\.|\.(com|org|net)\b|url|uri|link|href|endpoint|address|site|page|host|api"

# Constructors whose only primitive fields are names that they bind. Imports are handled separately.
_BINDING_CONSTRUCTORS = frozenset(
    (
        *NAMED_PARAMETERS,
        *TYPE_PARAMETERS,
        *("FunctionDef", "AsyncFunctionDef", "ClassDef", "TypeAlias", "ExceptHandler", "NamedExpr", "Global"),
        *("Nonlocal", "ParenthesizedAnnAssign", "Capture", "MatchAs", "MatchStar", "MatchMapping"),
    )
)
_REFERENCE_CONSTRUCTORS = frozenset(("Name", "NameTarget", "Member", "MatchClass"))


class _Reference(NamedTuple):
    dotted_name: str
    call: Tree | None  # the Call of which it is the function


class _NameUsage(NamedTuple):
    bound_names: set[str]
    references: defaultdict[str, list[_Reference]]  # by importable name


def find_required_imports(tree: Tree, defined_names: Container[str] = ()) -> list[str]:
    """The sorted import statements for the names that `tree` uses as modules or library callables, if not defined."""
    if not _has_importable_name(tree):
        return []
    usage = _collect_usage(tree)
    statements: set[str] = set()
    for name, references in usage.references.items():
        imports = {reference: _find_import(reference) for reference in references}
        is_variable = any(not statement and _is_value_use(reference) for reference, statement in imports.items())
        if name not in usage.bound_names and name not in defined_names and not is_variable:
            statements.update(filter(None, imports.values()))
    return sorted(statements)


def _has_importable_name(tree: Tree) -> bool:
    """A quick filter, since most snippets need no import."""
    pending: list[Any] = [tree]
    for value in pending:
        if type(value) is Tree:
            pending += value.children
        elif type(value) is tuple:
            pending += value
        elif value and value.partition(".")[0] in _IMPORTABLE_NAMES:
            return True
    return False


def _collect_usage(tree: Tree) -> _NameUsage:
    usage = _NameUsage(set(), defaultdict(list))
    pending: list[tuple[Any, Tree | None]] = [(tree, None)]
    for node, call in pending:
        items = node.items()
        if node.constructor in _REFERENCE_CONSTRUCTORS:
            dotted_name, *_ = items
            name = dotted_name.partition(".")[0]
            if node.constructor == "NameTarget" and name == dotted_name:
                usage.bound_names.add(name)
            elif name in _IMPORTABLE_NAMES:
                usage.references[name].append(_Reference(dotted_name, call))
        elif node.constructor in ("alias", "module_alias"):
            imported_name, alias = node.children
            usage.bound_names.add(alias or imported_name.partition(".")[0])
        elif node.constructor in _BINDING_CONSTRUCTORS:
            usage.bound_names.update(item for item in items if isinstance(item, str))
        elif node.constructor == "Call":
            function, *items = items
            pending.append((function, node))
        pending += [(item, None) for item in items if isinstance(item, Tree)]
    return usage


def _is_value_use(reference: _Reference) -> bool:
    """Whether a reference that is not a module's member shows that its first name is a variable."""
    name, *attributes = reference.dotted_name.split(".")
    return name not in CALLABLE_MODULES and (not attributes or attributes[0] in _BUILTIN_METHODS)


def _find_import(reference: _Reference) -> str | None:
    """`string.digits` needs the module, while `string.upper()` is a method call on a variable."""
    name, *attributes = reference.dotted_name.split(".")
    if not attributes:
        module = CALLABLE_MODULES.get(name)
        return f"from {module} import {name}" if module and reference.call else None
    if module := _CLASS_METHOD_MODULES.get(f"{name}.{attributes[0]}"):
        return f"from {module} import {name}"
    module = ALIASES.get(name, name)
    while attributes and module not in MODULES:  # a submodule, such as urllib.parse
        module += f".{attributes.pop(0)}"
    if not attributes or not _is_public_member(module, attributes[0]):
        return None
    if reference.call and len(attributes) == 1 and not _accepts_arguments(module, attributes[0], reference.call):
        return None
    return f"import {module} as {name}" if name in ALIASES else f"import {module}"


def _is_public_member(module: str, name: str) -> bool:
    member = find_member(module, name)
    is_public = not name.startswith("_") or name == "__version__"
    return is_public and member is not None and member.kind not in ("foreign", "unloaded")


def _accepts_arguments(module: str, name: str, call: Any) -> bool:
    """Whether `call` fits the module's function: `socket.close()` and `copy.replace(a, b)` are method calls."""
    member = find_member(module, name)
    assert member is not None
    _function, arguments, keywords = call.children
    if member.parameters is None or not member.is_method_name:
        return True
    if any(item.constructor in ("Starred", "KeywordUnpack") for item in arguments + keywords):
        return True
    if (module, name) == ("requests", "get") and arguments and not keywords:
        return any(re.search(_URL_PATTERN, text) for text in arguments[0].values())
    signature = parse_signature(member.parameters)
    is_too_many = len(arguments) > len(signature.positional) and not signature.has_var_positional
    return (
        len(arguments) + len(keywords) >= len(signature.required.intersection(signature.positional)) and not is_too_many
    )
