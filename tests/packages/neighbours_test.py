"""Weft shares a process with others that hold an LLVM of their own, whichever comes first."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

CONDA_POCL = Path(os.environ["WEFT_CONDA_POCL"])
DRIVERS = {"debian": "/etc/OpenCL/vendors", "conda-forge": CONDA_POCL / "etc/OpenCL/vendors"}
DIGITS, SEVEN = "examples/digits/digits.onnx", "examples/digits/seven.npy"

WEFT = f"""
import numpy, weft
for target in ("cpu", "opencl"):
    model = weft.compile({DIGITS!r}, target=target, cache=False)
    assert model(numpy.load({SEVEN!r})).argmax() == 7
"""
# Its assembly would change if Weft's options reached its LLVM.
NUMBA = """
import numba, numpy, re
@numba.njit
def mixed(a, b):
    return a[0] * b[1] + a[1] / b[2] - a[2] * b[3] + a[3] / b[0] + (a[1] - b[1]) * (a[2] + b[2])
assert mixed(numpy.ones(4), numpy.ones(4)) == 2
assembly = mixed.inspect_asm(mixed.signatures[0])
print(re.findall(r"^\\t(v?(?:mov|add|sub|mul|div)[sp]d)", assembly, re.M))
"""
# Triton is left out: with or without Weft, it crashes if it is imported after conda-forge's PoCL.
TORCH = """
import torch
assert torch.ones(8, 8).matmul(torch.ones(8, 8)).sum() == 512
"""


def run(command, driver, tmp_path):
    environment = os.environ | {
        "OCL_ICD_VENDORS": str(DRIVERS[driver]),
        "POCL_CACHE_DIR": str(tmp_path),
    }
    return subprocess.check_output(command, env=environment, text=True)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("order", list(itertools.permutations([WEFT, NUMBA, TORCH])), ids=range(6))
def test_in_python(driver, order, tmp_path):
    alone = run([sys.executable, "-c", NUMBA], driver, tmp_path)
    assert "mul" in alone
    assert run([sys.executable, "-c", "".join(order)], driver, tmp_path) == alone


@pytest.mark.parametrize("driver", DRIVERS)
def test_in_the_command(driver, tmp_path):
    flags = ["--input", f"image={SEVEN}", "--target", "opencl", "--no-cache"]
    assert "argmax [0, 7]" in run(["bazel-bin/weft", "run", DIGITS, *flags], driver, tmp_path)


def test_the_drivers_differ(tmp_path):
    assert len({run(["bazel-bin/weft", "devices"], driver, tmp_path) for driver in DRIVERS}) == 2
