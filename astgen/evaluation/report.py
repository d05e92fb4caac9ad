"""The scores of a model, and its misses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import zip_longest
from textwrap import wrap
from typing import Any, NamedTuple

from astgen.display import Cell, Html, make_printable, render_code, render_page, render_table
from astgen.encoding.components import Request

# The kinds of miss, each with what usually helps.
ADVICE = {
    "excluded": "the grammar or its constraints reject the expected code; widen them, or correct the pair",
    "ranked lower": "the expected code was among the other candidates; train longer, or with the setting rerank=0.5",
    "wrong value": "only names or literals differ; add pairs with such values, or list them in a lexicon",
    "wrong shape": "add pairs that are worded like these",
    "declined": "there is no parse; add pairs with these words, or lines to the lexicon",
}


class Outcome(NamedTuple):
    """The result for one example.

    Attributes:
        text: The request.
        expected: The reference code.
        produced: The code of the best candidate.
        correct: Whether it is an exact match.
        confidence: That of the best candidate.
        miss: The kind of miss, such as `wrong value`, or None.
    """

    text: Request
    expected: str
    produced: str
    correct: bool
    confidence: float
    miss: str | None


@dataclass(frozen=True)
class Report:
    """The scores of a model, as percentages.

    An answer that `generate` would decline counts like any other, except in `precision`, `recall` and `f1`. Those and
    `declined` are None for a model that cannot decline.

    Attributes:
        examples: The number of examples.
        exact: Exact match of the best candidate's tree, literals included.
        within_beam: Exact match of any candidate.
        bleu: Corpus BLEU, with both sides printed by astgen.
        ill_formed: The number of best candidates that are not well-formed.
        calibration_error: The mean gap between confidence and accuracy, from 0 to 1.
        unseen_examples: The number of pairs that are not in the training split, if that is known.
        unseen_exact: Exact match on those pairs.
        denotation: How often the answer has the reference's denotation, if the dataset has a world.
        excluded: The references that the constraints reject, each with the reason. They count as misses.
        papers: The scores under the dataset's published protocol.
        outcomes: An `Outcome` for each example.
        declined: The number of requests that `generate` declines.
        precision: The correct answers that `generate` gives, as a percentage of its answers.
        recall: The same, as a percentage of all examples.
        f1: The harmonic mean of `precision` and `recall`.
    """

    examples: int
    exact: float
    within_beam: float
    bleu: float
    ill_formed: int
    calibration_error: float
    unseen_examples: int | None
    unseen_exact: float | None
    denotation: float | None
    excluded: Sequence[str]
    papers: Mapping[str, float]
    outcomes: Sequence[Outcome] = field(repr=False)
    declined: int | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None

    @property
    def misses(self) -> list[Outcome]:
        """The incorrect outcomes, in descending order of confidence."""
        return sorted(
            (outcome for outcome in self.outcomes if not outcome.correct), key=lambda outcome: -outcome.confidence
        )

    def scores(self) -> dict[str, Any]:
        """The scores by name, as `astgen evaluate --json` prints them."""
        hidden = ("outcomes", *(("declined", "precision", "recall", "f1") if self.precision is None else ()))
        return {score.name: getattr(self, score.name) for score in fields(self) if score.name not in hidden}

    def rows(self) -> list[dict[str, Any]]:
        """The outcome of each example as a dictionary, in order."""
        return [outcome._asdict() for outcome in self.outcomes]

    def _format_scores(self) -> list[tuple[str, str]]:
        rows = [
            ("examples", f"{self.examples}"),
            ("exact match", f"{self.exact:.1f}"),
            ("within the beam", f"{self.within_beam:.1f}"),
            ("BLEU", f"{self.bleu:.1f}"),
            ("ill-formed", f"{self.ill_formed}"),
            ("calibration error", f"{self.calibration_error:.3f}"),
        ]
        if self.precision is not None:
            rates = {"precision": self.precision, "recall": self.recall, "F1": self.f1}
            rows += [("declined", f"{self.declined}"), *((name, f"{rate:.1f}") for name, rate in rates.items())]
        if self.unseen_exact is not None:
            rows.append((f"exact match, {self.unseen_examples} not in train", f"{self.unseen_exact:.1f}"))
        if self.denotation is not None:
            rows.append(("same answer", f"{self.denotation:.1f}"))
        names = {"exact": "exact match", "bleu": "BLEU"}
        return rows + [(f"{names[name]}, papers' protocol", f"{score:.1f}") for name, score in self.papers.items()]

    def _count_miss_kinds(self) -> list[tuple[int, str, str]]:
        """The count, the name and the advice of each kind of miss that occurs."""
        counts = Counter(outcome.miss for outcome in self.outcomes)
        return [(counts[kind], kind, advice) for kind, advice in ADVICE.items() if counts[kind]]

    def __str__(self) -> str:
        lines = [f"{name:<34}{value:>6}" for name, value in self._format_scores()]
        return "\n".join([*lines, *(f"excluded by the constraints: {line}" for line in self.excluded)])

    def explain(self, count: int = 10, width: int = 100) -> str:
        """Formats the kinds of miss, and the most confident misses with expected and produced code side by side.

        Args:
            count: The maximum number of misses to show.
            width: The line width, in characters.
        """
        misses, column_width = self.misses, max((width - 5) // 2, 10)
        lines = [f"{miss_count:>6} {kind}: {advice}" for miss_count, kind, advice in self._count_miss_kinds()]
        top_misses = misses[:count]
        if top_misses:
            lines += [
                "",
                f"The {len(top_misses)} most confident of {len(misses)} misses:",
                f"  {'expected':<{column_width}} | produced",
            ]
        for outcome in top_misses:
            lines += ["", f"{make_printable(str(outcome.text))}  [{outcome.miss}, confidence {outcome.confidence:.2f}]"]
            sides = zip_longest(
                _wrap_code(outcome.expected, column_width), _wrap_code(outcome.produced, column_width), fillvalue=""
            )
            lines += [f"  {left:<{column_width}} | {right}".rstrip() for left, right in sides]
        return "\n".join(lines)

    def show(self, count: int = 10) -> Html:
        """For a notebook: the scores, the kinds of miss, and the `count` most confident misses."""
        scores = render_table(
            self._format_scores(), lambda row: dict(zip(("score", "value"), row, strict=True)), "scores"
        )
        columns = ("misses", "kind", "what usually helps")
        kinds = render_table(self._count_miss_kinds(), lambda row: dict(zip(columns, row, strict=True)), "misses")
        misses = self.misses if count > 0 else []
        return render_page(
            scores, kinds, render_table(misses, _build_miss_row, "misses, surest first", count) if misses else None
        )

    def _repr_html_(self) -> str:
        return self.show().markup


def _build_miss_row(outcome: Outcome) -> dict[str, Cell]:
    sides = {"expected": render_code(outcome.expected), "produced": render_code(outcome.produced)}
    return {"request": str(outcome.text), **sides, "kind": outcome.miss, "confidence": outcome.confidence}


def _wrap_code(text: str, width: int) -> list[str]:
    lines = make_printable(text.expandtabs(4)).split("\n")
    return [part for line in lines for part in wrap(line, width, break_on_hyphens=False)]
