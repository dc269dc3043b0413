"""Weft as an `onnx.backend`. This module needs the package `onnx`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from weft._compile import compile
from weft._model import Model

__all__ = ["Backend", "BackendRep", "prepare", "run_model", "run_node", "supports_device"]


class BackendRep(base.BackendRep):
    """A compiled model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._outputs = base.namedtupledict("Outputs", [port.name for port in model.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> Any:
        """Takes a list, a dict or one array. The result is indexed by position or by name."""
        if kwargs:
            raise TypeError(f"`run` takes no option `{next(iter(kwargs))}`")
        if not isinstance(inputs, list | tuple | Mapping):
            inputs = [inputs]
        return self._outputs(*self._model.run(inputs))


class Backend(base.Backend):
    """Further arguments of its methods are options of `weft.compile`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Whether the device is the CPU."""
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Compiles the model."""
        if not cls.supports_device(device):
            raise ValueError(f"the device must be CPU, not {device}")
        # ONNX's runner passes on the tolerances that it is given for a test.
        options = {name: value for name, value in kwargs.items() if name not in ("rtol", "atol")}
        return BackendRep(compile(model, **options))

    @classmethod
    def run_model(
        cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        """Compiles the model, and runs it once."""
        return super().run_model(model, inputs, device, **kwargs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, of the opset `opset_version` or else the newest."""
        version = kwargs.pop("opset_version", onnx.defs.onnx_opset_version())
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        graph = onnx.helper.make_graph(
            [node],
            node.op_type,
            [
                onnx.helper.make_tensor_value_info(
                    name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
                )
                for name, array in arrays.items()
            ],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = onnx.helper.make_opsetid(node.domain, version)
        model = onnx.helper.make_model(graph, opset_imports=[opset])
        return cls.run_model(model, arrays, device, **kwargs)


prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
