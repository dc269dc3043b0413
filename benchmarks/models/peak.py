"""Measures what a core can do at most, in arithmetic and in copying, and how near Weft comes."""

import collections
import ctypes
import functools
import statistics
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from benchmarks.models import kernels
from benchmarks.results import Json

_HEAVY = 0.05  # Of a call's time.


@functools.cache
def gflops(cpu: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "peak.so")
        kernels.compile_c("peak.c", library, f"-march={cpu or 'native'}")
        multiply_add = ctypes.CDLL(str(library)).multiply_add
    multiply_add.restype = ctypes.c_long

    def once() -> float:
        start = time.perf_counter()
        operations: int = multiply_add(ctypes.c_long(2**21), ctypes.byref(ctypes.c_float(0.5)))
        return operations / (time.perf_counter() - start) / 1e9

    return max(once() for _ in range(20))


def copy_ms(bytes_moved: int) -> float:
    """The median time of a copy that reads and writes this much in all, in the same caches."""
    source, target = np.ones((2, bytes_moved // 2), np.uint8)
    return 1e3 * statistics.median(
        timeit.repeat(lambda: np.copyto(target, source), number=1, repeat=200)
    )


def shares(profile: list[Json], threads: int, cpu: str | None = None) -> dict[str, float]:
    """Percentages of the peak, labelled with each kernel's name and its part of the time."""
    runs = collections.defaultdict(list)
    for run in profile:
        runs[run["kernel"]].append(run)
    total = sum(run["ms"] for run in profile)
    result = {}
    for kernel, its in runs.items():
        ms = sum(run["ms"] for run in its)
        if ms >= _HEAVY * total and all("gflops" in run for run in its):
            rate = sum(run["gflops"] * run["ms"] for run in its) / ms
            label = f"% of peak in {kernel} ({ms / total:.0%} of the time)"
            result[label] = 100 * rate / (threads * gflops(cpu))
    return result
