"""What search returns, and the protocol of what rescores it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp
from statistics import fmean
from typing import Protocol

from astgen.encoding.coverage import Coverage
from astgen.encoding.records import EncodedRequest
from astgen.grammar import Tree
from astgen.search.scorer import Sampling
from astgen.transition import State


@dataclass(frozen=True)
class SearchOptions:
    beam: int
    top: int
    max_steps: int
    sampling: Sampling | None = None  # sample instead of maximizing
    prefix: State | None = None  # where every hypothesis starts


@dataclass(slots=True)
class FinishedHypothesis:
    log_probability: float
    code: str
    tree: Tree
    state: State
    closed_early: bool
    score_adjustment: float = 0.0  # what rescorers add
    coverage: Coverage | None = None  # set by the coverage rescorer

    @property
    def score(self) -> float:
        return self.log_probability + self.score_adjustment


@dataclass(slots=True)
class SearchResult:
    request: EncodedRequest
    hypotheses: list[FinishedHypothesis] = field(default_factory=list)
    ill_formed_count: int = 0  # finished trees that passed the constraints and failed `is_well_formed`
    other_probability_masses: list[float] = field(default_factory=list)  # of `hypotheses`, by rescorers' own models

    def compute_probability_mass(self) -> float:
        """The probability that the right answer is among the hypotheses, before calibration."""
        mass = sum(exp(hypothesis.log_probability) for hypothesis in self.hypotheses)
        return fmean([mass, *self.other_probability_masses]) if self.other_probability_masses else mass


class Rescorer(Protocol):
    def compute_margin(self, request: EncodedRequest, hypothesis: FinishedHypothesis) -> float:
        """How many nats of log-probability another hypothesis can be behind `hypothesis` and still overtake it.

        Search continues until no hypothesis is within the sum of these margins.
        """

    def rescore(self, results: Sequence[SearchResult], options: SearchOptions) -> None:
        """Changes the hypotheses' scores in place, and may add hypotheses."""


def find_rescorer[R](rescorers: Sequence[Rescorer], kind: type[R]) -> R | None:
    return next((rescorer for rescorer in rescorers if isinstance(rescorer, kind)), None)
