"""Finding a model directory, and reading and writing the parts that every kind of model has."""

import json
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from astgen.errors import AstgenError, GrammarError, ModelError
from astgen.languages import BUILT_IN, Language, restore_language
from astgen.serialization.files import (
    CHECKPOINT_FILE,
    DESCRIPTION_FILE,
    STAGING_DIRECTORY,
    TEMPORARY_NAMES,
    get_default_files,
)
from astgen.serialization.transaction import commit_model
lazy from astgen.serialization.description import FORMAT_VERSION, CcgDescription, NeuralDescription, parse_description

BUNDLED = Path(__file__).parent.parent / "bundled"
_READ_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, ArithmeticError)


def list_bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{DESCRIPTION_FILE}"))


def locate_model(name: str | Path) -> Path:
    """The directory of a model. A local directory takes precedence over a bundled model of the same name."""
    directory = Path(name)
    if (directory / DESCRIPTION_FILE).is_file():
        return directory
    if any((directory / temporary_name).exists() for temporary_name in TEMPORARY_NAMES):
        raise ModelError(_describe_unfinished_run(directory))
    if str(name).lower() in list_bundled_names():
        return BUNDLED / str(name).lower()
    raise ModelError(
        f"there is no model '{name}'; name a model directory or a bundled model: {', '.join(list_bundled_names())}"
    )


def _describe_unfinished_run(directory: Path) -> str:
    staging_directory = directory / STAGING_DIRECTORY
    message = f"{directory} holds an unfinished training run and no model; if it has stopped, train again"
    if (staging_directory / CHECKPOINT_FILE).is_file():
        message += " with `resume=True`"
    if (staging_directory / DESCRIPTION_FILE).is_file():
        message += f", or load its best model so far from {staging_directory}"
    return message


def write_model(
    directory: Path, kind: str, language: Language, fields: Mapping[str, Any], contents: Mapping[str, bytes]
) -> None:
    """Replaces the model in `directory`. `fields` and `contents` are the JSON fields and data files of this `kind`."""
    description = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "language": language.name,
        "defined_in_python": not language.is_built_in,
        "grammar": language.grammar.text,
        "signature": language.to_config(),
        **fields,
    }
    # A description that `load` would reject, such as one with a NaN weight, must not replace a working model.
    try:
        parse_description(
            json.loads(json.dumps(description | {"files": get_default_files(description)})), FORMAT_VERSION
        )
    except AstgenError as error:
        raise ModelError(f"the model is invalid and was not saved in {directory}: {error}") from None
    commit_model(directory, description, contents)


@contextmanager
def translate_read_errors(directory: Path, field: str | None = None) -> Iterator[None]:
    """Converts the errors that a damaged model causes to ModelError. `field` is the field that is being read."""
    try:
        yield
    except ModelError:
        raise
    except (*_READ_ERRORS, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
        raise ModelError(f"the model in {directory} is damaged: {f'{field}: {cause}' if field else cause}") from None


def read_description(directory: Path) -> NeuralDescription | CcgDescription:
    """The validated description, migrated to the current format."""
    with translate_read_errors(directory, DESCRIPTION_FILE):
        values = json.loads((directory / DESCRIPTION_FILE).read_bytes())
        if not isinstance(values, dict):
            raise AstgenError(f"{reprlib.repr(values)} should be a JSON object")
        version = values["format_version"]
        if type(version) is not int or version < 1:
            raise AstgenError(f"format_version={reprlib.repr(version)}: should be a positive integer")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{directory} has format_version={version}, but the latest known is {FORMAT_VERSION}; upgrade astgen"
            )
        return parse_description(values, version)


def is_same_language(language: Language, name: str, grammar_text: str) -> bool:
    """A built-in language is compared by name, since its grammar changes between releases."""
    if language.is_built_in and language.name in BUILT_IN:
        return language.name == name
    return language.grammar.text == grammar_text


def read_language(
    directory: Path, description: NeuralDescription | CcgDescription, language: Language | None
) -> Language:
    """The model's language. A description never names code to import, so the caller passes a custom `language`."""
    if language is not None and not is_same_language(language, description.language, description.grammar):
        raise ModelError(f"the model in {directory} was trained with another grammar than `language={language.name}`")
    if description.defined_in_python:
        if language is None:
            raise ModelError(
                f"the language of the model in {directory}, {description.language}, is defined in Python; "
                "open it with astgen.load(directory, language=...)"
            )
        with translate_read_errors(directory, "signature"):
            return language.restore_list_order(description.signature)
    with translate_read_errors(directory):
        try:
            return restore_language(description.language, description.grammar, description.signature)
        except GrammarError as error:
            raise AstgenError(f"grammar: {error}") from None
        except _READ_ERRORS as error:
            fields = f"language={description.language!r} with signature={reprlib.repr(description.signature)}"
            raise AstgenError(f"{fields} cannot be restored ({type(error).__name__}: {error})") from None
