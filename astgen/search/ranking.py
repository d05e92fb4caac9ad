"""Ordering the actions of a step, for search and for sampling."""

import numpy as np

from astgen.nn.backend import Array, Backend
from astgen.search.scorer import Sampling

# A masked action has the probability 0 and the score -inf, and search skips the NaN scores of diverged weights.
ignore_float_errors = np.errstate(all="ignore")


def rank_actions(
    backend: Backend, probabilities: Array, count: int, sampling: Sampling | None
) -> tuple[list[list[int]], list[list[float]]]:
    """Each row's first `count` action ids, and their log-probabilities."""
    if sampling is None:
        best_probabilities, action_ids = backend.find_top_k(probabilities, count)
        return action_ids.tolist(), np.log(best_probabilities).tolist()
    # In the order of Gumbel-perturbed scores, the first legal action is a draw from the legal ones.
    scores = np.log(backend.to_host(probabilities))
    gumbel = -np.log(sampling.rng.standard_exponential(scores.shape, np.float32))
    _, action_ids = backend.find_top_k(backend.to_device(scores / sampling.temperature + gumbel), count)
    return action_ids.tolist(), np.take_along_axis(scores, action_ids, 1).tolist()
