"""Runs Python modules in processes of their own, since a driver may crash or hang."""

import dataclasses
import os
import subprocess
import sys
import time


@dataclasses.dataclass(frozen=True)
class Deadline:
    moment: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(self.moment - time.monotonic(), 0)

    def share(self, fraction: float) -> "Deadline":
        return Deadline.after(self.seconds_left * fraction)


@dataclasses.dataclass(frozen=True)
class Outcome:
    status: int | None  # None if the time ran out.
    out: str = ""
    err: str = ""

    @property
    def reason(self) -> str:
        """Why it did not succeed."""
        if self.status is None:
            return "the time ran out"
        if self.status < 0:
            return f"ended by signal {-self.status}"
        # Of a traceback, only the exception is of use here.
        lines = self.err.strip().splitlines()
        frames = [i for i, line in enumerate(lines) if line.startswith("  File ")]
        last = lines[frames[-1] :] if frames else lines
        said = " ".join(line for line in last if not frames or not line.startswith(" "))
        return said[:500] or f"exit status {self.status}"


def run_module(*arguments: object, seconds: float, path: str | None = None) -> Outcome:
    """`path` takes the place of PYTHONPATH."""
    if seconds <= 0:
        return Outcome(None)
    command = [sys.executable, "-P", "-m", *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": path} if path else {})
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds, env=environment)
    except subprocess.TimeoutExpired as late:
        return Outcome(None, (late.stdout or b"").decode(errors="replace"))
    out, err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    return Outcome(done.returncode, out, err)
