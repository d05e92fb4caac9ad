"""Fits an API to the training pairs, which show what code defines and reads outside the library."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from astgen.context.api_records import Api
from astgen.context.records import Context, Symbol
from astgen.context.signatures import bind_first_parameter, format_signature
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.python import Python
from astgen.languages.python.environment import UndefinedNameError
from astgen.languages.python.implicit_imports import list_importable_names
from astgen.languages.python.library import Library
from astgen.languages.python.members import load_entries
from astgen.languages.python.signatures import read_parameters

_MAX_UNDEFINED_NAMES = 50  # that are collected from one pair

type Pair = tuple[Tree, Context | None]


class FittedApi(NamedTuple):
    language: Python
    assumed_names: list[str]  # the project names that the pairs use and do not define
    violations: dict[int, str]  # by the index of a pair: why the model cannot generate its code


def fit_api(language: Python, api: Api, pairs: Sequence[Pair]) -> FittedApi:
    """Returns `language` with `api`, extended by what `pairs` show.

    The pairs are a sample of one code base if one of them uses a class or a function that another defines. Then the
    names that they define become project names. So do those that they only use, unless they pass them arguments, which
    no signature could check. Otherwise the pairs are independent, and code may read free variables if a pair does.
    """
    strict_language = language.with_api(replace(api, allows_free_variables=False))
    trees = [tree for tree, context in pairs if context is None]
    known_names = {*Library(api).names, *load_entries("builtins"), *list_importable_names()}
    undefined_names = {*_list_undefined_names(strict_language, tree) for tree in trees}
    definitions = {name: text for name, text in _collect_definitions(trees).items() if name not in known_names}
    calls = [node.children for tree in trees for node in tree.nodes() if node.constructor == "Call"]
    callee_names = {_get_name(callee) for callee, _arguments, _keywords in calls}
    assumed_names: list[str] = []
    if api.project_names or undefined_names.intersection(definitions):
        unchecked_names = {_get_name(callee) for callee, arguments, keywords in calls if arguments or keywords}
        assumed_names = sorted(undefined_names.difference(definitions, known_names, unchecked_names))
        assumed_signatures = {name: "()" if name in callee_names else None for name in assumed_names}
        project_names = {**api.project_names, **definitions, **assumed_signatures}
        api = replace(api, project_names=dict(sorted(project_names.items())), allows_free_variables=False)
    elif undefined_names - callee_names or not trees:
        api = replace(api, allows_free_variables=True)
    language = language.with_api(api)
    return FittedApi(language, assumed_names, _find_violations(language, pairs))


def _get_name(node: Any) -> str:
    return str(node.children[0]) if node.constructor == "Name" else ""


def _find_violations(language: Python, pairs: Iterable[Pair]) -> dict[int, str]:
    """The reason for each pair that `language` cannot generate, by its index."""
    violations = {}
    for index, (tree, context) in enumerate(pairs):
        try:
            language.run_derivation(tree, context)
        except CodeError as error:
            violations[index] = str(error)
    return violations


def _list_undefined_names(language: Python, tree: Tree) -> list[str]:
    """The undefined names that `tree` reads and never assigns, up to its first other violation."""
    names: list[str] = []
    while len(names) < _MAX_UNDEFINED_NAMES:
        try:
            language.run_derivation(tree, Context(dict.fromkeys(names, Symbol())))
        except UndefinedNameError as error:
            if error.name not in names:
                names.append(error.name)
                continue
        except CodeError:
            pass
        break
    assigned_names = {node.children[0] for node in tree.nodes() if node.constructor == "NameTarget"}
    return [name for name in names if name not in assigned_names]


def _collect_definitions(trees: Iterable[Tree]) -> dict[str, str | None]:
    """The top-level classes and functions, each with its signature if all its definitions have the same."""
    definitions: dict[str, str | None] = {}
    for statement in (*tree.items() for tree in trees):
        node: Any = statement
        definition = node.children[-1] if node.constructor == "Decorated" else node
        if definition.constructor in ("ClassDef", "FunctionDef", "AsyncFunctionDef"):
            name, *_ = definition.children
            signature = _read_signature(node)
            definitions[name] = signature if definitions.get(name, signature) == signature else None
    return definitions


def _read_signature(node: Any) -> str | None:
    if node.constructor == "Decorated":
        return None
    if node.constructor != "ClassDef":
        _name, _type_parameters, parameters, *_ = node.children
        return format_signature(read_parameters(parameters))
    *_, body = node.children
    for item in body:
        match item:
            case Tree("FunctionDef", ("__init__", _, tuple(parameters), *_)):
                return format_signature(bind_first_parameter(read_parameters(parameters)))
    return None
