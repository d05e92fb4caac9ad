"""The output directory of a training run, and the staging directory inside it."""

import shutil
from pathlib import Path

from astgen.errors import ModelError
from astgen.serialization.files import CHECKPOINT_FILE, DESCRIPTION_FILE, STAGING_DIRECTORY
from astgen.serialization.transaction import list_model_files, require_empty

CHECKPOINT_PATH = f"{STAGING_DIRECTORY}/{CHECKPOINT_FILE}"  # relative to the output directory


def has_checkpoint(output_directory: Path) -> bool:
    return (output_directory / CHECKPOINT_PATH).is_file()


def validate_output_directory(output_directory: Path, resume: bool, overwrite: bool) -> None:
    """Raises ModelError if the run would replace anything that `resume` and `overwrite` do not allow it to."""
    list_model_files(output_directory)  # rejects a `model.json` of another program
    if overwrite or (resume and has_checkpoint(output_directory)):
        return
    if has_checkpoint(output_directory):
        raise ModelError(
            f"{output_directory} holds an unfinished run: pass `resume=True` to continue it, "
            "or `overwrite=True` to start again"
        )
    if (output_directory / DESCRIPTION_FILE).is_file():
        advice = "it holds a finished model: pass `overwrite=True` to replace it"
    else:
        advice = "choose another `out=`, or pass `overwrite=True` to save the model beside its files"
    require_empty(output_directory, advice)


def remove_staging_directory(output_directory: Path) -> None:
    # The checkpoint goes first: a resumed run relies on the best model that was saved before it.
    (output_directory / CHECKPOINT_PATH).unlink(missing_ok=True)
    if (output_directory / STAGING_DIRECTORY).exists():
        shutil.rmtree(output_directory / STAGING_DIRECTORY)
