"""A model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, SupportsIndex, overload

from astgen.confidence.evidence import Evidence
from astgen.grammar import Tree
from astgen.transition import Action
lazy from astgen.views import candidates as views

_COLUMNS = ("request", "code", "confidence", "score", "closed_early", "imports")


@dataclass(frozen=True)
class Candidate:
    """One answer to a request.

    Attributes:
        code: The printed tree.
        score: The natural logarithm of its derivation's probability, plus what the model's rescorers add.
        tree: The abstract syntax tree.
        actions: The derivation of `tree`.
        closed_early: Whether the step budget or the constraints, and not the model, ended the derivation.
        confidence: The estimated probability that `code` is right.
        imports: The lines that `code` needs first.
        value: For a schema, the answer as plain data; for tools, a list of calls, each with `name` and `arguments`.
        request: The text as the model read it. The span of a Copy indexes this.
        skipped: The words that a CCG left unread. None for a neural model.
        objection: Why the request is ambiguous or out of scope, if it is. `generate` then declines it.
        doubts: What lowers `confidence`, such as a literal of the request that `code` omits.
        evidence: The signals from which `confidence` was estimated, if the model has an estimator.
    """

    code: str
    score: float
    tree: Tree = field(repr=False)
    actions: list[Action] = field(repr=False)
    closed_early: bool = False
    confidence: float = 0.0
    imports: list[str] = field(default_factory=list)
    request: str = field(default="", repr=False)
    skipped: list[str] | None = field(default=None, repr=False)
    value: Any = field(default=None, repr=False, kw_only=True)
    objection: str | None = field(default=None, repr=False, kw_only=True)
    doubts: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    evidence: Evidence | None = field(default=None, repr=False, compare=False, kw_only=True)

    def _repr_html_(self) -> str:
        return views.render_candidate(self).markup


class DisplayList[T](list[T]):
    """A list whose slices keep its class, and so have its notebook display."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> T | Self:
        return type(self)(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)


class Candidates(DisplayList[Candidate]):
    """The answers to one request."""

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary of plain values for each candidate."""
        return [{name: getattr(candidate, name) for name in _COLUMNS} for candidate in self]

    def _repr_html_(self) -> str:
        return views.render_candidates(self).markup


@dataclass(frozen=True)
class Refusal:
    """The result for a request that has no answer. It is false.

    Attributes:
        error: The message.
        code: Always None.
        request: In a batch, the request as it was given.
        declined: The reason, if the request is valid and the model declined it.
        confidence: That of the best of `candidates`, or 0 if there is none.
        candidates: The answers that the model declined to give, best first.
    """

    error: str
    code: None = None
    request: str = field(default="", repr=False, compare=False)
    declined: str | None = field(default=None, repr=False)
    confidence: float = field(default=0.0, repr=False, compare=False)
    candidates: Candidates = field(default_factory=Candidates, repr=False, compare=False)

    @property
    def value(self) -> None:
        """Always None, like `code`."""

    @classmethod
    def from_decline_reason(cls, reason: str, candidates: Sequence[Candidate] = ()) -> Self:
        confidence = candidates[0].confidence if candidates else 0.0
        return cls(f"declined: {reason}", declined=reason, confidence=confidence, candidates=Candidates(candidates))

    def __bool__(self) -> bool:
        return False


class Batch(DisplayList[Candidate | Refusal]):
    """The best answer to each of several requests."""

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary for each request. A refusal has its request, its error and, if declined, its confidence."""
        rows = [{name: getattr(result, name, None) for name in (*_COLUMNS, "error")} for result in self]
        for row, result in zip(rows, self, strict=True):
            if isinstance(result, Refusal) and not result.candidates:
                row["confidence"] = None
        return rows

    def _repr_html_(self) -> str:
        return views.render_batch(self).markup
