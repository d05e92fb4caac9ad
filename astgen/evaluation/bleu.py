"""BLEU-4 over the tokens that the code generation papers use. Scores are in [0, 100]."""

import re
from collections.abc import Sequence
from statistics import fmean

lazy from sacrebleu.metrics.bleu import BLEU

_MAX_ORDER = 4
_TOKEN = re.compile(r"[A-Za-z0-9_](?:[a-z0-9_]|(?<![a-z])[A-Z])*|\S")
_QUOTES_TO_BACKTICKS = str.maketrans("'\"", "``")


def tokenize_code(code: str) -> list[str]:
    """Any character but a letter, a digit or `_` is a token, camelCase is split, and both quotes are one symbol."""
    return _TOKEN.findall(code.translate(_QUOTES_TO_BACKTICKS))


def compute_corpus_bleu(predictions: Sequence[str], references: Sequence[str]) -> float:
    """Unsmoothed corpus BLEU, with one reference for each prediction."""
    # Every n-gram of an exact prediction matches, so only its length is needed.
    exact_lengths, inexact_predictions, inexact_references = [], [""], [""]
    for prediction, reference in zip(predictions, references, strict=True):
        prediction_tokens = tokenize_code(prediction)
        reference_tokens = prediction_tokens if reference == prediction else tokenize_code(reference)
        if prediction_tokens == reference_tokens:
            exact_lengths.append(len(prediction_tokens))
        else:
            inexact_predictions.append(" ".join(prediction_tokens))
            inexact_references.append(" ".join(reference_tokens))
    metric = BLEU(tokenize="none", smooth_method="none", force=True)
    inexact = metric.corpus_score(inexact_predictions, [inexact_references])
    exact_counts = [sum(length - order for length in exact_lengths if length > order) for order in range(_MAX_ORDER)]
    result = BLEU.compute_bleu(
        correct=[count + exact_count for count, exact_count in zip(inexact.counts, exact_counts, strict=True)],
        total=[total + exact_count for total, exact_count in zip(inexact.totals, exact_counts, strict=True)],
        sys_len=inexact.sys_len + sum(exact_lengths),
        ref_len=inexact.ref_len + sum(exact_lengths),
        smooth_method="none",
        effective_order=True,
    )
    return round(float(result.score), 10)


def compute_sentence_bleu(predictions: Sequence[str], references: Sequence[str]) -> float:
    """The mean of sentence BLEU, with NIST's geometric smoothing."""
    metric = BLEU(tokenize="none", smooth_method="exp", effective_order=True)
    scores = (
        metric.sentence_score(" ".join(tokenize_code(prediction)), [" ".join(tokenize_code(reference))]).score
        for prediction, reference in zip(predictions, references, strict=True)
    )
    return round(fmean(scores), 10)
