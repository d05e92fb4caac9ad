"""The training loop."""

import math
from collections.abc import Container, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from time import monotonic

import numpy as np

from astgen.confidence.calibration import Calibration
from astgen.encoding.features import hash_word
from astgen.errors import TrainingError
from astgen.languages import Language
from astgen.model.neural import NeuralModel
from astgen.nn.torch_backend.hardware import choose_dtype
from astgen.nn.torch_backend.ranks import Ranks
from astgen.training.confidence import calibrate_model, validate_model
from astgen.training.neural.barrier import LeaderBarrier
from astgen.training.neural.batches import shuffle_into_batches
from astgen.training.neural.checkpoint import save_checkpoint
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.fine_tuning import get_new_rows
from astgen.training.neural.gradients import GradientAccumulator, StepBatches
from astgen.training.neural.optimizer import Optimizer
from astgen.training.neural.prepare import PreparedData
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.neural.workers import Workers
from astgen.training.progress import Progress, ProgressDisplay

_VALIDATION_COUNT = 4  # per run, but at most one per minute
_CHECKPOINT_SECONDS = 30
_FINE_TUNED_CALIBRATION = Calibration(0.6, -0.5)  # of a schema-guided network, which few pairs make overconfident
_MAX_LOSS = 30.0  # nats per action; a uniform guess costs under 10


class Trainer:
    """Trains one network. It writes checkpoints and the best model so far to `directory`."""

    def __init__(
        self,
        network: TrainableNetwork,
        language: Language,
        data: PreparedData,
        config: TrainingConfig,
        directory: Path,
        seed: int,
        ranks: Ranks,
        barrier: LeaderBarrier,
        base: NeuralModel | None,
    ) -> None:
        self._network, self._language, self._data = network, language, data
        self._config, self._directory, self._seed = config, directory, seed
        self._ranks, self._barrier = ranks, barrier
        self._default_calibration = base.calibration if base else Calibration()  # where there is no validation set
        if base and network.matcher:
            self._default_calibration = _FINE_TUNED_CALIBRATION
        dtype = choose_dtype(config.precision, network.device)
        self._gradients = GradientAccumulator(network, config, dtype, ranks)
        self.optimizer = Optimizer(network, config, dtype, get_new_rows(network, base.network) if base else {})
        # A constant divisor gives every action the same weight, however full its batch is.
        action_count = sum(len(example.steps) for example in data.examples)
        token_count = action_count + sum(len(example.tokens) for example in data.examples)
        self._mean_batch_actions = max(action_count * min(config.batch_size / token_count, 1), 1)

    def run(self, progress: Progress, started: float, display: ProgressDisplay, workers: Workers) -> None:
        """Trains until the budget is spent. `started` is when this command began, on the monotonic clock."""
        if progress.fraction < 1:
            self._run_schedule(progress, started, display, workers)
        if self._ranks.is_leader:
            self._validate_and_save(progress, display)
        self._barrier.wait()

    def _run_schedule(self, progress: Progress, started: float, display: ProgressDisplay, workers: Workers) -> None:
        origin = started - progress.seconds
        budget = 60 * progress.minutes * self._config.network_budget_fraction
        validation_count = _VALIDATION_COUNT if progress.total_steps else min(_VALIDATION_COUNT, math.ceil(budget / 60))
        next_checkpoint_time = monotonic() + _CHECKPOINT_SECONDS
        reserve = min(0.07 * budget, 3.0)  # seconds for the last validation and the save
        for batches in self._iterate_batches(progress):
            example_count = sum(map(len, batches))
            step_start = monotonic()
            loss = self._run_step(batches, progress, workers)
            now = monotonic()
            progress.step += 1
            progress.example_count += example_count
            progress.seconds = now - origin
            previous_fraction = progress.fraction
            fraction = self._compute_fraction(progress, now - step_start, budget - reserve)
            progress.fraction = self._ranks.broadcast_value(fraction)
            display.report_step(progress, loss, example_count, now - step_start)
            if progress.fraction >= 1:
                self._compute_gradients(batches, progress, workers)  # raises if the last update diverged
                return
            is_validation_step = int(progress.fraction * validation_count) > int(previous_fraction * validation_count)
            if self._ranks.is_leader and is_validation_step:
                self._validate_and_save(progress, display)
                reserve = min(1.2 * (monotonic() - now) + 1, 0.25 * budget)
            if self._ranks.is_leader and (is_validation_step or now >= next_checkpoint_time):
                save_start = monotonic()
                save_checkpoint(self._directory, self._network, self.optimizer, progress)
                next_checkpoint_time = monotonic() + max(_CHECKPOINT_SECONDS, 30 * (monotonic() - save_start))
            if is_validation_step:
                self._barrier.wait()

    def _compute_fraction(self, progress: Progress, step_seconds: float, budget: float) -> float:
        """The completed fraction of the schedule: by steps if they are given, else the greater by time or epochs."""
        if progress.total_steps is not None:
            return progress.step / progress.total_steps
        remaining_seconds = budget - progress.seconds
        if remaining_seconds <= 0:
            return 1.0
        by_time = progress.fraction + (1 - progress.fraction) * step_seconds / (step_seconds + remaining_seconds)
        by_epochs = progress.example_count / len(self._data.examples) / self._config.max_epochs
        return max(by_time, min(by_epochs, progress.step / self._config.min_steps))

    def _iterate_batches(self, progress: Progress) -> Iterator[StepBatches]:
        batches_per_step = self._gradients.batches_per_step
        while True:
            rng = np.random.default_rng([self._seed, progress.epoch])
            batches = shuffle_into_batches(self._data.examples, self._config.batch_size, batches_per_step, rng)
            while progress.batch_index < len(batches):
                progress.batch_index += batches_per_step
                yield batches[progress.batch_index - batches_per_step : progress.batch_index]
            progress.epoch, progress.batch_index = progress.epoch + 1, 0

    def _run_step(self, batches: StepBatches, progress: Progress, workers: Workers) -> float:
        loss = self._compute_gradients(batches, progress, workers)
        warmup_factor = min((progress.fraction + 1e-3) / (self._config.warmup + 1e-3), 1.0)
        self.optimizer.step(warmup_factor * (1 - progress.fraction), workers)
        return loss

    def _compute_gradients(self, batches: StepBatches, progress: Progress, workers: Workers) -> float:
        """Returns the mean loss per action. Raises TrainingError if it shows that training diverged."""
        # Seeded by the step, so that a resumed run has the same dropout masks as an uninterrupted one.
        step_seed = (self._seed << 32) + progress.step
        total_loss = self._gradients.compute_gradients(batches, step_seed, 1 / self._mean_batch_actions, workers)
        loss = total_loss / max(sum(len(example.steps) for batch in batches for example in batch), 1)
        if not loss < _MAX_LOSS:
            raise TrainingError(
                f"training diverged at step {progress.step} (loss {loss:.3g}) and replaced no model; start again with "
                f"`overwrite=True` and less than learning_rate={self._config.learning_rate:g}"
            )
        return loss

    def export_model(self) -> NeuralModel:
        """The model with the current weights, valid until the next step."""
        rescorers = [self._data.reranker] if self._data.reranker else []
        network = self._network.export()
        return NeuralModel(
            self._language, network, self._data.max_steps, rescorers, self._default_calibration, self._data.estimator
        )

    def _validate_and_save(self, progress: Progress, display: ProgressDisplay) -> None:
        """Saves the model, unless its validation score is more than two standard errors below the best so far."""
        model = self.export_model()
        observation_sets = []
        if dev := self._data.dev:
            report, observations = validate_model(model, dev)
            display.report_dev_score(progress, report)
            best_score = progress.best_score
            if report.exact < best_score - 2 * math.sqrt(best_score * (100 - best_score) / len(dev)):
                return
            progress.best_score = max(best_score, report.exact)
            observation_sets.append(observations)
        calibrate_model(model, observation_sets, self._data.rows)
        _hash_words(model, self._data.rare_words).write(self._directory)


def _hash_words(model: NeuralModel, words: Container[str]) -> NeuralModel:
    """An equivalent model whose vocabulary lists each of `words` by its hash."""
    network = copy(model.network)
    network.vocabulary = copy(model.vocabulary)
    network.vocabulary.words = [hash_word(word) if word in words else word for word in model.vocabulary.words]
    return replace(model, network=network)
