"""What a decoder keeps of its earlier steps during search."""

import numpy as np

from astgen.encoding.records import IntArray
from astgen.nn.backend import Array, Backend, create_mask_bias

# The ids of a hypothesis's steps, newest first, as packed int32. Extending, padding and joining bytes is several times
# faster than doing so with tuples or arrays. No step has the id 0.
type CachePath = bytes

EMPTY_PATH = b""
_ID_SIZE = 4
_MIN_CAPACITY = 64


class KVCache:
    """One record for each step and key. Hypotheses share their common steps, and may differ in length."""

    step_ids: IntArray  # [row, step]: the current rows' paths, padded with 0
    padding_bias: Array | None  # [row, 1, step]; None if no path is padded

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._current_ids = slice(0, 1)
        self._records: dict[str, Array] = {}
        self._depths = [0]  # of the tree at each step, for recurrent decoders

    def begin_step(self, parent_paths: list[CachePath]) -> list[CachePath]:
        """Adds one step to each path. These are the rows that the other methods refer to."""
        first_id = self._current_ids.stop
        self._current_ids = slice(first_id, first_id + len(parent_paths))
        paths = [step_id.to_bytes(_ID_SIZE, "little") + path for step_id, path in enumerate(parent_paths, first_id)]
        size, packed = max(map(len, paths)), b"".join(paths)
        is_padded = len(packed) < size * len(paths)
        if is_padded:
            packed = b"".join([path.ljust(size, b"\0") for path in paths])
        self.step_ids = np.frombuffer(packed, "<i4").astype(np.intp).reshape(len(paths), -1)
        self.padding_bias = self._backend.to_device(create_mask_bias(self.step_ids[:, None] > 0)) if is_padded else None
        return paths

    def store(self, key: str, records: Array) -> Array:
        """Saves the current rows' `records`, [row, size]. Returns all the records under `key`, by step id."""
        table, ids = self._records.get(key), self._current_ids
        if table is None or len(table) < ids.stop:
            grown = self._backend.create_zeros(max(4 * ids.stop, _MIN_CAPACITY), records.shape[1])
            if table is not None:
                grown[: ids.start] = table[: ids.start]
            table = self._records[key] = grown
        table[ids] = records
        return table

    def extend_paths(self, key: str, records: Array) -> Array:
        """Saves `records`, and returns [row, step, size] along each row's path."""
        return self._backend.take_rows(self.store(key, records), self.step_ids)

    def get_latest(self, key: str, depths: IntArray, max_depths: IntArray | None, initial: Array) -> Array:
        """For each row, the record of its latest earlier step that is at most `max_depths` deep, or else `initial`."""
        self._depths[self._current_ids] = depths.tolist()
        if key not in self._records:
            return initial
        latest_ids = []
        for row, path in enumerate(self.step_ids[:, 1:].tolist()):
            max_depth = np.inf if max_depths is None else max_depths[row]
            latest_ids.append(next((step_id for step_id in path if self._depths[step_id] <= max_depth), 0))
        ids = np.array(latest_ids)
        return self._backend.select(ids[:, None] > 0, self._backend.take_rows(self._records[key], ids), initial)
