"""The threads on which `run_async` makes its calls."""

import functools
import os
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# Each call uses all of its session's threads, so more at once would only compete.
_MOST_CALLS_AT_ONCE = 2


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "weft-run-async")


os.register_at_fork(after_in_child=_pool.cache_clear)


def run_in_background(work: Callable[[], None]) -> None:
    def report_errors() -> None:
        try:
            work()
        except Exception:
            traceback.print_exc()

    _pool().submit(report_errors)
