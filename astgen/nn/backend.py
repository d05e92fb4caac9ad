"""The array operations in which the network is written.

Indices and masks are NumPy arrays on the host with every backend, so that no shape depends on a device's results.
Arrays of either backend also support arithmetic, `@`, slicing, `reshape`, `swapaxes`, `sum` and `mT`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from astgen.encoding.records import IntArray

type Array = Any  # a numpy.ndarray or a torch.Tensor, as the backend has it
type HostArray = NDArray[Any]
type BoolArray = NDArray[np.bool_]
type Linear = Callable[[Array], Array]

MASKED = -1e9  # added to a logit, it gives a probability of 0
NORM_EPSILON = 1e-5


class LstmWeights(NamedTuple):
    """In torch's layout: the input, forget, cell and output gates are stacked."""

    weight_ih: Array
    weight_hh: Array
    bias_ih: Array
    bias_hh: Array


class Backend(Protocol):
    is_training: bool

    def to_device(self, array: HostArray) -> Array: ...

    def to_host(self, array: Array) -> HostArray: ...

    def to_compute_dtype(self, array: Array) -> Array:
        """Casts to the dtype of the hidden states. Weights, attention and logits are float32 whatever it is."""

    def to_float32(self, array: Array) -> Array: ...

    def make_contiguous(self, array: Array) -> Array: ...

    def round_row_count(self, row_count: int) -> int:
        """The number of rows to pad to, where the backend compiles a kernel for each shape."""

    def create_zeros(self, *shape: int) -> Array: ...

    def create_linear(self, weight: Array) -> Linear:
        """The map from [..., input] to [..., output] for a `weight` of [output, input], in the input's dtype."""

    def concatenate(self, arrays: Sequence[Array], axis: int) -> Array: ...

    def split(self, array: Array, *sizes: int) -> Sequence[Array]:
        """Splits the last axis."""

    def take_rows(self, table: Array, indices: IntArray) -> Array:
        """`table[indices]`."""

    def take_columns(self, array: Array, indices: IntArray) -> Array:
        """`array[row, indices[row, column]]`."""

    def sum_embeddings(self, table: Array, indices: IntArray) -> Array:
        """`table[indices].sum(1)`."""

    def dot_rows(self, first: Array, second: Array) -> Array:
        """[row, 1]: the dot product of each pair of rows."""

    def scatter_rows(self, rows: Array, indices: IntArray, row_count: int) -> Array:
        """`row_count` rows of zeros with `rows` at `indices`, of which only those of padding may repeat."""

    def gather_rows(self, rows: Array, indices: IntArray) -> Array:
        """The inverse of `scatter_rows`."""

    def add_to_columns(self, array: Array, indices: IntArray, values: Array) -> None:
        """`array[row, indices[row, column]] += values[row, column]`, where indices may repeat."""

    def select(self, condition: BoolArray, if_true: Array, if_false: Array) -> Array: ...

    def relu(self, array: Array) -> Array:
        """May overwrite `array`."""

    def tanh(self, array: Array) -> Array: ...

    def sigmoid(self, array: Array) -> Array: ...

    def log(self, array: Array) -> Array: ...

    def reduce_max(self, array: Array, axis: int) -> Array: ...

    def log_sigmoid(self, array: Array) -> Array: ...

    def softmax(self, array: Array) -> Array:
        """Over the last axis. May overwrite `array`."""

    def log_softmax(self, array: Array) -> Array: ...

    def logsumexp(self, array: Array) -> Array: ...

    def normalize(self, array: Array) -> Array:
        """Layer normalization without parameters."""

    def center(self, array: Array, axis: int = -1) -> Array:
        """Subtracts the mean, if this backend's `normalize_centered` relies on it."""

    def normalize_centered(self, array: Array) -> Array:
        """`normalize`, for rows that are sums of results of `center`."""

    def attend(self, queries: Array, keys: Array, values: Array, bias: Array) -> tuple[Array, Array]:
        """Returns `weights @ values` and `weights = softmax(queries @ keys.mT + bias)`, all with three axes."""

    def run_lstm(self, inputs: Array, weights: LstmWeights) -> Array:
        """The hidden states for `inputs` of [sequence, position, input], from a zero state."""

    def find_top_k(self, array: Array, count: int) -> tuple[HostArray, IntArray]:
        """Each row's `count` largest values in descending order, and their columns. May overwrite `array`."""

    def apply_dropout(self, array: Array, rate: float) -> Array:
        """The identity unless `is_training`."""

    def sample_keep_mask(self, count: int, drop_rate: float) -> BoolArray:
        """All true unless `is_training`."""

    def gelu(self, array: Array) -> Array:
        """The tanh approximation, which is within 5e-4 of the exact function."""

    def normalize_affine(self, array: Array, gain: Array, bias: Array, epsilon: float) -> Array:
        """Layer normalization of a float32 `array`."""

    def sum_segments(self, rows: Array, indices: IntArray, segment_count: int) -> Array:
        """[segment, width]: the sum of the `rows` with each index. It is undefined if those rows are not adjacent."""


def create_mask_bias(is_allowed: BoolArray | IntArray) -> HostArray:
    """0 where `is_allowed` is nonzero, and MASKED elsewhere."""
    return np.where(is_allowed, np.float32(0), np.float32(MASKED))


def update_lstm_state(backend: Backend, gates: Array, cell: Array) -> tuple[Array, Array]:
    """The next hidden state and cell, from the four gates before their activations."""
    width = cell.shape[-1]
    input_gate, forget_gate, candidate, output_gate = backend.split(gates, width, width, width, width)
    cell = backend.sigmoid(forget_gate) * cell + backend.sigmoid(input_gate) * backend.tanh(candidate)
    return backend.sigmoid(output_gate) * backend.tanh(cell), cell
