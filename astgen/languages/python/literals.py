"""Source text of numbers, docstrings, f-strings and t-strings.

`ast.unparse` misprints backslashes and braces in a format specification, so those strings are assembled here.
"""

from typing import NamedTuple
lazy import ast

# The constructor for each conversion character.
CONVERSIONS = {"s": "AsStr", "r": "AsRepr", "a": "AsAscii"}
_QUOTES = ("'", '"', "'''", '"""')
_INFINITY = "1e309"


class Segment(NamedTuple):
    """A part of an f-string or a t-string."""

    text: str
    is_code: bool = False  # printed without escapes
    in_format_spec: bool = False  # where a brace cannot be doubled and a quote cannot be escaped


def has_radix_prefix(text: str) -> bool:
    return text[1:2] in ("x", "X", "o", "O", "b", "B")


def format_integer(text: str) -> str:
    return text if has_radix_prefix(text) else text.replace("_", "")


def format_float(text: str) -> str:
    return repr(float(text)).replace("inf", _INFINITY)


def format_imaginary(text: str) -> str:
    return f"{format_float(text).removesuffix('.0')}j"


def format_docstring(text: str) -> str:
    return ast.unparse(ast.Module([ast.Expr(ast.Constant(text))]))


def format_interpolated_string(prefix: str, segments: list[Segment]) -> str:
    """Joins `segments` inside the shortest quote that no expression contains."""
    code = "".join(segment.text for segment in segments if segment.is_code)
    text = "".join(segment.text for segment in segments if not segment.is_code)
    unused_quotes = [quote for quote in _QUOTES if quote not in code and (len(quote) == 3 or "\n" not in code)]
    quote = min(unused_quotes or _QUOTES[-1:], key=lambda quote: (len(quote), quote in text))
    body = "".join(segment.text if segment.is_code else _escape_segment(segment, quote[0]) for segment in segments)
    return f"{prefix}{quote}{body}{quote}"


def _escape_segment(segment: Segment, quote: str) -> str:
    escaped = "".join(
        character if character.isprintable() and character != "\\" else character.encode("unicode_escape").decode()
        for character in segment.text
    )
    if segment.in_format_spec:
        return escaped.translate({ord(character): f"\\x{ord(character):02x}" for character in "{}" + quote})
    return escaped.replace(quote, f"\\{quote}").replace("{", "{{").replace("}", "}}")
