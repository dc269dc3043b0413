"""`weft.backend` under ONNX's own test runner."""

import os
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.backend.test
import pytest
from onnx.backend.test.loader import load_model_tests

import weft
import weft.backend


def read_list(name: str) -> dict[str, str]:
    lines = Path("tests/onnx", name).read_text().splitlines()
    return dict(line.partition("/")[2].split(": ", 1) for line in lines if line[:1].isalpha())


RUNS_ALL = "WEFT_ALL_ONNX_CASES" in os.environ
DIFFERENCES = read_list("differences.txt")
# The cases that do not pass, each with a part of what it says.
EXCEPTIONS = read_list("exceptions.txt") | {
    name: "expected" for name, reason in DIFFERENCES.items() if reason in ("wrong", "undefined")
}
TOLERANCES = {
    name: {"rtol": 2**-6, "atol": 1e-4}
    for name, reason in DIFFERENCES.items()
    if reason == "rounding"
}
RUNNER = onnx.backend.test.BackendTest(weft.backend, __name__, TOLERANCES).tests


def case_names() -> list[str]:
    suites = ["node", "simple"]
    names = sorted(case.name for suite in suites for case in load_model_tests(kind=suite))
    if not RUNS_ALL:
        return names[::10]
    # Whole networks, of which the package holds these and would download any other.
    real = load_model_tests(kind="real")
    return names + [case.name for case in real if case.url.startswith("onnx/backend/test/data/")]


def run_case(name: str) -> None:
    try:
        RUNNER(name + "_cpu").debug()
    except unittest.SkipTest as skip:
        pytest.fail(f"the runner skipped it: {skip}")
    except AssertionError as error:
        # These may agree only by chance.
        if DIFFERENCES.get(name) != "random" or "Not equal to tolerance" not in str(error):
            raise


NAMES = case_names()
RUNNER.__test__ = False


@pytest.mark.parametrize("name", [name for name in NAMES if name not in EXCEPTIONS])
def test_passes(name: str) -> None:
    run_case(name)


@pytest.mark.parametrize("name", [name for name in NAMES if name in EXCEPTIONS])
def test_fails_as_listed(name: str) -> None:
    if "expect" in EXCEPTIONS[name]:
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            run_case(name)
        return
    with pytest.raises(weft.UnsupportedError) as raised:
        run_case(name)
    assert EXCEPTIONS[name] in str(raised.value)


def test_runs_one_node() -> None:
    x = np.array([[1, -2], [3, 4]], np.float32)
    result = weft.backend.run_node(onnx.helper.make_node("Mul", ["x", "x"], ["square"]), [x, x])
    np.testing.assert_array_equal(result["square"], x * x, strict=True)
    clip = onnx.helper.make_node("Clip", ["x", "", "most"], ["y"])
    (clipped,) = weft.backend.run_node(clip, [x, np.float32(2)], opset_version=13)
    np.testing.assert_array_equal(clipped, np.minimum(x, 2), strict=True)


def test_has_only_the_cpu() -> None:
    assert weft.backend.supports_device("CPU")
    assert not weft.backend.supports_device("CUDA:1")
    with pytest.raises(ValueError, match="must be CPU"):
        weft.backend.prepare(onnx.ModelProto(), "CUDA")
