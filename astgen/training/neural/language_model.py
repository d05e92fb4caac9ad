"""Fine-tunes a causal language model on the pairs' source text, after the network has been trained."""

from itertools import count
from random import Random
from time import monotonic

import torch

from astgen.model.neural import NeuralModel
from astgen.nn.batch import batch_by_length
from astgen.nn.torch_backend.hardware import choose_dtype
from astgen.nn.torch_backend.language_model import LanguageModel, Source
from astgen.search.network_scorer import create_scorer
from astgen.search.rescorers.language_model import LanguageModelRescorer
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.prepare import PreparedData
from astgen.training.progress import ProgressDisplay

_BATCH_SUBWORDS = 640
_WARMUP_FRACTION = 0.05
_CALIBRATION_FRACTION = 0.15  # of the remaining time, reserved if there is a validation set


def add_language_model(
    model: NeuralModel,
    language_model: LanguageModel,
    data: PreparedData,
    training_config: TrainingConfig,
    seed: int,
    device: torch.device,
    deadline: float,
    display: ProgressDisplay,
) -> None:
    """Fine-tunes `language_model` on `data`, and adds it to the rescorers of `model`.

    `deadline` is a value of `time.monotonic`, and may be infinite.
    """
    tokenizer = model.vocabulary.tokenizer
    sources = [
        language_model.encode_source(tokenizer(row.text).text, model.language.render(row.tree)) for row in data.rows
    ]
    trainable_sources = [source for source in sources if len(source.ids) <= language_model.max_subwords]
    if skipped_count := len(sources) - len(trainable_sources):
        display.print_message(
            f"the language model skips {skipped_count:,} pairs that exceed {language_model.max_subwords:,} subwords"
        )
    seconds = deadline - monotonic()
    if data.dev:
        seconds *= 1 - _CALIBRATION_FRACTION
    language_model.to(device)
    if trainable_sources:
        _fine_tune(language_model, trainable_sources, training_config, Random(seed), max(seconds, 1e-9), display)
    weight, scorer = training_config.language_model_weight, create_scorer(model.network)
    model.rescorers = [LanguageModelRescorer(language_model, weight, model.vocabulary, scorer), *model.rescorers]


def _fine_tune(
    language_model: LanguageModel,
    sources: list[Source],
    training_config: TrainingConfig,
    rng: Random,
    max_seconds: float,
    display: ProgressDisplay,
) -> None:
    """Trains for `training_config.language_model_epochs` or for `max_seconds`, whichever ends first."""
    dtype = choose_dtype(training_config.precision, language_model.network.device)
    parameters = [parameter for parameter in language_model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    start_time, example_count, progress = monotonic(), 0, 0.0
    for epoch in count(1):
        rng.shuffle(sources)
        batches = list(batch_by_length([len(source.ids) for source in sources], _BATCH_SUBWORDS))
        for indices in rng.sample(batches, len(batches)):
            batch = [sources[index] for index in indices]
            loss = -language_model(batch, dtype).sum() / sum(len(source.ids) - source.prompt_length for source in batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            warmup_factor = min(progress / _WARMUP_FRACTION + 0.1, 1)
            optimizer.param_groups[0]["lr"] = training_config.pretrained_rate * warmup_factor * (1 - progress)
            optimizer.step()
            optimizer.zero_grad()
            example_count += len(batch)
            epoch_count = example_count / len(sources)
            elapsed_seconds = monotonic() - start_time
            progress = max(epoch_count / training_config.language_model_epochs, elapsed_seconds / max_seconds)
            display.show_progress(progress, f"language model: epoch {epoch}, loss {loss.item():.3f}")
            if progress >= 1:
                display.print_message(f"the language model was trained for {epoch_count:.1f} epochs")
                return
