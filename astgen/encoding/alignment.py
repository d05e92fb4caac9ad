"""IBM Model 1 (Brown et al. 1993): unsupervised alignment of target symbols to source words."""

from collections.abc import Mapping, Sequence

import numpy as np

NULL_WORD = ""  # the source of a target that aligns with no word
_EM_ITERATIONS = 6
_MIN_PROBABILITY = 1e-9


def align_words(
    occurrences: Sequence[tuple[str, Sequence[str]]],
    prior_weights: Sequence[float] | None = None,
    source_counts: Mapping[str, float] | None = None,
) -> dict[tuple[str, str], float]:
    """Estimates translation probabilities by expectation maximization.

    Args:
        occurrences: Each occurrence of a target, with its candidate sources.
        prior_weights: A weight for each candidate source, concatenated over `occurrences`. The default is uniform.
        source_counts: How often each source occurs, which is the denominator of its probabilities. By default, the
            probabilities of each source are normalized to sum to 1.

    Returns:
        The probability of the target given the source, for each `(target, source)` that occurs.
    """
    if not occurrences:
        return {}
    # A link joins one occurrence to one of its candidate sources. These two arrays have an element for each link.
    pair_indices: dict[tuple[str, str], int] = {}
    link_pairs, link_occurrences = np.array(
        [
            (pair_indices.setdefault((target, source), len(pair_indices)), occurrence_index)
            for occurrence_index, (target, sources) in enumerate(occurrences)
            for source in sources
        ]
    ).T
    source_indices = np.unique([source for _, source in pair_indices], return_inverse=True)[1]
    denominators = None if source_counts is None else np.array([source_counts[source] for _, source in pair_indices])
    priors = np.array(1.0 if prior_weights is None else prior_weights)
    probabilities = np.ones(len(pair_indices))
    for _ in range(_EM_ITERATIONS):
        weights = priors * probabilities[link_pairs]
        expected_counts = np.bincount(link_pairs, weights / np.bincount(link_occurrences, weights)[link_occurrences])
        if denominators is None:
            probabilities = expected_counts / np.bincount(source_indices, expected_counts)[source_indices]
        else:
            probabilities = expected_counts / denominators + _MIN_PROBABILITY
    return dict(zip(pair_indices, probabilities.tolist(), strict=True))
