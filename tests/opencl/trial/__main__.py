"""Tries Weft on this machine's GPU: times beside cuBLAS and PyTorch, then the conformance cases.

The exit status is 1 if Weft failed anywhere or a whole part was not reached, and 2 if the machine
cannot run it.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.opencl.trial import conformance, machine
from tests.opencl.trial.processes import Deadline, run_module
from tests.opencl.trial.report import Report, Side, Timed

_PACK = Path(__file__).resolve().parents[3]
# Each process has a context of its own, which takes hundreds of megabytes of the GPU's memory.
_MOST_JOBS = 12
# A workload that takes longer to be compiled and checked, or to be timed, is taken to hang.
_SECONDS_TO_CHECK = 120
_SECONDS_TO_TIME = 45


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def time_weft(report: Report, arguments: list[object], jobs: int, deadline: Deadline) -> None:
    """First all are compiled and checked side by side. Then each has the device to itself."""

    def attempt(name: str, until: Deadline, limit: float, *flags: str) -> None:
        seconds = min(until.seconds_left, limit)
        outcome = run_module("benchmarks.gpu.weft_side", name, *arguments, *flags, seconds=seconds)
        if outcome.status == 0:
            report.times[name].weft = Side(**json.loads(outcome.out.splitlines()[-1]))
            if not flags:
                ready.add(name)
        elif outcome.status is not None:
            report.times[name].weft = Side(error=outcome.reason)
        elif seconds == limit:
            report.times[name].weft = Side(error=f"it did not end in {limit} seconds")

    ready: set[str] = set()
    compiled = deadline.share(0.6)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda name: attempt(name, compiled, _SECONDS_TO_CHECK), report.times))
    for name, row in report.times.items():
        if name in ready:
            attempt(name, deadline, _SECONDS_TO_TIME, "--time")
        _say(f"  {name}: {row.weft.error or row.weft}")


def time_peer(
    report: Report, references: Path, flags: list[str], path: str | None, deadline: Deadline
) -> None:
    names = [name for name in report.times if (references / f"{name}.npy").exists()]
    module = "benchmarks.gpu.torch_side"
    outcome = run_module(
        module, references, *names, *flags, seconds=deadline.seconds_left, path=path
    )
    lines = [json.loads(line) for line in outcome.out.splitlines() if line.startswith('{"')]
    if not lines:
        report.peer = f"cuBLAS and PyTorch were not run: {outcome.reason}."
        return
    report.peer = (
        f"The peer is {lines[0]['peer']}, eager, with TF32 off. On CUDA its products are cuBLAS's, "
        "and its fused attention may still use tensor cores. "
        "Both sides keep inputs and results on the device, wait for each call, and were checked "
        "against Weft's CPU target."
    )
    for name in names:
        report.times[name].peer = Side(error=outcome.reason if outcome.status else None)
    for line in lines[1:]:
        report.times[line["name"]].peer = Side(line.get("ms"), line.get("error"))


def check_cases(report: Report, device: str, jobs: int, scratch: Path, deadline: Deadline) -> None:
    with tarfile.open(_PACK / "cases.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(scratch)
    # The report then has short paths.
    with contextlib.chdir(scratch):
        suites = {
            "files": sorted(Path("tests").rglob("*.weft")),
            "onnx": sorted(Path("node").iterdir()),
        }
        report.conformance = conformance.run(suites, device, jobs, deadline)


def try_machine(options: argparse.Namespace, scratch: Path) -> Report:
    deadline = Deadline.after(options.seconds)
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    # The machine's PyTorch may work only with the machine's NumPy, however old.
    peer_path = os.environ["PYTHONPATH"] if importlib.util.find_spec("numpy") else None
    machine.unpack_wheels(_PACK / "wheels", scratch / "site")
    device, notes = machine.open_device(options.device, _PACK / "loader", scratch)
    # It needs NumPy, which may only just have been unpacked.
    from benchmarks.gpu.workloads import WORKLOADS

    small = ["--small"] if options.small or device.is_cpu else []
    if device.is_cpu:
        notes.append("**This device is a CPU.** It ran the GPU schedules, at small sizes.")
    # Under this description any device gets the GPU schedules. It runs on the default one.
    timed_device = "generic-nvidia" if device.is_cpu else device.choice
    version = (_PACK / "VERSION").read_text().strip()
    report = Report(version, device.listing, device.description, notes)
    if unknown := set(options.names) - WORKLOADS.keys():
        raise machine.UnfitError(f"no workload {min(unknown)}; choose from {', '.join(WORKLOADS)}")
    for name in options.names or WORKLOADS:
        workload = WORKLOADS[name]
        report.times[name] = Timed(
            workload.describe(bool(small)), workload.product_flops(bool(small))
        )

    def save() -> None:
        report.seconds = options.seconds - deadline.seconds_left
        report.write(options.output)

    references = scratch / "references"
    references.mkdir()
    _say(f"timing Weft on {report.device['name']}")
    arguments: list[object] = [references, "--device", timed_device, *small]
    time_weft(report, arguments, options.jobs, deadline.share(0.5))
    save()
    _say("timing the peers")
    peer_flags = ["--device", options.peer_device, *small]
    time_peer(report, references, peer_flags, peer_path, deadline.share(0.25))
    save()
    if not options.names:
        _say(f"checking cases, for at most {deadline.seconds_left:.0f} s")
        check_cases(report, device.choice, options.jobs, scratch, deadline)
        save()
    return report


def main() -> None:
    parser = argparse.ArgumentParser(prog="weft-gpu/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="time only these; no cases")
    parser.add_argument(
        "--output", type=Path, default=Path("gpu-report"), help="the report's folder"
    )
    parser.add_argument("--seconds", type=float, default=540, help="for everything; default: 540")
    parser.add_argument("--device", help="a number or a part of a name; default: the first GPU")
    jobs = min(len(os.sched_getaffinity(0)), _MOST_JOBS)
    parser.add_argument("--jobs", type=int, default=jobs, help="processes at a time")
    parser.add_argument("--small", action="store_true", help="the sizes that a CPU gets")
    parser.add_argument("--peer-device", choices=("cuda", "cpu"), default="cuda")
    options = parser.parse_args()
    if options.jobs < 1 or not 0 < options.seconds < 1e6:
        parser.error("--jobs and --seconds must be positive")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            report = try_machine(options, Path(scratch))
    except (machine.UnfitError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(report.markdown())
    _say(f"wrote report.md and report.json in {options.output}")
    sys.exit(1 if report.failures() else 0)


if __name__ == "__main__":
    main()
