"""Corrects or refuses the ops that PyTorch's ONNX exporter would turn into something else."""

import operator
from collections.abc import Callable
from typing import Any

import onnx_ir
import torch
from onnxscript import opset23 as op
from onnxscript.function_libs.torch_lib.ops import core

from weft._errors import UnsupportedError

aten = torch.ops.aten

OPSET = 23
"""The first with Attention. In the formula for older ones, a fully masked row is NaN, and not 0."""


def _floor_divide(a: Any, b: Any) -> Any:
    """The exporter rounds sizes toward zero, which breaks `-(-n // 4)`."""
    return op.Div(op.Sub(a, op.Mod(a, b)), b)


def _scalar_tensor(s: Any, dtype: int = onnx_ir.DataType.FLOAT, **placement: Any) -> Any:
    """The exporter rounds a Python float to 32 bits, even on its way to 64."""
    if isinstance(s, float) and dtype == onnx_ir.DataType.DOUBLE:
        return op.Constant(value=onnx_ir.tensor(s, dtype=onnx_ir.DataType.DOUBLE))
    return core.aten_scalar_tensor(s, dtype)


TRANSLATIONS = {operator.floordiv: _floor_divide, aten.scalar_tensor.default: _scalar_tensor}


def _argument(node: Any, name: str) -> Any:
    position = [each.name for each in node.target._schema.arguments].index(name)
    return node.args[position] if position < len(node.args) else node.kwargs.get(name)


def _reads_memory_out_of_order(node: Any) -> bool:
    base = node.args[0].meta["val"]
    return not base.is_contiguous() or bool(base.storage_offset() != 0)


def _has_divisor(node: Any) -> bool:
    return _argument(node, "divisor_override") is not None


# For each op: a test of the calls that are exported wrongly, and what they have.
_REFUSED: dict[Any, tuple[Callable[[Any], bool], str]] = {
    aten.as_strided.default: (_reads_memory_out_of_order, "of a tensor that is not contiguous"),
    aten.avg_pool2d.default: (_has_divisor, "with `divisor_override`"),
    aten.avg_pool3d.default: (_has_divisor, "with `divisor_override`"),
    aten.scatter_reduce.two: (lambda node: _argument(node, "reduce") == "mean", "with `mean`"),
}


def refuse_misexported(graph: Any, remedy: str) -> None:
    for node in graph.nodes:
        is_wrong, case = _REFUSED.get(node.target, (None, ""))
        if is_wrong and is_wrong(node):
            raise UnsupportedError(
                f"PyTorch's ONNX exporter would mistranslate {node.target} {case}.\n{remedy}"
            )
