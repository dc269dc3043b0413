"""The `weft` command."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from weft import _native, passes


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the command, by default on `sys.argv`, and exits with its status.

    The command knows the passes that have been registered in Python.
    """
    words = sys.argv[1:] if arguments is None else arguments
    if words and words[0] == "generate":
        from weft._generation import command

        sys.exit(command.main(words[1:]))
    encoded = [os.fsencode(word) for word in words]
    passes._offer_to_command()
    sys.stdout.flush()
    if threading.current_thread() is not threading.main_thread():
        sys.exit(_native.main(encoded))
    # Python's handler would not run until the command had ended.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        sys.exit(_native.main(encoded))
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
