"""Learning a CCG, from a job to a saved model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf
from random import Random
from time import monotonic
from typing import Any

from astgen.ccg import Lexicon
from astgen.ccg.forms import build_meanings, convert_to_form
from astgen.ccg.learner import Learner, Pair
from astgen.ccg.settings import CcgSettings
from astgen.collector import pause_garbage_collection
from astgen.confidence.calibration import Calibration
from astgen.data.dataset_spec import DatasetSpec
from astgen.data.examples import BadRows, ParsedExample
from astgen.errors import TrainingError
from astgen.languages.logic import PlainLambda
from astgen.model.base import Model
from astgen.model.ccg import CcgModel, read_request_words
from astgen.model.evaluate import score_until_deadline
from astgen.model.loading import load
from astgen.training.ccg.lexicon import build_seed_lexicon
from astgen.training.ccg.privacy import remove_rare_words
from astgen.training.destination import remove_staging_directory
from astgen.training.job import Job, Run
from astgen.training.privacy import SecretDetector
from astgen.training.progress import UNSEEN_EXAMPLES, ProgressDisplay

_DEFAULT_MINUTES, _PAIRS_PER_MINUTE = 5.0, 150
_MIN_PAIRS_FOR_HOLD_OUT = 100
_CALIBRATION_RUN_FRACTION = 0.4  # of the budget
_VALIDATION_FRACTION = 0.1  # of a run's time, if it has validation pairs
_VALIDATION_BATCH_SIZE = 20


def train_ccg(job: Job, run: Run, bad_rows: BadRows, dataset_spec: DatasetSpec | None) -> Model:
    if not isinstance(job.language, PlainLambda):
        raise TrainingError(f"a CCG learns lambda, lambda-jia or lambda-typed, and not {job.language.name}")
    if run.base is not None or run.is_resuming:
        raise TrainingError(
            "a CCG is learned afresh, without `base=` or `resume=True`; "
            "to build on an earlier outcome, use the setting lexicons=DIR/lexicon.lex"
        )
    overrides = {name: value for name, value in run.overrides.items() if name != "decoder"}
    settings = CcgSettings.from_mapping({**_get_default_settings(job), **overrides})
    trainer = _Trainer(
        job.language, settings, run, build_seed_lexicon(job, job.language, settings, dataset_spec, bad_rows)
    )
    rows, dev = (bad_rows.filter_rows(part, trainer.convert_row) for part in (job.train, job.dev))
    bad_rows.raise_errors(run.skip_bad_rows, bool(rows))
    bad_rows.report_skipped()
    if not rows:
        raise TrainingError("there are no pairs to train on")
    seconds = inf if run.steps else 60 * (run.minutes or max(_DEFAULT_MINUTES, len(rows) / _PAIRS_PER_MINUTE))

    if dev or len(rows) < _MIN_PAIRS_FOR_HOLD_OUT or not settings.hold_out:
        model = trainer.fit_model(rows, dev, run.started + seconds, "")
    else:
        # A small dataset needs every pair, so a preliminary run on part of it provides the calibration.
        shuffled, held_out_count = (
            Random(run.seed).sample(rows, len(rows)),
            max(round(settings.hold_out * len(rows)), 1),
        )
        calibration_model = trainer.fit_model(
            shuffled[held_out_count:],
            shuffled[:held_out_count],
            run.started + _CALIBRATION_RUN_FRACTION * seconds,
            "rehearsal, ",
        )
        model = trainer.fit_model(rows, [], run.started + seconds, "")
        model.calibration = calibration_model.calibration
    if not run.is_leader:
        return model
    model.write(run.output_directory)
    remove_staging_directory(run.output_directory)
    trainer.display.print_message(str(model))
    return load(run.output_directory, language=job.language)


def _get_default_settings(job: Job) -> dict[str, Any]:
    dataset_settings = job.settings or {}
    return {"rewrites": dataset_settings.get("rewrites", ()), **dataset_settings.get("ccg", {})}


class _Trainer:
    def __init__(self, language: PlainLambda, settings: CcgSettings, run: Run, seed_lexicon: Lexicon) -> None:
        self.display = ProgressDisplay(run.quiet)
        self._language, self._settings, self._run, self._seed_lexicon = language, settings, run, seed_lexicon

    def convert_row(self, row: ParsedExample) -> Pair:
        return Pair(read_request_words(row.text, self._settings), convert_to_form(self._language, row.tree))

    @pause_garbage_collection()
    def fit_model(
        self, rows: Sequence[ParsedExample], dev: Sequence[ParsedExample], deadline: float, stage: str
    ) -> CcgModel:
        """`deadline` is on the monotonic clock."""
        pairs, settings, start_time = list(map(self.convert_row, rows)), self._settings, monotonic()
        learner = Learner(pairs, self._seed_lexicon, build_meanings(self._language), settings)
        seconds = max((deadline - start_time) * (1 - _VALIDATION_FRACTION if dev else 0.97), 1e-9)
        steps, outcomes = self._run.steps or settings.epochs * len(pairs), Counter[str]()
        with self.display:
            for step, pair in enumerate(_iterate_epochs(pairs, Random(self._run.seed)), 1):
                outcomes[learner.learn(pair)] += 1
                fraction = max(step / steps, (monotonic() - start_time) / seconds)
                status = f"{stage}epoch {(step - 1) // len(pairs) + 1}"
                self.display.show_progress(fraction, status)
                if fraction >= 1 or not step % len(pairs):
                    learner.prune()
                    summary = ", ".join(f"{outcomes[name]:,} {name}" for name in ("right", "wrong", "out of reach"))
                    self.display.print_message(f"{monotonic() - self._run.started:4.0f} s, {status}: {summary}")
                    outcomes.clear()
                if fraction >= 1:
                    break
        if step < min(len(pairs), steps) and not stage:
            self.display.print_message(UNSEEN_EXAMPLES)
        secrets = SecretDetector(str(row.text) for row in rows)
        parser = remove_rare_words(learner.export_parser(), pairs, self._seed_lexicon, secrets)
        model = CcgModel(self._language, parser, settings)
        if dev:
            model.calibration = self._fit_calibration(model.changed(decline_below=0), dev, deadline)
        return model

    def _fit_calibration(self, model: CcgModel, dev: Sequence[ParsedExample], deadline: float) -> Calibration:
        report = score_until_deadline(model, dev, 1, _VALIDATION_BATCH_SIZE, deadline)
        self.display.print_message(f"on {report.examples:,} pairs that it has not seen: exact {report.exact:.1f}")
        answered = [outcome for outcome in report.outcomes if outcome.produced]
        return Calibration.fit_to(answered) if answered else Calibration()


def _iterate_epochs(pairs: Sequence[Pair], rng: Random) -> Iterator[Pair]:
    """The first epoch is ordered roughly by length, since short sentences are less ambiguous."""
    yield from sorted(pairs, key=lambda pair: len(pair.words) + 6 * rng.random())
    while True:
        yield from rng.sample(pairs, len(pairs))
