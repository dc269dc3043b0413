"""Times Weft beside ONNX Runtime and other peers, once their outputs agree."""

import argparse
import collections
import contextlib
import dataclasses
import functools
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import intervals, results, turns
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
        tolerance = OWN_TOLERANCE * size + LARGEST_TOLERANCE * size.max(initial=0)
        used = np.abs(got - want) / np.maximum(tolerance, sys.float_info.min)
        wrong = np.argwhere(~(used <= 1))  # Negated, so that NaN is wrong.
        if len(wrong) > 0:
            first = tuple(wrong[0])
            raise BenchmarkError(
                f"{side} gave {name}{wrong[0].tolist()} = {got[first]}, and the first peer "
                f"{want[first]} ({len(wrong)} of {want.size} elements differ)"
            )
        worst = max(worst, float(used.max(initial=0)))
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


def able_peers(workload: Workload) -> list[Side]:
    """The first must run it. A later one that cannot is named, and left out."""
    first, *others = sides.peers(workload)
    able = [first]
    for side in others:
        try:
            side.compute(workload, 1)
        except BenchmarkError as error:
            print(f"{side.name} cannot run {workload.name}: {str(error).splitlines()[-1]}")
        else:
            able.append(side)
    return able


def check_agreement(workload: Workload, contenders: list[Side], threads: int) -> dict[str, float]:
    """Gives the fraction of the tolerance that each side uses."""
    outputs = {side.name: side.compute(workload, threads) for side in contenders}
    first_peer = next(side for side in contenders if side.name not in (WEFT, sides.FIXED))
    expected = outputs[first_peer.name]
    if not workload.original:
        return {name: check_outputs(name, outputs[name], expected) for name in outputs}
    wide = first_peer.compute(dataclasses.replace(workload, model=workload.original), threads)
    return {name: check_narrow_outputs(name, outputs[name], expected, wide) for name in outputs}


def time_in_turns(
    workload: Workload, contenders: list[Side], threads: int, options: argparse.Namespace
) -> dict[str, list[Json]]:
    reports: dict[str, list[Json]] = {side.name: [] for side in contenders}

    def turn(name: str, ask: Callable[[], Json]) -> float:
        reports[name].append(ask())
        return float(reports[name][-1]["median_ms"])

    with contextlib.ExitStack() as processes:
        waiting = {}
        for side in contenders:
            _, ask = processes.enter_context(side.turns(workload, threads, options.seconds))
            waiting[side.name] = functools.partial(turn, side.name, ask)
        turns.take_turns(waiting, waiting.keys() - {WEFT, sides.FIXED}, options.rounds, threads)
    return reports


def count_more(workload: Workload, weft: Side, threads: int, median_ms: float) -> Json:
    """The figures that only Weft gives."""
    counters: Json = {}
    if threads > 1 or workload.model.suffix != ".onnx" or workload.is_opencl:
        return counters
    profile = weft.profile(workload, threads, seconds=2)
    # The peak and the counts are of floats, and say nothing of integer products.
    if not workload.original:
        counters |= peak.shares(profile["kernels"], threads, weft.cpu)
    if workload.name in workloads.TIMED:
        counters["loaded as a library (MB)"] = weft.library_megabytes(workload, threads)
        for count, factor in profile["speed_ups"].items():
            counters[f"predicted speed-up on {count} threads"] = factor
    if workload.name in workloads.GROUPS["ops"]:
        arrays = [*map(np.load, workload.inputs.values()), *weft.compute(workload, 1).values()]
        copy_ms = peak.copy_ms(sum(array.nbytes for array in arrays))
        counters["% of a copy's speed"] = 100 * copy_ms / median_ms
    return counters


def measure(
    workload: Workload, contenders: list[Side], threads: int, options: argparse.Namespace
) -> dict[str, Json]:
    used = check_agreement(workload, contenders, threads)
    reports = time_in_turns(workload, contenders, threads, options)
    timings = {name: summarize(reports[name], used[name]) for name in reports}
    if WEFT in timings:
        own = timings[WEFT]
        own["counters"] = count_more(workload, contenders[0], threads, own["median_ms"])
        if fixed := timings.pop(sides.FIXED, None):
            ratio = intervals.paired_ratio(own["round_medians_ms"], fixed["round_medians_ms"])
            own["counters"]["time over that with fixed shapes"] = (
                ratio.value if ratio else own["median_ms"] / fixed["median_ms"]
            )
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
            print(f"    {value:6.3g}  {label}")

    entry = results.entry(workload.name, threads, timings)
    if WEFT in timings:
        fastest = entry["fastest_peer"]
        ratio = turns.describe_ratio(*(timings[n]["round_medians_ms"] for n in (fastest, WEFT)))
        print(f"  weft runs at {ratio} the speed of {fastest}")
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
    command += ["--fixed"] if options.fixed else []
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
    add(
        "--rounds",
        type=positive,
        default=turns.MOST_ROUNDS,
        metavar="N",
        help="the most turns a side (default: %(default)s)",
    )
    add("--seconds", type=float, default=0.1, metavar="S", help="a turn (default: %(default)s)")
    add("--fixed", action="store_true", help="time weft with the inputs' shapes fixed, too")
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
            if options.fixed and contenders and name in workloads.TIMED:
                contenders.append(contenders[0].with_fixed_shapes(workload))
            peers = able_peers(workload)
            contenders += peers
            if options.compilers and name in workloads.TIMED:
                contenders += able_compilers(workload, peers[0], Path(folder))
            # The C peers have one thread, and an OpenCL device needs only one of the host's.
            for threads in [1] if name in kernels.SIZES or workload.is_opencl else options.threads:
                try:
                    timings = measure(workload, contenders, threads, options)
                except (BenchmarkError, OSError) as error:
                    sys.exit(f"{name} with --threads {threads}: {error}")
                entries.append(report(workload, threads, timings))
    print_means(entries)
    if options.out:
        write_results(options, entries)


if __name__ == "__main__":
    main()
