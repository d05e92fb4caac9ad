import json
import os
import subprocess
import sys

import pytest

from astgen.web.config import choose_thread_count, choose_worker_count

THREAD_REPORT = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
if sys.argv[1] == "before":
    import numpy
from astgen.web import app, worker_main
from astgen.web.config import limit_threads
limit_threads(1)
import numpy
pools = ThreadPoolExecutor(1).submit(threadpool_info).result()
print(json.dumps([[pool["num_threads"] for pool in pools], os.environ["OMP_NUM_THREADS"], "torch" in sys.modules]))
"""


@pytest.mark.parametrize(("cpu_count", "device", "expected"), [(1, "cpu", 1), (16, "cpu", 2), (16, "cuda", 1)])
def test_default_worker_count(monkeypatch, cpu_count, device, expected):
    monkeypatch.setattr(os, "process_cpu_count", lambda: cpu_count)
    assert choose_worker_count(device) == expected


@pytest.mark.parametrize(("cpu_count", "worker_count", "expected"), [(1, 1, 1), (2, 2, 1), (8, 2, 3), (64, 2, 4)])
def test_default_thread_count(monkeypatch, cpu_count, worker_count, expected):
    monkeypatch.setattr(os, "process_cpu_count", lambda: cpu_count)
    monkeypatch.setattr(os, "environ", {})
    assert choose_thread_count(worker_count) == expected
    os.environ["OMP_NUM_THREADS"] = "1"
    assert choose_thread_count(worker_count) is None


@pytest.mark.parametrize("numpy_import", ["before", "after"])
def test_blas_threads_are_limited_without_torch(numpy_import):
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", THREAD_REPORT, numpy_import], env=environment)
    thread_counts, inherited_limit, has_torch = json.loads(output)
    assert (inherited_limit, has_torch) == ("1", False)
    if not thread_counts:
        pytest.skip("threadpoolctl does not support this BLAS library")
    assert set(thread_counts) == {1}
