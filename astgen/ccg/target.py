"""Pruning a chart to the meanings that can still become a known logical form."""

from collections import Counter
from collections.abc import Iterable
from math import inf

from astgen.ccg.entries import Match, get_constants
from astgen.ccg.meanings import Meanings, generate_pairs
from astgen.ccg.scorer import Meaning
from astgen.semantics.normal import BINDER, CONSTANT, NormalForm
from astgen.semantics.terms import COMMUTATIVE_OPERATORS


class TargetFilter:
    """A chart heuristic for the target `form`. An item that spans all `matches` of a name must contain that name."""

    def __init__(self, form: NormalForm, meanings: Meanings, matches: Iterable[Match]) -> None:
        self._meanings = meanings
        self._parts = set(form.walk())
        self._counts = _count_constants(form)
        self._invariants = {invariant for part in self._parts for invariant in self._get_invariants(part)}
        self._viability: dict[NormalForm, bool] = {}
        self._constant_counts: dict[Meaning, Counter[str] | None] = {}
        self._name_spans: dict[str, tuple[int, int]] = {}
        names = {part.label for part in self._parts if part.is_name}
        for start, end, entry in matches:
            for name in names.intersection(get_constants(entry.form)):
                first, last = self._name_spans.get(name, (start, end))
                self._name_spans[name] = min(first, start), max(last, end)

    def score_meaning(self, meaning: Meaning, start: int, end: int) -> float:
        """Return the number of target constants in `meaning`, or minus infinity if it cannot lead to the target."""
        if meaning not in self._constant_counts:
            counts = _count_constants(meaning.form) if meaning.score > -inf and self._is_viable(meaning.form) else None
            is_part = counts is not None and all(self._counts[label] >= count for label, count in counts.items())
            self._constant_counts[meaning] = counts if is_part else None
        constants = self._constant_counts[meaning]
        if constants is None:
            return -inf
        for name, (first, last) in self._name_spans.items():
            if start <= first and last <= end and name not in constants:
                return -inf
        return constants.total()

    def _is_viable(self, form: NormalForm) -> bool:
        is_viable = self._viability.get(form)
        if is_viable is None:
            if form.head == CONSTANT and not form.free_depth and form.label not in (*COMMUTATIVE_OPERATORS, "true"):
                is_viable = form in self._parts  # a closed subterm cannot change
            else:
                is_viable = all(map(self._is_viable, form.parts)) and self._invariants.issuperset(
                    self._get_invariants(form)
                )
            self._viability[form] = is_viable
        return is_viable

    def _get_invariants(self, form: NormalForm) -> Iterable[tuple[object, ...]]:
        """Return the properties of `form` that no later substitution changes."""
        if form.head == BINDER:
            body = self._meanings.analyze(form.parts[0])
            return generate_pairs({role.slot for role in body.roles if not role.variable}) if body else ()
        if form.head != CONSTANT or form.label in COMMUTATIVE_OPERATORS:
            return ()
        return [(form.label, index, part.label) for index, part in enumerate(form.parts) if part.head == CONSTANT]


def _count_constants(form: NormalForm) -> Counter[str]:
    labels, pending = [], [form]
    while pending:
        label, head, parts, _ = pending.pop()
        pending += parts
        if head == CONSTANT and label not in (*COMMUTATIVE_OPERATORS, "true"):
            labels.append(label)
    return Counter(labels)
