"""A finished derivation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from astgen.ccg.categories import FILLER, Category
from astgen.ccg.chart import Item, Reading
from astgen.ccg.entries import Entry, Words, get_constants
from astgen.ccg.layout import Line, render_html, render_text
from astgen.ccg.rules import RELAXED, Rule
from astgen.semantics import Term
from astgen.semantics.normal import convert_to_term
from astgen.semantics.notation import write_term


@dataclass(frozen=True, repr=False)
class Derivation:
    """One reading of a sentence. It prints as a proof tree, and is a table in a notebook."""

    words: Words
    root: Reading
    score: float  # the natural logarithm of its probability among the readings in the chart
    typed: bool = False

    @property
    def category(self) -> Category:
        return self.root.item.step.category

    @cached_property
    def term(self) -> Term:
        return self._convert_item(self.root.item)

    @property
    def code(self) -> str:
        """The logical form in the lexicon's notation."""
        return write_term(self.term)

    @property
    def entries(self) -> list[Entry]:
        return [item.step for item in self.root.items() if isinstance(item.step, Entry)]

    @property
    def skipped(self) -> list[str]:
        """The words that were skipped although the lexicon does not mark them as vacuous."""
        return [
            word for entry in self.entries if entry.category is FILLER and entry.is_provisional for word in entry.words
        ]

    @property
    def relaxed(self) -> list[str]:
        """The name of each relaxed rule that was applied, once for each use."""
        steps = (item.step for item in self.root.items())
        return [step.group for step in steps if isinstance(step, Rule) and step.group in RELAXED]

    @cached_property
    def lines(self) -> list[Line]:
        """The steps in post-order. A vacuous word has no line."""
        lines: list[Line] = []

        def add_lines(item: Item) -> Iterator[Line]:
            """Append the lines of `item`, and yield those of its outermost visible steps."""
            if item.step.category is FILLER:
                return
            child_lines = [line for part in item.parts for line in add_lines(part)]
            name = item.step.name if isinstance(item.step, Rule) else ""
            if name is None:
                yield from child_lines
                return
            start, end = (child_lines[0].start, child_lines[-1].end) if child_lines else (item.start, item.end)
            row = max((line.row + 1 for line in child_lines), default=0)
            lines.append(Line(start, end, row, name, item.step.category, self._convert_item(item)))
            yield lines[-1]

        list(add_lines(self.root.item))
        return lines

    @cached_property
    def _constant_order(self) -> dict[str, int]:
        """The end index of the words that introduce each constant, by which conjuncts are ordered."""
        order: dict[str, int] = {}
        for item in sorted(self.root.items(), key=lambda item: (item.end, -item.start)):
            for label in get_constants(item.form):
                order.setdefault(label, item.end)
        return order

    def _convert_item(self, item: Item) -> Term:
        return convert_to_term(item.form, self.typed, self._constant_order)

    def __repr__(self) -> str:
        return render_text(self.words, self.lines)

    def _repr_html_(self) -> str:
        return render_html(self.words, self.lines).markup
