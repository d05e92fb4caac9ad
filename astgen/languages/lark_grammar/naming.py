"""Names for the types, constructors and fields of a derived ASDL, and its text."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import chain, count

from astgen.languages.lark_grammar.syntax import FixedToken, Part, Placeholder, Syntax, Template

_SYMBOL_NAMES = {
    ".": "dot",
    ",": "comma",
    ":": "colon",
    ";": "semicolon",
    "+": "plus",
    "-": "minus",
    "*": "star",
    "/": "slash",
    "\\": "backslash",
    "!": "bang",
    "@": "at",
    "#": "hash",
    "$": "dollar",
    "%": "percent",
    "&": "ampersand",
    "_": "underscore",
    "=": "equal",
    "'": "quote",
    "`": "backquote",
    "~": "tilde",
    "\n": "newline",
    "\t": "tab",
    " ": "space",
    "<": "less",
    ">": "greater",
    "|": "bar",
    "^": "caret",
    "?": "question",
    '"': "double_quote",
    "(": "parens",
    "[": "brackets",
    "{": "braces",
    ")": "",
    "]": "",
    "}": "",
}
_MAX_NAME_WORDS = 3


class NameAllocator:
    """Allocates unique names."""

    def __init__(self, *reserved_names: str) -> None:
        self._used_names = set(reserved_names)

    def allocate_name(self, *candidates: str) -> str:
        """Return the first unused name in `candidates`, or else the last one with a numeric suffix."""
        numbered = (f"{candidates[-1]}{index}" for index in count(2))
        name = next(name for name in chain(candidates, numbered) if name not in self._used_names)
        self._used_names.add(name)
        return name


def to_snake_case(text: str, prefix: str = "token") -> str:
    """Convert `text`, without its import prefix. `prefix` is added if the result does not start with a letter."""
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"\b\w+__", "", text).lower()))
    return name if name[:1].islower() else f"{prefix}_{name}".rstrip("_")


def to_camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def name_tokens(tokens: Iterable[FixedToken]) -> str:
    """Return a name from the first keywords among `tokens`, or else from their symbols. It may be empty."""
    texts = list(dict.fromkeys(token.text for token in tokens))
    names = [text for text in texts if any(map(str.isalnum, text))]
    symbols = "".join([text for text in texts if text.strip()] or texts)
    if not names:
        names = [
            _SYMBOL_NAMES.get(symbol, unicodedata.name(symbol, ""))
            for symbol in (symbols[:1] if symbols[:1] in "([{" else symbols)
        ]
    return to_snake_case(" ".join(names[:_MAX_NAME_WORDS]), "word") if any(names) else ""


def write_asdl(syntax: Syntax) -> str:
    """Return the ASDL text of `syntax`, with the concrete syntax of each constructor as a comment."""
    blocks = [", ".join(syntax.primitives)] if syntax.primitives else []
    for type_name, alternatives in syntax.alternatives.items():
        rows = []
        for index, name in enumerate(alternatives):
            template = syntax.templates.get(name, ())
            prefix = f"{' ' * len(type_name)} |" if index else f"{type_name} ="
            fields = ", ".join(_write_fields(template, syntax.primitives))
            rows.append(
                (f"{prefix} {name}({fields})" if fields else f"{prefix} {name}", _write_concrete_syntax(template))
            )
        width = min(max(len(row) for row, _ in rows), 60)
        blocks.append("\n".join(f"{row:<{width}}  -- {concrete}" if '"' in concrete else row for row, concrete in rows))
    return "\n\n".join(blocks) + "\n"


def _write_fields(template: Template, primitives: Container[str]) -> list[str]:
    """A field is named for the keyword before it if its type is primitive or is not unique in `template`."""
    placeholders = [
        (part, template[index - 1 : index]) for index, part in enumerate(template) if isinstance(part, Placeholder)
    ]
    type_counts, names, fields = Counter(placeholder.type for placeholder, _ in placeholders), NameAllocator(), []
    for placeholder, before in placeholders:
        is_ambiguous = placeholder.type in primitives or type_counts[placeholder.type] > 1
        tokens = placeholder.opening or [part for part in before if isinstance(part, FixedToken) and is_ambiguous]
        keyword = name_tokens(token for token in tokens if token.text.isalpha())
        if len(placeholders) == 1 and placeholder.required:
            candidates = ["items" if placeholder.quantifier else "value"]
        elif (
            type_counts[placeholder.type] == 2
            and template[0] == Placeholder(placeholder.type)
            and placeholders[-1][0].required
        ):
            candidates = (
                ["first", "rest"] if any(other.quantifier == "+" for other, _ in placeholders) else ["left", "right"]
            )
        else:
            candidates = [keyword or placeholder.type]
        fields.append(f"{placeholder.type}{placeholder.quantifier} {names.allocate_name(*candidates)}")
    return fields


def _write_concrete_syntax(parts: Sequence[Part]) -> str:
    concrete = []
    for part in parts:
        if isinstance(part, FixedToken):
            concrete.append(json.dumps(part.text, ensure_ascii=False))
            continue
        repetition = "..." if part.quantifier in ("*", "+") else ""
        if part.separator:
            repetition = f"({_write_concrete_syntax(part.separator)} {part.type})*"
        opening, closing = _write_concrete_syntax(part.opening), _write_concrete_syntax(part.closing)
        inner = " ".join(filter(None, (opening, part.type, repetition, closing)))
        concrete.append(inner if part.required else f"[{inner}]")
    return " ".join(concrete)
