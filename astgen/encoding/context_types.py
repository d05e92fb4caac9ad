"""The classes of types that the network distinguishes, and the words with which a request names them."""

import re
from functools import lru_cache

# Each class with the pattern of its type names. Saved weights depend on the order.
_PATTERNS = {
    "unknown": "",
    "int": r"int|numpy\.u?int\d*",
    "float": r"float|complex|numpy\.float\d*|decimal\.Decimal|fractions\.Fraction",
    "bool": r"bool|numpy\.bool_?",
    "str": r"str|numpy\.str_",
    "bytes": r"bytes|bytearray",
    "list": r"list|range|collections\.deque",
    "tuple": "tuple",
    "set": "set|frozenset",
    "dict": r"dict|collections\.(?:defaultdict|OrderedDict|Counter|ChainMap)",
    "frame": r"pandas\.DataFrame",
    "series": r"pandas\.Series",
    "array": r"numpy\.ndarray",
    "datetime": r"datetime|datetime\.date(?:time)?|pandas\.Timestamp|numpy\.datetime64",
    "timedelta": r"datetime\.timedelta|pandas\.Timedelta",
    "category": "category",
    "file": "file",
    "path": r"pathlib\.\w*Path",
    "function": "function",
    "class": "class",
    "other": "(?s:.*)",
}
TYPE_CLASSES = tuple(_PATTERNS)

_WORDS = {
    "int": "int integer number",
    "float": "float number",
    "bool": "bool boolean flag",
    "str": "str string text sentence word",
    "bytes": "bytes",
    "list": "list array sequence",
    "tuple": "tuple",
    "set": "set",
    "dict": "dict dictionary dictionaries mapping key",
    "frame": "dataframe frame df table dataset column row",
    "series": "series",
    "array": "array matrix vector ndarray",
    "datetime": "date datetime timestamp",
    "timedelta": "timedelta duration",
    "file": "file",
    "path": "path file directory",
    "function": "function",
    "class": "class",
}
# The singular and plural nouns for each class.
TYPE_WORDS = {
    name: frozenset(word + suffix for word in _WORDS.get(name, "").split() for suffix in ("", "s"))
    for name in TYPE_CLASSES
}


@lru_cache(maxsize=1_000)
def classify_type(type_name: str) -> str:
    """The item of TYPE_CLASSES for a `Symbol.type` or a `DtypeKind`."""
    return next(name for name, pattern in _PATTERNS.items() if re.fullmatch(pattern, type_name))
