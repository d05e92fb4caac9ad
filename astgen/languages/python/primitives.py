"""The text that each of Python's primitive types admits."""

import keyword
import re
import unicodedata
from functools import lru_cache

from astgen.transition import Primitive

_DIGITS = r"[0-9](_?[0-9])*"
# The interpreter's limit on decimal digits can be set as low as 640.
_INTEGER = r"0|[1-9](_?[0-9]){0,639}|0[xX](_?[0-9a-fA-F])+|0[oO](_?[0-7])+|0[bB](_?[01])+"
_DECIMAL = rf"[0-9]{{1,640}}|({_DIGITS}\.({_DIGITS})?|\.{_DIGITS})([eE][-+]?{_DIGITS})?|{_DIGITS}[eE][-+]?{_DIGITS}"
# Each attribute of a dotted name is a level of the compiler's recursion.
_MAX_ATTRIBUTES = 100


def is_identifier(text: str) -> bool:
    # The interpreter normalizes names, which could make two of them equal or produce a keyword.
    return text.isidentifier() and not keyword.iskeyword(text) and unicodedata.is_normalized("NFKC", text)


@lru_cache(maxsize=4096)
def is_dotted(text: str) -> bool:
    return text.count(".") <= _MAX_ATTRIBUTES and all(map(is_identifier, text.split(".")))


def _is_module_path(text: str) -> bool:
    name = text.lstrip(".")
    return is_dotted(name) if name else bool(text)


def _is_name_piece(text: str) -> bool:
    return f"_{text}".isidentifier()


def _is_dotted_piece(text: str) -> bool:
    return _is_name_piece(text.replace(".", ""))


def _is_bytes(text: str) -> bool:
    return max(text, default="") <= "\xff"


_EXAMPLE_NAMES = ("x", "y", "z", "f", "data", "item", "_", "match", "type", "größe", "__debug__", "annotations")
_EXAMPLE_TEXTS = ("", "a", "two words", "it's", 'a "quote"', "{}", "\\", "\n", ">10", "é")

PRIMITIVES = {
    "identifier": Primitive(_EXAMPLE_NAMES, is_identifier, _is_name_piece),
    "dotted": Primitive((*_EXAMPLE_NAMES, "os.path", "self.x", "a.b.c"), is_dotted, _is_dotted_piece),
    "module_path": Primitive(("os", "os.path", ".", "..models", "__future__"), _is_module_path, _is_dotted_piece),
    "integer": Primitive(
        ("1", "0", "2", "42", "0xff"), re.compile(_INTEGER).fullmatch, re.compile(r"[0-9a-fA-FxXoO_]+").fullmatch
    ),
    "decimal": Primitive(
        ("1.0", "0.5", "2", "1e999"), re.compile(_DECIMAL).fullmatch, re.compile(r"[-+0-9.eE_]+").fullmatch
    ),
    "string": Primitive(_EXAMPLE_TEXTS),
    "bytes": Primitive(_EXAMPLE_TEXTS, _is_bytes, _is_bytes),
}
