"""What a language keeps of a Lark grammar besides its ASDL.

A model saves this record, so loading depends neither on the grammar's files nor on how they were translated.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from lark.lexer import PatternRE, PatternStr, TerminalDef

from astgen.languages.lark_grammar.matching import compile_regex

# Field name to its key in saved JSON, where they differ.
_SAVED_KEYS = {
    "conflicting_terminals": "rivals",
    "is_choice": "chosen",
    "max_count": "most",
    "primitives": "leaves",
    "tries_lalr": "lalr",
}
_FIELD_NAMES = {key: name for name, key in _SAVED_KEYS.items()}


@dataclass(frozen=True)
class Terminal:
    pattern: str
    literal: bool
    flags: str
    priority: int
    conflicting_terminals: tuple[str, ...]  # those that some parser state expects together with this one

    def to_definition(self, name: str) -> TerminalDef:
        return TerminalDef(name, (PatternStr if self.literal else PatternRE)(self.pattern, self.flags), self.priority)

    @property
    def regexp(self) -> str:
        return self.to_definition("").pattern.to_regexp()

    def shadows(self, other: Terminal, text: str) -> bool:
        """Return whether a lexer reads `text` as this keyword instead of `other`. With priority, a prefix suffices."""
        compiled = compile_regex(self.regexp)
        return bool(compiled.match(text) if self.priority > other.priority else compiled.fullmatch(text))


@dataclass(frozen=True)
class Production:
    """A BNF rule, named for its type. The names of helper rules start with two underscores."""

    origin: str
    symbols: tuple[str, ...]
    priority: int | None


@dataclass(frozen=True)
class FixedToken:
    """Fixed text. It matches any token of its terminal, unless `is_choice` marks it as one of several texts."""

    terminal: str
    text: str
    is_choice: bool = False


@dataclass(frozen=True)
class Placeholder:
    """A field in a template. Its tokens are printed around and between its items, if it has any."""

    type: str
    quantifier: str = ""
    opening: tuple[FixedToken, ...] = ()
    separator: tuple[FixedToken, ...] = ()
    closing: tuple[FixedToken, ...] = ()
    max_count: int | None = None

    @property
    def required(self) -> bool:
        return self.quantifier in ("", "+")


type Part = FixedToken | Placeholder
type Template = tuple[Part, ...]


@dataclass(frozen=True)
class PrimitiveSpec:
    """A primitive type: the tokens of a terminal, or their content between two of `quote`."""

    terminal: str
    examples: tuple[str, ...]
    quote: str = ""
    escape: str = ""  # what precedes a quote inside the string: a backslash, or the quote again
    keywords: tuple[str, ...] = ()  # terminals that must not match a generated value


@dataclass(frozen=True)
class Syntax:
    terminals: dict[str, Terminal]
    ignored: tuple[str, ...]
    productions: tuple[Production, ...]
    tries_lalr: bool  # whether code is read with the LALR parser before the Earley parser
    alternatives: dict[str, tuple[str, ...]]  # the constructors that each type declares, and the types that it includes
    templates: dict[str, Template]  # by constructor
    primitives: dict[str, PrimitiveSpec]
    # Models that were saved before these two fields existed have the defaults.
    checks_output: bool = False  # whether generation rejects the actions after which the code cannot parse
    requires_lalr: bool = False  # whether those checks include lark's LALR parser

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda items: {_SAVED_KEYS.get(name, name): value for name, value in items})

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Syntax:
        fields = _read_fields(record)
        fields["terminals"] = {name: Terminal(**_read_fields(item)) for name, item in fields["terminals"].items()}
        fields["productions"] = tuple(Production(**_read_fields(item)) for item in fields["productions"])
        fields["alternatives"] = {name: tuple(names) for name, names in fields["alternatives"].items()}
        fields["templates"] = {name: tuple(map(_read_part, parts)) for name, parts in fields["templates"].items()}
        fields["primitives"] = {
            name: PrimitiveSpec(**_read_fields(item)) for name, item in fields["primitives"].items()
        }
        return cls(**fields)


def list_fixed_tokens(template: Template) -> list[FixedToken]:
    """Return every fixed token that `template` can print, in order."""
    tokens: list[FixedToken] = []
    for part in template:
        tokens += [part] if isinstance(part, FixedToken) else [*part.opening, *part.separator, *part.closing]
    return tokens


def _read_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    return {
        _FIELD_NAMES.get(key, key): tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }


def _read_part(record: Mapping[str, Any]) -> Part:
    fields = _read_fields(record)
    if "terminal" in fields:
        return FixedToken(**fields)
    for name in ("opening", "separator", "closing"):
        fields[name] = tuple(map(_read_part, fields[name]))
    return Placeholder(**fields)
