"""What search needs of a model. Nothing else in this package depends on how actions are scored."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from astgen.encoding.records import EncodedExample, EncodedRequest


class Sampling(NamedTuple):
    temperature: float
    rng: np.random.Generator


class ScorableHypothesis(Protocol):
    request_index: int
    step: tuple[int, ...]  # the values of StepFields
    is_primitive: bool  # whether its field takes pieces
    parent_cache: Any  # the `cache` of the hypothesis that it extends, or None for the first step

    # Set by `score_next_actions`.
    cache: Any
    action_ids: list[int]
    action_scores: list[float]  # log-probabilities


class ScoringSession(Protocol):
    """Incremental scoring for one batch of requests."""

    def score_next_actions(self, hypotheses: Sequence[ScorableHypothesis], count: int) -> None:
        """Sets the `count` best actions of each hypothesis, best first. Hypotheses may differ in length.

        When sampling, the actions are in the order of draws without replacement.
        """


class ScoredDerivation(NamedTuple):
    action_scores: list[float]  # the log-probability of each step
    attention: NDArray[np.float32]  # [step, token], averaged over the heads


class Scorer(Protocol):
    def start_session(self, requests: Sequence[EncodedRequest], sampling: Sampling | None = None) -> ScoringSession: ...

    def score_derivations(self, examples: Sequence[EncodedExample]) -> list[ScoredDerivation]: ...
