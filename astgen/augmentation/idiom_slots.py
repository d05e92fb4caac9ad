"""Random literals for an idiom's slots, as they appear in a request and in code."""

import re
from random import Random
from typing import NamedTuple

from astgen.augmentation.idiom_names import format_label, generate_pseudoword, list_known_names, sample_label
from astgen.augmentation.idiom_tables import read_slot_tables, sample_phrase, sample_word, split_words
from astgen.encoding.spellings import NUMBER_WORDS

# The variable kinds that a display can replace, and the types that the slot's sample value must have.
DISPLAY_KINDS = ("text", "number", "list", "numbers", "words", "nested", "pairs", "tuple", "counts")
DISPLAY_TYPES = ("str", "int", "float", "list", "tuple", "dict")
_PHRASE_KINDS = ("str", "sep", "format")  # their literals can contain spaces
# By slot kind: the probability that a request omits the literal's quotes.
_UNQUOTED_PROBABILITIES = {
    "key": 0.3,
    "column": 0.5,
    "path": 0.45,
    "folder": 0.3,
    "ext": 0.6,
    "char": 0.12,
    "format": 0.3,
    "pattern": 0.3,
    "str": 0.08,
}
_COMMON_INTEGERS = (2, 3, 3, 4, 5, 5, 2, 2, 10, 10, 100, 1, 1, 20, 50)
# Without quotes, these values would read as part of the sentence.
_AMBIGUOUS_WORDS = frozenset(["the", "and", "a", "no", "none", "end", "start", "old", "new", "key", "value", "count"])


class Literal(NamedTuple):
    """What replaces a slot in the request, and in the code."""

    text: str
    code: str
    string: str = ""  # the value of a string literal


def select_extensions(code: str, slot: str) -> str:
    """Returns the file extensions that suit the path `slot` of the template `code`, or the empty string for any."""
    if not slot.startswith("path"):
        return ""
    entries: dict[str, str] = read_slot_tables()["extensions"]
    return next((extensions for pattern, extensions in entries.items() if re.search(pattern, code)), "")


def sample_literal(kind: str, rng: Random, is_in_context: bool = False, extensions: str = "") -> Literal:
    """Returns a literal of `kind`. A label that `is_in_context` can be spelled loosely in the request.

    The kind `quantity` is an integer that can be zero or negative, unlike a size or a count. A path ends in one of
    the space-separated `extensions`, unless that is empty.
    """
    if kind == "value":
        kind = rng.choices(["quantity", "str", "float", "constant"], [8, 8, 2, 1])[0]
    if kind == "constant":
        constant = rng.choice(["None", "True", "False"])
        return Literal(constant, constant)
    if kind in ("int", "quantity", "float"):
        return _sample_number(kind, rng)
    return _sample_string(kind, rng, is_in_context, extensions)


def sample_display(kind: str, rng: Random) -> Literal:
    """Returns a literal in place of a variable whose `kind` is one of DISPLAY_KINDS."""
    if kind == "text":
        value = " ".join(_sample_string_value("str", rng) for _ in range(rng.randint(1, 3)))
        return Literal(repr(value), repr(value), value)
    if kind == "number":
        return _sample_number("quantity", rng)
    length = rng.randint(2, 4)
    numbers = [rng.randint(0, 20) for _ in range(length)]
    words = [_sample_string_value(rng.choice(["key", "char"]), rng) for _ in range(length)]
    displays = {
        "list": rng.choice([numbers, words]),
        "numbers": numbers,
        "words": words,
        "nested": [numbers, [rng.randint(0, 9) for _ in numbers]],
        "pairs": list(zip(words[:2], numbers[:2], strict=True)),
        "tuple": tuple(numbers),
        "counts": dict(zip(words[:3], numbers[:3], strict=True)),
    }
    return Literal(repr(displays[kind]), repr(displays[kind]))


def _sample_number(kind: str, rng: Random) -> Literal:
    if kind == "float":
        text = str(round(rng.uniform(0.01, rng.choice([1, 1, 10, 100])), rng.choice([1, 2])))
        return Literal(text, text)
    number = rng.choice(_COMMON_INTEGERS) if rng.random() < 0.5 else rng.randint(2, 12)
    if rng.random() < (0.3 if kind == "quantity" else 0.1):
        number = rng.randint(2, 10 ** rng.choice([2, 2, 3, 4]))
    if kind == "quantity" and rng.random() < 0.15:
        number = rng.choice([0, 0, 0, -1, -number])
    return Literal(NUMBER_WORDS[number] if 1 < number <= 12 and rng.random() < 0.2 else str(number), str(number))


def _sample_string_value(kind: str, rng: Random, extensions: str = "") -> str:
    literals = read_slot_tables()["literals"]
    if kind == "path":
        prefix = f"{sample_word(literals['folder'], rng)}/" if rng.random() < 0.2 else ""
        stem = sample_word(literals["stem"], rng) if rng.random() < 0.7 else generate_pseudoword(rng)
        return prefix + stem + sample_word(extensions or literals["ext"], rng)
    if kind in ("str", "key", "column", "folder") and rng.random() < (0.35 if kind in ("str", "folder") else 0.15):
        return rng.choice([generate_pseudoword(rng), generate_pseudoword(rng).title(), rng.choice(list_known_names())])
    if kind in ("key", "column"):
        return sample_label(kind, rng)
    return sample_phrase(literals[kind], rng) if kind in _PHRASE_KINDS else sample_word(literals[kind], rng)


def _sample_string(kind: str, rng: Random, is_in_context: bool, extensions: str) -> Literal:
    value = _sample_string_value(kind, rng, extensions)
    code = repr(value.replace("\\t", "\t").replace("\\n", "\n") if kind == "sep" else value)
    if is_in_context and value not in _AMBIGUOUS_WORDS and rng.random() < 0.6:
        return Literal(format_label(value, rng) if len(value) > 1 else value, code, value)
    # A value that is also a variable name for this kind keeps its quotes; otherwise the request is ambiguous.
    is_ambiguous = value in _AMBIGUOUS_WORDS or value in split_words(read_slot_tables()["stand_ins"][kind])
    is_word = re.fullmatch(r"[^\W\d]\w*" if kind in ("str", "char") else r"\S+", value)
    if is_word and not is_ambiguous and rng.random() < _UNQUOTED_PROBABILITIES.get(kind, 0):
        return Literal(value, code, value)
    quote = rng.choice("''\"")
    raw_prefix = "r" if kind == "pattern" and rng.random() < 0.4 else ""
    return Literal(f"{raw_prefix}{quote}{value}{quote}", code, value)
