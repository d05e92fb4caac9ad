"""HTML escaping."""

import html
import re
from dataclasses import dataclass

MATHJAX_IGNORE_CLASSES = "tex2jax_ignore mathjax_ignore"  # the classes that MathJax 2 and 3 skip
ACCENT_COLOR = "#2f7ed8"  # legible on light and dark backgrounds

# Terminal control characters, characters that XML forbids, and surrogates, which UTF-8 cannot encode.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, repr=False)
class Html:
    """Markup in which all text has been escaped."""

    markup: str

    def _repr_html_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return "<HTML for a notebook>"


def make_printable(text: str) -> str:
    """Replaces unprintable characters other than the newline with escape sequences."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)


def escape_markup(text: str) -> str:
    # Some viewers strip MATHJAX_IGNORE_CLASSES, but MathJax never matches delimiters across elements.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(make_printable(text), quote=False))
