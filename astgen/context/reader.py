"""Reads a context from a mapping of names to live objects or to JSON values."""

import json
import keyword
import reprlib
import unicodedata
from collections.abc import Mapping
from typing import Any

from astgen.context.descriptions import TYPE_KEY, parse_description
from astgen.context.limits import MAX_COLUMNS, MAX_KEYS, MAX_NAMES, check_count
from astgen.context.objects import describe_object
from astgen.context.records import Context, Symbol
from astgen.errors import RequestError

type ContextSource = Context | Mapping[str, Any]


def read_context(source: ContextSource) -> Context:
    """Reads the names, types, columns, keys and signatures of a namespace.

    Reading evaluates no property, consumes no iterator and mutates nothing. The result has no reference to the objects.

    Args:
        source: Maps each name to a live object, or to a description: a dict with the key `$type`. Keys that are not
            identifiers are skipped, since no code can read them. A `Context` is returned as it is.

    Returns:
        The context, which can be passed as `context=` to any number of requests.

    Raises:
        RequestError: `source` is not a mapping, exceeds a limit, or has an invalid description.
    """
    if isinstance(source, Context):
        return source
    if not isinstance(source, Mapping):
        raise RequestError(f"the context must map names to values, but its type is {type(source).__name__}")
    check_count(len(source), MAX_NAMES, "names")
    items = list(dict.items(source) if isinstance(source, dict) else source.items())
    max_keys = choose_max_keys(len(items))
    symbols, column_count, key_count = {}, 0, 0
    for name, value in items:
        if is_variable_name(name):
            symbols[name] = symbol = _read_symbol(name, value, max_keys)
            column_count, key_count = column_count + len(symbol.columns or ()), key_count + len(symbol.keys)
            check_count(column_count, MAX_COLUMNS, "or more columns")
            check_count(key_count, MAX_COLUMNS, "or more keys")
    return Context(symbols)


def read_json_context(value: object) -> Context:
    """Like `read_context`, for a JSON object or its text. A key that is not an identifier raises RequestError."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise RequestError(f"the context is not valid JSON: {error}") from None
    if not isinstance(value, Mapping):
        raise RequestError(f"the context must be a JSON object that maps names to values, not {reprlib.repr(value)}")
    for name in value:
        if not is_variable_name(name):
            raise RequestError(f"the context has the name {reprlib.repr(name)}, which is not a Python identifier")
    return read_context(value)


def is_variable_name(name: object) -> bool:
    """Whether source code can refer to `name`. The parser normalizes identifiers to NFKC."""
    return (
        type(name) is str
        and name.isidentifier()
        and not keyword.iskeyword(name)
        and unicodedata.is_normalized("NFKC", name)
    )


def choose_max_keys(name_count: int) -> int:
    """The number of keys to sample from each dict, so that all samples together are within the limit."""
    return min(MAX_KEYS, MAX_COLUMNS // max(name_count, 1))


def _read_symbol(name: str, value: object, max_keys: int) -> Symbol:
    try:
        if type(value) is Symbol:
            return value
        if type(value) is dict and TYPE_KEY in value:
            return parse_description(value)
        return describe_object(value, 0 if name.startswith("__") else max_keys)
    except RequestError as error:
        raise RequestError(f"context[{reprlib.repr(name)}]: {error}") from None
