"""SVG primitives. Drawings have a white background, because an image cannot inherit the notebook's theme."""

import html
import unicodedata
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass

from astgen.display.markup import MATHJAX_IGNORE_CLASSES, Html, make_printable

TEXT_COLOR, MUTED_COLOR, LINE_COLOR = "#1f2328", "#59636e", "#b6bfc9"
MARGIN = 12
_CAPTION_HEIGHT = 22
FONT_SIZE = 12
_CHARACTER_WIDTH = 0.605 * FONT_SIZE  # in the common monospaced fonts
_MAX_LABEL_LENGTH = 36


@dataclass(frozen=True, repr=False)
class Svg:
    """A drawing. `markup` is a complete SVG document."""

    markup: str
    description: str

    def to_image(self) -> Html:
        """Returns an img element, because notebook viewers strip inline svg elements from HTML."""
        source = f"data:image/svg+xml;base64,{b64encode(self.markup.encode()).decode()}"
        return Html(f'<img src="{source}" alt="{html.escape(self.description)}">')

    def _repr_svg_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return f"<SVG of {self.description}>"


def render_svg(description: str, width: float, height: float, shapes: Iterable[str], caption: str = "") -> Svg:
    """Returns a document of `shapes`, which lie between (0, 0) and (`width`, `height`), with a margin and `caption`."""
    caption_markup = render_label(0, height + 16, caption, fill=MUTED_COLOR) if caption else ""
    width = round(max(width, measure_text_width(caption))) + 2 * MARGIN
    height = round(height) + 2 * MARGIN + (_CAPTION_HEIGHT if caption else 0)
    markup = (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{MATHJAX_IGNORE_CLASSES}" role="img" '
        f'aria-label="{html.escape(description)}" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="{FONT_SIZE}" fill="{TEXT_COLOR}">'
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(shapes)}{caption_markup}</g></svg>'
    )
    return Svg(markup, description)


def render_element(tag: str, content: str = "", **attributes: str | float) -> str:
    """Does not escape `content` or `attributes`; use `render_label` for text."""
    attribute_markup = "".join(_render_attribute(name, value) for name, value in attributes.items())
    return f"<{tag}{attribute_markup}>{content}</{tag}>" if content else f"<{tag}{attribute_markup}/>"


def render_label(x: float, y: float, text: str, **attributes: str | float) -> str:
    """Returns a text element that is vertically centered at `y`."""
    return render_element(
        "text", html.escape(make_printable(text), quote=False), x=x, y=y + FONT_SIZE / 3, **attributes
    )


def truncate_label(text: str) -> str:
    """Returns `text` as one line of at most _MAX_LABEL_LENGTH characters."""
    line = make_printable(text[: _MAX_LABEL_LENGTH + 1]).replace("\n", "\\n")
    return line if len(line) <= _MAX_LABEL_LENGTH else line[: _MAX_LABEL_LENGTH - 1] + "…"


def measure_text_width(text: str) -> float:
    return _CHARACTER_WIDTH * sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _render_attribute(name: str, value: str | float) -> str:
    formatted = value if isinstance(value, str) else f"{round(value, 1):g}"
    return f' {name.replace("_", "-")}="{formatted}"'
