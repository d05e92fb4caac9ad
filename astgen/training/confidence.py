"""Fitting a neural model's confidence estimator: first to its training pairs, then to its validation answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_DOWN, Context
from itertools import batched
from math import inf
from pathlib import Path
from random import Random
from time import monotonic
from typing import NamedTuple

import numpy as np

from astgen import confidence
from astgen.confidence.calibration import MIN_SLOPE, Calibration, compute_log_odds, fit_logistic_regression
from astgen.confidence.estimator import DEFAULT_WEIGHTS, ConfidenceEstimator, find_symbols
from astgen.confidence.evidence import Evidence, Penalties
from astgen.confidence.scope import NEGATED_VERB, PROHIBITION, classify_word, list_words
from astgen.context.records import ContextualRequest
from astgen.data.examples import ParsedExample
from astgen.encoding.components import Request
from astgen.encoding.tokens import Tokenizer
from astgen.errors import RequestError
from astgen.evaluation import Report, score_predictions
from astgen.model.candidate import Candidates, Refusal
from astgen.model.evaluate import convert_to_prediction
from astgen.model.neural import NeuralModel
from astgen.resources import read_text
from astgen.training.expectations import fit_expectations
from astgen.training.scope import fit_scope

_SAMPLE_SIZE = 30_000  # training requests
_MIN_COPY_RATE = 0.8  # a word that the code repeats this often is a value, and new requests will have other ones
_MIN_PROHIBITION_RATE, _MIN_NEGATED_VERB_RATE = 0.005, 0.03  # with either, the model accepts prohibitions

_PENALTY_PRIOR_STRENGTH = 20.0  # a few validation pairs leave the weights near their defaults
_MAX_THRESHOLD = 0.1
_MAX_UNVALIDATED_THRESHOLD = 0.01
_MIN_THRESHOLD = 0.001  # a lower one becomes 0
_MAX_LOSS = 0.01  # the fraction of correct validation answers that may be below the threshold
_SHRINKAGE_COUNT = 30  # with this many correct answers, the threshold is half of their quantile
_UNVALIDATED_SAMPLE_SIZE = 16
_UNVALIDATED_FACTOR = 0.1


class Observation(NamedTuple):
    evidence: Evidence
    is_correct: bool


class Validation(NamedTuple):
    report: Report
    observations: list[Observation]


def build_estimator(
    tokenizer: Tokenizer,
    rows: Sequence[ParsedExample],
    dev_sets: Sequence[Sequence[ParsedExample]],
    out_of_scope: Iterable[Request] = (),
    base: NeuralModel | None = None,
    uses_bundled_requests: bool = True,
) -> ConfidenceEstimator:
    """Fits the parts of the estimator that do not depend on the network's weights.

    Args:
        tokenizer: The model's tokenizer, which must accept the requests of `rows` and `dev_sets`.
        rows: The training pairs.
        dev_sets: Sets of validation pairs.
        out_of_scope: Requests to decline, besides the bundled ones.
        base: The model that is being fine-tuned. Its scope is extended.
        uses_bundled_requests: Whether requests like the bundled unrelated ones are out of scope.
    """
    sample = _sample_rows(rows)
    requests = [list_words(tokenizer(row.text)) for row in sample]
    texts = [str(row.text) for row in sample]
    bundled_texts = list_unrelated_requests() if uses_bundled_requests else []
    bundled, supplied = _read_requests(tokenizer, bundled_texts), _read_requests(tokenizer, out_of_scope)
    inherited = (base and base.estimator) or ConfidenceEstimator(accepts_prohibitions=bool(base))
    scopes = list(inherited.scopes)
    # A base model without a scope admits every request, and so does its extension.
    if supplied or (bundled and (base is None or scopes)):
        dev_requests = [[list_words(tokenizer(row.text)) for row in dev] for dev in dev_sets]
        scopes.append(fit_scope(_mask_values(requests, sample), dev_requests, bundled, supplied))
    expectations = fit_expectations(requests, [find_symbols(row.code) for row in sample])
    new_words = {*words for words in requests}
    expectations |= {word: expected for word, expected in inherited.expectations.items() if word not in new_words}
    accepts_prohibitions = (
        inherited.accepts_prohibitions
        or sum(bool(PROHIBITION.match(text)) for text in texts) >= _MIN_PROHIBITION_RATE * len(texts)
        or sum(bool(NEGATED_VERB.search(text)) for text in texts) >= _MIN_NEGATED_VERB_RATE * len(texts)
    )
    return ConfidenceEstimator(scopes, expectations, accepts_prohibitions, inherited.weights)


def list_unrelated_requests() -> list[str]:
    return read_text(Path(confidence.__file__).with_name("out_of_scope.txt")).splitlines()


def _sample_rows(rows: Sequence[ParsedExample]) -> list[ParsedExample]:
    """Rows with distinct requests. A large source is subsampled first, so that small ones stay represented."""
    rows_by_source = defaultdict[str, list[ParsedExample]](list)
    # One wording under several contexts is several requests.
    keys = [(str(row.text), row.code if isinstance(row.text, ContextualRequest) else "") for row in rows]
    for row in dict(zip(keys, rows, strict=True)).values():
        rows_by_source[row.origin.rpartition(" ")[0]].append(row)
    sample: list[ParsedExample] = []
    for index, source_rows in enumerate(sorted(rows_by_source.values(), key=len)):
        quota = (_SAMPLE_SIZE - len(sample)) // (len(rows_by_source) - index)
        sample += Random(0).sample(source_rows, min(len(source_rows), quota))
    return sample


def _read_requests(tokenizer: Tokenizer, texts: Iterable[Request]) -> list[list[str]]:
    """The words of each distinct request that `tokenizer` accepts. A model with components rejects plain text."""
    requests = {}
    for text in texts:
        with suppress(RequestError):
            requests[str(text)] = list_words(tokenizer(text))
    return list(requests.values())


def _mask_values(requests: Sequence[list[str]], rows: Sequence[ParsedExample]) -> list[list[str]]:
    """In every third request, replaces the words that code copies with unknown ones, except the leading verb."""
    counts, copy_counts = Counter[str](), Counter[str]()
    for words, row in zip(requests, rows, strict=True):
        counts.update(set(words))
        copy_counts.update(find_symbols(" ".join(row.tree.values())).intersection(words))
    values = {word for word, count in copy_counts.items() if count >= _MIN_COPY_RATE * counts[word]}
    return [
        words if index % 3 else words[:1] + [classify_word(word) if word in values else word for word in words[1:]]
        for index, words in enumerate(requests)
    ]


def validate_model(
    model: NeuralModel, dev: Sequence[ParsedExample], batch_size: int | None = None, deadline: float = inf
) -> Validation:
    """Answers the first `batch_size` pairs of `dev`, and further batches until `deadline`, on the monotonic clock."""
    results: list[Candidates | Refusal] = []
    for rows in batched(dev, batch_size or len(dev), strict=False):
        results += model.stream((row.text for row in rows), min_confidence=0)
        if monotonic() >= deadline:
            break
    predictions = [convert_to_prediction(model, result) for result in results]
    report = score_predictions(model.language, dev[: len(results)], predictions)
    observations = [
        Observation(result[0].evidence, outcome.correct)
        for result, outcome in zip(results, report.outcomes, strict=True)
        if not isinstance(result, Refusal) and result[0].evidence
    ]
    return Validation(report, observations)


def calibrate_model(
    model: NeuralModel, observation_sets: Sequence[Sequence[Observation]], rows: Sequence[ParsedExample]
) -> None:
    """Sets the calibration, the penalties' weights and the threshold of `model`, which has an estimator.

    Args:
        model: The model that gave the observations.
        observation_sets: One for each validation set. The threshold admits nearly all correct answers of each.
        rows: The training pairs. Without observations, the calibration is kept and these bound the threshold.
    """
    assert model.estimator
    if observations := [*observations for observations in observation_sets]:
        model.calibration, weights = _fit_weights(observations)
        model.estimator = replace(model.estimator, weights=weights)
        threshold = _choose_threshold(model.estimator, model.calibration, observation_sets)
    else:
        texts = [row.text for row in Random(0).sample(rows, min(len(rows), _UNVALIDATED_SAMPLE_SIZE))]
        confidences = [answer.confidence for answer in model.generate_batch(texts, min_confidence=0)]
        threshold = min(_UNVALIDATED_FACTOR * min(confidences), _MAX_UNVALIDATED_THRESHOLD)
    if model.components:  # its answers are long, and an inexact one that holds the components' values is a useful draft
        threshold = 0.0
    threshold = float(Context(2, ROUND_DOWN).create_decimal(str(threshold))) if threshold >= _MIN_THRESHOLD else 0.0
    model.estimator = replace(model.estimator, min_confidence=threshold)


def _fit_weights(observations: Sequence[Observation]) -> tuple[Calibration, Penalties]:
    """Logistic regression. A penalty whose weight would be negative is left out."""
    labels = [observation.is_correct for observation in observations]
    log_odds = [compute_log_odds(observation.evidence.probability) for observation in observations]
    penalties = np.array([observation.evidence.penalties for observation in observations])
    is_used = np.ones(len(DEFAULT_WEIGHTS), bool)
    while True:
        slope, bias, *weights = fit_logistic_regression(
            np.column_stack([log_odds, np.ones(len(labels)), -penalties * is_used]),
            labels,
            [Calibration.slope, Calibration.bias, *np.multiply(DEFAULT_WEIGHTS, is_used)],
            [1.0, 1.0, *[_PENALTY_PRIOR_STRENGTH] * len(is_used)],
        )
        if min(weights) >= 0:
            return Calibration(max(slope, MIN_SLOPE), bias), Penalties(*weights)
        is_used &= np.greater_equal(weights, 0)


def _choose_threshold(
    estimator: ConfidenceEstimator, calibration: Calibration, observation_sets: Iterable[Sequence[Observation]]
) -> float:
    thresholds = []
    for observations in observation_sets:
        confidences = [
            estimator.compute_confidence(evidence, calibration) for evidence, is_correct in observations if is_correct
        ]
        if confidences:
            shrinkage = len(confidences) / (len(confidences) + _SHRINKAGE_COUNT)
            thresholds.append(
                shrinkage * min(float(np.quantile(confidences, _MAX_LOSS, method="lower")), _MAX_THRESHOLD)
            )
    return min(thresholds, default=0.0)
