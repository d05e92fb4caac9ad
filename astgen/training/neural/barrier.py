"""Waiting for work that only the leader of a torchrun job does."""

from datetime import timedelta

import torch.distributed as dist

from astgen.nn.torch_backend.ranks import Ranks

_TIMEOUT = timedelta(days=3_650)  # gloo requires a finite value


class LeaderBarrier:
    """A barrier in a process group of its own, which the default group's timeout does not apply to.

    Validation and language model tuning take arbitrarily long. If the leader exits, its connections close and the
    other ranks fail at once. Every rank must create the barrier at the same point.
    """

    def __init__(self, ranks: Ranks) -> None:
        self._group = dist.new_group(backend="gloo", timeout=_TIMEOUT) if ranks.size > 1 else None

    def wait(self) -> None:
        if isinstance(self._group, dist.ProcessGroup):
            dist.barrier(self._group)
