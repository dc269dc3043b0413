"""Runs test cases on an OpenCL device with the GPU schedules, until a deadline."""

import dataclasses
import random
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.opencl import suites
from tests.opencl.trial.processes import Deadline, run_module

# Starting a driver takes longer than most ONNX cases do, so a process checks several.
_BATCH = {"files": 1, "onnx": 12}
# A batch that takes longer is taken to hang.
_MOST_SECONDS = {"files": 120, "onnx": 60}
VERDICTS = ("passed", "failed", "refused", "differ as listed", "not reached")


@dataclasses.dataclass
class Tally:
    counts: dict[str, int] = dataclasses.field(default_factory=lambda: dict.fromkeys(VERDICTS, 0))
    failures: dict[str, str] = dataclasses.field(default_factory=dict)
    refusals: dict[str, str] = dataclasses.field(default_factory=dict)


def _check(batch: suites.Batch, device: str, deadline: Deadline) -> suites.Outcomes:
    """Leaves out the cases that were not reached."""
    limit = _MOST_SECONDS[batch.suite]
    seconds = min(deadline.seconds_left, limit)
    flags = "--target", "opencl", "--device", device, "--threads", 1
    outcome = run_module("weft", "check", *batch.cases, *flags, *batch.flags, seconds=seconds)
    found: suites.Outcomes = {}
    if outcome.status in (0, 1) and (outcomes := suites.read_outcomes(batch.cases, outcome.out)):
        found = outcomes
        # A bad access can spoil a GPU's context for the cases that follow.
        failed = [x for x in found if suites.verdict(batch.suite, x.name, *found[x]) == "failed"]
        in_doubt = failed if len(failed) > 1 else []
    elif outcome.status is None and seconds < limit:
        return {}
    elif len(batch.cases) == 1:
        hung = f"it did not end in {limit} seconds"
        return {batch.cases[0]: ("FAIL", hung if outcome.status is None else outcome.reason)}
    else:
        in_doubt = batch.cases
    for case in in_doubt:
        found |= _check(dataclasses.replace(batch, cases=[case]), device, deadline)
    return found


def _shuffled_batches(cases: Mapping[str, Sequence[Path]]) -> list[suites.Batch]:
    """The cases that are reached are then a fair sample."""
    shuffler = random.Random(0)
    batches = []
    for suite, paths in cases.items():
        shuffled = shuffler.sample(paths, len(paths))
        batches += suites.in_batches(suite, shuffled, _BATCH[suite], ("--gpu-schedule",))
    return shuffler.sample(batches, len(batches))


def run(
    cases: Mapping[str, Sequence[Path]], device: str, jobs: int, deadline: Deadline
) -> dict[str, Tally]:
    """The keys are `files` and `onnx`."""
    batches = _shuffled_batches(cases)
    tallies = {suite: Tally() for suite in cases}
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = pool.map(lambda batch: _check(batch, device, deadline), batches)
        for batch, reached in zip(batches, outcomes, strict=True):
            tally = tallies[batch.suite]
            tally.counts["not reached"] += len(batch.cases) - len(reached)
            for case, (word, reason) in reached.items():
                verdict = suites.verdict(batch.suite, case.name, word, reason)
                tally.counts[verdict] += 1
                if verdict == "failed":
                    tally.failures[str(case)] = reason
                elif verdict == "refused":
                    tally.refusals[str(case)] = reason
    return tallies
