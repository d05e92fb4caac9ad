"""The conventional layout of a derivation: each step is a line under the words that it spans."""

from collections.abc import Sequence
from typing import NamedTuple

from astgen.ccg.categories import Category
from astgen.display.markup import Html, escape_markup
from astgen.semantics import Term, show

_GAP = 2


class Line(NamedTuple):
    start: int  # a word index
    end: int
    row: int
    rule: str  # empty for a lexical entry or a context-free rule
    category: Category
    term: Term


def render_text(words: Sequence[str], lines: Sequence[Line]) -> str:
    widths = [len(word) + _GAP for word in words]
    for start, end, _, rule, category, term in lines:
        min_width = max(len(show(term)), len(category.text), len(rule) + 1) + _GAP
        widths[end - 1] += max(min_width - sum(widths[start:end]), 0)
    text = ["".join(word.ljust(width) for word, width in zip(words, widths, strict=True))]
    for row in _group_rows(lines):
        block = ["", "", ""]
        for start, end, _, rule, category, term in row:
            underline = rule.rjust(sum(widths[start:end]) - _GAP, "-")
            cells = zip(block, (underline, category.text, show(term)), strict=True)
            block = [prefix.ljust(sum(widths[:start])) + cell for prefix, cell in cells]
        text += block
    return "\n".join(line.rstrip() for line in text)


def render_html(words: Sequence[str], lines: Sequence[Line]) -> Html:
    style = "text-align:center;vertical-align:top;padding:1px 6px"
    rows = ["".join(f'<th style="{style}">{escape_markup(word)}</th>' for word in words)]
    for row in _group_rows(lines):
        cells, position = "", 0
        for start, end, _, rule, category, term in row:
            cells += "<td></td>" * (start - position)
            cells += (
                f'<td colspan="{end - start}" style="{style};border-top:1px solid">'
                f'<small style="float:right">{escape_markup(rule)}</small>'
                f"{escape_markup(category.text)}<br><i>{escape_markup(show(term))}</i></td>"
            )
            position = end
        rows.append(cells)
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
    return Html(f'<table style="border-collapse:separate;border-spacing:8px 2px">{body}</table>')


def _group_rows(lines: Sequence[Line]) -> list[list[Line]]:
    """Group `lines` by row. The last line is the root, and so is in the last row."""
    return [[line for line in lines if line.row == row] for row in range(lines[-1].row + 1)]
