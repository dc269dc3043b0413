"""Cuts a model where it magnifies a last bit, so that each part can be compared closely.

Each cut value becomes an output, and those who read it get a new input instead. Fed with what
one engine computes there, a second engine cannot drift away from it.
"""

from collections.abc import Collection
from typing import Any

import numpy.typing as npt
import onnx

_SUFFIX = ".given"


def cut_values(
    model: onnx.ModelProto, before: Collection[str], after: Collection[str]
) -> list[str]:
    """The first input of each op in `before`, and the first output of each in `after`."""
    computed = {name for node in model.graph.node for name in node.output}
    names = [node.input[0] for node in model.graph.node if node.op_type in before]
    names += [node.output[0] for node in model.graph.node if node.op_type in after]
    return [name for name in dict.fromkeys(names) if name in computed]


def expose(model: onnx.ModelProto, names: Collection[str]) -> None:
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)


def replace(model: onnx.ModelProto, values: dict[str, npt.NDArray[Any]]) -> dict[str, Any]:
    """Makes the readers of `values` read inputs, and gives the feed for those."""
    for node in model.graph.node:
        node.input[:] = [name + _SUFFIX if name in values else name for name in node.input]
    feed = {name + _SUFFIX: value for name, value in values.items()}
    for name, value in feed.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, value.shape))
    return feed
