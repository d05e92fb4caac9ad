"""The softmax of a few Python floats."""

from collections.abc import Sequence
from math import exp, log


def compute_log_softmax(scores: Sequence[float]) -> list[float]:
    best = max(scores, default=0.0)
    total = best + log(sum(exp(score - best) for score in scores) or 1.0)
    return [score - total for score in scores]
