"""Weights that are learned online, and their average over the run."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt

from astgen.ccg.scorer import CONTEXT_PREFIX


class Weights:
    """Feature weights. With `adaptive`, each feature's step size follows AdaGrad."""

    def __init__(self, initial: Mapping[str, float], learning_rate: float, context_rate: float, adaptive: bool) -> None:
        self.current = dict(initial)
        self._learning_rate, self._context_rate, self._adaptive = learning_rate, context_rate, adaptive
        self._squared_gradients: dict[str, float] = defaultdict(float)
        self._step_weighted_updates: dict[str, float] = defaultdict(float)  # the sum of delta * step
        self._step = 0

    def update(self, gradient: Mapping[str, float]) -> None:
        for name, derivative in gradient.items():
            if abs(derivative) > 1e-3:
                delta = (
                    derivative * self._learning_rate * (self._context_rate if name.startswith(CONTEXT_PREFIX) else 1.0)
                )
                if self._adaptive:
                    self._squared_gradients[name] += derivative * derivative
                    delta /= sqrt(self._squared_gradients[name] + 1.0)
                self.current[name] = self.current.get(name, 0.0) + delta
                self._step_weighted_updates[name] += delta * self._step
        self._step += 1

    def compute_average(self) -> dict[str, float]:
        return {name: weight - self._step_weighted_updates[name] / self._step for name, weight in self.current.items()}
