"""The parts of the trial on a GPU that decide what it reports."""

import sys
from pathlib import Path

import numpy as np
import pytest

import weft

sys.path.insert(0, str(Path(__file__).parents[2]))

from benchmarks.gpu import timing
from benchmarks.gpu.weft_side import WeftOps
from benchmarks.gpu.workloads import WORKLOADS
from tests.opencl.trial import conformance
from tests.opencl.trial.processes import Deadline
from tests.opencl.trial.report import Report

_SAME = "func @f(x: i32) -> i32 { return x }"


@pytest.fixture
def cases(tmp_path):
    texts = {
        "right": f"// run: @f(1) == 1\n{_SAME}",
        "wrong": f"// run: @f(1) == 2\n{_SAME}",
        "elsewhere": f"// targets: interp\n{_SAME}",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.weft").write_text(text)
    return {"files": sorted(tmp_path.iterdir())}


def counted(tally):
    return {verdict: count for verdict, count in tally.counts.items() if count}


def test_counts_each_outcome(cases):
    tally = conformance.run(cases, "0", 2, Deadline.after(600))["files"]
    assert counted(tally) == {"passed": 1, "failed": 1, "refused": 1}
    ((path, reason),) = tally.failures.items()
    assert path.endswith("wrong.weft")
    assert "expected 2, but got 1" in reason
    assert [Path(path).name for path in tally.refusals] == ["elsewhere.weft"]


def test_what_is_out_of_time_is_not_reached(cases):
    tally = conformance.run(cases, "0", 2, Deadline.after(0))["files"]
    assert counted(tally) == {"not reached": 3}
    assert Report("", "", {}, [], conformance={"files": tally}).failures().keys() == {"files"}


def test_a_process_that_gives_no_tally_has_failed(cases):
    tally = conformance.run(cases, "no such device", 2, Deadline.after(600))["files"]
    assert counted(tally) == {"failed": 3}


@pytest.mark.parametrize("wrong", [1.01, np.nan])
def test_a_wrong_element_is_refused(tmp_path, wrong):
    np.save(tmp_path / "ones.npy", np.ones(2, np.float32))
    timing.check(np.float32([1, 1.0001]), tmp_path / "ones.npy")
    with pytest.raises(ValueError, match="1 of 2 elements differ"):
        timing.check(np.float32([1, wrong]), tmp_path / "ones.npy")


@pytest.mark.parametrize("name", WORKLOADS)
def test_each_workload_is_a_valid_module(name):
    ops = WeftOps()
    module = ops.finish(WORKLOADS[name].build(ops, small=True))
    assert len(weft.compile(module, target="interp").inputs) == len(ops.arrays)
