"""Exports ONNX's node cases or the benchmarks' models, and runs the files on ONNX Runtime."""

import argparse
import collections
import re
import sys
import tempfile
from pathlib import Path

from tests.export import cases, models
from tests.export.cases import Verdict

LEAST_SHARE = 0.9


def run_all(judge, subjects):
    """Prints the verdicts, and gives how many there are of each."""
    counts = collections.Counter()
    for name, subject in subjects.items():
        with tempfile.TemporaryDirectory() as scratch:
            verdict, reason = judge(subject, Path(scratch))
        counts[verdict] += 1
        if verdict not in (Verdict.NOT_IMPORTED, Verdict.EXPECTED):
            print(f"{name}: {verdict.value}{reason and ': '}{reason[:300]}", flush=True)
    for verdict in filter(counts.get, Verdict):
        print(f"{counts[verdict]:6} {verdict.value}")
    return counts


def main():
    parser = argparse.ArgumentParser(prog="./dev exports", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--models", action="store_true", help="take the models, not the cases")
    options = parser.parse_args()
    chosen = re.compile(options.pattern).search
    if options.models:
        counts = run_all(models.judge, {name: name for name in models.NAMES if chosen(name)})
    else:
        folders = {folder.name: folder for folder in cases.all_cases() if chosen(folder.name)}
        counts = run_all(cases.judge, folders)
    imported = counts.total() - counts[Verdict.NOT_IMPORTED]
    if imported == 0:
        parser.error(f"nothing that imports matches {options.pattern!r}")
    written = imported - counts[Verdict.REFUSED] - counts[Verdict.FAILED]
    print(f"{written} of {imported} export ({written / imported:.1%})")
    is_short = not options.pattern and written < LEAST_SHARE * imported
    sys.exit(1 if counts[Verdict.FAILED] or is_short else 0)


if __name__ == "__main__":
    main()
