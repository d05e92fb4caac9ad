"""Muon for the matrices of linear layers, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from astgen.nn.bert import BERT_SCOPE
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.neural.workers import Workers

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024
# The rows that fine-tuning adds to a trained table learn faster, but at no more than a rate that is stable.
_MAX_NEW_ROW_RATE_FACTOR, _MAX_NEW_ROW_RATE = 30, 0.03


class _Adam:
    """The function behind torch.optim.AdamW. The class itself imports torch's compiler, which takes two seconds."""

    def __init__(self, parameters: Sequence[Tensor], decay: float) -> None:
        self._parameters, self._decay = list(parameters), decay
        self._means, self._squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
        self._steps = [parameter.new_zeros(()) for parameter in parameters]
        self.state = [*self._means, *self._squares, *self._steps]

    def step(self, rate: float) -> None:
        gradients: list[Any] = [parameter.grad for parameter in self._parameters]
        adamw(
            self._parameters,
            gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )


class Optimizer:
    """Unlike torch.optim.Muon, this takes matrices of one shape together, and uses float32 where that is faster."""

    def __init__(
        self, network: TrainableNetwork, config: TrainingConfig, dtype: torch.dtype, new_rows: Mapping[str, slice]
    ) -> None:
        """`new_rows` are the rows that fine-tuning has added, by the name of their table."""
        self._config, self._dtype = config, dtype
        weights = network.get_trainable_weights()
        self.parameters = list(weights.values())
        self._new_rows = [(weights[name], rows) for name, rows in new_rows.items()]
        table_rate = config.learning_rate * config.table_rate
        self._new_row_factor = min(_MAX_NEW_ROW_RATE_FACTOR, max(_MAX_NEW_ROW_RATE / (table_rate or 1), 1))
        matrices_by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        embeddings, biases, pretrained = [], [], []
        for name, parameter in weights.items():
            if name not in network.weights or name.startswith(f"{BERT_SCOPE}."):
                pretrained.append(parameter)
            elif name in network.embedding_names:
                embeddings.append(parameter)
            elif config.optimizer == "muon" and parameter.ndim == 2 and name.rpartition(".")[2].startswith("weight"):
                matrices_by_shape[tuple(parameter.shape)].append(parameter)
            else:
                biases.append(parameter)
        self._matrix_groups = sorted(matrices_by_shape.values(), key=lambda group: -len(group) * group[0].numel())
        self._momenta = [torch.zeros_like(torch.stack(group)).detach() for group in self._matrix_groups]
        self._embeddings, self._biases = _Adam(embeddings, config.weight_decay), _Adam(biases, 0.0)
        self._pretrained = _Adam(pretrained, 0.0)

    def step(self, rate_factor: float, workers: Workers) -> None:
        """Updates the parameters from their gradients, at `rate_factor` times the configured learning rates."""
        rate = rate_factor * self._config.learning_rate
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        groups = zip(self._matrix_groups, self._momenta, strict=True)
        tasks: list[Callable[[], object]] = [
            partial(self._pretrained.step, rate_factor * self._config.pretrained_rate),
            *(partial(self._update_matrices, matrices, momentum, rate) for matrices, momentum in groups),
            partial(self._update_tables, rate * self._config.table_rate),
        ]
        workers.map(torch.no_grad()(lambda task: task()), tasks)

    def _update_tables(self, rate: float) -> None:
        previous_values = [table[rows].clone() for table, rows in self._new_rows]
        self._embeddings.step(rate)
        self._biases.step(rate)
        for (table, rows), previous in zip(self._new_rows, previous_values, strict=True):
            table[rows].add_(table[rows] - previous, alpha=self._new_row_factor - 1)

    def _update_matrices(self, matrices: list[Tensor], momentum: Tensor, rate: float) -> None:
        gradient = torch.stack([matrix.grad for matrix in matrices])  # type: ignore[misc]  # every parameter has one
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        updates = _orthogonalize(gradient.lerp_(momentum, _MOMENTUM).to(self._dtype)).float()
        # Scaled to the size of an AdamW step, so that one learning rate serves both.
        step_size = rate * 0.2 * max(momentum.shape[1:]) ** 0.5
        for matrix, update in zip(matrices, updates, strict=True):
            matrix.mul_(1 - rate * self._config.weight_decay).sub_(update, alpha=step_size)

    def get_state(self) -> dict[str, Tensor]:
        tensors = [*self._momenta, *self._embeddings.state, *self._biases.state, *self._pretrained.state]
        return {f"optimizer.{index}": tensor for index, tensor in enumerate(tensors)}


def _orthogonalize(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT.contiguous()).mT
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
