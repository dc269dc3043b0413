"""Measures how fast some threads can read memory that no cache holds."""

import ctypes
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.models import kernels

_BYTES_PER_THREAD = 256 << 20


def bytes_per_second(threads: int) -> float:
    """The best of several passes."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "stream.so")
        kernels.compile_c(str(Path(__file__).with_name("stream.c")), library, "-march=native")
        read_all = ctypes.CDLL(str(library)).read_all
    read_all.argtypes = ctypes.c_void_p, ctypes.c_size_t
    parts = np.ones((threads, _BYTES_PER_THREAD), np.uint8)

    def once(pool: ThreadPoolExecutor) -> float:
        start = time.perf_counter()
        list(pool.map(lambda part: read_all(part.ctypes.data, part.nbytes), parts))
        return parts.nbytes / (time.perf_counter() - start)

    with ThreadPoolExecutor(threads) as pool:
        return max(once(pool) for _ in range(20))
