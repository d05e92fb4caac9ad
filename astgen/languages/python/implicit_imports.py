"""The names that code may use under a context without defining them, because `list_imports` supplies them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from astgen.languages.python.imports import ALIASES, CALLABLE_MODULES
from astgen.languages.python.module_index import AMBIGUOUS_MODULES, MODULES
from astgen.languages.python.values import Value, create_module, find_module_member, list_packages

# A context shows that these names are not variables, which the code alone does not.
_MEMBER_MODULES = {
    **CALLABLE_MODULES,
    **dict.fromkeys(("BytesIO", "StringIO"), "io"),
    **dict.fromkeys(("combinations", "islice", "permutations", "zip_longest"), "itertools"),
    "ChainMap": "collections",
    "deepcopy": "copy",
    "lru_cache": "functools",
}
VARIABLE_LIKE_MODULES = frozenset(AMBIGUOUS_MODULES.split())


class ImplicitImport(NamedTuple):
    statement: str  # empty if the name is defined by the code base of the training pairs
    value: Value  # of the name that the statement binds
    is_submodule: bool = False


@cache
def list_importable_names() -> frozenset[str]:
    return frozenset((*ALIASES, *_MEMBER_MODULES, *(name.partition(".")[0] for name in MODULES)))


def find_implicit_import(name: str, attributes: Sequence[str], earlier_value: Value | None) -> ImplicitImport | None:
    """The import that defines `name`, given the `attributes` that follow it and its value in an earlier import."""
    if name not in list_importable_names():
        return None
    if name in ALIASES:
        return ImplicitImport(f"import {ALIASES[name]} as {name}", create_module(ALIASES[name]))
    module = _MEMBER_MODULES.get(name)
    if name == "datetime":  # both a module and its class, but only one of them in a snippet
        is_module = bool(attributes and find_module_member(name, attributes[0]))
        module = None if (earlier_value.kind == "module" if earlier_value else is_module) else name
    if module:
        value = find_module_member(module, name)
        assert value is not None
        return ImplicitImport(f"from {module} import {name}", value)
    if not attributes and name in VARIABLE_LIKE_MODULES:
        return None  # `len(string)` reads a variable
    module = name
    for attribute in attributes:
        if module in list_packages():
            module += f".{attribute}"
    return ImplicitImport(f"import {module}", create_module(name), module != name) if module in MODULES else None
