"""Tables, code and highlighted text.

They inherit their colors from the notebook's theme, and remain legible if a viewer strips their styles.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby

from astgen.display.markup import ACCENT_COLOR, MATHJAX_IGNORE_CLASSES, Html, escape_markup
from astgen.display.svg import Svg

type Cell = Html | str | float | None

MAX_CHARACTERS = 2_000  # per text
_MAX_ROWS_WITHOUT_SCROLLING = 25
_CODE_STYLE = "background:none;padding:0;margin:0;white-space:pre-wrap"


def render_page(*parts: Html | Svg | None) -> Html:
    """Stacks `parts` vertically, skipping None."""
    fragments = (part.to_image() if isinstance(part, Svg) else part for part in parts if part)
    blocks = "".join(f'<div style="margin:0.5em 0">{fragment.markup}</div>' for fragment in fragments)
    return Html(f'<div class="{MATHJAX_IGNORE_CLASSES}">{blocks}</div>')


def render_note(text: str) -> Html:
    return Html(f'<span style="opacity:0.75">{_render_text(text)}</span>')


def render_details(title: str, content: Html | Svg) -> Html:
    summary = f'<summary style="cursor:pointer">{escape_markup(title)}</summary>'
    return Html(f"<details>{summary}{render_page(content).markup}</details>")


def render_code(text: str) -> Html:
    tag = "pre" if "\n" in text else "code"
    return Html(f'<{tag} style="{_CODE_STYLE}">{_render_text(text.expandtabs(4))}</{tag}>')


def render_highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Html:
    """`text` on one line, with the characters of `spans` highlighted."""
    marked_indices = {index for start, end in spans for index in range(start, min(end, MAX_CHARACTERS))}
    parts = []
    for is_marked, run in groupby(enumerate(text[:MAX_CHARACTERS]), lambda pair: pair[0] in marked_indices):
        part = escape_markup("".join(character for _, character in run)).replace("\n", " · ")
        parts.append(f'<mark style="background:#ffe08a;color:#1f2328"><b>{part}</b></mark>' if is_marked else part)
    return Html("".join(parts) + _render_truncation_note(text))


def format_probability(probability: float) -> str:
    return f"{probability:.0e}" if 0 < probability < 0.0005 else f"{probability:.3f}"


def render_bar(probability: float) -> Html:
    """Renders `probability` as a number and a bar of proportional length."""
    style = f"display:inline-block;height:0.7em;width:{4 * probability:.2f}em;background:{ACCENT_COLOR}"
    return Html(
        f'<span style="white-space:nowrap">{format_probability(probability)} <span style="{style}"></span></span>'
    )


def render_table[T](
    items: Sequence[T], build_row: Callable[[T], Mapping[str, Cell]], item_name: str, limit: int = 50
) -> Html:
    """Renders the first `limit` items. `build_row` maps column names to cells; `item_name` is a plural noun."""
    rows = [build_row(item) for item in items[:limit]]
    if not rows:
        return render_note(f"No {item_name}.")
    alignments = {
        name: "right" if any(isinstance(row[name], int | float) for row in rows) else "left" for name in rows[0]
    }

    def render_row(tag: str, cells: Mapping[str, Cell]) -> str:
        # Notebook CSS overrides `align` on the cell element, and viewers may strip a style attribute.
        elements = (
            f'<{tag}><div align="{alignment}">{_render_cell(cells[name])}</div></{tag}>'
            for name, alignment in alignments.items()
        )
        return f"<tr>{''.join(elements)}</tr>"

    head, body = (
        render_row("th", {name: name for name in alignments}),
        "".join(render_row("td", cells) for cells in rows),
    )
    markup = f'<table style="margin:0"><thead>{head}</thead><tbody>{body}</tbody></table>'
    if len(rows) > _MAX_ROWS_WITHOUT_SCROLLING:
        markup = f'<div style="max-height:40em;overflow:auto">{markup}</div>'
    if len(rows) < len(items):
        markup += render_note(f"The first {len(rows):,} of {len(items):,} {item_name}.").markup
    return Html(markup)


def _render_cell(cell: Cell) -> str:
    if isinstance(cell, Html):
        return cell.markup
    if isinstance(cell, str):
        return _render_text(cell)
    return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else f"{cell:z.2f}"


def _render_text(text: str) -> str:
    return escape_markup(text[:MAX_CHARACTERS]) + _render_truncation_note(text)


def _render_truncation_note(text: str) -> str:
    return f"<i>… and {len(text) - MAX_CHARACTERS:,} more characters</i>" if len(text) > MAX_CHARACTERS else ""
