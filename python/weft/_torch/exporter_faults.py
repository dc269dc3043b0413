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


def _log1p(self: Any) -> Any:
    """The exporter's `log(1 + x)` is 0 for a tiny x. This ratio undoes the rounding of the sum."""
    one = op.CastLike(1, self)
    total = op.Add(self, one)
    kept = op.Sub(total, one)
    corrected = op.Mul(op.Log(total), op.Div(self, kept))
    is_itself = op.Or(op.Equal(total, one), op.IsInf(self, detect_negative=0))
    return op.Where(is_itself, self, corrected)


def _expm1(self: Any) -> Any:
    """The exporter's `exp(x) - 1` is 0 for a tiny x. This ratio undoes the rounding of `exp`."""
    one = op.CastLike(1, self)
    power = op.Exp(self)
    plain = op.Sub(power, one)
    corrected = op.Where(op.Equal(power, one), self, op.Mul(plain, op.Div(self, op.Log(power))))
    return op.Where(op.Less(op.Abs(self), one), corrected, plain)


def _embedding(
    weight: Any,
    indices: Any,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Any:
    """Gather counts a negative index from the end. PyTorch refuses one, and so must this."""
    rows = op.CastLike(op.Squeeze(op.Shape(weight, end=1)), indices)
    is_negative = op.Less(indices, op.CastLike(0, indices))
    return op.Gather(weight, op.Where(is_negative, op.Sub(indices, rows), indices))


TRANSLATIONS = {
    operator.floordiv: _floor_divide,
    aten.embedding.default: _embedding,
    aten.expm1.default: _expm1,
    aten.log1p.default: _log1p,
    aten.scalar_tensor.default: _scalar_tensor,
}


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
