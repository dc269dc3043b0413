"""The line that shows, on a terminal or in a notebook, that a long compilation is going on."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TextIO

_DELAY_SECONDS = 1.0
_PERIOD_SECONDS = 0.2
_USUAL_COLUMNS = 80


def _is_watched(stream: TextIO | None) -> bool:
    if type(stream).__module__.startswith(("ipykernel.", "marimo.")):
        return True
    is_open = stream is not None and not getattr(stream, "closed", False)
    return is_open and getattr(stream, "isatty", bool)() and os.environ.get("TERM") != "dumb"


def _columns(stream: TextIO) -> int:
    """A line that wrapped could not be drawn over."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        return os.get_terminal_size(stream.fileno()).columns or _USUAL_COLUMNS
    return _USUAL_COLUMNS


def _draw(stream: TextIO, describe: Callable[[], str], has_ended: threading.Event) -> None:
    start, width, pause = time.monotonic(), 0, _DELAY_SECONDS
    while not has_ended.wait(pause):
        line = f"[{time.monotonic() - start:.1f} s] weft: {describe()}"
        line = "".join(character if character.isprintable() else "?" for character in line)
        line = line[: _columns(stream) - 1]
        # A notebook knows the carriage return, but not the code that erases a line.
        print("\r" + line.ljust(width), end="", file=stream, flush=True)
        width, pause = max(width, len(line)), _PERIOD_SECONDS
    if width:
        print("\r" + " " * width + "\r", end="", file=stream, flush=True)


@contextlib.contextmanager
def showing_progress(describe: Callable[[], str]) -> Iterator[None]:
    """Shows what `describe` gives once the block has run for a second, and then erases it."""
    if not _is_watched(sys.stderr):
        yield
        return
    has_ended = threading.Event()
    drawer = threading.Thread(target=_draw, args=(sys.stderr, describe, has_ended), daemon=True)
    # A process that may start no more threads can still compile.
    with contextlib.suppress(RuntimeError):
        drawer.start()
    try:
        yield
    finally:
        has_ended.set()
        if drawer.is_alive():
            drawer.join()
