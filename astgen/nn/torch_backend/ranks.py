"""The processes that torchrun starts for one command. Without torchrun there is one, and no communication."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist

from astgen.nn.torch_backend.hardware import choose_device


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def sum_values(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device=self.device)
        dist.all_reduce(tensor)
        return tensor.tolist()

    def broadcast_value(self, value: float) -> float:
        """The leader's `value`, for a decision that all must share. It also makes each wait for the others."""
        return self.sum_values([value if self.is_leader else 0.0])[0]

    def gather_bytes(self, content: bytes) -> list[bytes]:
        """Each rank's content. `all_gather_object` would unpickle it."""
        sizes = list(map(int, self.sum_values([len(content) * (rank == self.rank) for rank in range(self.size)])))
        local = torch.frombuffer(bytearray(content.ljust(max(sizes) + 1)), dtype=torch.uint8).to(self.device)
        parts = [torch.empty_like(local) for _ in sizes]
        dist.all_gather(parts, local)
        return [part[:size].cpu().numpy().tobytes() for part, size in zip(parts, sizes, strict=True)]


@contextmanager
def join_process_group(device: str | None) -> Iterator[Ranks]:
    """Under torchrun, `cuda` is each process's own GPU."""
    torch_device = choose_device(device)
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["WORLD_SIZE"] == "1":
        yield Ranks(torch_device)
        return
    if torch_device.type == "cuda":
        torch_device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(torch_device)
    creates_group = not dist.is_initialized()
    if creates_group:
        dist.init_process_group("nccl" if torch_device.type == "cuda" else "gloo")
    try:
        yield Ranks(torch_device, dist.get_rank(), dist.get_world_size())
    finally:
        if creates_group:
            dist.destroy_process_group()
