"""Variants of Python pairs that people wrote, with renamed variables and an inferred context."""

import ast
import re
from random import Random

from astgen.augmentation.idiom_names import (
    build_context,
    sample_name,
    sample_numbered_name,
    sample_quote,
    sample_symbol,
)
from astgen.augmentation.idiom_noise import add_wording_noise
from astgen.augmentation.idiom_symbols import find_free_names, is_module_name
from astgen.context.records import Context, ContextualRequest, Symbol
from astgen.errors import IllegalActionError
from astgen.languages import language

# By the noun before a name: its slot kind, and the type whose attributes the code must be limited to.
_NOUN_KINDS: dict[str, tuple[str, type | None]] = {
    "list": ("list", list),
    "lists": ("list", list),
    "string": ("text", str),
    "dict": ("dict", dict),
    "dictionary": ("dict", dict),
    "tuple": ("tuple", tuple),
    "set": ("set", set),
    "array": ("array", None),
    "dataframe": ("frame", None),
    "frame": ("frame", None),
    "series": ("series", None),
}


def _infer_kind(name: str, text: str, tree: ast.AST) -> str:
    """Returns the slot kind that the noun before `name` states, or `object` if there is none or the code disagrees."""
    match = re.search(rf"(\w+)(?: of \w+)? [`'\"]{name}[`'\"]", text)
    kind, value_type = _NOUN_KINDS.get(match[1].lower() if match else "", ("object", None))
    attributes = [
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == name
    ]
    return kind if value_type is None or all(hasattr(value_type, attribute) for attribute in attributes) else "object"


def _is_legal(code: str, context: Context) -> bool:
    """Returns whether the constraints allow `code` in `context`. They reject the removed APIs of Python 2."""
    python = language("python")
    state = python.start_state(context)
    try:
        for action in python.actions(python.parse(code)):
            state = python.system.apply(state, action)
    except IllegalActionError:
        return False
    return True


def generate_variants(text: str, code: str, count: int, rng: Random) -> list[tuple[str | ContextualRequest, str]]:
    """Returns `count` pairs with new names for the variables that `text` quotes.

    Returns no pairs if `code` is not valid in current Python, or reads a variable that `text` does not quote. The model
    could only guess such a name.
    """
    if not language("python").is_well_formed(code):
        return []
    tree = ast.parse(code)
    quoted_names = set(re.findall(r"[`'\"](\w+)[`'\"]", text))
    variables = [name for name in find_free_names(tree) if name in quoted_names or not is_module_name(name)]
    strings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    if any(name not in quoted_names or name in strings for name in variables):
        return []
    kinds = {name: _infer_kind(name, text, tree) for name in variables}
    symbols = {name: Symbol(sample_symbol(kind, rng).type) for name, kind in kinds.items()}
    if not _is_legal(code, Context(symbols)):
        return []
    return [_rename_variables(text, code, kinds, rng) for _ in range(count)]


def _rename_variables(text: str, code: str, kinds: dict[str, str], rng: Random) -> tuple[str | ContextualRequest, str]:
    tree = ast.parse(code)
    used_names, new_names = set(re.findall(r"\w+", f"{text} {code}")), {}
    sample = sample_numbered_name if rng.random() < 0.25 else sample_name
    for name, kind in kinds.items():
        new_names[name] = sample(kind, rng, used_names)
        used_names.add(new_names[name])
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = new_names.get(node.id, node.id)
    # Names in backticks are safe from the noise, and get their final quotes after it.
    text = re.sub(r"[`'\"](\w+)[`'\"]", lambda match: f"`{match[1]}`" if match[1] in kinds else match[0], text.strip())
    text, quote = add_wording_noise((text[:1].lower() + text[1:]).rstrip(".?"), rng), sample_quote(rng)
    text = re.sub(
        r"`(\w+)`", lambda match: quote + new_names[match[1]] + quote if match[1] in kinds else match[0], text
    )
    code = ast.unparse(tree)
    if rng.random() < 0.4 or {"frame", "series", "array"} & set(kinds.values()):  # their columns and dtypes are unknown
        return text, code
    symbols = {new_names[name]: Symbol(sample_symbol(kind, rng).type) for name, kind in kinds.items()}
    return ContextualRequest(text, build_context(symbols, rng, excluded_names=used_names)), code
