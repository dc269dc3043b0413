"""The programs that are timed, each with its seeded inputs on disk."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx

from benchmarks import models

# The M, K and N of a product of f32[M, K] and f32[K, N].
MATMULS = {
    "matmul-1024": (1024, 1024, 1024),
    "matmul-511x769x387": (511, 769, 387),
}

NAMES = [*models.MODELS, *MATMULS]


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    inputs: dict[str, Path]  # A .npy file for each input.
    flops: int | None = None

    @property
    def is_matmul(self) -> bool:
        return self.name in MATMULS


def prepare(name: str, folder: Path) -> Workload:
    """Writes what the workload needs into `folder`. A model must be in the cache already."""
    if name not in MATMULS:
        inputs = _write_inputs(models.MODELS[name].inputs, folder)
        return Workload(name, models.cached_path(name), inputs)
    m, k, n = MATMULS[name]
    model = folder / f"{name}.onnx"
    onnx.save(_matmul_model(m, k, n), model)
    return Workload(name, model, _write_inputs({"a": (m, k), "b": (k, n)}, folder), 2 * m * k * n)


def _write_inputs(shapes: Mapping[str, tuple[int, ...]], folder: Path) -> dict[str, Path]:
    random = np.random.default_rng(0)
    paths = {name: folder / f"{name}.npy" for name in shapes}
    for name, shape in shapes.items():
        np.save(paths[name], random.standard_normal(shape, dtype=np.float32))
    return paths


def _matmul_model(m: int, k: int, n: int) -> onnx.ModelProto:
    """Both operands are inputs, so that no side can pack one ahead of time."""

    def matrix(name: str, *shape: int) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("MatMul", ["a", "b"], ["c"])],
        "matmul",
        [matrix("a", m, k), matrix("b", k, n)],
        [matrix("c", m, n)],
    )
    return onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", 17)]
    )
