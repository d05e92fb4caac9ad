"""`astgen.load`."""

from pathlib import Path

from astgen.errors import AstgenError
from astgen.languages import Language
from astgen.model.base import Model
from astgen.serialization.directory import locate_model, read_description, read_language, translate_read_errors
from astgen.serialization.files import DESCRIPTION_FILE
lazy from astgen.confidence.calibration import Calibration
lazy from astgen.confidence.estimator import ConfidenceEstimator
lazy from astgen.model.ccg import CcgModel
lazy from astgen.model.neural import NeuralModel
lazy from astgen.serialization.description import CcgDescription
lazy from astgen.serialization.neural import read_networks


def load(
    name: str | Path = "python",
    device: str | None = "cpu",
    precision: str = "float32",
    *,
    language: Language | None = None,
) -> Model:
    """Opens a saved model.

    Args:
        name: A model directory, or the name of a bundled model.
        device: The device to run on. None selects a GPU if there is one.
        precision: `float32`, `bfloat16` or `auto`.
        language: The model's language. It is required only if it is defined in Python.

    Returns:
        A neural or a CCG model.

    Raises:
        ModelError: The model is missing, unfinished, damaged or of a newer format.
    """
    directory = locate_model(name)
    while True:  # a training run may replace the model between the reads of two of its files
        revision = _get_revision(directory)
        try:
            model = _read_model(directory, device, precision, language)
        except AstgenError:
            if _get_revision(directory) == revision:
                raise
        else:
            if _get_revision(directory) == revision:
                return model


def _get_revision(directory: Path) -> tuple[int, int]:
    status = (directory / DESCRIPTION_FILE).stat()
    return status.st_ino, status.st_mtime_ns


def _read_model(directory: Path, device: str | None, precision: str, language: Language | None) -> Model:
    description = read_description(directory)
    language = read_language(directory, description, language)
    if isinstance(description, CcgDescription):
        return CcgModel.read(directory, description, language)
    network, rescorers = read_networks(directory, description, language, device, precision)
    with translate_read_errors(directory, "calibration"):
        calibration = Calibration(**description.calibration)
    estimator = ConfidenceEstimator.from_config(description.confidence) if description.confidence else None
    return NeuralModel(language, network, description.max_steps, rescorers, calibration, estimator)
