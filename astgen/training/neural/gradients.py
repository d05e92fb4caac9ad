"""The gradient of a step, whose batches are divided between threads or between torchrun's processes."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from astgen.encoding.records import EncodedExample
from astgen.nn.torch_backend.ranks import Ranks
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.loss import compute_loss
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.neural.workers import THREAD_COUNT, Workers

type StepBatches = Sequence[Sequence[EncodedExample]]


class _LossModule(nn.Module):
    def __init__(self, network: TrainableNetwork, config: TrainingConfig, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.config, self.dtype = network, config, dtype

    def forward(self, examples: Sequence[EncodedExample], dropout_seed: int) -> Tensor:
        return compute_loss(self.network.build_differentiable(self.dtype, dropout_seed), examples, self.config)


class GradientAccumulator:
    def __init__(self, network: TrainableNetwork, config: TrainingConfig, dtype: torch.dtype, ranks: Ranks) -> None:
        # On a CPU it is the same on every machine, so that the result does not depend on the number of cores.
        self.batches_per_step = ranks.size if ranks.device.type == "cuda" else max(THREAD_COUNT, ranks.size)
        self._ranks, self._parameters = ranks, list(network.get_trainable_weights().values())
        self._loss: nn.Module = _LossModule(network, config, dtype)
        if ranks.size > 1:
            # A batch without primitive values leaves their module unused.
            self._loss = DistributedDataParallel(self._loss, find_unused_parameters=True)

    def compute_gradients(self, batches: StepBatches, seed: int, scale: float, workers: Workers) -> float:
        """Sets each parameter's `grad` to that of `scale` times the summed loss, and returns the summed loss.

        Reading the loss is the only point of a step at which the host waits for the device.
        """
        first_seed = seed * self.batches_per_step
        if self._ranks.size > 1:
            return self._compute_across_ranks(batches, first_seed, scale)

        def differentiate_batch(index: int) -> tuple[Tensor, Sequence[Tensor]]:
            loss = self._loss(batches[index], first_seed + index)
            return loss.detach(), torch.autograd.grad(loss * scale, self._parameters, materialize_grads=True)

        losses, gradients = zip(*workers.map(differentiate_batch, range(len(batches))), strict=True)
        for parameter, *batch_gradients in zip(self._parameters, *gradients, strict=True):
            parameter.grad = reduce(torch.add, batch_gradients).contiguous()
        return float(sum(losses))

    def _compute_across_ranks(self, batches: StepBatches, first_seed: int, scale: float) -> float:
        rank = self._ranks.rank
        self._loss.zero_grad()
        # At the end of an epoch a rank may have no batch, and must still take part.
        loss = self._loss(batches[rank % len(batches)], first_seed + rank) * (rank < len(batches))
        (loss * scale * self._ranks.size).backward()  # DistributedDataParallel averages the gradients
        for parameter in self._parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        return self._ranks.sum_values([loss.item()])[0]
