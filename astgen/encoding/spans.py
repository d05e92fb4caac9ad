"""The records of a tokenized request."""

from dataclasses import dataclass, field
from typing import NamedTuple

from astgen.context.records import Context
from astgen.encoding.context_records import LinkedContext
from astgen.encoding.literals import Literal

SPACE, TOUCHING, DOT = range(3)
WORD, DOTTED, WHOLE_DOTTED, QUOTED, UNESCAPED, CHUNK, PHRASE, COMPONENT = range(8)
KINDS = 8  # a respelled span adds its band times this to its kind


class Token(NamedTuple):
    text: str  # as the network reads it; for part of a literal, not always as it was typed
    start: int  # character offset
    end: int
    joint: int  # SPACE, TOUCHING or DOT: what separates it from the previous token
    component: int


class Span(NamedTuple):
    """A value that Copy can produce. A context token's span is the empty range at the end of the text."""

    text: str
    first: int  # token index; the context tokens follow those of the request
    last: int
    kind: int
    start: int  # character offset
    end: int


class Output(NamedTuple):
    """A fragment of code that the answer must contain."""

    code: str
    contrast: str  # the same fragment with other values, which shows what part of it is fixed


@dataclass
class Tokenized:
    """A request as tokens, spans and literals. Offsets index `text`, which has one component on each line."""

    text: str
    tokens: list[Token] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    literals: list[Literal] = field(default_factory=list)
    ambiguity: str | None = None  # if a literal has two readings: a message that says how to select one
    outputs: list[Output] = field(default_factory=list)
    excluded_symbols: frozenset[str] = frozenset()  # as in `Component.excluded_if_omitted`
    context: Context | None = None
    linked_context: LinkedContext | None = None  # if there is a context and the tokenizer has `use_context`

    @property
    def context_names(self) -> list[str]:
        """The text of each context token. The encoder reads these after `tokens`."""
        return [token.entry.name for token in self.linked_context.tokens] if self.linked_context else []
