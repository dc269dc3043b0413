"""One call of one op, as a model with fixed or with symbolic shapes."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper

Array = npt.NDArray[Any]


@dataclasses.dataclass(frozen=True)
class Operand:
    """Uniform in [low, high). A negative extent is symbolic in the symbolic model."""

    shape: tuple[int, ...]
    low: float = -3
    high: float = 3
    dtype: type = np.float32
    is_weight: bool = False

    def sample(self, random: np.random.Generator) -> Array:
        values = random.uniform(self.low, self.high, tuple(map(abs, self.shape)))
        return np.asarray(values if self.dtype is np.float32 else np.floor(values), self.dtype)


@dataclasses.dataclass(frozen=True)
class Given:
    """An input whose value matters."""

    value: Array


@dataclasses.dataclass(frozen=True)
class Case:
    # The op, and then any words that tell it from the op's other cases.
    name: str
    # An array is a constant, and None is an operand that is left out.
    operands: tuple[Operand | Given | Array | None, ...]
    attributes: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    outputs: int = 1
    opset: int = 21

    @property
    def op(self) -> str:
        return self.name.split()[0]

    def build(self, *, is_symbolic: bool) -> tuple[bytes, dict[str, Array]]:
        """The model, and its inputs."""
        random = np.random.default_rng(0)
        names, ports, constants, feed = [], [], [], {}
        for i, operand in enumerate(self.operands):
            names.append("" if operand is None else f"x{i}")
            if isinstance(operand, Given):
                feed[names[i]], shape = operand.value, operand.value.shape
            elif isinstance(operand, Operand) and not operand.is_weight:
                feed[names[i]], shape = operand.sample(random), operand.shape
            else:
                if operand is not None:
                    value = operand.sample(random) if isinstance(operand, Operand) else operand
                    constants.append(onnx.numpy_helper.from_array(value, names[i]))
                continue
            # Equal extents of two operands are one symbol, as long as they are at the same axis.
            dims = [
                f"d{axis - len(shape)}_{-n}" if is_symbolic and n < 0 else abs(n)
                for axis, n in enumerate(shape)
            ]
            element = helper.np_dtype_to_tensor_dtype(feed[names[i]].dtype)
            ports.append(helper.make_tensor_value_info(names[i], element, dims))
        results = [f"y{i}" for i in range(self.outputs)]
        graph = helper.make_graph(
            [helper.make_node(self.op, names, results, **self.attributes)],
            self.op,
            ports,
            [onnx.ValueInfoProto(name=name) for name in results],
            constants,
        )
        model = helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", self.opset)]
        )
        return onnx.shape_inference.infer_shapes(model).SerializeToString(), feed
