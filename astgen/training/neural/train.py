"""Training a neural model, from a job to a saved model.

A run writes only to its staging directory until the model is complete, and then commits it to the output directory.
"""

import hashlib
import math
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

import torch

from astgen.data.examples import BadRows
from astgen.errors import TrainingError
from astgen.model.base import Model
from astgen.model.loading import load
from astgen.model.neural import NeuralModel
from astgen.nn.guided.network import GuidedNetwork
from astgen.nn.network import Network
from astgen.nn.torch_backend.language_model import LanguageModel
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder
from astgen.nn.torch_backend.ranks import Ranks, join_process_group
from astgen.search.network_scorer import create_scorer
from astgen.search.rescorers.ensemble import EnsembleRescorer
from astgen.search.rescorers.language_model import LanguageModelRescorer
from astgen.search.results import find_rescorer
from astgen.serialization.files import STAGING_DIRECTORY
from astgen.training.base_model import is_guided
from astgen.training.confidence import build_estimator
from astgen.training.destination import remove_staging_directory
from astgen.training.job import Job, Run
from astgen.training.neural.barrier import LeaderBarrier
from astgen.training.neural.calibration import recalibrate_model
from astgen.training.neural.checkpoint import load_checkpoint, read_progress, save_checkpoint
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.defaults import choose_default_minutes, choose_default_settings
from astgen.training.neural.fine_tuning import copy_base_weights, get_inherited_settings, merge_with_base
from astgen.training.neural.guided import infer_list_order, initialize_guided_network
from astgen.training.neural.guided_settings import build_guided_config
from astgen.training.neural.language_model import add_language_model
from astgen.training.neural.loop import Trainer
from astgen.training.neural.prepare import PreparedData, prepare_data
from astgen.training.neural.subword_encoder import initialize_subword_encoder
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.neural.word_vectors import WordVectors
from astgen.training.neural.workers import Workers
from astgen.training.progress import UNSEEN_EXAMPLES, Progress, ProgressDisplay
from astgen.views.history import History

_MEMBER_DIRECTORY = "ensemble-member"  # inside the staging directory


def train_network(job: Job, run: Run, bad_rows: BadRows) -> Model:
    staging_directory, base = run.output_directory / STAGING_DIRECTORY, run.base
    run_language = job.language
    if base is not None and not isinstance(base, NeuralModel):
        raise TrainingError(f"`base=` must be a neural model, not {base!r}")
    if run.is_resuming:
        planned_minutes = read_progress(staging_directory).planned_minutes
    else:
        planned_minutes = run.minutes or choose_default_minutes(job, base is not None and is_guided(base))
    config = _build_config(job, planned_minutes, base, run)
    if config.network.decoder == "guided":
        job = infer_list_order(job)
    job = job.add_datasets(config.extra_datasets, bad_rows)
    language_model = _load_language_model(config, base)
    network, data = _initialize_network(job, config, base, run, bad_rows)
    tokenizer = data.vocabulary.tokenizer
    out_of_scope = [row.text for row in bad_rows.filter_rows(job.out_of_scope, lambda row: tokenizer(row.text))]
    bad_rows.raise_errors(run.skip_bad_rows, bool(data.examples))
    # A model of tools answers an unrelated request with no call, and the base model has no scope to extend.
    is_tools, scoped_base = job.language.name == "tools", base if base and base.language is run_language else None
    estimator = build_estimator(tokenizer, data.rows, [data.dev], out_of_scope, scoped_base, not is_tools)
    data = data._replace(estimator=estimator)

    with join_process_group(run.device) as ranks, ProgressDisplay(run.quiet or not ranks.is_leader) as display:
        session = _Session(job, config, ranks, LeaderBarrier(ranks), display)
        if ranks.is_leader:
            bad_rows.report_skipped()
            if not run.is_resuming:
                remove_staging_directory(run.output_directory)
        progress = Progress(_compute_fingerprint(job, config, run.seed), planned_minutes, planned_minutes, None)
        progress = session.fit_network(network, data, base, run, progress, staging_directory)
        history = display.history
        deadline = math.inf if progress.total_steps else monotonic() + 60 * progress.minutes - progress.seconds
        if ranks.is_leader:  # another machine may not see the directory
            model = session.load_model(staging_directory)  # the best one, with its word vectors folded in
        else:
            model = NeuralModel(job.language, network.export(), data.max_steps)

        members = []
        for index in range(1, config.ensemble):
            display.history = History()
            member_run = replace(run, seed=run.seed + index, started=monotonic(), is_resuming=False)
            member_progress = Progress("", planned_minutes, progress.minutes, progress.total_steps)
            member_base = base and replace(base, network=base.networks[index % len(base.networks)])
            member, member_data = _initialize_network(job, config, member_base, member_run, BadRows())
            member_data = member_data._replace(estimator=data.estimator)
            member_directory = staging_directory / _MEMBER_DIRECTORY
            session.fit_network(member, member_data, member_base, member_run, member_progress, member_directory)
            if ranks.is_leader:
                members.append(create_scorer(session.load_model(member_directory).network))
        if ranks.is_leader:
            if members:
                model.rescorers = [EnsembleRescorer(model.vocabulary, members), *model.rescorers]
            if language_model:
                add_language_model(model, language_model, data, config, run.seed, ranks.device, deadline, display)
            if language_model or members:
                recalibrate_model(model, data.dev, deadline, display)
            model.write(run.output_directory)
            remove_staging_directory(run.output_directory)
            if language_model:  # saving rounded its weights to float16
                model = session.load_model(run.output_directory)
        session.barrier.wait()
    model.history = history
    return model


@dataclass(frozen=True)
class _Session:
    """The state that the networks of one run have in common."""

    job: Job
    config: TrainingConfig
    ranks: Ranks
    barrier: LeaderBarrier
    display: ProgressDisplay

    def fit_network(
        self,
        network: TrainableNetwork,
        data: PreparedData,
        base: NeuralModel | None,
        run: Run,
        progress: Progress,
        directory: Path,
    ) -> Progress:
        """Trains one network, and leaves its best weights and its last checkpoint in `directory`."""
        ranks, display = self.ranks, self.display
        network.to(ranks.device)
        trainer = Trainer(network, self.job.language, data, self.config, directory, run.seed, ranks, self.barrier, base)
        if run.is_resuming:
            progress = load_checkpoint(directory, network, trainer.optimizer, progress.fingerprint)
        if run.minutes or run.steps:
            progress.minutes, progress.total_steps = run.minutes or progress.planned_minutes, run.steps
        if ranks.is_leader and not run.is_resuming:
            save_checkpoint(directory, network, trainer.optimizer, progress)
        summary = f"{trainer.export_model()} on {ranks.device}, {len(data.examples):,} examples"
        if data.dev:
            summary += f"; {len(data.dev):,} {'pairs held out' if data.is_held_out else 'dev pairs'}"
        display.print_message(summary)
        with Workers(ranks.device) as workers:
            trainer.run(progress, run.started, display, workers)
        if progress.total_steps is None and progress.example_count < len(data.examples):
            display.print_message(UNSEEN_EXAMPLES)
        if ranks.is_leader and self.config.network_budget_fraction < 1:
            save_checkpoint(directory, network, trainer.optimizer, progress)  # a resumed run skips this network
        return progress

    def load_model(self, directory: Path) -> NeuralModel:
        model = load(directory, str(self.ranks.device), language=self.job.language)
        assert isinstance(model, NeuralModel)
        return model


def _initialize_network(
    job: Job, config: TrainingConfig, base: NeuralModel | None, run: Run, bad_rows: BadRows
) -> tuple[TrainableNetwork, PreparedData]:
    seed = run.seed
    if base and isinstance(base.network, GuidedNetwork):
        return initialize_guided_network(job, config, base.network, seed, bad_rows, run.device)
    with torch.random.fork_rng([]):  # transformers initializes unused weights from the global generator
        torch.default_generator.manual_seed(seed)
        encoder = deepcopy(base.network.pretrained) if base else None
        if config.pretrained_encoder:
            encoder = PretrainedEncoder.load_pretrained(config.pretrained_encoder)
        requests = (str(row.text) for row in job.train)
        subword_config, initial_weights = initialize_subword_encoder(config, requests, base.network if base else None)
        subword_encoder = encoder.encode_subwords if encoder else subword_config
        data = prepare_data(job, config, bad_rows, seed, base.vocabulary if base else None, subword_encoder)
        vectors = (
            WordVectors(config.word_vectors, data.vocabulary, config.network.width) if config.word_vectors else None
        )
    network = TrainableNetwork(config.network, data.vocabulary, seed, encoder, vectors, initial_weights)
    if not config.pretrained_rate:
        network.freeze_subword_encoder()
    if base:
        assert isinstance(base.network, Network)
        copy_base_weights(network, base.network)
        data = merge_with_base(data, base)
    return network, data


def _load_language_model(config: TrainingConfig, base: NeuralModel | None) -> LanguageModel | None:
    """Called before training, so that an invalid name fails early."""
    if base and (rescorer := find_rescorer(base.rescorers, LanguageModelRescorer)):
        language_model: LanguageModel = deepcopy(rescorer.model)
        return language_model
    with torch.random.fork_rng([]):
        return LanguageModel.load_pretrained(config.language_model) if config.language_model else None


def _build_config(job: Job, minutes: float, base: NeuralModel | None, run: Run) -> TrainingConfig:
    overrides = run.overrides
    if base and isinstance(base.network, GuidedNetwork):
        return build_guided_config(job, minutes, run.steps, base, overrides)
    inherited = get_inherited_settings(base, overrides) if base else {}
    return TrainingConfig.from_settings(
        {**choose_default_settings(job, minutes, base is not None), **inherited}, overrides
    )


def _compute_fingerprint(job: Job, config: TrainingConfig, seed: int) -> str:
    identity = (
        config,
        seed,
        job.language.grammar.text,
        job.lexicon,
        job.lexicon_entries,
        [(row.text, row.code) for row in job.train],
    )
    return hashlib.sha256(ascii(identity).encode()).hexdigest()
