"""The operations of `Backend` on torch tensors."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from astgen.encoding.records import IntArray
from astgen.nn.backend import NORM_EPSILON, BoolArray, HostArray, Linear, LstmWeights

_DROPOUT_POOL_SIZE = 1 << 21


def round_row_count(row_count: int) -> int:
    """oneDNN, which does a CPU's work in bfloat16, compiles and keeps a kernel for each shape."""
    multiple = max(32, 1 << max(row_count.bit_length() - 3, 0)) if row_count > 128 else 16
    return -(-row_count // multiple) * multiple


class TorchBackend:
    def __init__(self, device: torch.device, dtype: torch.dtype, dropout_seed: int | None = None) -> None:
        """With a `dropout_seed` the backend is for training, and has a random number generator of its own."""
        self.device, self.dtype = device, dtype
        self.is_training = dropout_seed is not None
        self._rng = np.random.default_rng(dropout_seed)
        self._uses_onednn = device.type == "cpu" and dtype == torch.bfloat16

    def to_device(self, array: HostArray) -> Tensor:
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        if self.device.type == "cpu":
            return tensor
        return tensor.pin_memory().to(self.device, non_blocking=True)  # a copy from pageable memory may block

    def _to_indices(self, indices: IntArray) -> Tensor:
        return self.to_device(indices.astype(np.int64, copy=False))

    def to_host(self, array: Tensor) -> HostArray:
        return array.detach().cpu().numpy()

    def to_compute_dtype(self, array: Tensor) -> Tensor:
        return array.to(self.dtype)

    def to_float32(self, array: Tensor) -> Tensor:
        return array.float()

    def make_contiguous(self, array: Tensor) -> Tensor:
        return array.contiguous()

    def round_row_count(self, row_count: int) -> int:
        return round_row_count(row_count) if self._uses_onednn else row_count

    def create_zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, dtype=torch.float32, device=self.device)

    def create_linear(self, weight: Tensor) -> Linear:
        cast_weight = cache(weight.to)

        def apply_linear(rows: Tensor) -> Tensor:
            padding = self.round_row_count(len(rows)) - len(rows) if rows.dtype == torch.bfloat16 else 0
            if not padding:
                return F.linear(rows, cast_weight(rows.dtype))
            return F.linear(F.pad(rows, (0, 0, 0, padding)), cast_weight(rows.dtype))[: len(rows)]

        return apply_linear

    def concatenate(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        return torch.cat(list(arrays), axis)

    def split(self, array: Tensor, *sizes: int) -> Sequence[Tensor]:
        return torch.split(array, list(sizes), -1)

    def take_rows(self, table: Tensor, indices: IntArray) -> Tensor:
        return table.index_select(0, self._to_indices(indices.ravel())).view(*indices.shape, *table.shape[1:])

    def take_columns(self, array: Tensor, indices: IntArray) -> Tensor:
        return array.gather(1, self._to_indices(indices))

    def sum_embeddings(self, table: Tensor, indices: IntArray) -> Tensor:
        if self.device.type == "cpu":
            return F.embedding_bag(self._to_indices(indices), table, mode="sum")
        return self.take_rows(table, indices).sum(1)

    def dot_rows(self, first: Tensor, second: Tensor) -> Tensor:
        return (first * second).sum(1, keepdim=True)

    def scatter_rows(self, rows: Tensor, indices: IntArray, row_count: int) -> Tensor:
        result: Tensor = _ScatterRows.apply(rows, self._to_indices(indices), row_count)
        return result

    def gather_rows(self, rows: Tensor, indices: IntArray) -> Tensor:
        result: Tensor = _GatherRows.apply(rows, self._to_indices(indices))
        return result

    def add_to_columns(self, array: Tensor, indices: IntArray, values: Tensor) -> None:
        array.scatter_add_(1, self._to_indices(indices), values)

    def select(self, condition: BoolArray, if_true: Tensor, if_false: Tensor) -> Tensor:
        return torch.where(self.to_device(condition), if_true, if_false)

    def relu(self, array: Tensor) -> Tensor:
        return array.relu_()

    def tanh(self, array: Tensor) -> Tensor:
        return array.tanh()

    def sigmoid(self, array: Tensor) -> Tensor:
        return array.sigmoid()

    def log(self, array: Tensor) -> Tensor:
        return array.log()

    def reduce_max(self, array: Tensor, axis: int) -> Tensor:
        return array.amax(axis)

    def log_sigmoid(self, array: Tensor) -> Tensor:
        return F.logsigmoid(array)

    def softmax(self, array: Tensor) -> Tensor:
        return array.softmax(-1)

    def log_softmax(self, array: Tensor) -> Tensor:
        return array.log_softmax(-1)

    def logsumexp(self, array: Tensor) -> Tensor:
        return array.logsumexp(-1)

    def normalize(self, array: Tensor) -> Tensor:
        return F.layer_norm(array, array.shape[-1:], eps=NORM_EPSILON)

    normalize_centered = normalize

    def center(self, array: Tensor, axis: int = -1) -> Tensor:
        return array

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        # At these sizes, float32 products are several times faster on a CPU than scaled_dot_product_attention.
        weights = torch.baddbmm(bias, queries.float(), keys.mT).softmax(-1)
        return torch.bmm(weights, values).to(queries.dtype), weights

    def run_lstm(self, inputs: Tensor, weights: LstmWeights) -> Tensor:
        state = self.create_zeros(1, len(inputs), weights.weight_hh.shape[1])
        outputs, _, _ = torch.lstm(
            inputs,
            (state, state),
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=self.is_training,
            bidirectional=False,
            batch_first=True,
        )
        return outputs

    def find_top_k(self, array: Tensor, count: int) -> tuple[HostArray, IntArray]:
        values, columns = array.topk(min(count, array.shape[1]))
        return self.to_host(values), self.to_host(columns)

    def apply_dropout(self, array: Tensor, rate: float) -> Tensor:
        if not (self.is_training and rate):
            return array
        # On a CPU, drawing a mask costs more than the layer before it, while a slice of a fixed pool is free.
        pool, size = _create_dropout_pool(rate, array.dtype, self.device), array.numel()
        if size > _DROPOUT_POOL_SIZE:
            pool = pool.repeat(size // _DROPOUT_POOL_SIZE + 1)
        start = int(self._rng.integers(_DROPOUT_POOL_SIZE))
        return array * pool[start : start + size].view(array.shape)

    def sample_keep_mask(self, count: int, drop_rate: float) -> BoolArray:
        return self._rng.random(count) >= (drop_rate if self.is_training else 0.0)

    def gelu(self, array: Tensor) -> Tensor:
        return F.gelu(array, approximate="tanh")

    def normalize_affine(self, array: Tensor, gain: Tensor, bias: Tensor, epsilon: float) -> Tensor:
        return F.layer_norm(array, array.shape[-1:], gain, bias, epsilon)

    def sum_segments(self, rows: Tensor, indices: IntArray, segment_count: int) -> Tensor:
        return rows.new_zeros(segment_count, rows.shape[1]).index_add(0, self._to_indices(indices), rows)


# cuDNN copies the four weights of an LSTM into one buffer at each call. They are small.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk", module=__name__)


@cache
def _create_dropout_pool(rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    is_kept = np.random.default_rng(0).random(2 * _DROPOUT_POOL_SIZE, np.float32) >= rate
    return torch.from_numpy(is_kept).to(device, dtype) / (1 - rate)


class _ScatterRows(torch.autograd.Function):
    """Only padding has repeated indices, so this and _GatherRows are each other's gradient, with no accumulation."""

    @staticmethod
    def forward(context: Any, rows: Tensor, indices: Tensor, row_count: int) -> Tensor:
        context.indices = indices
        return rows.new_zeros(row_count, *rows.shape[1:]).index_copy_(0, indices, rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _GatherRows.apply(gradients[0], context.indices), None, None


class _GatherRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, indices: Tensor) -> Tensor:
        context.indices, context.row_count = indices, len(rows)
        return rows.index_select(0, indices)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _ScatterRows.apply(gradients[0], context.indices, context.row_count), None
