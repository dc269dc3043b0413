"""Times import, the graph passes and the whole compilation, on graphs of 1,000 and 10,000 nodes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from benchmarks.results import ROOT

BLOCK = ["MatMul", "Add", "Tanh", "Mul", "Softmax", "Shape", "Reshape", "Sub", "Relu", "Add"]


def make_model(count: int) -> onnx.ModelProto:
    """Residual blocks over a symbolic batch, in eight widths, each with weights of its own."""
    random = np.random.default_rng(0)
    nodes, weights, width = [], [], 16
    for block in range(count // len(BLOCK)):
        shape = (width, 16 + 8 * (block % 8))
        width = shape[1]
        for name, dims in ((f"w{block}", shape), (f"b{block}", shape[1:])):
            weights.append(onnx.numpy_helper.from_array(random.random(dims, np.float32), name))
        v = [f"v{block * len(BLOCK) + i}" for i in range(len(BLOCK) + 1)]
        operands = [[v[0], f"w{block}"], [v[1], f"b{block}"], [v[2]], [v[3], v[2]], [v[4]]]
        operands += [[v[5]], [v[5], v[6]], [v[7], v[3]], [v[8]], [v[9], v[2]]]
        nodes += [helper.make_node(op, operands[i], [v[i + 1]]) for i, op in enumerate(BLOCK)]
    first = helper.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, ["batch", 16])
    last = helper.make_tensor_value_info(f"v{count}", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "blocks", [first], [last], weights)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def seconds(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([ROOT / "bazel-bin/weft", *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    idle = min(seconds("ops") for _ in range(3))
    for count in map(int, sys.argv[1:] or ["1000", "10000"]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.onnx"
            onnx.save(make_model(count), path)
            flags = ["--emit", "graph", "--elide-constants"]
            graph = min(seconds("compile", path, *flags) for _ in range(3)) - idle
            np.save(Path(folder) / "x.npy", np.ones((1, 16), np.float32))
            whole = seconds("run", path, "--input", f"v0={folder}/x.npy")
        print(
            f"{count} nodes: import and graph passes {graph:.3f} s, compile and run {whole:.1f} s"
        )


if __name__ == "__main__":
    main()
