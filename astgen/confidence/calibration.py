"""Converts a model's own probability for an answer to the probability that the answer is correct."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, tanh
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from astgen.evaluation import Outcome

MIN_SLOPE = 0.05  # a likelier candidate never has the lower confidence
_EPSILON = 1e-6  # float32 cannot distinguish a probability closer to 1 from 1
_MAX_ITERATIONS = 100


def compute_log_odds(probability: float) -> float:
    return log(probability + _EPSILON) - log(max(1 - probability, 0.0) + _EPSILON)


def compute_sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * tanh(log_odds / 2)


def fit_logistic_regression(
    features: ArrayLike, labels: ArrayLike, prior: ArrayLike, prior_strength: ArrayLike = 1.0
) -> list[float]:
    """The weights under a Gaussian prior with mean `prior`, by Newton steps that are damped against overshooting."""
    matrix, targets, mean = (np.asarray(array, np.float64) for array in (features, labels, prior))
    weights, precision = mean, np.diag(np.broadcast_to(prior_strength, mean.shape))
    for _ in range(_MAX_ITERATIONS):
        predicted = 0.5 + 0.5 * np.tanh(matrix @ weights / 2)
        gradient = matrix.T @ (predicted - targets) + precision @ (weights - mean)
        curvature = (matrix.T * np.maximum(predicted * (1 - predicted), 0.1)) @ matrix + precision
        weights = weights - np.linalg.solve(curvature, gradient)
    return [round(float(weight), 4) for weight in weights]


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a linear map from log-odds to log-odds. The default is the identity."""

    slope: float = 1.0
    bias: float = 0.0

    def __call__(self, probability: float, offset: float = 0.0) -> float:
        """`offset` is added to the calibrated log-odds."""
        if not probability > 0:
            return 0.0
        return compute_sigmoid(self.slope * compute_log_odds(probability) + self.bias + offset)

    @classmethod
    def fit_to(cls, outcomes: Sequence[Outcome]) -> Calibration:
        """Fits the `outcomes` of a model that had no calibration."""
        return cls.fit([outcome.confidence for outcome in outcomes], [outcome.correct for outcome in outcomes])

    @classmethod
    def fit(cls, probabilities: Sequence[float], correct: Sequence[bool]) -> Calibration:
        features = [[compute_log_odds(probability), 1.0] for probability in probabilities]
        slope, bias = fit_logistic_regression(features, correct, [cls.slope, cls.bias])
        return cls(max(slope, MIN_SLOPE), bias)
