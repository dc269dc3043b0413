"""Runs a program that knows only ONNX Runtime, once on that and once on Weft."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")
LAUNCHER = """
import pathlib, pickle, runpy, sys
engine, program, output, *sys.argv[1:] = sys.argv[1:]
if engine == "weft":
    import weft.onnxruntime
    weft.onnxruntime.install()
results = runpy.run_path(program)["results"]
pathlib.Path(output).write_bytes(pickle.dumps(results))
has_real = "onnxruntime_pybind11_state" in pathlib.Path("/proc/self/maps").read_text()
assert has_real == (engine == "onnxruntime")
"""


@pytest.fixture
def on_both(tmp_path):
    """Gives the `results` of a program of `programs/`: ONNX Runtime's, and then Weft's."""

    def run(engine, program, arguments):
        output = tmp_path / engine
        command = [sys.executable, "-P", "-c", LAUNCHER, engine, PROGRAMS / program, output]
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
        subprocess.run([*command, *arguments], check=True, env=environment)
        return pickle.loads(output.read_bytes())

    return lambda program, *arguments: [
        run(engine, program, arguments) for engine in ("onnxruntime", "weft")
    ]
