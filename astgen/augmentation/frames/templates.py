"""Phrase templates: `(a|b)` is a choice, `[a|b]` an optional choice, `<name>` a lexicon entry and `$name` a slot."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import Any, NamedTuple

from astgen.resources import get_resource_directory, read_text

_TOKEN = re.compile(r"([()\[\]|]|<\w+>|\$\w+(?:\.[a-z]+)?)")


class UnsatisfiableError(Exception):
    """A rule or a phrase does not apply to the sampled table, so the caller must sample again."""


class _SlotReference(NamedTuple):
    name: str
    form: str


type _Alternatives = list[list[str | _SlotReference | _Alternatives]]
type SlotFormatter = Callable[[str, str], str]


@cache
def read_data_file(stem: str) -> dict[str, Any]:
    """Returns the contents of datasets/frames/`stem`.toml."""
    return tomllib.loads(read_text(get_resource_directory("datasets") / "frames" / f"{stem}.toml"))


def sample_item[T](rng: Random, items: list[T] | tuple[T, ...]) -> T:
    """Returns a uniformly sampled item. It is about three times as fast as `Random.choice`."""
    return items[int(rng.random() * len(items))]


def expand_template(template: str, rng: Random, format_slot: SlotFormatter | None = None, mode: str = "") -> str:
    """Samples a phrase from `template`.

    Args:
        template: The phrase template.
        rng: The source of randomness.
        format_slot: Maps a slot's name and form to its text. If it is None, slots are left in the phrase.
        mode: The table of lexicon.toml whose entries override those of `words`.
    """
    return _expand_alternatives(_parse_template(template, mode), rng, format_slot)


def _expand_alternatives(alternatives: _Alternatives, rng: Random, format_slot: SlotFormatter | None) -> str:
    text = ""
    for part in alternatives[int(rng.random() * len(alternatives))]:
        if isinstance(part, str):
            text += part
        elif isinstance(part, list):
            text += _expand_alternatives(part, rng, format_slot)
        else:
            text += format_slot(part.name, part.form) if format_slot else f"${part.name}"
    return text


@cache
def _parse_template(template: str, mode: str) -> _Alternatives:
    return _parse_alternatives(filter(None, _TOKEN.split(template)), mode)


def _parse_alternatives(tokens: Iterator[str], mode: str) -> _Alternatives:
    alternatives: _Alternatives = [[]]
    for token in tokens:
        sequence = alternatives[-1]
        if token in (")", "]"):
            break
        if token == "|":
            alternatives.append([])
        elif token == "(":
            sequence.append(_parse_alternatives(tokens, mode))
        elif token == "[":
            sequence.append([[], [_parse_alternatives(tokens, mode)]])
        elif re.fullmatch(r"<\w+>", token):
            lexicon = read_data_file("lexicon")
            entries = lexicon["words"] | lexicon.get(mode, {})
            sequence.append(_parse_template(entries[token[1:-1]], mode))
        elif re.match(r"\$\w", token):
            name, _, form = token[1:].partition(".")
            sequence.append(_SlotReference(name, form))
        else:
            sequence.append(token)
    return alternatives
