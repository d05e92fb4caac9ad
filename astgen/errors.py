"""Exceptions for invalid input. Each message is complete without a traceback.

A message names a parameter of the Python API in backticks, as `name=value` or `name=`. The command line shows the
option of the same name instead: `skip_bad_rows=True` becomes --skip-bad-rows. A message puts the user's text in
quotes (`!r`), where nothing is rewritten.
"""

import re
from collections.abc import Callable
from typing import Any

_QUOTED_TEXT_OR_PARAMETER = re.compile(
    r"""
    (?<!\w) (?P<quote>['"]) (?: \\. | (?!(?P=quote)(?!\w)) [^\\\n] )*+ (?P=quote)
    | ` (?P<name>\w+) = (?P<value>[^`\n]*) `
    """,
    re.VERBOSE,
)


def rewrite_parameters(message: str, format_parameter: Callable[[str, str], str | None]) -> str:
    """Replaces each parameter in `message` with `format_parameter(name, value)`, unless that returns None."""
    return _QUOTED_TEXT_OR_PARAMETER.sub(
        lambda match: (match["name"] and format_parameter(match["name"], match["value"])) or match[0], message
    )


class AstgenError(ValueError):
    """Base of every error that astgen raises for invalid input."""


class GrammarError(AstgenError):
    """A grammar cannot be read or cannot describe a finite tree."""

    def __init__(self, cause: str, line: int, source: str = "grammar") -> None:
        super().__init__(f"{source}, line {line}: {cause}")
        self.cause = cause
        self.line = line


class CodeError(AstgenError):
    """Text or a tree does not belong to the language."""


class IllegalActionError(CodeError):
    """The grammar or the language's constraints reject an action."""


class RequestError(AstgenError):
    """A request is empty, too long or has an unknown component, or the model declines it.

    Attributes:
        refusal: The `Refusal` that a batch would hold, if `generate`, `candidates` or `sample` raised this error.
    """

    refusal: Any = None


class DataError(AstgenError):
    """A dataset or a data file cannot be used."""


class ModelError(AstgenError):
    """A model cannot be found or loaded."""


class TrainingError(AstgenError):
    """Training cannot start or cannot continue."""
