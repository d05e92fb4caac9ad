"""The settings for fine-tuning a schema-guided network."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from astgen.encoding.tokens import Tokenizer
from astgen.encoding.words import split_words
from astgen.errors import TrainingError
from astgen.model.neural import NeuralModel
from astgen.training.base_model import GUIDED_SETTINGS
from astgen.training.job import Job
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.defaults import choose_copy_settings

_SETTINGS = {
    "optimizer": "adamw",
    "learning_rate": 0.001,
    "weight_decay": 0.0,
    "warmup": 0.05,
    "batch_size": 1_000,
    "dropout": 0.1,
    "word_dropout": 0.05,
    "max_epochs": 6,
    "min_steps": 100,
    "max_pieces": 1_000,
    "precision": "float32",
}
_SYNTHESIZED_PAIRS_PER_MINUTE, _SYNTHESIZED_PAIRS_PER_STEP, _MAX_SYNTHESIZED_PAIRS = 2_000, 6, 6_000
_MIN_HOLD_OUT_SIZE = 1_000  # pairs; fewer are all needed for training
_SPARE_PHRASE_WORDS = 3  # a new value may be longer than those of the pairs


def build_guided_config(
    job: Job, minutes: float, steps: int | None, base: NeuralModel, overrides: Mapping[str, Any]
) -> TrainingConfig:
    """Raises TrainingError if one of `overrides` does not apply to the network of `base`."""
    budget = steps * _SYNTHESIZED_PAIRS_PER_STEP if steps else int(minutes * _SYNTHESIZED_PAIRS_PER_MINUTE)
    defaults = {
        **asdict(base.network.config),
        **_SETTINGS,
        **_choose_tokenizer_settings(job, base.vocabulary.tokenizer, bool(base.vocabulary.pieces)),
        "ensemble": len(base.networks),
        "synthesized_pairs": max(min(budget, _MAX_SYNTHESIZED_PAIRS) - len(job.train), 0),
        "hold_out": 0.05 if len(job.train) >= _MIN_HOLD_OUT_SIZE else 0.0,
    }
    config = TrainingConfig.from_settings(defaults, overrides)
    for name, value in overrides.items():
        if name not in GUIDED_SETTINGS and value != defaults.get(name):
            raise TrainingError(f"{name}={value!r} does not apply to a model that starts from the base model")
    if job.components:
        raise TrainingError("the base model reads plain text, but the requests have components; omit `base=`")
    return config


def _choose_tokenizer_settings(job: Job, inherited: Tokenizer, is_fine_tuned: bool) -> dict[str, Any]:
    spellings = [name for name in choose_copy_settings(job)["spellings"] if name != "digits"]
    lengths = (len(split_words(value)) for row in job.train for value in row.tree.values() if value in str(row.text))
    phrase_words = max(lengths, default=1) + _SPARE_PHRASE_WORDS
    if job.language.has_values or is_fine_tuned:
        phrase_words = max(phrase_words, inherited.phrase_words)
    return {
        "spellings": list(dict.fromkeys([*inherited.spellings, *spellings])),
        "phrase_words": min(phrase_words, 2 * inherited.phrase_words),
        "lower_case": inherited.lower_case,
        "rewrites": inherited.rewrites,
    }
