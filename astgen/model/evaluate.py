"""Scoring a model on a dataset or on a user's pairs."""

import os
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from astgen.collector import pause_garbage_collection
from astgen.data.dataset_spec import DatasetSpec, list_dataset_names
from astgen.data.dataset_spec import dataset as load_dataset_spec
from astgen.data.examples import BadRows, Example, ParsedExample
from astgen.data.files import Data, read_examples
from astgen.errors import AstgenError
from astgen.evaluation import Prediction, Report, is_exact_match, score_predictions
from astgen.languages import BUILT_IN
from astgen.languages.flat import Flat
from astgen.model.base import Model
from astgen.model.candidate import Candidates, Refusal
from astgen.model.limits import DEFAULT_BEAM, check_min_confidence
from astgen.model.loading import load
from astgen.model.predictions_file import validate_predictions_path, write_predictions


def evaluate(
    model: Model | str | Path,
    dataset: str | None = None,
    split: str = "test",
    *,
    data: Data | None = None,
    text_column: str = "text",
    code_column: str = "code",
    skip_bad_rows: bool = False,
    beam: int = DEFAULT_BEAM,
    predictions: str | Path | None = None,
    min_confidence: float | None = None,
) -> Report:
    """Scores a model on a split of a dataset, or on the pairs in `data`.

    Answers that `generate` would decline are scored too, except in the report's `precision`, `recall` and `f1`.

    Args:
        model: A model, the name of a bundled one, or a model directory.
        dataset: The name of a benchmark in the model's language.
        split: The split of `dataset`.
        data: A file, a data frame, or rows that are mappings or (text, code) pairs.
        text_column: The column or key of the requests in `data`.
        code_column: The column or key of the code in `data`.
        skip_bad_rows: Whether to list unreadable rows on standard error and score the others.
        beam: The beam width.
        predictions: A JSON Lines file to write. It must be new, empty or an earlier predictions file.
        min_confidence: The threshold for the report's `declined` and `precision`. By default, the model's own.

    Returns:
        The scores, and the outcome of each example.

    Raises:
        DataError: The data is unreadable, or has bad rows and `skip_bad_rows` is false.
        ModelError: The model cannot be loaded.
        AstgenError: Both or neither of `dataset` and `data` are given, the dataset is in another language, or
            `predictions` would replace another kind of file.
    """
    if (dataset is None) == (data is None):
        given = "neither" if dataset is None else "both"
        raise AstgenError(f"give either a dataset or a data file (`dataset=` or `data=`), got {given}")
    check_min_confidence(min_confidence)
    if predictions is not None:
        if isinstance(data, str | os.PathLike) and Path(data).resolve() == Path(predictions).resolve():
            raise AstgenError(f"`predictions={str(predictions)!r}` would overwrite the data; name another file")
        validate_predictions_path(Path(predictions))
    model, bad_rows = model if isinstance(model, Model) else load(model), BadRows()
    training_examples: list[Example] | None = None
    with pause_garbage_collection():
        if data is not None:
            examples = read_examples(data, bad_rows, text_column, code_column, accepts_values=model.language.has_values)
            protocol = None
        else:
            spec = load_dataset_spec(str(dataset))
            _require_language(spec, model.language.name)
            examples, protocol = spec.examples(split), spec.protocol
            if split == "train":
                training_examples = examples
            elif "pairs" not in spec.splits["train"]:  # generating that many pairs would take minutes
                training_examples = spec.examples("train")
        rows = bad_rows.filter_rows(
            bad_rows.parse_examples(examples, model.language), lambda row: model.check(row.text)
        )
    bad_rows.raise_errors(skip_bad_rows, bool(rows))
    bad_rows.report_skipped()
    answers = _predict_with_alternatives(model, rows, beam, min_confidence)
    can_decline = model.can_decline or min_confidence is not None
    report = score_predictions(model.language, rows, answers, training_examples, protocol, can_decline)
    if predictions is not None:
        write_predictions(Path(predictions), report.outcomes)
    return report


def _require_language(spec: DatasetSpec, language_name: str) -> None:
    """A user-defined language may describe a dataset's code, but no built-in language describes another's."""
    if language_name in BUILT_IN and language_name != spec.language:
        names = ", ".join(name for name in list_dataset_names() if load_dataset_spec(name).language == language_name)
        raise AstgenError(
            f"{spec.name} is in {spec.language}, and the model writes {language_name}, as these do: {names}"
        )


def predict_examples(
    model: Model, examples: Sequence[ParsedExample], beam: int, top: int, min_confidence: float | None = None
) -> list[Prediction]:
    """The `top` candidates for each example, including those that are declined at `min_confidence`."""
    results = model.stream((example.text for example in examples), beam, top, min_confidence=0)
    return [convert_to_prediction(model, result, min_confidence) for result in results]


def convert_to_prediction(
    model: Model, result: Candidates | Refusal, min_confidence: float | None = None
) -> Prediction:
    if isinstance(result, Refusal):
        return Prediction([])
    # The seq2seq decoder builds token sequences, which guarantee nothing about the code.
    has_legal_trees = not isinstance(getattr(getattr(model, "vocabulary", None), "language", None), Flat)
    return Prediction(
        [candidate.code for candidate in result],
        result[0].confidence,
        [candidate.tree for candidate in result] if has_legal_trees else [],
        is_declined=model.find_decline_reason(result[0], min_confidence) is not None,
    )


def _predict_with_alternatives(
    model: Model, examples: Sequence[ParsedExample], beam: int, min_confidence: float | None
) -> list[Prediction]:
    """The best candidate for each example where it is correct, and the whole beam elsewhere.

    Search for the best candidate alone stops much earlier, and a correct answer needs no alternatives.
    """
    predictions = predict_examples(model, examples, beam, 1, min_confidence)
    if beam == 1:
        return predictions
    miss_indices = [
        index
        for index, (example, prediction) in enumerate(zip(examples, predictions, strict=True))
        if prediction.codes and not is_exact_match(model.language, example, prediction)
    ]
    beams = predict_examples(model, [examples[index] for index in miss_indices], beam, beam)
    for index, prediction in zip(miss_indices, beams, strict=True):
        best = predictions[index]  # it stays first, or a miss would get a second attempt
        others = [rank for rank, code in enumerate(prediction.codes) if code != best.codes[0]][: beam - 1]
        predictions[index] = best._replace(
            codes=[*best.codes, *(prediction.codes[rank] for rank in others)],
            trees=best.trees and [*best.trees, *(prediction.trees[rank] for rank in others)],
        )
    return predictions


def score_until_deadline(
    model: Model, examples: Sequence[ParsedExample], beam: int, batch_size: int, deadline: float
) -> Report:
    """Scores the first `batch_size` examples, and further batches until `deadline`, on the monotonic clock."""
    predictions: list[Prediction] = []
    while len(predictions) < len(examples) and (not predictions or monotonic() < deadline):
        predictions += predict_examples(model, examples[len(predictions) : len(predictions) + batch_size], beam, 1)
    return score_predictions(model.language, examples[: len(predictions)], predictions)
