"""Reads an interactive namespace of any size as a context."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from astgen.context.limits import MAX_COLUMNS, MAX_NAMES
from astgen.context.objects import describe_object
from astgen.context.reader import choose_max_keys, is_variable_name
from astgen.context.records import Context, Symbol
from astgen.encoding.name_matching import fold_name
from astgen.errors import RequestError

_IPYTHON_NAME = re.compile(r"_{1,3}|_i{1,3}|_i?\d+|_[iod]h|_exit_code|__\w+__")  # history caches and module metadata


class NamespaceContext(NamedTuple):
    context: Context
    notes: list[str]  # what was left out to stay within the limits


def read_namespace(namespace: Mapping[str, object], hidden: Mapping[str, object], request: str) -> NamespaceContext:
    """Describes the user's names. Past a limit, those that `request` mentions and the newest take precedence.

    Args:
        namespace: The shell's `user_ns`.
        hidden: The shell's `user_ns_hidden`. A name in it counts as the user's once it has another value.
        request: The text of the request.
    """
    values = {
        name: value
        for name, value in list(namespace.items())
        if is_variable_name(name)
        and not _IPYTHON_NAME.fullmatch(name)
        and not (name in hidden and hidden[name] is value)
    }
    words, notes = set(map(fold_name, re.findall(r"\w+", request))), []
    names = sorted(values, key=lambda name: fold_name(name) in words)[::-1][:MAX_NAMES]
    if len(names) < len(values):
        notes.append(f"of {len(values):,} names, only the {len(names):,} mentioned or newest ones were read")
    symbols, column_budget, max_keys = {}, MAX_COLUMNS, choose_max_keys(len(names))
    wide_names = []
    for name in names:
        try:
            symbol = describe_object(values[name], max_keys, column_budget)
        except RequestError:
            symbol = Symbol("pandas.DataFrame")
            wide_names.append(name)
        symbols[name] = symbol
        column_budget -= len(symbol.columns or ())
    if wide_names:
        shown_names = ", ".join(wide_names[:3]) + (" and others" if wide_names[3:] else "")
        notes.append(f"the columns of {shown_names} were not read; the limit is {MAX_COLUMNS:,} in all")
    return NamespaceContext(Context({name: symbols[name] for name in values if name in symbols}), notes)
