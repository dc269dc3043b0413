"""Runs the file tests and ONNX's node cases on an OpenCL driver, in processes side by side."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A process loads the driver's compiler once, for this many cases.
BATCH = {"files": 2, "onnx": 24}
SECONDS_FOR_A_BATCH = 600
ROUNDING = ("--rtol", str(2**-6), "--atol", "1e-4")

# PASS, SKIP or FAIL for each case, and the reason.
Outcomes = dict[Path, tuple[str, str]]


def read_list(name: str) -> dict[str, str]:
    lines = (ROOT / "tests/onnx" / name).read_text().splitlines()
    return dict(line.partition("/")[2].split(": ", 1) for line in lines if line[:1].isalpha())


REFUSALS = read_list("exceptions.txt")
DIFFERENCES = read_list("differences.txt")


@dataclass(frozen=True)
class Batch:
    suite: str
    cases: list[Path]
    flags: tuple[str, ...]


def read_outcomes(cases: list[Path], output: str) -> Outcomes | None:
    """Reads what `weft check` printed. Gives None if it did not get to its tally."""
    if not output.endswith(" skipped\n"):
        return None
    reports = re.findall(r"^(FAIL|SKIP) (.+)\n((?:  .*\n)*)", output, re.MULTILINE)
    others = {Path(case): (word, " ".join(reason.split())) for word, case, reason in reports}
    return dict.fromkeys(cases, ("PASS", "")) | others


def check(cases: list[Path], flags: tuple[str, ...]) -> Outcomes:
    command = [ROOT / "bazel-bin/weft", "check", "--target", "opencl", "--no-cache", *flags, *cases]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_FOR_A_BATCH)
        if done.returncode in (0, 1) and (outcomes := read_outcomes(cases, done.stdout)):
            return outcomes
        ending = f"it ended with {done.returncode}: {done.stderr[-1000:]}"
    except subprocess.TimeoutExpired:
        ending = f"it took more than {SECONDS_FOR_A_BATCH} s"
    if len(cases) == 1:
        return {cases[0]: ("FAIL", ending)}
    return {case: check([case], flags)[case] for case in cases}


def verdict(suite: str, name: str, word: str, reason: str) -> str:
    """Only a file test may be refused without being listed, as for recursion in a kernel."""
    if word == "PASS":
        return "passed"
    if word == "SKIP" and (suite == "files" or (name in REFUSALS and REFUSALS[name] in reason)):
        return "refused"
    if DIFFERENCES.get(name) in ("wrong", "undefined", "random") and "elements differ" in reason:
        return "differ as listed"
    return "failed"


def in_batches(suite: str, cases: list[Path], size: int, flags: tuple[str, ...]) -> list[Batch]:
    by_flags: dict[tuple[str, ...], list[Path]] = {}
    for case in cases:
        tolerance = ROUNDING if DIFFERENCES.get(case.name) == "rounding" else ()
        by_flags.setdefault(flags + tolerance, []).append(case)
    return [
        Batch(suite, alike[start : start + size], all_flags)
        for all_flags, alike in by_flags.items()
        for start in range(0, len(alike), size)
    ]


def batches_of(suite: str, arguments: argparse.Namespace) -> list[Batch]:
    if suite == "files":
        of_kernels = [x for x in ROOT.glob("tests/opencl/*.weft") if "// run:" in x.read_text()]
        cases = sorted([*of_kernels, *ROOT.glob("tests/files/**/*.weft")])
    else:
        cases = sorted(Path(os.environ["WEFT_ONNX_TEST_DATA"], "node").iterdir())
    cases = [case for case in cases if re.search(arguments.only, f"{case.parent.name}/{case.name}")]
    flags = () if arguments.own_schedule else ("--gpu-schedule",)
    return in_batches(suite, cases[:: arguments.every], BATCH[suite], flags)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev opencl [intel]", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=BATCH, help="run only this one")
    add("--only", default="", metavar="REGEX", help="take the cases whose folder/name has this")
    add("--every", type=int, default=1, metavar="N", help="take one case in N")
    add("--shim", metavar="SETTINGS", help="go through the driver shim: see tests/opencl/shim")
    add("--own-schedule", action="store_true", help="give a CPU device the CPU's schedules")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.shim is not None:
        os.environ["OPENCL_LAYERS"] = str(ROOT / "bazel-bin/tests/opencl/shim/libshim.so")
        os.environ["WEFT_SHIM"] = arguments.shim
    if subprocess.run([ROOT / "bazel-bin/weft", "devices"]).returncode != 0:
        return 1
    tallies = {suite: Counter() for suite in ([arguments.suite] if arguments.suite else BATCH)}
    batches = [batch for suite in tallies for batch in batches_of(suite, arguments)]
    start = time.monotonic()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(lambda batch: check(batch.cases, batch.flags), batches)
        for batch, outcome in zip(batches, outcomes, strict=True):
            for case, (word, reason) in outcome.items():
                result = verdict(batch.suite, case.name, word, reason)
                tallies[batch.suite][result] += 1
                if result == "failed" or (result, batch.suite) == ("refused", "files"):
                    print(f"{result}: {case}\n  {reason}", flush=True)
    for suite, tally in tallies.items():
        counts = {"passed": 0, "failed": 0} | tally
        print(f"{suite}:", ", ".join(f"{count} {result}" for result, count in counts.items()))
    print(f"in {time.monotonic() - start:.0f} s")
    return int(not batches or any(tally["failed"] for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
