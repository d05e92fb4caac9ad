"""Gives the language of a training job the API of a library."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from astgen.context.records import ContextualRequest
from astgen.errors import TrainingError
from astgen.training.job import Job, Run
lazy from astgen.context.api_reader import read_api
lazy from astgen.languages.python import Python
lazy from astgen.languages.python.api_fitting import fit_api

_UNCONSTRAINED_DECODERS = ("ccg", "seq2seq")


def add_api(job: Job, run: Run, source: str | Path | None, exclude: Iterable[str]) -> Job:
    """Fits the API in `source`, or else that of the base model, to the pairs of `job`. Without either, returns `job`.

    A pair that violates the API is still trained on, and is listed on stderr, even in a quiet run.

    Raises:
        TrainingError: The language is not Python, the decoder has no constraints, or `exclude` has no `source`.
        DataError: `source` cannot be read.
    """
    language = job.language
    if source is None and exclude:
        raise TrainingError(f"`api_exclude={exclude!r}` applies only to `api=`")
    if not (language.is_built_in and isinstance(language, Python)):
        if source is None:
            return job
        raise TrainingError(f"`api={str(source)!r}` applies only to the built-in language python, not {language.name}")
    api = language.api
    if source is not None:
        if (decoder := run.overrides.get("decoder")) in _UNCONSTRAINED_DECODERS:
            raise TrainingError(f"`api=` does not apply to `decoder={decoder!r}`, which cannot enforce it")
        # A base model keeps the names that it could already generate.
        api = replace(
            read_api(source, exclude),
            project_names=api.project_names if api else {},
            allows_free_variables=api.allows_free_variables if api else run.base is not None,
        )
    if api is None:
        return job
    pairs = [(row.tree, row.text.context if isinstance(row.text, ContextualRequest) else None) for row in job.train]
    fitted = fit_api(language, api, pairs)
    if fitted.assumed_names and run.is_leader:
        names = ", ".join(fitted.assumed_names)
        print(f"the pairs use names that neither they nor the API define, assumed to exist: {names}", file=sys.stderr)
    if fitted.violations and run.is_leader:
        heading = f"the model cannot generate the code of {len(fitted.violations):,} pair(s), which violate the API:"
        causes = (f"{job.train[index].origin}: {cause}" for index, cause in fitted.violations.items())
        print(heading, *causes, sep="\n  ", file=sys.stderr)
    return replace(job, language=fitted.language)
