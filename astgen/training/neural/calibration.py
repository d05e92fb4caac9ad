"""Recalibrating a model after ensemble members or a language model have changed its scores."""

from collections.abc import Sequence
from random import Random

from astgen.data.examples import ParsedExample
from astgen.model.neural import NeuralModel
from astgen.search.rescorers.language_model import LanguageModelRescorer
from astgen.search.results import find_rescorer
from astgen.training.confidence import calibrate_model, validate_model
from astgen.training.progress import ProgressDisplay

_LANGUAGE_MODEL_BATCH_SIZE = 16
_MAX_LANGUAGE_MODEL_PAIRS = 200


def recalibrate_model(
    model: NeuralModel, dev: Sequence[ParsedExample], deadline: float, display: ProgressDisplay
) -> None:
    """Scores as many pairs of `dev` as fit before `deadline`, on the monotonic clock."""
    batch_size = max_pairs = len(dev)
    if find_rescorer(model.rescorers, LanguageModelRescorer):
        batch_size, max_pairs = _LANGUAGE_MODEL_BATCH_SIZE, _MAX_LANGUAGE_MODEL_PAIRS
    dev = Random(0).sample(dev, min(len(dev), max_pairs))
    if dev:
        report, observations = validate_model(model, dev, batch_size, deadline)
        display.print_message(f"the whole model, on {report.examples:,} dev pairs: exact {report.exact:.1f}")
        calibrate_model(model, [observations], dev)
