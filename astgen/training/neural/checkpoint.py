"""The state that `resume=True` continues from. The file exists only while a run is unfinished."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from astgen.errors import TrainingError
from astgen.serialization.files import CHECKPOINT_FILE
from astgen.serialization.transaction import write_atomically
from astgen.training.neural.optimizer import Optimizer
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.progress import Progress


def _get_tensors(network: TrainableNetwork, optimizer: Optimizer) -> dict[str, Tensor]:
    weights = {f"network.{name}": weight.detach() for name, weight in network.get_trainable_weights().items()}
    return weights | optimizer.get_state()


def save_checkpoint(directory: Path, network: TrainableNetwork, optimizer: Optimizer, progress: Progress) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in _get_tensors(network, optimizer).items()}
    content = safetensors.torch.save(tensors, {"progress": json.dumps(asdict(progress))})
    write_atomically(directory / CHECKPOINT_FILE, content)


@contextmanager
def _open_checkpoint(directory: Path) -> Iterator[Any]:
    try:
        with safe_open(directory / CHECKPOINT_FILE, "pt") as file:
            yield file
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise TrainingError(f"the checkpoint in {directory} is damaged: {error}") from None


def read_progress(directory: Path) -> Progress:
    with _open_checkpoint(directory) as file:
        return Progress(**json.loads(file.metadata()["progress"]))


def load_checkpoint(directory: Path, network: TrainableNetwork, optimizer: Optimizer, fingerprint: str) -> Progress:
    progress = read_progress(directory)
    if progress.fingerprint != fingerprint:
        raise TrainingError(f"the run in {directory} had other data, settings or seed; resume it with the same ones")
    with _open_checkpoint(directory) as file:
        for name, tensor in _get_tensors(network, optimizer).items():
            tensor.copy_(file.get_tensor(name))
    return progress
