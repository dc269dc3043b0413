"""The trace that `SessionOptions.enable_profiling` asks for, in Chrome's format."""

import json
import os
import threading
import time
from pathlib import Path


class Profile:
    """It times whole calls. `weft bench --profile` times their kernels."""

    def __init__(self, prefix: str) -> None:
        self.start_ns = time.time_ns()
        self._path = f"{prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json"
        self._events: list[dict[str, object]] = []

    def record(self, name: str, since_ns: int) -> None:
        self._events.append(
            {
                "cat": "Session",
                "name": name,
                "ph": "X",
                "pid": os.getpid(),
                "tid": threading.get_native_id(),
                "ts": (since_ns - self.start_ns) // 1000,
                "dur": (time.time_ns() - since_ns) // 1000,
                "args": {},
            }
        )

    def write(self) -> str:
        Path(self._path).write_text(json.dumps(self._events))
        return self._path
