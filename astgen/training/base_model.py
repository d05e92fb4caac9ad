"""The model that a training run starts from."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from astgen.context.records import ContextualRequest
from astgen.data.examples import BadRows
from astgen.errors import TrainingError
from astgen.languages import BUILT_IN, Language
from astgen.model.base import Model
from astgen.model.loading import load
from astgen.serialization.directory import is_same_language, locate_model
from astgen.serialization.files import STAGING_DIRECTORY
from astgen.training.job import Job
lazy from astgen.model.neural import NeuralModel
lazy from astgen.nn.guided.network import GuidedNetwork

BASE_MODEL = "tools"
# The settings that apply to a schema-guided network. Any other asks for a network that is trained from scratch.
GUIDED_SETTINGS = frozenset(
    """batch_size dropout ensemble hold_out label_smoothing learning_rate max_epochs max_pieces min_piece_count
    min_steps optimizer phrase_words spellings synthesized_pairs table_rate use_lexicon warmup weight_decay
    word_dropout lower_case rewrites""".split()  # noqa: SIM905
)
MAX_GUIDED_PAIRS = 10_000  # with more, a smaller and faster network learns as well


def is_guided(model: Model) -> bool:
    return isinstance(model, NeuralModel) and isinstance(model.network, GuidedNetwork)


def should_use_base_model(job: Job, overrides: Mapping[str, Any]) -> bool:
    """Whether a run that names no base starts from the bundled one."""
    if "decoder" in overrides:
        return bool(overrides["decoder"] == "guided")
    return (
        job.settings is None
        and overrides.keys() <= GUIDED_SETTINGS
        and job.language.name not in BUILT_IN  # these have their own literals, variables and equivalences
        and len(job.train) <= MAX_GUIDED_PAIRS
        and not job.components
        and not any(isinstance(row.text, ContextualRequest) for row in job.train)
    )


def load_base(base: Model | str | Path, output_directory: Path, language: Language | None, has_lexicon: bool) -> Model:
    """Raises TrainingError if `base` cannot be fine-tuned into `output_directory` with these arguments."""
    if not isinstance(base, Model):
        if locate_model(base).resolve() in (output_directory.resolve(), output_directory.resolve() / STAGING_DIRECTORY):
            raise TrainingError(f"`out={output_directory}` holds the base model; fine-tune into another directory")
        is_custom = language is not None and not language.is_built_in and base != BASE_MODEL
        base = load(base, language=language if is_custom else None)
    if is_guided(base):
        return base
    if language is not None and (
        not is_same_language(language, base.language.name, base.language.grammar.text)
        or (language.has_values and language.to_config() != base.language.to_config())  # other bounds or patterns
    ):
        raise TrainingError(
            f"the base model has another grammar ({base.language.name}) than {language.name}; "
            "omit `language=` and `grammar=`"
        )
    if has_lexicon:
        raise TrainingError("a fine-tuned model keeps the lexicon of its base; omit `lexicon=`")
    return base


def save_untrained_model(
    job: Job, base: Model | None, directory: Path, bad_rows: BadRows, skip_bad_rows: bool
) -> Model:
    """Saves `base` with the language and the lexicon of `job`, which has no pairs."""
    if not (isinstance(base, NeuralModel) and isinstance(base.network, GuidedNetwork)):
        raise TrainingError("without `data=`, the model must be the base model; omit `decoder=` and `settings=`")
    bad_rows.raise_errors(skip_bad_rows, True)
    bad_rows.report_skipped()
    model = base.with_language(job.language)
    assert isinstance(model, NeuralModel)
    vocabulary = base.network.vocabulary.with_language(job.language, job.lexicon_entries)
    model = replace(model, network=base.network.with_vocabulary(vocabulary), rescorers=())
    model.write(directory)
    return model
