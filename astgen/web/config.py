"""The configuration that all workers share, and the process settings that follow from it."""

import gc
import os
from collections.abc import Sequence
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from astgen.web.catalog import ServedModel, load_catalog

_DEFAULT_WORKER_COUNT = 2
_MAX_DEFAULT_THREAD_COUNT = 4
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class WorkerConfig(NamedTuple):
    """The arguments of `load_catalog`. A worker process receives them as JSON."""

    model_names: Sequence[str]
    device: str | None = "cpu"
    precision: str = "float32"
    tools_path: str | None = None


def choose_worker_count(device: str | None) -> int:
    """Returns the default worker count, which respects the CPU affinity of this process."""
    return min(os.process_cpu_count() or 1, _DEFAULT_WORKER_COUNT) if device == "cpu" else 1


def choose_thread_count(worker_count: int) -> int | None:
    """Returns the default thread count of each worker, or None if an environment variable already sets it."""
    if any(os.environ.get(name) for name in _THREAD_VARIABLES):
        return None
    # BLAS and OpenMP threads busy-wait, so one core is reserved for the event loop.
    core_count = (os.process_cpu_count() or 1) - 1
    return max(1, min(core_count // worker_count, _MAX_DEFAULT_THREAD_COUNT))


def limit_threads(thread_count: int) -> None:
    """Limits the BLAS and OpenMP threads of this process, and of the processes that it starts afterwards."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(thread_count)))  # for libraries that are not loaded yet
    threadpool_limits(thread_count)


def initialize_worker(config: WorkerConfig) -> list[ServedModel]:
    """Returns the catalog, and configures the garbage collector for a long-running process."""
    catalog = load_catalog(config.model_names, config.device, config.precision, config.tools_path)
    gc.freeze()  # collections skip the modules and models, so frequent ones are cheap
    gc.set_threshold(10_000)
    return catalog
