"""S-expressions, represented as nested lists of strings."""

from itertools import accumulate

from astgen.errors import CodeError
from astgen.grammar import DEPTH_LIMIT_MESSAGE, MAX_DEPTH

type Expression = str | list[Expression]

_MAX_NESTING = MAX_DEPTH - 2  # the root and the leaf of the tree take one level each


def check_nesting(text: str, extra_depth: int = 0) -> None:
    """Raise CodeError if the bracket depth of `text`, plus `extra_depth`, gives a tree deeper than MAX_DEPTH."""
    if text.count("(") + extra_depth <= _MAX_NESTING:
        return
    max_depth = max(accumulate((character == "(") - (character == ")") for character in text), default=0)
    if max_depth + extra_depth > _MAX_NESTING:
        raise CodeError(DEPTH_LIMIT_MESSAGE)


def parse_expressions(text: str) -> list[Expression]:
    """Return the top-level expressions of `text`, or raise CodeError if its brackets are unbalanced or too deep."""
    check_nesting(text)
    current: list[Expression] = []
    enclosing: list[list[Expression]] = []
    for token in text.replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            enclosing.append(current)
            current = []
        elif token != ")":
            current.append(token)
        elif enclosing:
            enclosing[-1].append(current)
            current = enclosing.pop()
        else:
            raise _create_bracket_error(text)
    if enclosing:
        raise _create_bracket_error(text)
    return current


def format_expression(expression: Expression, max_length: int = 80) -> str:
    """Return the text of `expression` for an error message, truncated to `max_length` characters."""
    text = expression if isinstance(expression, str) else f"({' '.join(map(format_expression, expression))})"
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def _create_bracket_error(text: str) -> CodeError:
    return CodeError(f"the brackets do not match: {text.count('(')} open and {text.count(')')} close")
