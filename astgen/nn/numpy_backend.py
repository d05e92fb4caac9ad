"""The NumPy backend: float32 inference on a CPU.

With few rows the cost of an operation is that of calling it. So these use ufuncs directly, and work in place.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import NORM_EPSILON, Array, BoolArray, HostArray, Linear, LstmWeights, update_lstm_state

# A BLAS matrix product first repacks the weights. For these row counts, one product for each row is faster.
_VECTOR_PRODUCT_ROW_COUNTS = frozenset({2, 3, 5, 6})
_MAX_SORTED_SIZE = 600  # elements; up to here, sorting is faster than selecting
_MIN_ARGMAX_ROW_COUNT = 8
_ZERO = np.array(0, np.float32)


class NumpyBackend:
    is_training = False

    def to_device(self, array: HostArray) -> Array:
        return array

    to_host = to_compute_dtype = to_float32 = to_device

    def make_contiguous(self, array: Array) -> Array:
        return np.ascontiguousarray(array)

    def round_row_count(self, row_count: int) -> int:
        return row_count

    def create_zeros(self, *shape: int) -> Array:
        return np.zeros(shape, np.float32)

    def create_linear(self, weight: Array) -> Linear:
        transposed = np.ascontiguousarray(weight.T)

        def apply_linear(rows: Array) -> Array:
            if rows.ndim > 2:
                return rows.reshape(-1, rows.shape[-1]).dot(transposed).reshape(*rows.shape[:-1], -1)
            return np.vecmat(rows, transposed) if len(rows) in _VECTOR_PRODUCT_ROW_COUNTS else rows.dot(transposed)

        return apply_linear

    def concatenate(self, arrays: Sequence[Array], axis: int) -> Array:
        return np.concatenate(arrays, axis)

    def split(self, array: Array, *sizes: int) -> Sequence[Array]:
        parts, start = [], 0
        for size in sizes:
            parts.append(array[..., start : start + size])
            start += size
        return parts

    def take_rows(self, table: Array, indices: IntArray) -> Array:
        return table.take(indices, 0)

    gather_rows = take_rows

    def take_columns(self, array: Array, indices: IntArray) -> Array:
        return array[np.arange(len(array))[:, None], indices]

    def sum_embeddings(self, table: Array, indices: IntArray) -> Array:
        return np.add.reduce(table.take(indices.T, 0), 0)

    def dot_rows(self, first: Array, second: Array) -> Array:
        return np.vecdot(first, second, keepdims=True)

    def scatter_rows(self, rows: Array, indices: IntArray, row_count: int) -> Array:
        result = np.zeros((row_count, *rows.shape[1:]), rows.dtype)
        result[indices] = rows
        return result

    def add_to_columns(self, array: Array, indices: IntArray, values: Array) -> None:
        if len(array) > 1:
            indices = indices + np.arange(0, array.size, array.shape[1])[:, None]
        np.add.at(array.reshape(-1, copy=False), indices.ravel(), values.ravel())

    def select(self, condition: BoolArray, if_true: Array, if_false: Array) -> Array:
        return np.where(condition, if_true, if_false)

    def relu(self, array: Array) -> Array:
        return np.maximum(array, _ZERO, out=array)

    def tanh(self, array: Array) -> Array:
        return np.tanh(array)

    def sigmoid(self, array: Array) -> Array:
        return np.reciprocal(np.exp(-array) + 1)  # an overflow gives the right limit, 0

    def log(self, array: Array) -> Array:
        return np.log(array)

    def reduce_max(self, array: Array, axis: int) -> Array:
        return np.maximum.reduce(array, axis)

    def log_sigmoid(self, array: Array) -> Array:
        return -np.logaddexp(_ZERO, -array)

    def softmax(self, array: Array) -> Array:
        array -= np.maximum.reduce(array, -1, keepdims=True)
        np.exp(array, array)
        array /= np.add.reduce(array, -1, keepdims=True)
        return array

    def log_softmax(self, array: Array) -> Array:
        shifted = array - array.max(-1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))

    def logsumexp(self, array: Array) -> Array:
        maxima = np.maximum.reduce(array, -1)
        return maxima + np.log(np.add.reduce(np.exp(array - maxima[..., None]), -1))

    def normalize(self, array: Array) -> Array:
        return self.normalize_centered(self.center(array))

    def center(self, array: Array, axis: int = -1) -> Array:
        return array - np.add.reduce(array, axis, keepdims=True) / array.shape[axis]

    def normalize_centered(self, array: Array) -> Array:
        width = array.shape[-1]
        if array.size == width:
            return array * (1 / sqrt(float(np.vdot(array, array)) / width + NORM_EPSILON))
        scales = np.vecdot(array, array, keepdims=True)
        scales += width * NORM_EPSILON
        return array * np.sqrt(width / scales)

    def attend(self, queries: Array, keys: Array, values: Array, bias: Array) -> tuple[Array, Array]:
        logits = queries @ keys.mT
        logits += bias
        weights = self.softmax(logits)
        return weights @ values, weights

    def run_lstm(self, inputs: Array, weights: LstmWeights) -> Array:
        input_gates = inputs @ weights.weight_ih.T + (weights.bias_ih + weights.bias_hh)
        hidden = cell = self.create_zeros(len(inputs), weights.weight_hh.shape[1])
        outputs = []
        for position in range(inputs.shape[1]):
            hidden, cell = update_lstm_state(self, input_gates[:, position] + hidden @ weights.weight_hh.T, cell)
            outputs.append(hidden)
        return np.stack(outputs, 1)

    def find_top_k(self, array: Array, count: int) -> tuple[HostArray, IntArray]:
        row_count, column_count = array.shape
        if array.size <= _MAX_SORTED_SIZE or 4 * count >= column_count:
            columns = array.argsort()[:, : -count - 1 : -1]
        elif row_count < _MIN_ARGMAX_ROW_COUNT or count > 16:
            columns = array.argpartition(-count)[:, -count:]
            columns = self.take_columns(columns, self.take_columns(array, columns).argsort()[:, ::-1])
        else:
            return _find_top_k_by_argmax(array, count)
        return self.take_columns(array, columns), columns

    def apply_dropout(self, array: Array, rate: float) -> Array:
        return array

    def sample_keep_mask(self, count: int, drop_rate: float) -> BoolArray:
        return np.ones(count, bool)

    def gelu(self, array: Array) -> Array:
        result = array * array
        result *= 0.044715 * sqrt(2 / np.pi)
        result += sqrt(2 / np.pi)
        result *= array
        np.tanh(result, result)
        result += 1
        result *= array
        result *= 0.5
        return result

    def normalize_affine(self, array: Array, gain: Array, bias: Array, epsilon: float) -> Array:
        result = array - np.add.reduce(array, -1, keepdims=True) / array.shape[-1]
        result /= np.sqrt(np.vecdot(result, result, keepdims=True) / array.shape[-1] + epsilon)
        result *= gain
        result += bias
        return result

    def sum_segments(self, rows: Array, indices: IntArray, segment_count: int) -> Array:
        starts = np.flatnonzero(np.diff(indices, prepend=-1))
        return self.scatter_rows(np.add.reduceat(rows, starts), indices[starts], segment_count)


def _find_top_k_by_argmax(array: HostArray, count: int) -> tuple[HostArray, IntArray]:
    """One pass of `argmax` costs about a fortieth of `argpartition`."""
    rows = np.arange(len(array))
    values, columns = np.empty((count, len(array)), array.dtype), np.empty((count, len(array)), np.intp)
    for rank in range(count):
        best = array.argmax(1, out=columns[rank])
        values[rank] = array[rows, best]
        array[rows, best] = -np.inf
    return values.T, columns.T
