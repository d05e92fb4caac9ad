"""Sequences of unequal length, stored one after another.

Linear layers work on these flat rows and spend nothing on padding. Only attention needs a padded array.
"""

from typing import NamedTuple, Self

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array, Backend, BoolArray, HostArray


class Layout(NamedTuple):
    backend: Backend
    sequence_count: int
    length: int
    flat_indices: IntArray | None = None  # of each row in the padded array; None if the rows fill it

    @classmethod
    def from_mask(cls, backend: Backend, is_present: BoolArray) -> Self:
        """`is_present` is [sequence, position]. Its last element is padding, and stands for any spare rows."""
        indices = np.flatnonzero(is_present)
        spare_rows = np.full(backend.round_row_count(max(len(indices), 1)) - len(indices), is_present.size - 1)
        return cls(backend, len(is_present), is_present.shape[1], np.concatenate([indices, spare_rows]))

    def pad(self, rows: Array, width: int | None = None) -> Array:
        """[row, width] to [sequence, position, width]. A smaller `width` splits each position into several."""
        if self.flat_indices is not None:
            rows = self.backend.scatter_rows(rows, self.flat_indices, self.sequence_count * self.length)
        return rows.reshape(self.sequence_count, -1, width or rows.shape[1])

    def flatten(self, padded: Array) -> Array:
        """The inverse of `pad`."""
        rows = padded.reshape(self.sequence_count * self.length, -1)
        return rows if self.flat_indices is None else self.backend.gather_rows(rows, self.flat_indices)

    def flatten_host(self, padded: HostArray) -> HostArray:
        """[sequence, position, ...] to [row, ...], for indices and masks."""
        rows = padded.reshape(-1, *padded.shape[2:])
        return rows if self.flat_indices is None else rows[self.flat_indices]

    def get_sequence_indices(self) -> IntArray:
        """[row]: the sequence that each row belongs to."""
        return self.flatten_host(np.arange(self.sequence_count)[:, None].repeat(self.length, 1))
