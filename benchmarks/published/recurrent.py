"""A two-layer bidirectional LSTM with seeded weights, as PyTorch exports one."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

_GRAPH = """
<ir_version: 9, opset_import: ["": 17]>
lstm (float[steps, 1, {hidden}] x0) => (float[steps, 1, {both}] x2)
    <int64[3] joined = {{0, 0, -1}}> {{
  {layers}
}}"""
_LAYER = """
  y{i} = LSTM <hidden_size = {hidden}, direction = "bidirectional"> (x{i}, w{i}, r{i}, b{i})
  t{i} = Transpose <perm = [0, 2, 1, 3]> (y{i})
  x{next} = Reshape (t{i}, joined)"""


def write(hidden: int, path: Path) -> None:
    layers = "".join(_LAYER.format(i=i, next=i + 1, hidden=hidden) for i in range(2))
    model = onnx.parser.parse_model(_GRAPH.format(hidden=hidden, both=2 * hidden, layers=layers))
    random = np.random.default_rng(0)
    for i in range(2):
        shapes = {
            "w": (4 * hidden, hidden * (i + 1)),
            "r": (4 * hidden, hidden),
            "b": (8 * hidden,),
        }
        for name, shape in shapes.items():
            weights = random.standard_normal((2, *shape), np.float32) / np.float32(hidden**0.5)
            model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"{name}{i}"))
    onnx.save(model, path)


def calls(hidden: int) -> dict[str, dict[str, Any]]:
    steps = np.random.default_rng(1).standard_normal((100, 1, hidden), np.float32)
    return {"100 steps": {"x0": steps}}
