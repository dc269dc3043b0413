"""Models of one product, one convolution or a few memory-bound ops."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np
import onnx
from onnx import helper

Shape = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class SmallModel:
    nodes: tuple[onnx.NodeProto, ...]  # The last one gives `c`.
    inputs: Mapping[str, Shape]
    weights: Mapping[str, Shape] = dataclasses.field(default_factory=dict)
    flops: int | None = None

    def build(self) -> onnx.ModelProto:
        random = np.random.default_rng(1)
        real = onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self.nodes,
            "graph",
            [helper.make_tensor_value_info(name, real, dims) for name, dims in self.inputs.items()],
            [helper.make_tensor_value_info("c", real, None)],
            [
                onnx.numpy_helper.from_array(random.standard_normal(dims, np.float32), name)
                for name, dims in self.weights.items()
            ],
        )
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
        return onnx.shape_inference.infer_shapes(model)


def product(*sizes: int) -> SmallModel:
    """Of [batch,] M, K and N. Both operands are inputs, so no side can pack one ahead of time."""
    *batch, m, k, n = sizes
    return SmallModel(
        (helper.make_node("MatMul", ["a", "b"], ["c"]),),
        {"a": (*batch, m, k), "b": (*batch, k, n)},
        flops=2 * math.prod(sizes),
    )


def convolution(channels: int, side: int, *, is_direct: bool) -> SmallModel:
    """Weights that arrive at run time rule out Winograd's method."""
    image, weights = {"a": (1, channels, side, side)}, {"w": (channels, channels, 3, 3)}
    return SmallModel(
        (helper.make_node("Conv", ["a", "w"], ["c"], pads=[1] * 4),),
        image | weights if is_direct else image,
        {} if is_direct else weights,
        flops=2 * 9 * (channels * side) ** 2,
    )


def _unary(op: str, shape: Shape, **attributes: int | list[int]) -> SmallModel:
    node = helper.make_node(op, ["a"], ["c"])
    node.attribute.extend(helper.make_attribute(*each) for each in attributes.items())
    return SmallModel((node,), {"a": shape})


_PRODUCT_SIZES: dict[str, list[Shape]] = {
    "square": [(n, n, n) for n in (64, 128, 256, 512, 1024, 2048)],
    "skinny": [
        (8, 1024, 1024),
        (32, 768, 3072),
        (4096, 64, 64),
        (2048, 512, 16),
        (1024, 16, 1024),
        (64, 8192, 64),
    ],
    "single-row": [
        (1, 256, 256),
        (1, 768, 768),
        (1, 768, 3072),
        (1, 3072, 768),
        (1, 2048, 1000),
        (1, 4096, 4096),
    ],
    "batched": [
        (12, 128, 64, 128),
        (12, 128, 128, 64),
        (12, 197, 64, 197),
        (64, 32, 32, 32),
        (8, 256, 256, 256),
        (4, 512, 64, 512),
    ],
    "prime": [
        (67, 71, 73),
        (127, 131, 137),
        (251, 257, 263),
        (509, 769, 389),
        (1021, 1031, 1033),
        (13, 1009, 997),
    ],
}
PRODUCTS = {
    f"matmul-{'x'.join(map(str, sizes))}": product(*sizes)
    for kind in _PRODUCT_SIZES.values()
    for sizes in kind
}

CONVOLUTIONS = {
    f"conv{'-direct' if is_direct else ''}-{c}x{side}": convolution(c, side, is_direct=is_direct)
    for is_direct in (False, True)
    for c, side in ((64, 56), (256, 28))
}

MEMORY_BOUND = {
    "softmax": _unary("Softmax", (12, 197, 197)),
    "layer-norm": SmallModel(
        (helper.make_node("LayerNormalization", ["a", "w", "b"], ["c"]),),
        {"a": (512, 768)},
        {"w": (768,), "b": (768,)},
    ),
    "gelu": _unary("Gelu", (128, 3072)),
    "transpose-matrix": _unary("Transpose", (1000, 1000)),
    "transpose-heads": _unary("Transpose", (1, 512, 12, 64), perm=[0, 2, 1, 3]),
    "transpose-channels": _unary("Transpose", (1, 96, 56, 56), perm=[0, 2, 3, 1]),
    "elementwise-chain": SmallModel(
        (
            helper.make_node("Mul", ["a", "w"], ["scaled"]),
            helper.make_node("Add", ["scaled", "b"], ["sum"]),
            helper.make_node("Sigmoid", ["sum"], ["gate"]),
            helper.make_node("Mul", ["sum", "gate"], ["c"]),
        ),
        {"a": (512, 768), "b": (512, 768)},
        {"w": (768,)},
    ),
}
