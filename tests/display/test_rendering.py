from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import display

SPECIAL_STRINGS = [
    "<script>",
    "</pre>",
    "&amp;",
    "$0",
    "\\(",
    '"',
    "]]>",
    "\x00",
    "\x1b",
    "\ud800",
    "\uffff",
    "雪",
    " ",
]
texts = st.lists(st.sampled_from(SPECIAL_STRINGS) | st.text(max_size=3), max_size=6).map("".join)
nodes = st.recursive(
    st.text("ab雪", max_size=12),
    lambda children: st.tuples(
        st.text("AB", max_size=30), st.lists(st.tuples(st.sampled_from(["", "role"]), children))
    ),
    max_leaves=25,
)


@given(texts)
def test_html_escapes_any_text(parse_display, text):
    cell = display.render_table([text], lambda item: {text: item}, "rows")
    assert parse_display(cell).rows == [[display.make_printable(text)]] * 2
    assert parse_display(display.render_note(text)).text == display.make_printable(text)
    assert parse_display(display.render_code(text)).text == display.make_printable(text.expandtabs(4))
    assert parse_display(display.render_highlighted(text, [(1, 4)])).text == display.make_printable(text).replace(
        "\n", " · "
    )


@given(texts)
def test_svg_escapes_any_text(parse_display, text):
    assert len(parse_display(display.render_tree((text, [("r" + text, text)]), lambda node: node, 2)).texts) == 3
    assert len(parse_display(display.render_heat_map([text], [text], [[1.0]], "weights")).texts) == 3
    assert (
        display.make_printable(text)
        in parse_display(display.render_curves([display.Panel({text: [(1, 1)]})], "x", "a curve")).texts
    )


def test_overlapping_spans_are_merged(parse_display):
    assert parse_display(display.render_highlighted("self.rows and x", [(0, 9), (5, 9), (14, 15)])).marks == [
        "self.rows",
        "x",
    ]


def test_truncated_text_and_tables_report_omitted_count(parse_display):
    assert parse_display(display.render_code("x" * 5_000)).text.endswith("x… and 3,000 more characters")
    assert parse_display(display.render_highlighted("x" * 5_000, [(1_999, 4_000)])).marks == ["x"]
    page = parse_display(display.render_table(range(1_805), lambda number: {"n": number}, "numbers", limit=3))
    assert page.rows == [["n"], ["0"], ["1"], ["2"]]
    assert page.text.endswith("The first 3 of 1,805 numbers.")


@given(st.lists(st.tuples(st.just("role"), nodes), max_size=12))
def test_tree_boxes_are_disjoint_and_within_bounds(parse_display, children):
    drawing = parse_display(display.render_tree(("Root", children), lambda node: node, 0))
    boxes = [[float(box.get(name)) for name in ("x", "y", "width", "height")] for box in drawing.find_all("rect")[1:]]
    for x, y, width, height in boxes:
        assert -0.1 <= x <= drawing.width - width
        assert -0.1 <= y <= drawing.height - height
    for (x, y, width, height), (left, top, other_width, other_height) in combinations(boxes, 2):
        assert x + width < left or left + other_width < x or y + height < top or top + other_height < y


def test_heat_map_shades_cells_by_weight(parse_display):
    drawing = parse_display(
        display.render_heat_map(["first", "second"], ["a", "b", "c"], [[0, 0, 0.8], [0.4, 0, 0]], "weights")
    )
    shades = {path.get("d"): path.get("opacity") for path in drawing.find_all("path") if path.get("opacity")}
    assert shades == {"M2 0h1v1h-1z": "1", "M0 1h1v1h-1z": "0.5"}


def test_large_heat_map_keeps_highest_weight_columns(parse_display):
    weights = [[float(column == 999) for column in range(1_000)]] * 200
    drawing = parse_display(display.render_heat_map(["row"] * 200, list(map(str, range(1_000))), weights, "weights"))
    assert drawing.texts[-2] == "999"
    assert drawing.texts[-1].endswith("The first 150 of 200 rows. The 48 darkest of 1,000 columns.")


@pytest.mark.parametrize("points", [[(1, 0.0)], [(1, 7.3), (2, 1e-6)], [(10, 0.002), (250_000, 0.001)]])
def test_curve_stays_within_axes(parse_display, points):
    drawing = parse_display(
        display.render_curves([display.Panel({"loss": points}), display.Panel({"none": []})], "step", "a curve")
    )
    [line] = drawing.find_all("polyline")
    positions = [tuple(map(float, position.split(","))) for position in line.get("points").split()]
    assert len(positions) == len(points)
    assert all(0 <= x < drawing.width and 0 <= y < drawing.height for x, y in positions)
    assert len(drawing.texts) <= 14
