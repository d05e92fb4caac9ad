"""Computing on several threads at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import torch

THREAD_COUNT = 2


class Workers:
    """A small network's operations are too short to divide between cores, so on a CPU each thread takes a batch."""

    def __init__(self, device: torch.device) -> None:
        self._torch_thread_count = torch.get_num_threads()
        is_parallel = device.type == "cpu" and self._torch_thread_count >= THREAD_COUNT
        self._pool = ThreadPoolExecutor(THREAD_COUNT) if is_parallel else None

    def __enter__(self) -> Self:
        if self._pool:
            torch.set_num_threads(self._torch_thread_count // THREAD_COUNT)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()
            torch.set_num_threads(self._torch_thread_count)

    def map[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list((self._pool.map if self._pool else map)(function, items))
