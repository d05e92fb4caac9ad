"""Line charts, side by side."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from astgen.display.markup import ACCENT_COLOR
from astgen.display.svg import (
    LINE_COLOR,
    MUTED_COLOR,
    Svg,
    measure_text_width,
    render_element,
    render_label,
    render_svg,
)

_WIDTH, _HEIGHT = 310, 170  # of a panel's plot
_LEFT, _TOP, _RIGHT, _BOTTOM = 44, 26, 26, 38
_SERIES_COLORS = (ACCENT_COLOR, "#c4620a", "#1a7f37")
_MAX_MARKERS = 20


class Panel(NamedTuple):
    """Named series of (x, y) points that share their axes. Both axes start at 0."""

    series: Mapping[str, Sequence[tuple[float, float]]]
    y_max: float | None = None  # by default the largest y value


def render_curves(panels: Sequence[Panel], x_label: str, description: str) -> Svg:
    """Draws the panels that have points, with a common x range."""
    panels = [panel for panel in panels if any(panel.series.values())]
    x_max = max((x for panel in panels for points in panel.series.values() for x, _ in points), default=0) or 1
    panel_width = _LEFT + _WIDTH + _RIGHT
    shapes = [
        render_element(
            "g",
            "".join(_render_panel(panel, x_max, x_label)),
            transform=f"translate({_LEFT + index * panel_width} {_TOP})",
        )
        for index, panel in enumerate(panels)
    ]
    height = _TOP + _HEIGHT + _BOTTOM if panels else 0
    return render_svg(description, panel_width * len(panels), height, shapes, "" if panels else "Nothing to draw yet.")


def _render_panel(panel: Panel, x_max: float, x_label: str) -> Iterator[str]:
    y_max = panel.y_max or max(y for points in panel.series.values() for _, y in points) or 1
    for tick in _compute_ticks(y_max):
        y = _HEIGHT * (1 - tick / y_max)
        yield render_element("path", d=f"M0 {y:.0f}h{_WIDTH}", stroke=LINE_COLOR, stroke_width=0.5 if tick else 1.3)
        yield render_label(-6, y, f"{tick:,g}", text_anchor="end", fill=MUTED_COLOR)
    for tick in _compute_ticks(x_max, min_step=1):
        yield render_label(_WIDTH * tick / x_max, _HEIGHT + 12, f"{tick:,.0f}", text_anchor="middle", fill=MUTED_COLOR)
    yield render_label(_WIDTH / 2, _HEIGHT + 30, x_label, text_anchor="middle", fill=MUTED_COLOR)
    legend_x = 0.0
    for (name, points), color in zip(panel.series.items(), cycle(_SERIES_COLORS)):
        positions = [(_WIDTH * x / x_max, _HEIGHT * (1 - y / y_max)) for x, y in points]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in positions)
        yield render_element(
            "polyline", points=line, fill="none", stroke=color, stroke_width=1.6, stroke_linejoin="round"
        )
        if len(positions) <= _MAX_MARKERS:
            yield from (render_element("circle", cx=x, cy=y, r=3, fill=color) for x, y in positions)
        yield render_label(legend_x, -18, name, fill=color, font_weight="bold")
        legend_x += measure_text_width(name) + 20


def _compute_ticks(maximum: float, min_step: float = 0) -> list[float]:
    """Returns at most six round tick values from 0 to `maximum`."""
    unit = 10.0 ** math.floor(math.log10(maximum / 5))
    step = max(next(unit * factor for factor in (1, 2, 5, 10) if maximum / (unit * factor) < 6), min_step)
    return [step * index for index in range(math.floor(maximum / step + 1e-9) + 1)]
