"""Scoring predictions against references."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from astgen.collector import pause_garbage_collection
from astgen.data.examples import Example, ParsedExample
from astgen.errors import CodeError
from astgen.evaluation.bleu import compute_corpus_bleu
from astgen.evaluation.report import Outcome, Report
from astgen.grammar import Tree
from astgen.languages import Language
lazy from astgen.evaluation.papers import compute_paper_scores
lazy from astgen.geoquery.answers import compute_answer, same_answer

_CALIBRATION_BIN_COUNT = 10


class Prediction(NamedTuple):
    codes: Sequence[str]  # best first; empty if the model gave no answer
    confidence: float = 0.0  # in the first
    trees: Sequence[Tree] = ()  # of `codes`, only from a decoder that guarantees legal trees and well-formed code
    is_declined: bool = False  # whether `generate` would decline the first


class _Judgement(NamedTuple):
    outcome: Outcome
    exclusion_reason: str  # why the constraints reject the reference
    is_well_formed: bool
    printed_prediction: str  # the best candidate, as astgen prints it
    printed_reference: str


@pause_garbage_collection()
def score_predictions(
    language: Language,
    examples: Sequence[ParsedExample],
    predictions: Sequence[Prediction],
    training: Iterable[Example] | None = None,
    protocol: Mapping[str, Any] | None = None,
    can_decline: bool = False,
) -> Report:
    """Scores one prediction for each example.

    Args:
        language: The language of the code.
        examples: The references.
        predictions: The model's answers, in the same order.
        training: The training split, for the scores on unseen pairs.
        protocol: The `protocol` table of a dataset spec.
        can_decline: Whether a prediction without codes is declined rather than ill-formed. Adds the scores with
            declining: `declined`, `precision`, `recall` and `f1`.
    """
    protocol = protocol or {}
    judgements = [
        _judge_prediction(language, example, prediction, can_decline)
        for example, prediction in zip(examples, predictions, strict=True)
    ]
    outcomes = [judgement.outcome for judgement in judgements]
    answered_outcomes = [outcome for outcome in outcomes if outcome.miss != "declined"]
    accepted_matches = [
        outcome.correct
        for outcome, prediction in zip(outcomes, predictions, strict=True)
        if prediction.codes and not prediction.is_declined
    ]
    correct_count = sum(accepted_matches)
    unseen_matches = None
    if training is not None:
        training_pairs = {(str(example.text), example.code) for example in training}
        unseen_matches = [
            outcome.correct for outcome in outcomes if (str(outcome.text), outcome.expected) not in training_pairs
        ]
    denotation = None
    if protocol.get("answers"):
        denotation = 100 * fmean(_has_reference_answer(language, outcome) for outcome in outcomes)
    return Report(
        examples=len(examples),
        exact=100 * fmean(outcome.correct for outcome in outcomes),
        within_beam=100 * fmean(outcome.miss in (None, "ranked lower") for outcome in outcomes),
        bleu=compute_corpus_bleu(
            [judgement.printed_prediction for judgement in judgements],
            [judgement.printed_reference for judgement in judgements],
        ),
        ill_formed=sum(not judgement.is_well_formed for judgement in judgements),
        calibration_error=compute_calibration_error(answered_outcomes) if answered_outcomes else 0.0,
        unseen_examples=None if unseen_matches is None else len(unseen_matches),
        unseen_exact=100 * fmean(unseen_matches) if unseen_matches else None,
        denotation=denotation,
        excluded=[
            f"{example.origin}: {judgement.exclusion_reason}"
            for example, judgement in zip(examples, judgements, strict=True)
            if judgement.exclusion_reason
        ],
        papers=compute_paper_scores(outcomes, protocol) if protocol else {},
        outcomes=outcomes,
        declined=len(outcomes) - len(accepted_matches) if can_decline else None,
        precision=100 * correct_count / max(len(accepted_matches), 1) if can_decline else None,
        recall=100 * correct_count / len(outcomes) if can_decline else None,
        f1=200 * correct_count / (len(accepted_matches) + len(outcomes)) if can_decline else None,
    )


def compute_calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The expected calibration error, over confidence bins of equal width."""
    gaps: dict[int, float] = defaultdict(float)
    for outcome in outcomes:
        bin_index = min(int(outcome.confidence * _CALIBRATION_BIN_COUNT), _CALIBRATION_BIN_COUNT - 1)
        gaps[bin_index] += outcome.confidence - outcome.correct
    return sum(map(abs, gaps.values())) / len(outcomes)


def is_exact_match(language: Language, example: ParsedExample, prediction: Prediction) -> bool:
    """Whether the best candidate, which must exist, is equivalent to the reference."""
    tree = prediction.trees[0] if prediction.trees else _parse_code(language, prediction.codes[0])
    return _is_equivalent(language, tree, example.tree)


def _judge_prediction(
    language: Language, example: ParsedExample, prediction: Prediction, can_decline: bool
) -> _Judgement:
    code, is_guaranteed = prediction.codes[0] if prediction.codes else "", bool(prediction.trees)
    if is_guaranteed and prediction.trees[0] == example.tree:
        return _Judgement(
            Outcome(example.text, example.code, code, True, prediction.confidence, None), "", True, code, code
        )

    # In an ambiguous grammar a different tree can print the reference's code, so the code is parsed.
    tree = _parse_code(language, code) if prediction.codes else None
    exclusion_reason, printed_reference = _find_violation(language, example.tree), language.render(example.tree)
    alternatives = (
        prediction.trees[1:] if is_guaranteed else (_parse_code(language, other) for other in prediction.codes[1:])
    )
    if can_decline and not prediction.codes:
        miss = "declined"
    elif exclusion_reason:
        miss = "excluded"
    elif _is_equivalent(language, tree, example.tree):
        miss = None
    elif printed_reference in prediction.codes[1:] or any(
        _is_equivalent(language, other, example.tree) for other in alternatives
    ):
        miss = "ranked lower"
    else:
        miss = "wrong value" if tree and _compute_shape(tree) == _compute_shape(example.tree) else "wrong shape"
    outcome = Outcome(example.text, example.code, code, miss is None, prediction.confidence, miss)
    if tree is None:
        return _Judgement(outcome, exclusion_reason, miss == "declined", code, printed_reference)
    is_well_formed = is_guaranteed or (not _find_violation(language, tree) and language.is_well_formed(code))
    return _Judgement(outcome, exclusion_reason, is_well_formed, language.render(tree), printed_reference)


def _has_reference_answer(language: Language, outcome: Outcome) -> bool:
    if outcome.miss == "excluded":
        return False
    if not outcome.correct:
        return same_answer(language, outcome.produced, outcome.expected)
    try:
        compute_answer(language, outcome.produced)  # equivalent forms have the same answer, if they have one
    except CodeError:
        return False
    return True


def _is_equivalent(language: Language, tree: Tree | None, reference: Tree) -> bool:
    return tree is not None and (tree == reference or language.canonical(tree) == language.canonical(reference))


def _parse_code(language: Language, code: str) -> Tree | None:
    try:
        return language.parse(code)
    except ValueError:
        return None


def _compute_shape(tree: Tree) -> list[Hashable]:
    """The tree without its primitive values."""
    return [(node.constructor, len(node.items())) for node in tree.nodes()]


def _find_violation(language: Language, tree: Tree) -> str:
    """Why the constraints reject `tree`, or an empty string."""
    try:
        language.check(tree)
    except CodeError as error:
        return str(error)
    return ""
