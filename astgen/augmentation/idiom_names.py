"""Random variable names and types, and the ways in which a request mentions them.

A `kind` is a slot kind of datasets/idioms/README.md, such as `frame`, `words` or `column`.
"""

import builtins
import keyword
import re
import sys
from collections.abc import Container, Mapping
from functools import cache
from itertools import count
from random import Random
from string import ascii_lowercase

from astgen.augmentation.idiom_tables import read_slot_tables, sample_phrase, sample_word, split_words
from astgen.context.records import Context, DtypeKind, Signature, Symbol

_RESERVED_NAMES = frozenset([*keyword.kwlist, "np", "pd", "plt"])
_DTYPE_KINDS: tuple[DtypeKind, ...] = ("int", "int", "float", "float", "str", "str", "str", "bool", "datetime")
_DISTRACTOR_COUNTS = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 12)
_MODULE_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "os": "os", "re": "re", "math": "math"}
# Ways to mention a variable with a noun for its type. Repetition sets the weights.
_TYPED_MENTIONS = [
    *["the {noun} {name}"] * 12,
    *["{noun} {name}"] * 12,
    *["a {noun} {name}"] * 8,
    *["the {name} {noun}"] * 3,
    "the given {noun} {name}",
    "a given {noun} {name}",
    "the {name}",
    "my {noun} {name}",
    "a {noun} called {name}",
    "the {noun} named {name}",
    "the variable {name}",
    "the {noun} ({name})",
]
_UNNAMED_MENTIONS = [
    *["the {}", "a {}"] * 5,
    "{}",
    "{}",
    "a given {}",
    "the given {}",
    "my {}",
    "this {}",
    "the input {}",
]


@cache
def list_known_names() -> list[str]:
    """Returns the typical names of every variable kind."""
    return sorted({name for table in read_slot_tables()["variables"].values() for name in table["names"].split()})


def generate_pseudoword(rng: Random) -> str:
    """Returns random letters, or a prefix and a suffix of known names, which resemble those of a real word."""
    if rng.random() < 0.3:
        return "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 8)))
    first, second = rng.choices(list_known_names(), k=2)
    return f"{first[:3]}{second[-3:]}".strip("_").lower()


def sample_name(kind: str, rng: Random, used_names: Container[str] = ()) -> str:
    """Returns an identifier that is not in `used_names`. About half of the results suggest the type of `kind`."""
    tables = read_slot_tables()
    is_variable_kind = kind in tables["variables"]
    typical_names = tables["variables"][kind]["names"] if is_variable_kind else tables["stand_ins"][kind]
    while True:
        uniform, name = rng.random(), sample_word(typical_names, rng)
        if uniform < (0.5 if is_variable_kind else 0.8):
            pass
        elif uniform < 0.62:
            name = sample_word(tables["generic"], rng)
        elif uniform < 0.7:
            name = rng.choice(list_known_names())
        elif uniform < 0.8:
            name = generate_pseudoword(rng) + ("s" if name.endswith("s") else "")
        elif uniform < 0.9:
            name = f"{sample_word(tables['qualifiers'], rng)}_{name}"
        elif uniform < 0.94:
            name = sample_word(tables["qualifiers"], rng) + name.title().replace("_", "")
        elif uniform < 0.98:
            name = name.rstrip("0123456789") + rng.choice(["0", "1", "1", "2", "3", "_1", "_a"])
        else:
            name = name.upper()
        if name not in used_names and name not in _RESERVED_NAMES and name.isidentifier():
            return name


def sample_numbered_name(
    kind: str, rng: Random, used_names: Container[str] = (), first_index: int = 0, stem: str = ""
) -> str:
    """Returns a placeholder such as `lst0` or `var1`, with the lowest index that is not in `used_names`.

    If `stem` is empty, it is sampled from those of `kind`.
    """
    stem = stem or sample_word(read_slot_tables()["placeholders"].get(kind, "var"), rng)
    return next(name for index in count(first_index) if (name := f"{stem}{index}") not in used_names)


def sample_quote(rng: Random, has_context: bool = True) -> str:
    """Returns the character that a request puts around each name. It is usually empty, above all with a context."""
    return rng.choices(["", "`", "'", '"'], [80, 15, 4, 1] if has_context else [58, 31, 9, 2])[0]


def _sample_type_noun(kind: str, rng: Random) -> str:
    tables = read_slot_tables()
    return sample_phrase(
        tables["variables"][kind]["called"] if kind in tables["variables"] else tables["called"][kind], rng
    )


def _fix_article(text: str) -> str:
    return re.sub(r"^a (?=[aeio])", "an ", text)


def format_typed_mention(name: str, kind: str, rng: Random) -> str:
    """Returns `name` with a noun for its type, such as "the list xs"."""
    return _fix_article(rng.choice(_TYPED_MENTIONS).format(noun=_sample_type_noun(kind, rng), name=name))


def format_unnamed_mention(kind: str, rng: Random) -> str:
    """Returns a phrase that identifies a variable by its type alone, such as "a given string"."""
    return _fix_article(rng.choice(_UNNAMED_MENTIONS).format(sample_phrase(read_slot_tables()["unnamed"][kind], rng)))


def format_label(label: str, rng: Random) -> str:
    """Returns a column label or a key without quotes, sometimes in another case or with spaces for underscores."""
    if rng.random() < 0.5:
        return label
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).replace("_", " ").strip()
    return rng.choice([words.lower(), words.lower(), label.lower(), words, words.capitalize()]) or label


def sample_label(kind: str, rng: Random) -> str:
    """Returns a label for the kind `column` or `key`, in one of the common naming styles."""
    tables, uniform = read_slot_tables(), rng.random()
    words = [generate_pseudoword(rng) if uniform < 0.12 else sample_word(tables["literals"][kind], rng)]
    if uniform > 0.75:
        words.insert(0, sample_word(tables["qualifiers"], rng))
    style = rng.random()
    if style < 0.78:
        return "_".join(words)
    if style < 0.97:
        return rng.choice(["", "", " ", "_"]).join(word.capitalize() for word in words)
    return "_".join(words).upper()


def _normalize_label(label: str) -> str:
    return label.lower().replace("_", "").replace(" ", "")


def sample_symbol(kind: str, rng: Random, labels: Mapping[str, DtypeKind] | None = None) -> Symbol:
    """Returns a description of a value of `kind`. A frame's columns or a dict's keys include `labels`."""
    type_name, _, item_type = sample_word(read_slot_tables()["types"][kind], rng).partition(":")
    has_keys = kind == "records" or (type_name == "dict" and (bool(labels) or rng.random() < 0.7))
    if kind != "frame" and not has_keys:
        signature = Signature(has_var_positional=True, has_var_keyword=True) if kind == "function" else None
        return Symbol(type_name, item_type, signature=signature)
    entries = {_normalize_label(label): (label, dtype) for label, dtype in (labels or {}).items()}
    for _ in range(rng.randint(0 if labels else 2, 5)):
        label = sample_label("column" if kind == "frame" else "key", rng)
        entries.setdefault(_normalize_label(label), (label, rng.choice(_DTYPE_KINDS)))
    # The lookup by normalized label must not merge two of the required labels.
    items = list((dict(entries.values()) | dict(labels or {})).items())
    rng.shuffle(items)
    if kind == "frame":
        return Symbol(type_name, columns=dict(items))
    return Symbol(type_name, item_type, keys=tuple(label for label, _ in items))


def build_context(
    symbols: Mapping[str, Symbol],
    rng: Random,
    excluded_types: Container[str] = (),
    excluded_names: Container[str] = (),
    max_distractors: int = 12,
) -> Context:
    """Returns a context of `symbols` and random distractors, in random order.

    Args:
        symbols: The variables that the code reads.
        rng: The source of randomness.
        excluded_types: The `Symbol.type` of each variable that the request does not name. No distractor has it.
        excluded_names: Names that no distractor may have, such as the words of the request and the code.
        max_distractors: The maximum number of distractors.
    """
    entries, kinds = dict(symbols), split_words(read_slot_tables()["distractor_kinds"])
    for _ in range(min(rng.choice(_DISTRACTOR_COUNTS), max_distractors)):
        if rng.random() < 0.08:
            alias, module = rng.choice(list(_MODULE_ALIASES.items()))
            entries.setdefault(alias, Symbol("module", module=module))
            continue
        kind = rng.choice(kinds)
        name, symbol = sample_name(kind, rng, entries), sample_symbol(kind, rng)
        is_shadowing = name in sys.stdlib_module_names or hasattr(builtins, name)
        if name not in excluded_names and symbol.type not in excluded_types and not is_shadowing:
            entries[name] = symbol
    items = list(entries.items())
    rng.shuffle(items)
    return Context(dict(items))
