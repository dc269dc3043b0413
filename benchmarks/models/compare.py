"""Times Weft beside ONNX Runtime and other peers, once their outputs agree."""

import argparse
import collections
import dataclasses
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import results
from benchmarks.models import catalog, kernels, peak, peer, sides, workloads
from benchmarks.models.sides import Side
from benchmarks.models.workloads import Workload
from benchmarks.results import ROOT, WEFT, BenchmarkError, Json, positive

# An element may differ by these fractions of its own size and of the output's largest.
OWN_TOLERANCE = 1e-3
LARGEST_TOLERANCE = 1e-4
# A narrow model may be this many times as far from its original as it is on the first peer.
NARROW_TOLERANCE = 2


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
                f"{side} gave {name}{wrong[0].tolist()} = {got[first]}, and the first peer "
                f"{want[first]} ({len(wrong)} of {want.size} elements differ)"
            )
        worst = max(worst, float(used.max()))
    return worst


def check_narrow_outputs(
    side: str, actual: peer.Arrays, expected: peer.Arrays, original: peer.Arrays
) -> float:
    """The same for a narrow model, where a last bit can round a value to another step."""
    worst = 0.0
    for name, exact in original.items():
        allowed = NARROW_TOLERANCE * np.linalg.norm(expected[name] - exact)
        used = float(np.linalg.norm(actual[name] - exact) / allowed)
        if not used <= 1:
            raise BenchmarkError(
                f"{side} gave {name} {used * NARROW_TOLERANCE:.1f} times as far from that of the "
                "model in f32 as the first peer did"
            )
        worst = max(worst, used)
    return worst


def summarize(reports: list[Json], tolerance_used: float) -> Json:
    def largest(key: str) -> float | None:
        return max((report[key] for report in reports if key in report), default=None)

    return results.summarize(reports) | {
        "tolerance_used": tolerance_used,  # By the worst element: 0 is exact, and 1 is the limit.
        "compile_s": largest("compile_s"),
        "peak_rss_mb": largest("peak_rss_mb"),
        "loaded_mb": largest("loaded_mb"),
    }


def able_compilers(workload: Workload, reference: Side, folder: Path) -> list[Side]:
    """Those that compile the model and get it right. The others are named, and left out."""
    able, expected = [], reference.compute(workload, 1)
    for side in sides.other_compilers(folder):
        try:
            compiled = side.compiled(workload)
            check_outputs(side.name, compiled.compute(workload, 1), expected)
        except BenchmarkError as error:
            print(f"{side.name} cannot run {workload.name}: {str(error).splitlines()[-1]}")
        else:
            able.append(compiled)
    return able


def measure(
    workload: Workload, contenders: list[Side], threads: int, rounds: int, seconds: float
) -> dict[str, Json]:
    outputs = {side.name: side.compute(workload, threads) for side in contenders}
    first_peer = next(side for side in contenders if side.name != WEFT)
    expected = outputs[first_peer.name]
    if workload.original:
        wide = first_peer.compute(dataclasses.replace(workload, model=workload.original), threads)
        used = {name: check_narrow_outputs(name, outputs[name], expected, wide) for name in outputs}
    else:
        used = {name: check_outputs(name, outputs[name], expected) for name in outputs}

    reports: dict[str, list[Json]] = {side.name: [] for side in contenders}
    for number in range(rounds):
        for side in results.in_turn(contenders, number):
            reports[side.name].append(side.time(workload, threads, seconds))
    timings = {name: summarize(reports[name], used[name]) for name in reports}
    if WEFT in timings and workload.model.suffix == ".onnx" and not workload.is_opencl:
        counters = timings[WEFT]["counters"] = {}
        # The peak and the counts are of floats, and say nothing of integer products.
        if not workload.original:
            profile = contenders[0].profile(workload, threads, seconds)
            counters |= peak.shares(profile, threads, contenders[0].cpu)
        if workload.name in workloads.TIMED:
            counters["loaded as a library (MB)"] = contenders[0].library_megabytes(
                workload, threads
            )
        if workload.name in workloads.GROUPS["ops"] and threads == 1:
            arrays = [*map(np.load, workload.inputs.values()), *expected.values()]
            copy_ms = peak.copy_ms(sum(array.nbytes for array in arrays))
            counters["% of a copy's speed"] = 100 * copy_ms / timings[WEFT]["median_ms"]
    return timings


def report(workload: Workload, threads: int, timings: dict[str, Json]) -> Json:
    """Prints one comparison, and returns its entry in the result file."""
    print(f"{workload.name} on {threads} thread{'s' if threads > 1 else ''}")
    for name, timing in timings.items():
        line = f"  {name:16}{timing['median_ms']:9.4g} ms  spread {timing['spread']:5.1%}"
        if workload.flops:
            line += f"  {workload.flops / timing['median_ms'] / 1e6:6.1f} GFLOP/s"
        if timing["loaded_mb"] and workload.name in workloads.TIMED:
            line += f"  loaded {timing['loaded_mb']:.0f} MB"
        if timing["compile_s"]:
            line += f"  compile {timing['compile_s']:.2f} s"
        if timing["peak_rss_mb"]:
            line += f"  peak {timing['peak_rss_mb']:.0f} MB"
        print(line)
        for label, value in timing.get("counters", {}).items():
            print(f"    {value:5.0f}  {label}")

    entry = results.entry(workload.name, threads, timings)
    if WEFT in timings:
        print(f"  weft runs at {entry['speed_ratio']:.2f}x the speed of {entry['fastest_peer']}")
    sys.stdout.flush()
    return entry


def print_means(entries: list[Json]) -> None:
    ratios = collections.defaultdict(list)
    for entry in entries:
        for group, names in workloads.GROUPS.items():
            if entry["workload"] in names and entry["speed_ratio"]:
                ratios[group, entry["threads"]].append(entry["speed_ratio"])
    for (group, threads), each in ratios.items():
        if len(each) > 1:
            print(
                f"{group} with --threads {threads}: geometric mean "
                f"{statistics.geometric_mean(each):.2f}x, least {min(each):.2f}x"
            )


def write_results(options: argparse.Namespace, entries: list[Json]) -> None:
    command = ["./dev", "bench", *options.names, "--threads", ",".join(map(str, options.threads))]
    command += ["--rounds", str(options.rounds), "--seconds", str(options.seconds)]
    command += ["--cpu", options.cpu] if options.cpu else []
    command += ["--peers-only"] if options.peers_only else []
    command += ["--compilers"] if options.compilers else []
    results.write(options.out, command, entries)


def thread_counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times Weft beside ONNX Runtime and other peers, once their outputs agree.",
        epilog="To time the IR itself, see ./dev bench --ir --help.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"a workload, or one of {', '.join(workloads.GROUPS)} (default: models)",
    )
    add("--threads", type=thread_counts, default="1,2", metavar="N,...", help="default: 1,2")
    add("--rounds", type=positive, default=5, metavar="N", help="processes a side (default: 5)")
    add("--seconds", type=float, default=2, metavar="S", help="timing a process (default: 2)")
    add("--out", type=results.output_file, metavar="FILE", help="write the results as JSON")
    add("--weft", type=Path, default=ROOT / "bazel-bin/weft", help="time another build of weft")
    add("--cpu", metavar="NAME", help="build weft's code and the peak for this processor")
    add("--peers-only", action="store_true", help="leave weft out")
    add("--compilers", action="store_true", help="time TVM and IREE on the models too")
    add("--list-missing-models", action="store_true", help="print what is not exported yet")
    options = parser.parse_intermixed_args()
    given = options.names or ["models"]
    options.names = [name for each in given for name in workloads.GROUPS.get(each, [each])]
    if unknown := [name for name in options.names if name not in workloads.NAMES]:
        parser.error(f"unknown name {', '.join(unknown)}; choose from {', '.join(workloads.NAMES)}")
    return options


def main() -> None:
    options = parse_options()
    missing = catalog.to_export(workloads.model_of(name) for name in options.names)
    if options.list_missing_models:
        sys.stdout.writelines(f"{name}\n" for name in missing)
        return
    if missing:
        sys.exit(
            f"export the models first: python -m benchmarks.models.catalog {' '.join(missing)}"
        )

    entries = []
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            workload = workloads.prepare(name, Path(folder))
            contenders = (
                []
                if options.peers_only
                else [sides.weft(options.weft.absolute(), workload, options.cpu)]
            )
            peers = sides.peers(workload)
            contenders += peers
            if options.compilers and name in workloads.TIMED:
                contenders += able_compilers(workload, peers[0], Path(folder))
            # The C peers have one thread, and an OpenCL device needs only one of the host's.
            for threads in [1] if name in kernels.SIZES or workload.is_opencl else options.threads:
                try:
                    timings = measure(
                        workload, contenders, threads, options.rounds, options.seconds
                    )
                except (BenchmarkError, OSError) as error:
                    sys.exit(f"{name} with --threads {threads}: {error}")
                entries.append(report(workload, threads, timings))
    print_means(entries)
    if options.out:
        write_results(options, entries)


if __name__ == "__main__":
    main()
