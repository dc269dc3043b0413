"""What both sides do with a workload: check its result, and time whole calls."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.gpu.workloads import Array

# As in the other benchmarks, an element may differ by these fractions of its own size and of the
# result's largest.
_OWN_TOLERANCE = 1e-3
_LARGEST_TOLERANCE = 1e-4
_SECONDS = 0.5
_LEAST_CALLS = 5


def check(actual: Array, reference: Path) -> None:
    expected = np.load(reference)
    if actual.shape != expected.shape:
        raise ValueError(f"the result has the shape {actual.shape}, not {expected.shape}")
    size = np.abs(expected)
    tolerance = _OWN_TOLERANCE * size + _LARGEST_TOLERANCE * size.max()
    wrong = np.argwhere(~(np.abs(actual - expected) <= tolerance))  # So NaN is wrong.
    if len(wrong) > 0:
        first = tuple(wrong[0])
        raise ValueError(
            f"{len(wrong)} of {expected.size} elements differ from the CPU target's: "
            f"{wrong[0].tolist()} is {actual[first]}, not {expected[first]}"
        )


def median_ms(call: Callable[[], object]) -> float:
    """`call` must wait for the device. The first half of the calls only warm it up."""
    times: list[float] = []
    end = time.perf_counter() + _SECONDS
    while len(times) < 2 * _LEAST_CALLS or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 2 :]) * 1e3
