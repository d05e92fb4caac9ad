"""Draws a tree as boxes and edges: top-down if that fits the page width, and otherwise left to right."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from astgen.display.svg import (
    FONT_SIZE,
    LINE_COLOR,
    MUTED_COLOR,
    Svg,
    measure_text_width,
    render_element,
    render_label,
    render_svg,
    truncate_label,
)

type NodeExpander[T] = Callable[[T], tuple[str, Sequence[tuple[str, T | str]]]]

MAX_NODES = 150
MAX_CHILDREN = 20
_PAGE_WIDTH = 900
_SIBLING_GAP, _LEVEL_GAP = 8, 22
_FIELD_FONT_SIZE = 10
_FILL_AND_STROKE = {"node": ("#e3effc", "#6ea3dc"), "value": ("#fff3cd", "#d4a72c"), "ellipsis": ("#fff", LINE_COLOR)}


@dataclass
class _Box:
    text: str
    field_name: str
    kind: Literal["node", "value", "ellipsis"]
    children: list[_Box] = field(default_factory=list)
    x: float = 0  # of the center
    y: float = 0

    @property
    def width(self) -> float:
        field_width = measure_text_width(self.field_name) * _FIELD_FONT_SIZE / FONT_SIZE
        return max(measure_text_width(self.text), field_width) + 14

    @property
    def height(self) -> float:
        return 34 if self.field_name else 22

    def walk_subtree(self) -> Iterator[_Box]:
        yield self
        for child in self.children:
            yield from child.walk_subtree()


def render_tree[T](root: T, expand_node: NodeExpander[T], node_count: int) -> Svg:
    """Draws the MAX_NODES nodes that are nearest to `root`.

    Args:
        root: The root node.
        expand_node: Returns a node's label and its (field name, child) pairs. A child that is a string is a leaf.
        node_count: The number of nodes and leaves in the whole tree, for the caption.
    """
    root_box = _build_boxes(root, expand_node)
    boxes = list(root_box.walk_subtree())
    is_horizontal = _layout_subtree(root_box, 0, 0, is_horizontal=False) > _PAGE_WIDTH
    if is_horizontal:
        _layout_subtree(root_box, 0, 0, is_horizontal=True)
    width, height = max(box.x + box.width / 2 for box in boxes), max(box.y + box.height / 2 for box in boxes)
    edges = "".join(_render_edge(box, child, is_horizontal) for box in boxes for child in box.children)
    shapes = [
        render_element("path", d=edges, fill="none", stroke=LINE_COLOR, stroke_width=1.3),
        render_element("g", "".join(map(_render_box, boxes)), text_anchor="middle"),
    ]
    drawn_count = sum(box.kind != "ellipsis" for box in boxes)
    caption = f"{drawn_count:,} of {node_count:,} nodes and values are drawn." if drawn_count < node_count else ""
    return render_svg(f"a tree of {node_count:,} nodes and values", width, height, shapes, caption)


def _build_boxes[T](root: T, expand_node: NodeExpander[T]) -> _Box:
    """Creates boxes in breadth-first order, up to MAX_NODES, and returns that of `root`."""
    virtual_root, remaining_count = _Box("", "", "ellipsis"), MAX_NODES
    queue: deque[tuple[_Box, Sequence[tuple[str, T | str]]]] = deque([(virtual_root, [("", root)])])
    while queue:
        parent, children = queue.popleft()
        visible_children = children[: min(remaining_count, MAX_CHILDREN)]
        remaining_count -= len(visible_children)
        for field_name, child in visible_children:
            text, grandchildren = (repr(child), ()) if isinstance(child, str) else expand_node(child)
            box = _Box(truncate_label(text), truncate_label(field_name), "value" if isinstance(child, str) else "node")
            parent.children.append(box)
            queue.append((box, grandchildren))
        if omitted_count := len(children) - len(visible_children):
            parent.children.append(_Box(f"… {omitted_count:,} more", "", "ellipsis"))
    return virtual_root.children[0]


def _layout_subtree(box: _Box, start: float, depth_offset: float, is_horizontal: bool) -> float:
    """Positions a subtree at `depth_offset` on the depth axis and `start` on the sibling axis.

    Returns the coordinate on the sibling axis at which the subtree ends.
    """
    breadth, length = (box.height, box.width) if is_horizontal else (box.width, box.height)
    end = start
    for child in box.children:
        end = _layout_subtree(child, end, depth_offset + length + _LEVEL_GAP, is_horizontal) + _SIBLING_GAP
    child_centers = [child.y if is_horizontal else child.x for child in box.children]
    center = (child_centers[0] + child_centers[-1]) / 2 if child_centers else start + breadth / 2
    box.x, box.y = (depth_offset + length / 2, center) if is_horizontal else (center, depth_offset + length / 2)
    shift = max(start + breadth / 2 - center, 0)  # positive if the box is broader than its children
    if shift:
        for descendant in box.walk_subtree():
            if is_horizontal:
                descendant.y += shift
            else:
                descendant.x += shift
    return max(end - _SIBLING_GAP, center + breadth / 2) + shift


def _render_edge(parent: _Box, child: _Box, is_horizontal: bool) -> str:
    half_gap = _LEVEL_GAP // 2
    if is_horizontal:
        return f"M{parent.x + parent.width / 2:.0f} {parent.y:.0f}h{half_gap}V{child.y:.0f}h{half_gap}"
    return f"M{parent.x:.0f} {parent.y + parent.height / 2:.0f}v{half_gap}H{child.x:.0f}v{half_gap}"


def _render_box(box: _Box) -> str:
    fill, stroke = _FILL_AND_STROKE[box.kind]
    left, top = box.x - box.width / 2, box.y - box.height / 2
    markup = render_element("rect", x=left, y=top, width=box.width, height=box.height, rx=5, fill=fill, stroke=stroke)
    if box.field_name:
        markup += render_label(box.x, top + 8, box.field_name, font_size=_FIELD_FONT_SIZE, fill=MUTED_COLOR)
    return markup + render_label(box.x, top + box.height - 11, box.text)
