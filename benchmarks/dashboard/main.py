"""Turns benchmark result files into one self-contained HTML page."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.dashboard import page
from benchmarks.dashboard.fields import InputError
from benchmarks.dashboard.load import load


def _write(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a failure leaves what was there."""
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    data = text.encode("utf-8", "replace")
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # A pipe or a device must not be replaced.
        return
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".dashboard-{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bazel run //benchmarks:dashboard --", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="RESULT.json", help="from ./dev bench or Google Benchmark")
    add("-o", "--out", default="dashboard.html", metavar="OUT.html", help="default: %(default)s")
    options = parser.parse_intermixed_args()

    # `bazel run` starts programs in a folder of its own.
    folder = Path(os.environ.get("BUILD_WORKING_DIRECTORY", ""))
    files, out = [folder / file for file in options.files], folder / options.out
    try:
        text = page.render([load(file) for file in files])
    except InputError as error:
        sys.exit(f"dashboard: {error}")
    try:
        if out.exists() and any(out.samefile(file) for file in files):
            sys.exit(f"dashboard: {out}: is an input, so the page cannot be written there")
        _write(out, text)
    except OSError as error:
        sys.exit(f"dashboard: {out}: cannot be written: {error.strerror}")
    print(f"wrote {out}", file=sys.stderr)


if __name__ == "__main__":
    main()
