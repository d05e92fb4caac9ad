"""A matrix of weights as shaded cells."""

from collections import defaultdict
from collections.abc import Sequence

from astgen.display.markup import ACCENT_COLOR
from astgen.display.svg import (
    LINE_COLOR,
    Svg,
    measure_text_width,
    render_element,
    render_label,
    render_svg,
    truncate_label,
)

MAX_ROWS, MAX_COLUMNS = 150, 48
_CELL_SIZE = 16
_SHADE_COUNT = 10


def render_heat_map(
    rows: Sequence[str], columns: Sequence[str], weights: Sequence[Sequence[float]], description: str
) -> Svg:
    """Draws the first MAX_ROWS rows, and the MAX_COLUMNS columns with the highest weights."""
    weights = weights[:MAX_ROWS]
    column_maxima = [max((row[column] for row in weights), default=0.0) for column in range(len(columns))]
    visible_columns = sorted(sorted(range(len(columns)), key=lambda column: -column_maxima[column])[:MAX_COLUMNS])
    max_weight = max(column_maxima, default=0.0) or 1.0
    row_labels = [truncate_label(text) for text in rows[:MAX_ROWS]]
    column_labels = [truncate_label(columns[column]) for column in visible_columns]
    left, top = (round(max(map(measure_text_width, texts), default=0)) + 6 for texts in (row_labels, column_labels))

    paths_by_shade: dict[int, str] = defaultdict(str)  # one path for each shade keeps the file small
    for y, row in enumerate(weights):
        for x, column in enumerate(visible_columns):
            if shade := round(_SHADE_COUNT * row[column] / max_weight):
                paths_by_shade[shade] += f"M{x} {y}h1v1h-1z"
    cell_markup = "".join(
        render_element("path", d=path, opacity=shade / _SHADE_COUNT) for shade, path in paths_by_shade.items()
    )
    width, height = _CELL_SIZE * len(column_labels), _CELL_SIZE * len(row_labels)
    row_label_markup = "".join(
        render_label(left - 6, top + _CELL_SIZE * (y + 0.5), text) for y, text in enumerate(row_labels)
    )
    column_label_markup = "".join(
        render_label(6 - top, left + _CELL_SIZE * (x + 0.5), text) for x, text in enumerate(column_labels)
    )
    grid = "".join(f"M{left} {top + _CELL_SIZE * y}h{width}" for y in range(len(row_labels) + 1))
    grid += "".join(f"M{left + _CELL_SIZE * x} {top}v{height}" for x in range(len(column_labels) + 1))
    shapes = [
        render_element("g", cell_markup, fill=ACCENT_COLOR, transform=f"translate({left} {top}) scale({_CELL_SIZE})"),
        render_element("path", d=grid, stroke=LINE_COLOR, stroke_width=0.4),
        render_element("g", row_label_markup, text_anchor="end"),
        render_element("g", column_label_markup, transform="rotate(-90)"),
    ]
    caption = f"The darkest cell is {max_weight:.2f}."
    if len(row_labels) < len(rows):
        caption += f" The first {len(row_labels)} of {len(rows):,} rows."
    if len(column_labels) < len(columns):
        caption += f" The {len(column_labels)} darkest of {len(columns):,} columns."
    return render_svg(description, left + width, top + height, shapes, caption)
