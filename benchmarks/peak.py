"""Measures what a core can do at most, and how near a model's heavy kernels come to it."""

import collections
import ctypes
import functools
import tempfile
import time
from pathlib import Path

from benchmarks import kernels
from benchmarks.results import Json

_HEAVY = 0.05  # Of a call's time.


@functools.cache
def gflops() -> float:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "peak.so")
        kernels.compile_c("peak.c", library)
        multiply_add = ctypes.CDLL(str(library)).multiply_add
    multiply_add.restype = ctypes.c_long

    def once() -> float:
        start = time.perf_counter()
        operations: int = multiply_add(ctypes.c_long(2**21), ctypes.byref(ctypes.c_float(0.5)))
        return operations / (time.perf_counter() - start) / 1e9

    return max(once() for _ in range(20))


def shares(profile: list[Json], threads: int) -> dict[str, float]:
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
            result[label] = 100 * rate / (threads * gflops())
    return result
