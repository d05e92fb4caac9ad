"""Pretraining the base model on many small grammars."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, override

from astgen.collector import pause_garbage_collection
from astgen.confidence.estimator import ConfidenceEstimator
from astgen.encoding.guided.records import GuidedExample
from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.tokens import Tokenizer
from astgen.errors import CodeError, RequestError
from astgen.languages.json_schema import ToolsLanguage
from astgen.model.candidate import Candidate
from astgen.model.loading import load
from astgen.model.neural import NeuralModel
from astgen.nn.guided.matching import Matcher
from astgen.nn.guided.reader import TextReader
from astgen.nn.torch_backend.hardware import choose_dtype
from astgen.nn.torch_backend.operations import TorchBackend
from astgen.nn.torch_backend.ranks import join_process_group
from astgen.pretraining.corpus import Task
from astgen.pretraining.files import get_tools_directory
from astgen.training.confidence import Observation, calibrate_model
from astgen.training.neural.barrier import LeaderBarrier
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.loop import Trainer
from astgen.training.neural.prepare import PreparedData
from astgen.training.neural.subword_encoder import initialize_subword_encoder
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.neural.workers import Workers
from astgen.training.progress import Progress, ProgressDisplay

SETTINGS = {
    "decoder": "guided",
    "subword_encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "subword_layers": 6,
    "subword_vocabulary": 22_000,
    "learning_rate": 0.004,
    "weight_decay": 0.05,
    "batch_size": 4_000,
    "dropout": 0.12,
    "word_dropout": 0.05,
    "precision": "float32",
}
TOKENIZER = Tokenizer(phrase_words=12, free_phrases=True)
_MAX_STEPS = 400


class _Pretrainer(Trainer):
    @override
    def _validate_and_save(self, progress: Progress, display: ProgressDisplay) -> None:
        display.print_message(f"{progress.seconds:4.0f} s, {display.format_status(progress)}")
        self.export_model().write(self._directory)


def pretrain_base(
    tasks: Sequence[Task], directory: Path, minutes: float, seed: int, overrides: Mapping[str, Any]
) -> None:
    """Trains a schema-guided network on `tasks` for `minutes`, besides preparation, and saves it in `directory`."""
    config = TrainingConfig.from_settings(SETTINGS, overrides)
    requests = (text for task in tasks for text, _ in task.pairs)
    subword_config, frozen_weights = initialize_subword_encoder(config, requests, None)
    assert subword_config
    with join_process_group(None) as ranks:
        backend = TorchBackend(ranks.device, choose_dtype("float32", ranks.device))
        matcher = Matcher(TextReader(subword_config, frozen_weights, backend))
    examples = encode_tasks(tasks, matcher)
    fit_base(examples, matcher, config, directory, minutes, seed)


@pause_garbage_collection()
def encode_tasks(tasks: Iterable[Task], matcher: Matcher) -> list[GuidedExample]:
    """Skips the pairs with a value that can be neither copied nor generated."""
    examples = []
    for task in tasks:
        vocabulary = GuidedVocabulary(task.language, TOKENIZER, matcher.reader.config, task.lexicon)
        for text, tree in task.pairs:
            with suppress(CodeError, RequestError):
                examples.append(vocabulary.encode_example(TOKENIZER(text), tree))
    matcher.ground_requests(example.text for example in examples)
    return examples


def fit_base(
    examples: list[GuidedExample],
    matcher: Matcher,
    config: TrainingConfig,
    directory: Path,
    minutes: float,
    seed: int,
    initial_weights: Mapping[str, Any] | None = None,
) -> None:
    language = ToolsLanguage.from_tools(get_tools_directory() / "examples.json")
    vocabulary = GuidedVocabulary(language, TOKENIZER, matcher.reader.config)
    estimator = ConfidenceEstimator(accepts_prohibitions=False)
    data = PreparedData(vocabulary, [*examples], [], [], False, _MAX_STEPS, None, frozenset(), estimator)
    network = TrainableNetwork(config.network, vocabulary, seed, initial_weights=initial_weights, matcher=matcher)
    directory.mkdir(parents=True, exist_ok=True)
    with join_process_group(None) as ranks, ProgressDisplay(quiet=False) as display, Workers(ranks.device) as workers:
        network.to(ranks.device)
        trainer = _Pretrainer(network, language, data, config, directory, seed, ranks, LeaderBarrier(ranks), None)
        trainer.run(Progress("", minutes, minutes, None), monotonic(), display, workers)


def calibrate_base(directory: Path, tasks: Iterable[Task]) -> None:
    """Fits the confidence of the model in `directory` on `tasks`, whose grammars it was not trained on."""
    model, observations = load(directory), []
    assert isinstance(model, NeuralModel)
    for task in tasks:
        language = task.language
        answers = model.with_language(language).generate_batch([text for text, _ in task.pairs], min_confidence=0)
        for (_, tree), answer in zip(task.pairs, answers, strict=True):
            if isinstance(answer, Candidate) and answer.evidence:
                is_correct = language.canonical(answer.tree) == language.canonical(tree)
                observations.append(Observation(answer.evidence, is_correct))
    calibrate_model(model, [observations], [])
    model.write(directory)
