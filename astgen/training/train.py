"""`astgen.train`."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from astgen import languages
from astgen.collector import pause_garbage_collection
from astgen.data.dataset_spec import dataset as dataset_card
from astgen.data.examples import BadRows, Example
from astgen.data.files import Data, read_examples
from astgen.encoding.components import Request
from astgen.errors import TrainingError
from astgen.extras import require_extra
from astgen.languages import Language
from astgen.model.base import Model
from astgen.model.loading import load
from astgen.serialization.directory import BUNDLED
from astgen.serialization.transaction import lock_directory
from astgen.training.api import add_api
from astgen.training.base_model import BASE_MODEL, is_guided, load_base, save_untrained_model, should_use_base_model
from astgen.training.destination import has_checkpoint, validate_output_directory
from astgen.training.job import Job, Run, build_dataset_job, build_user_job
lazy from astgen.data.inputs import read_request_batches
lazy from astgen.data.lexicon import read_lexicon
lazy from astgen.data.lexicon_rows import LexiconSource
lazy from astgen.training.ccg.train import train_ccg
lazy from astgen.training.neural.train import train_network

_LEXICON_ADVICE = (
    "`lexicon=` takes phrases and their values under those names; a CCG's entries go in the setting lexicons=FILE"
)


def train(
    dataset: str | None = None,
    *,
    out: str | Path,
    data: Data | None = None,
    dev: Data | None = None,
    out_of_scope: str | Path | Iterable[Request] | None = None,
    text_column: str = "text",
    code_column: str = "code",
    skip_bad_rows: bool = False,
    language: str | Language | None = None,
    grammar: str | Path | None = None,
    import_paths: Iterable[str | Path] | None = None,
    schema: Any = None,
    tools: Any = None,
    api: str | Path | None = None,
    api_exclude: Iterable[str] = (),
    unordered: Iterable[str] | bool = False,
    ontology: Sequence[str | Path] = (),
    lexicon: LexiconSource | None = None,
    base: Model | str | Path | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    quiet: bool = False,
    started: float | None = None,
    decoder: str | None = None,
    encoder: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """Trains a model and saves it. A model that is already in `out` stays usable until the new one is complete.

    Args:
        dataset: The name of a benchmark dataset. Pass either this or `data`.
        out: The output directory.
        data: The training pairs: a file, or rows.
        dev: The validation pairs, in the same form.
        out_of_scope: Requests that the model should decline, besides the bundled ones: a list, or a file as for
            `astgen generate --input`.
        text_column: The column or key of the requests.
        code_column: The column or key of the code.
        skip_bad_rows: Whether to list invalid rows and continue instead of raising.
        language: The language of the code: a built-in name, or a `Language`.
        grammar: An ASDL, Lark or JSON Schema file, instead of `language`.
        import_paths: Directories that the `%import` statements of a Lark `grammar` search.
        schema: A JSON Schema, a Pydantic model or a dataclass, instead of `language`.
        tools: Functions or tool definitions, instead of `language`. With these, `data` is optional.
        api: A Python library that the code uses: a module's name, or a file or directory. Its source is read and
            never run, and the model generates only its names and calls that fit its signatures.
        api_exclude: Dotted names or glob patterns of the modules of `api` to leave out, with their submodules.
        unordered: The lists whose order has no meaning, as for `Language.with_unordered`.
        ontology: Files with the typed symbols of a logical language.
        lexicon: Phrases and the values that they stand for, in the form of `data`, or by field as for `read_lexicon`.
        base: A model to fine-tune, or its name or directory. For `data`, the default is the bundled base model, unless
            `decoder`, `encoder`, `settings` or the data call for a network that is trained from scratch.
        minutes: The wall-clock budget.
        steps: The number of updates. It replaces `minutes` and makes the run reproducible.
        seed: The random seed.
        resume: Whether to continue an unfinished run in `out`.
        overwrite: Whether to replace a model or an unfinished run in `out`.
        device: The torch device. None selects a GPU if there is one.
        quiet: Whether to hide the progress output.
        started: The `time.monotonic()` value from which `minutes` counts. The default is the time of the call.
        decoder: `guided` (the base model), `transformer`, `asn`, `lstm`, `seq2seq` or `ccg`.
        encoder: `transformer`, `lstm`, or a Hugging Face name or directory.
        settings: Values that override the default settings, by name.

    Returns:
        The saved model.

    Raises:
        TrainingError: An argument or setting is invalid, or training diverged.
        DataError: The data is unreadable or has invalid rows.
        ModelError: `out` is not empty or is in use by another run, or `base` cannot be loaded.
    """
    started = time.monotonic() if started is None else started
    _validate_budget(minutes, steps, seed)
    if (dataset is None) == (data is None) and not (dataset is None and tools is not None):
        raise TrainingError("give either a dataset or `data=`, and not both")
    output_directory, bad_rows = Path(out), BadRows()
    target_language = _resolve_language(language, grammar, import_paths, schema, tools)
    if api is not None and tools is not None:
        raise TrainingError("give `api=` or `tools=`, and not both")
    if dataset is not None and (dev is not None or target_language or ontology):
        raise TrainingError(f"the dataset '{dataset}' brings its own dev split, language and ontology")
    if api is not None and dataset is None and base is None:
        target_language = target_language or languages.language("python")
    if dataset is None and base is None and target_language is None:
        raise TrainingError("give a language or a grammar for the code: pass `language=`, `grammar=` or `tools=`")
    overrides = {name: value for name, value in (("decoder", decoder), ("encoder", encoder)) if value}
    overrides |= settings or {}
    # The ranks of a torchrun job are one run, and only rank 0 writes.
    is_leader = "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["RANK"] == "0"

    with ExitStack() as stack:
        if base is not None:
            base = load_base(base, output_directory, target_language, lexicon is not None)
            if not (is_guided(base) and (target_language or dataset)):  # a guided base reads any grammar
                target_language = base.language
        if unordered and target_language:
            target_language = target_language.with_unordered(unordered)
        if is_leader:
            stack.enter_context(lock_directory(output_directory))
            validate_output_directory(output_directory, resume, overwrite)
        dataset_spec = None if dataset is None else dataset_card(dataset)
        with pause_garbage_collection():
            if dataset_spec is not None:
                job = build_dataset_job(dataset_spec, bad_rows, target_language)
            else:
                assert target_language is not None
                has_values = target_language.has_values
                examples, dev_examples = (
                    []
                    if rows is None
                    else read_examples(rows, bad_rows, text_column, code_column, accepts_values=has_values)
                    for rows in (data, dev)
                )
                job = build_user_job(target_language, examples, dev_examples, bad_rows).fit_to_trees(ontology)
        if base is None and should_use_base_model(job, overrides):
            base = load(BUNDLED / BASE_MODEL)
        if lexicon is not None:
            job = _add_lexicon(job, lexicon, base, bad_rows)
        if dataset is None and data is None:
            return save_untrained_model(job, base, output_directory, bad_rows, skip_bad_rows)
        if out_of_scope is not None:
            names = [component.name for component in job.components]
            job = replace(job, out_of_scope=_read_out_of_scope(out_of_scope, text_column, names, bad_rows))
        run = Run(
            output_directory=output_directory,
            overrides=overrides,
            base=base,
            minutes=minutes,
            steps=steps,
            seed=seed,
            started=started,
            is_resuming=resume and has_checkpoint(output_directory),
            is_leader=is_leader,
            skip_bad_rows=skip_bad_rows,
            device=device,
            quiet=quiet,
        )
        job = add_api(job, run, api, api_exclude)
        if run.overrides.get("decoder") == "ccg":
            if out_of_scope is not None:
                raise TrainingError("`out_of_scope=` does not apply to `decoder='ccg'`, which declines unknown words")
            return train_ccg(job, run, bad_rows, dataset_spec)
        require_extra("train", "training a neural model")
        return train_network(job, run, bad_rows)


def _read_out_of_scope(
    source: str | Path | Iterable[Request], text_column: str, component_names: Sequence[str], bad_rows: BadRows
) -> list[Example]:
    if not isinstance(source, str | os.PathLike):
        return [Example(text, "", f"out_of_scope, item {number}") for number, text in enumerate(source, 1)]
    entries = [*batch for batch in read_request_batches(str(source), text_column, component_names)]
    for entry in entries:
        if entry.error:
            bad_rows.add_error(entry.origin, entry.error)
    return [Example(entry.request, "", entry.origin) for entry in entries if not entry.error]


def _validate_budget(minutes: float | None, steps: int | None, seed: int) -> None:
    if minutes is not None and not minutes > 0:
        raise TrainingError(f"`minutes={minutes}` must be above 0")
    if steps is not None and steps < 1:
        raise TrainingError(f"`steps={steps}` must be above 0")
    if not 0 <= seed < 2**32:
        raise TrainingError(f"`seed={seed}` must be at least 0 and below 2**32")


def _resolve_language(
    language: str | Language | None,
    grammar: str | Path | None,
    import_paths: Iterable[str | Path] | None,
    schema: Any,
    tools: Any,
) -> Language | None:
    if grammar is None and import_paths:
        raise TrainingError("`import_paths=` applies only to `grammar=`")
    if grammar is None and schema is None and tools is None and not isinstance(language, str):
        return language
    name = None if language is None else str(language)
    return languages.language(name, grammar=grammar, import_paths=import_paths, schema=schema, tools=tools)


def _add_lexicon(job: Job, lexicon: LexiconSource, base: Model | None, bad_rows: BadRows) -> Job:
    if base and is_guided(base):
        trees = (row.tree for row in job.train)
        return replace(job, lexicon_entries=read_lexicon(lexicon, job.language, trees, bad_rows))
    phrases = read_examples(lexicon, bad_rows, advice=_LEXICON_ADVICE)
    return replace(job, lexicon=[(str(row.text), row.code) for row in phrases])
