"""Ops of one's own: as a formula, an element, a kernel or an external function.

Every op is also a function of this module, as in `ops.exp(x)` or `ops.reduce_sum(x, axes=[0])`.
"""

from weft import _native
from weft.ops._defining import bind_onnx, element, elementwise, external, formula, kernel
from weft.ops._elements import Elements, Operand, call_external, compute, reduce
from weft.ops._externals import register_external
from weft.ops._language import Array, Op, require

__all__ = [
    "Array",
    "Elements",
    "Op",
    "Operand",
    "bind_onnx",
    "call_external",
    "compute",
    "element",
    "elementwise",
    "external",
    "formula",
    "kernel",
    "reduce",
    "register_external",
    "require",
]


def __getattr__(name: str) -> Op:
    if _native.has_op(name):
        return Op(name)
    raise AttributeError(f"there is no op named {name}; `weft ops` lists them")
