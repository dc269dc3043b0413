"""Times the hot paths of Weft's IR beside MLIR's and TVM's. `./dev bench --ir` runs it.

Each side is a program with Google Benchmark's flags and JSON, whose cases are named
PATH/SHAPE/SIZE. Cases of one name are compared, so a new one needs no change here.
"""

import argparse
import collections
import dataclasses
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import results
from benchmarks.models import catalog
from benchmarks.results import ROOT, WEFT, BenchmarkError, Json

MODEL = "microsoft/resnet-50"
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}


class CrashError(BenchmarkError):
    """A signal ended a side, as one does when its stack overflows."""


@dataclasses.dataclass(frozen=True)
class Case:
    path: str
    shape: str
    size: int

    @staticmethod
    def parse(name: str) -> "Case":
        path, shape, size, *_ = name.split("/")
        return Case(path, shape, int(size))

    def __str__(self) -> str:
        return f"{self.path}/{self.shape}/{self.size}"

    @property
    def is_memory(self) -> bool:
        return self.path == "memory"


@dataclasses.dataclass
class Side:
    name: str
    program: tuple[str, ...]
    cases: list[Case] = dataclasses.field(default_factory=list)
    # One report a round.
    reports: dict[Case, list[Json]] = dataclasses.field(default_factory=dict)
    crashes: dict[Case, str] = dataclasses.field(default_factory=dict)

    def select(self, patterns: list[re.Pattern[str]]) -> None:
        cases = map(Case.parse, self._execute(["--benchmark_list_tests"]).split())
        self.cases = [case for case in cases if any(p.search(str(case)) for p in patterns)]

    def run(self, cases: list[Case], seconds: float) -> None:
        """Adds a round of those of the cases that this side has, all in one new process."""
        cases = [case for case in cases if case in self.cases and case not in self.crashes]
        if not cases:
            return
        try:
            output = json.loads(self._execute([*_flags(cases, seconds), "--benchmark_format=json"]))
        except CrashError as error:
            if self.name == WEFT:
                raise
            if len(cases) == 1:
                self.crashes[cases[0]] = str(error).splitlines()[0]
                self.reports.pop(cases[0], None)
            for case in cases:
                self.run([case], seconds)
            return
        for row in output["benchmarks"]:
            if row.get("error_occurred"):
                raise BenchmarkError(f"{self.name} failed {row['name']}: {row['error_message']}")
            case = Case.parse(row["name"])
            self.reports.setdefault(case, []).append(
                _per_node(case, row)
                | {
                    "command": self._describe(_flags([case], seconds)),
                    "version": output["context"].get("version"),
                }
            )

    def _execute(self, arguments: list[str]) -> str:
        # TVM imports NumPy, whose OpenBLAS would start threads that spin.
        settings = {
            "WEFT_BENCH_MODEL": str(catalog.cached_path(MODEL)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        result = subprocess.run(
            [*self.program, *arguments], env=os.environ | settings, capture_output=True, text=True
        )
        if result.returncode != 0:
            error = CrashError if result.returncode < 0 else BenchmarkError
            raise error(
                f"`{self._describe(arguments)}` exited with status {result.returncode}\n"
                + result.stderr.rstrip()
            )
        return result.stdout

    def _describe(self, arguments: list[str]) -> str:
        """The command less this machine's folders, so that a result file can be published."""
        return shlex.join([Path(self.program[0]).name, *self.program[1:], *arguments])


def _flags(cases: list[Case], seconds: float) -> list[str]:
    names = "|".join(map(str, cases))
    return [f"--benchmark_filter=^({names})(/|$)", f"--benchmark_min_time={seconds}"]


def _per_node(case: Case, row: Json) -> Json:
    if case.is_memory:
        return {"counters": {"bytes a node": row["bytes"] / row["nodes"]}}
    # A model ends with a whole kernel, so it has a few more nodes than its size says.
    time = row["cpu_time"] * MILLISECONDS[row["time_unit"]] * case.size / row["nodes"]
    counters = {"allocations": row["allocations"]} if "allocations" in row else {}
    return {"median_ms": time, "min_ms": time, "counters": counters}


def measure(sides: list[Side], cases: list[Case], rounds: list[int], seconds: float) -> None:
    # An allocator that has been used already hides what a program takes from it.
    for case in cases:
        for side in sides if case.is_memory else []:
            side.run([case], seconds)

    by_size = collections.defaultdict(list)
    for case in cases:
        if not case.is_memory:
            by_size[case.size].append(case)
    for size, group in sorted(by_size.items()):
        count = rounds[min((size >= 100_000) + (size >= 1_000_000), len(rounds) - 1)]
        for number in range(count):
            print(f"size {size}: round {number + 1} of {count}", file=sys.stderr)
            for side in results.in_turn(sides, number):
                side.run(group, seconds)


def compare(case: Case, sides: list[Side]) -> Json:
    """The entry of one case in the result file."""
    summaries = {}
    for side in sides:
        if reports := side.reports.get(case):
            counters = {
                label: statistics.median(report["counters"][label] for report in reports)
                for label in reports[0]["counters"]
            }
            summaries[side.name] = results.summarize(reports) | {"counters": counters}
    entry = results.entry(f"{case.path}/{case.shape}", 1, summaries)
    absent = {side.name: side.crashes[case] for side in sides if case in side.crashes}
    return entry | {"size": case.size, "unit": "node"} | ({"absent": absent} if absent else {})


def describe(case: Case, entry: Json) -> str:
    cells, counters = [], []
    for name, side in entry["sides"].items():
        if side["median_ms"] is None:
            cells += [f"{name:4} {n:7.1f} {label}" for label, n in side["counters"].items()]
            continue
        nanoseconds = side["median_ms"] * 1e6 / case.size
        cells.append(f"{name:4} {nanoseconds:7.1f} ns ({side['spread']:4.0%})")
        counters += [f"{n:.0f} {label}" for label, n in side["counters"].items()]
    cells += [f"{name} is absent: it crashed" for name in entry.get("absent", ())]
    if entry["speed_ratio"] is not None:
        cells.append(f"{entry['speed_ratio']:6.2f}x")
    return f"{case!s:32}" + "  ".join(cells + counters)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text} is no regular expression: {error}") from None


def round_counts(text: str) -> list[int]:
    return [results.positive(count) for count in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench --ir",
        description="Times the hot paths of Weft's IR beside MLIR's and TVM's.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--ir", action="store_true", help=argparse.SUPPRESS)
    add("filters", nargs="*", type=pattern, metavar="REGEX", help="part of PATH/SHAPE/SIZE")
    add(
        "--rounds",
        type=round_counts,
        default="5,2,1",
        metavar="N,...",
        help="at all sizes, or from 10,000, 100,000 and 1,000,000 nodes on (default: %(default)s)",
    )
    add("--seconds", type=float, default=0.02, metavar="S", help="timing a case (default: 0.02)")
    add("--out", type=results.output_file, metavar="FILE", help="write the results as JSON")
    add("--no-peers", action="store_true", help="time weft alone")
    built = ROOT / "bazel-bin/benchmarks/micro"
    add("--weft", type=Path, default=built / "ir_benchmark", help="time another build")
    add("--mlir", type=Path, default=built / "mlir/mlir_benchmark", help="time another build")
    add("--list-missing-models", action="store_true", help="print what is not exported yet")
    options = parser.parse_intermixed_args()
    if not options.seconds > 0:
        parser.error(f"--seconds {options.seconds} is not positive")
    return options


def command(options: argparse.Namespace) -> list[str]:
    words = ["./dev", "bench", "--ir", *(regex.pattern for regex in options.filters)]
    words += ["--rounds", ",".join(map(str, options.rounds)), "--seconds", str(options.seconds)]
    return words + (["--no-peers"] if options.no_peers else [])


def main() -> None:
    options = parse_options()
    if options.list_missing_models:
        if not catalog.cached_path(MODEL).exists():
            print(MODEL)
        return

    sides = [Side(WEFT, (str(options.weft.absolute()),))]
    if not options.no_peers:
        sides.append(Side("mlir", (str(options.mlir.absolute()),)))
        sides.append(Side("tvm", (sys.executable, "-m", "benchmarks.micro.tvm_peer")))
    try:
        for side in sides:
            side.select(options.filters or [pattern("")])
        cases = list(dict.fromkeys(case for side in sides for case in side.cases))
        if not cases:
            sys.exit("no case matches; they have names like walk/chain/10000")
        measure(sides, cases, options.rounds, options.seconds)
    except (BenchmarkError, OSError) as error:
        sys.exit(str(error))

    entries = [compare(case, sides) for case in cases]
    print("Time a node (spread), and weft's speed over its fastest peer's:")
    print(*map(describe, cases, entries), sep="\n")
    if options.out:
        results.write(options.out, command(options), entries)


if __name__ == "__main__":
    main()
