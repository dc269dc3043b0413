"""Times each ONNX op beside ONNX Runtime on one thread, and lists those that lose.

Each op runs with fixed and with symbolic shapes, through ONNX Runtime's Python API.
"""

import argparse
import functools
import importlib
import re
import statistics
import subprocess
import sys
from typing import Any

import numpy as np
import onnxruntime

from benchmarks import results, turns
from benchmarks.models.compare import check_outputs
from benchmarks.ops.case import Case
from benchmarks.ops.cases import CASES, RANDOM
from benchmarks.results import ROOT, WEFT, BenchmarkError, Json

PEER = "onnxruntime"
LOSING_RATIO = 0.9
_ENGINES = {WEFT: "weft.onnxruntime", PEER: PEER}
_TURN_SECONDS = 0.01


def _session(side: str, model: bytes) -> Any:
    engine = importlib.import_module(_ENGINES[side])
    options = engine.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return engine.InferenceSession(model, options)


def _comparable(outputs: list[Any]) -> dict[str, Any]:
    return {f"output {i}": np.asarray(output, np.float64) for i, output in enumerate(outputs)}


def measure(case: Case, shapes: str, rounds: int) -> Json | None:
    """None if ONNX Runtime does not have the op."""
    model, feed = case.build(is_symbolic=shapes == "symbolic")
    try:
        sessions = {PEER: _session(PEER, model)}
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
        return None
    sessions[WEFT] = _session(WEFT, model)
    calls = {side: functools.partial(each.run, None, feed) for side, each in sessions.items()}
    outputs = {side: _comparable(call()) for side, call in calls.items()}
    if not case.op.startswith(RANDOM):
        check_outputs(WEFT, outputs[WEFT], outputs[PEER])
    sides = {side: functools.partial(turns.median_ms, calls[side], _TURN_SECONDS) for side in calls}
    timings = {
        side: results.summarize([{"median_ms": ms, "command": _ENGINES[side]} for ms in times])
        for side, times in turns.take_turns(sides, [PEER], rounds, threads=1).items()
    }
    return results.entry(f"{case.name}, {shapes}", 1, timings)


def describe(entry: Json) -> str:
    own, peer = entry["sides"][WEFT], entry["sides"][PEER]
    ratio = turns.describe_ratio(peer["round_medians_ms"], own["round_medians_ms"])
    return f"{entry['workload']:42}{own['median_ms']:9.4g} ms{peer['median_ms']:9.4g} ms  {ratio}"


def ops_without_cases() -> list[str]:
    table = subprocess.check_output([ROOT / "bazel-bin/weft", "ops", "--onnx"], text=True)
    listed = (row.split("|")[2].replace(",", " ").split() for row in table.splitlines()[2:])
    standard = {op for row in listed for op in row if "." not in op}
    return sorted(standard - {case.op for case in CASES})


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --ops", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="REGEX", help="time only the cases whose names start so")
    add("--rounds", type=results.positive, default=turns.MOST_ROUNDS, help="the most turns a side")
    add("--out", type=results.output_file, metavar="FILE", help="write the results as JSON")
    options = parser.parse_intermixed_args()
    cases = [case for case in CASES if re.match("|".join(options.patterns), case.name)]
    if not cases:
        parser.error("no case has such a name; benchmarks/ops/cases.py lists them")
    entries, wrong = [], 0
    print(f"{'':42}{'Weft':>12}{'its peer':>12}  speed ratio")
    for case in cases:
        for shapes in ("fixed", "symbolic"):
            try:
                entry = measure(case, shapes, options.rounds)
            except BenchmarkError as error:
                print(f"{case.name}, {shapes}: DIFFERS: {error}")
                wrong += 1
                continue
            entries += [entry] if entry else []
            print(describe(entry) if entry else f"{case.name}: no peer", flush=True)
    losers = [entry for entry in entries if entry["speed_ratio"] < LOSING_RATIO]
    print(f"\n{len(losers)} of {len(entries)} run at under {LOSING_RATIO} of ONNX Runtime's speed:")
    for entry in sorted(losers, key=lambda entry: entry["speed_ratio"]):
        print(describe(entry))
    if entries:
        mean = statistics.geometric_mean(entry["speed_ratio"] for entry in entries)
        print(f"\nThe geometric mean is {mean:.2f}x.")
    if not options.patterns:
        print(f"These have no case: {', '.join(ops_without_cases())}.")
    if options.out:
        results.write(options.out, ["./dev", "bench", "--ops", *options.patterns], entries)
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
