"""Times Weft beside ONNX Runtime and OpenBLAS, once their outputs agree. `./dev bench` runs it."""

import argparse
import dataclasses
import datetime
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import host, models, peer, sides, workloads
from benchmarks.sides import BenchmarkError, Side
from benchmarks.workloads import Workload

ROOT = Path(__file__).resolve().parents[1]

# An element may differ by these fractions of its own size and of the output's largest.
OWN_TOLERANCE = 1e-3
LARGEST_TOLERANCE = 1e-4


@dataclasses.dataclass(frozen=True)
class Timing:
    """One side's rounds on one workload."""

    median_ms: float  # The median of the rounds' medians.
    spread: float  # The range of the rounds' medians, over median_ms.
    min_ms: float
    round_medians_ms: list[float]
    tolerance_used: float  # By the worst element: 0 is exact, and 1 is the limit.
    command: str
    version: str | None
    compile_s: float | None
    peak_rss_mb: float | None


def check_outputs(side: str, actual: peer.Arrays, expected: peer.Arrays) -> float:
    """Returns the largest fraction of its tolerance that any element uses."""
    if actual.keys() != expected.keys() or not expected:
        raise BenchmarkError(f"{side} gave the outputs {sorted(actual)}, not {sorted(expected)}")
    worst = 0.0
    for name, want in expected.items():
        got = actual[name]
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise BenchmarkError(
                f"{side} gave {name} as {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            )
        size = np.abs(want.astype(np.float64))
        tolerance = OWN_TOLERANCE * size + LARGEST_TOLERANCE * size.max()
        used = np.abs(got - want) / np.maximum(tolerance, sys.float_info.min)
        wrong = np.argwhere(~(used <= 1))  # Negated, so that NaN is wrong.
        if len(wrong) > 0:
            first = tuple(wrong[0])
            raise BenchmarkError(
                f"{side} gave {name}{wrong[0].tolist()} = {got[first]}, and ONNX Runtime "
                f"{want[first]} ({len(wrong)} of {want.size} elements differ)"
            )
        worst = max(worst, float(used.max()))
    return worst


def summarize(reports: list[dict[str, Any]], tolerance_used: float) -> Timing:
    def largest(key: str) -> float | None:
        return max((report[key] for report in reports if key in report), default=None)

    medians = [report["median_ms"] for report in reports]
    return Timing(
        median_ms=statistics.median(medians),
        spread=(max(medians) - min(medians)) / statistics.median(medians),
        min_ms=min(report["min_ms"] for report in reports),
        round_medians_ms=medians,
        tolerance_used=tolerance_used,
        command=reports[0]["command"],
        version=reports[0].get("version"),
        compile_s=largest("compile_s"),
        peak_rss_mb=largest("peak_rss_mb"),
    )


def measure(
    workload: Workload, contenders: list[Side], threads: int, rounds: int, seconds: float
) -> dict[str, Timing]:
    outputs = {side.name: side.compute(workload, threads) for side in contenders}
    used = {
        name: check_outputs(name, outputs[name], outputs[sides.ONNX_RUNTIME]) for name in outputs
    }

    reports: dict[str, list[dict[str, Any]]] = {side.name: [] for side in contenders}
    for number in range(rounds):
        # Reversing the order keeps a drift in the machine's speed from favouring one side.
        for side in reversed(contenders) if number % 2 else contenders:
            reports[side.name].append(side.time(workload, threads, seconds))
    return {name: summarize(reports[name], used[name]) for name in reports}


def report(workload: Workload, threads: int, timings: dict[str, Timing]) -> dict[str, Any]:
    """Prints one comparison, and returns its entry in the result file."""
    print(f"{workload.name} on {threads} thread{'s' if threads > 1 else ''}")
    for name, timing in timings.items():
        line = f"  {name:16}{timing.median_ms:9.2f} ms  spread {timing.spread:5.1%}"
        if workload.flops:
            line += f"  {workload.flops / timing.median_ms / 1e6:6.1f} GFLOP/s"
        if name == sides.WEFT:
            line += f"  compile {timing.compile_s:.2f} s  peak {timing.peak_rss_mb:.0f} MB"
        print(line)

    fastest = min(timings.keys() - {sides.WEFT}, key=lambda name: timings[name].median_ms)
    ratio = None
    if sides.WEFT in timings:
        ratio = timings[fastest].median_ms / timings[sides.WEFT].median_ms
        print(f"  weft runs at {ratio:.2f}x the speed of {fastest}")
    sys.stdout.flush()
    return {
        "workload": workload.name,
        "threads": threads,
        "fastest_peer": fastest,
        "speed_ratio": ratio,
        "sides": {name: dataclasses.asdict(timing) for name, timing in timings.items()},
    }


def write_results(options: argparse.Namespace, results: list[dict[str, Any]]) -> None:
    command = ["./dev", "bench", *options.names, "--threads", ",".join(map(str, options.threads))]
    command += ["--rounds", str(options.rounds), "--seconds", str(options.seconds)]
    command += ["--peers-only"] if options.peers_only else []
    commit = subprocess.getoutput(
        f"git -C {shlex.quote(str(ROOT))} describe --always --dirty 2>/dev/null"
    )
    document = {
        "command": shlex.join(command),
        "commit": commit or None,
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "hardware": host.describe(),
        "results": results,
    }
    options.out.write_text(json.dumps(document, indent=2) + "\n")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times Weft beside ONNX Runtime and OpenBLAS, once their outputs agree.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"default: {' '.join(workloads.NAMES)}")
    add("--threads", type=thread_counts, default="1,2", metavar="N,...", help="default: 1,2")
    add("--rounds", type=positive, default=5, metavar="N", help="processes a side (default: 5)")
    add("--seconds", type=float, default=2, metavar="S", help="timing a process (default: 2)")
    add("--out", type=Path, metavar="FILE", help="write the results as JSON")
    add("--weft", type=Path, default=ROOT / "bazel-bin/weft", help="time another build of weft")
    add("--peers-only", action="store_true", help="leave weft out")
    add("--list-missing-models", action="store_true", help="print what is not exported yet")
    options = parser.parse_intermixed_args()
    options.names = options.names or workloads.NAMES
    if unknown := [name for name in options.names if name not in workloads.NAMES]:
        parser.error(f"unknown name {', '.join(unknown)}; choose from {', '.join(workloads.NAMES)}")
    if options.out and (options.out.is_dir() or not options.out.parent.is_dir()):
        parser.error(f"--out {options.out} is not a file in a folder that exists")
    return options


def main() -> None:
    options = parse_options()
    missing = [
        name
        for name in options.names
        if name in models.MODELS and not models.cached_path(name).exists()
    ]
    if options.list_missing_models:
        sys.stdout.writelines(f"{name}\n" for name in missing)
        return
    if missing:
        sys.exit(f"export the models first: python -m benchmarks.models {' '.join(missing)}")

    results = []
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            workload = workloads.prepare(name, Path(folder))
            contenders = [] if options.peers_only else [sides.weft(options.weft.absolute())]
            contenders += sides.peers(workload)
            for threads in options.threads:
                try:
                    timings = measure(
                        workload, contenders, threads, options.rounds, options.seconds
                    )
                except (BenchmarkError, OSError) as error:
                    sys.exit(f"{name} with --threads {threads}: {error}")
                results.append(report(workload, threads, timings))
    if options.out:
        write_results(options, results)


if __name__ == "__main__":
    main()
