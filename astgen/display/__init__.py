"""Plain data as HTML and SVG for notebooks: self-contained, escaped, without scripts, and bounded in size."""

lazy from astgen.display.blocks import (
    Cell,
    format_probability,
    render_bar,
    render_code,
    render_details,
    render_highlighted,
    render_note,
    render_page,
    render_table,
)
lazy from astgen.display.curves import Panel, render_curves
lazy from astgen.display.heat_maps import render_heat_map
lazy from astgen.display.live import LiveOutput
lazy from astgen.display.markup import Html, make_printable
lazy from astgen.display.svg import Svg
lazy from astgen.display.trees import render_tree

__all__ = [
    "Cell",
    "Html",
    "LiveOutput",
    "Panel",
    "Svg",
    "format_probability",
    "make_printable",
    "render_bar",
    "render_code",
    "render_curves",
    "render_details",
    "render_heat_map",
    "render_highlighted",
    "render_note",
    "render_page",
    "render_table",
    "render_tree",
]
