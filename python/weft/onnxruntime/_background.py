"""The threads on which `run_async` makes its calls."""

import collections
import os
import threading
import traceback
import weakref
from collections.abc import Callable

# Each call uses all of its session's threads, so more at once would only compete.
_MOST_CALLS_AT_ONCE = 2


class _Queue:
    """Its threads end when it is empty. An executor would refuse work once the main thread ends."""

    def __init__(self) -> None:
        self._waiting: collections.deque[Callable[[], None]] = collections.deque()
        self._threads = 0
        self._lock = threading.Lock()

    def add(self, work: Callable[[], None]) -> None:
        with self._lock:
            if self._threads < _MOST_CALLS_AT_ONCE:
                threading.Thread(target=self._serve, name="weft-run-async", daemon=False).start()
                self._threads += 1
            self._waiting.append(work)

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads -= 1
                    return
                work = self._waiting.popleft()
            try:
                work()
            except BaseException:
                traceback.print_exc()


# These are kept apart from the sessions, which can be pickled, and which outlive a fork.
_queues: weakref.WeakKeyDictionary[object, _Queue] = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_queues.clear)


def run_in_background(session: object, work: Callable[[], None]) -> None:
    _queues.setdefault(session, _Queue()).add(work)
