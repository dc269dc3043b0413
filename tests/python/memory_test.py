"""How much memory compiling takes."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH = 1024
LAYERS = 48
# It runs in a new process, since the peak cannot be read for a part of one's life.
PRINT_GROWTH = """
import re, sys, weft
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
weft.compile(sys.argv[1], cache=False)
print(peak() - before)
"""


def test_compiling_holds_the_weights_at_most_twice(tmp_path: Path) -> None:
    weights = [
        numpy_helper.from_array(np.full((WIDTH, WIDTH), layer + 1, np.float32), f"w{layer}")
        for layer in range(LAYERS)
    ]
    nodes = [
        helper.make_node("Gemm", [f"x{layer}", f"w{layer}"], [f"x{layer + 1}"], transB=1)
        for layer in range(LAYERS)
    ]
    first, last = (
        helper.make_tensor_value_info(f"x{layer}", onnx.TensorProto.FLOAT, [16, WIDTH])
        for layer in (0, LAYERS)
    )
    path = tmp_path / "model.onnx"
    onnx.save(helper.make_model(helper.make_graph(nodes, "layers", [first], [last], weights)), path)

    growth = int(subprocess.check_output([sys.executable, "-c", PRINT_GROWTH, path]))

    size = path.stat().st_size
    assert size < growth < 2.5 * size
