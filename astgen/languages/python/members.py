"""Reads the index of known modules and types. An entry is parsed when it is first used, and no module is imported.

An entry is `name(parameters):kind=target!`, where everything after `name` is optional. `parameters` is a parameter list
without default values. `!` marks a module's function whose name is also that of a common method. The kinds are:

| kind        | the member is                                             |
|-------------|-----------------------------------------------------------|
| module      | the indexed module `target`                               |
| class       | the indexed type `target`                                 |
| classmethod | a method with the same signature on the class             |
| foreign     | an unrelated module that this module imports              |
| unloaded    | a submodule, which is an attribute only once it is loaded |
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from astgen.languages.python.module_index import MODULES, TYPES
lazy from astgen.context.records import Signature

_ENTRY = r"(\w+)(?:\((.*)\))?(?::(\w+)(?:=([\w.]+))?)?(!)?"


class Member(NamedTuple):
    parameters: str | None
    kind: str
    target: str
    is_method_name: bool


@cache
def load_entries(namespace: str) -> Mapping[str, str]:
    """The unparsed entries of the indexed module or type `namespace`, by member name."""
    text = MODULES.get(namespace) or TYPES[namespace]
    return {entry.partition("(")[0].partition(":")[0]: entry for entry in text.split()}


def find_member(namespace: str, name: str) -> Member | None:
    entry = load_entries(namespace).get(name)
    return _parse_entry(entry) if entry else None


@cache
def _parse_entry(entry: str) -> Member:
    match = re.fullmatch(_ENTRY, entry)
    assert match is not None
    _name, parameters, kind, target, marker = match.groups()
    return Member(parameters, kind or "", target or "", bool(marker))


@cache
def parse_signature(parameters: str) -> Signature:
    """The signature for a parameter list of the index, such as `a,/,b=,*args,c=,**`."""
    positional: list[str] = []
    keyword_only: list[str] = []
    names, positional_only_count = positional, 0
    parts = parameters.split(",") if parameters else []
    for part in parts:
        if part == "/":
            positional_only_count = len(positional)
        elif part.startswith("*"):
            names = keyword_only
        else:
            names.append(part.removesuffix("="))
    required = frozenset(filter(str.isidentifier, parts))
    return Signature(
        tuple(positional), positional_only_count, tuple(keyword_only), required, "*args" in parts, "**" in parts
    )
