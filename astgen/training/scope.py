"""Fitting a model's scope: a classifier between its training requests and unrelated ones."""

from collections import Counter
from collections.abc import Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from astgen.confidence.calibration import fit_logistic_regression
from astgen.confidence.scope import WORD_CLASSES, Scope, classify_word
from astgen.training.privacy import MAX_RARE_COUNT, find_rare_items

type Words = Sequence[str]

_FOLD_COUNT = 5
_SMOOTHING_COUNT = 0.05  # added to a word's count in the unrelated requests
_RARE_WORD_COUNT = 0.5  # stands for the count of a word that is rare or absent in the training requests
_MAX_WEIGHT = 4.0  # no single word, such as the name of a variable, decides alone
_SUPPLIED_REPEAT_COUNT = 5  # a user's out-of-scope request counts as this many bundled ones
_MAX_LOSS = 0.015  # the fraction of in-scope requests that may be below the threshold
_TARGET_RECALL = 0.99  # the fraction of unrelated requests above which the threshold is not raised
_SAFETY_MARGIN = 3.0  # divided by the square root of the number of in-scope requests
_RESEMBLANCE_QUANTILE = 0.1  # a bundled request that outscores this fraction of the training requests is dropped
_MAX_DROPPED_FRACTION = 0.2
_MIN_SLOPE, _DEFAULT_SLOPE = 1.0, 2.0


class _CrossValidatedScores(NamedTuple):
    in_scope: list[float]
    bundled: list[float]
    supplied: list[float]


class _SuppliedWords(NamedTuple):
    """The words of a user's out-of-scope requests that no bundled request has."""

    rare: set[str]  # never saved
    common: set[str]


def fit_scope(
    requests: Sequence[Words], dev_sets: Sequence[Sequence[Words]], bundled: Sequence[Words], supplied: Sequence[Words]
) -> Scope:
    """The saved weights name no word that is rare in `requests` and `supplied`, unless `bundled` has it.

    Args:
        requests: Distinct training requests.
        dev_sets: Further in-scope requests. The threshold admits nearly all of each set.
        bundled: Public out-of-scope requests. Those that resemble `requests` are dropped.
        supplied: The user's distinct out-of-scope requests.
    """
    public_words = {word for words in bundled for word in words}
    rare_words = find_rare_items(supplied) - public_words
    supplied_words = _SuppliedWords(rare_words, {*words for words in supplied} - public_words - rare_words)
    if bundled:
        scores = _cross_validate(requests, bundled, supplied, supplied_words)
        max_score = max(
            np.quantile(scores.in_scope, _RESEMBLANCE_QUANTILE), np.quantile(scores.bundled, 1 - _MAX_DROPPED_FRACTION)
        )
        bundled = [words for words, score in zip(bundled, scores.bundled, strict=True) if score <= max_score]
    scores = _cross_validate(requests, bundled, supplied, supplied_words)
    scope = _fit_weights(_count_words(requests), _count_unrelated_words(bundled, supplied), supplied_words)

    in_scope_sets = [scores.in_scope, *(list(map(scope.compute_score, dev)) for dev in dev_sets if dev)]
    in_scope_scores, unrelated_scores = [*scores for scores in in_scope_sets], scores.bundled + scores.supplied
    safe_threshold = min(np.quantile(scores, _MAX_LOSS, method="lower") for scores in in_scope_sets)
    safe_threshold -= _SAFETY_MARGIN / sqrt(len(in_scope_scores))
    sufficient_threshold = max(
        np.quantile(group, _TARGET_RECALL) for group in (scores.bundled, scores.supplied) if group
    )
    # In a gap between the two kinds of request, the threshold stays nearer to the unrelated ones.
    threshold = float(min(safe_threshold, (3 * sufficient_threshold + safe_threshold) / 4))
    margins = np.array(in_scope_scores + unrelated_scores)[:, None] - threshold
    [slope] = fit_logistic_regression(margins, np.arange(len(margins)) < len(in_scope_scores), [_DEFAULT_SLOPE])
    return Scope(scope.weights, round(threshold, 3), max(slope, _MIN_SLOPE))


def _cross_validate(
    requests: Sequence[Words], bundled: Sequence[Words], supplied: Sequence[Words], supplied_words: _SuppliedWords
) -> _CrossValidatedScores:
    """Scores each request with weights that were fitted without its fold."""
    counts, unrelated_counts = _count_words(requests), _count_unrelated_words(bundled, supplied)
    scores = _CrossValidatedScores(*([0.0] * len(group) for group in (requests, bundled, supplied)))
    for index in range(_FOLD_COUNT):
        fold = slice(index, None, _FOLD_COUNT)
        scope = _fit_weights(
            counts - _count_words(requests[fold]),
            unrelated_counts - _count_unrelated_words(bundled[fold], supplied[fold]),
            supplied_words,
        )
        for group_scores, group in zip(scores, (requests, bundled, supplied), strict=True):
            group_scores[fold] = map(scope.compute_score, group[fold])
    return scores


def _count_words(requests: Sequence[Words]) -> Counter[str]:
    """The number of `requests` that contain each word."""
    return Counter([*set(words) for words in requests])


def _count_unrelated_words(bundled: Sequence[Words], supplied: Sequence[Words]) -> Counter[str]:
    return _count_words([*bundled, *_SUPPLIED_REPEAT_COUNT * list(supplied)])


def _fit_weights(counts: Counter[str], unrelated_counts: Counter[str], supplied_words: _SuppliedWords) -> Scope:
    total, unrelated_total = counts.total() + 1, unrelated_counts.total() + 1

    def compute_weight(count: float, unrelated_count: float) -> float:
        weight = log(count / total) - log(unrelated_count / unrelated_total)
        return round(min(max(weight, -_MAX_WEIGHT), _MAX_WEIGHT), 1)

    # As in Good-Turing estimation, the words that would have no weight without one occurrence stand for unseen words.
    class_counts, unrelated_class_counts = Counter(WORD_CLASSES), Counter(WORD_CLASSES)
    for word, count in counts.items():
        if word in WORD_CLASSES:
            class_counts[word] += count
        elif count <= MAX_RARE_COUNT + 1:
            class_counts[classify_word(word)] += count
    for word, count in unrelated_counts.items():
        if counts[word] <= MAX_RARE_COUNT and (count == 1 or word in supplied_words.rare):
            unrelated_class_counts[classify_word(word)] += count
    class_weights = {name: compute_weight(class_counts[name], unrelated_class_counts[name]) for name in WORD_CLASSES}

    weights = {}
    for word, count in unrelated_counts.items():
        if word in supplied_words.common:
            weights[word] = -_MAX_WEIGHT
        elif word not in supplied_words.rare:
            weight = compute_weight(_RARE_WORD_COUNT, count + _SMOOTHING_COUNT)
            weights[word] = min(weight, class_weights[classify_word(word)])
    for word, count in counts.items():
        if count > MAX_RARE_COUNT:
            weights[word] = compute_weight(count, unrelated_counts[word] + _SMOOTHING_COUNT)
    return Scope(dict(sorted((weights | class_weights).items())))
