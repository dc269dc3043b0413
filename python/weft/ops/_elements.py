"""What the definition of an element is written with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from weft import _native, ir
from weft.ir._operators import as_result
from weft.ops import _values
from weft.ops._language import Shaped, from_either_end
from weft.ops._values import Dim


class Operand(Shaped):
    """A tensor that an element reads, as in `x[i, j + 1]`."""

    __module__ = "weft.ops"

    def __getitem__(self, key: object) -> ir.Expr:
        """Takes a subscript for each axis. Only a negative `int` counts from the end."""
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) != self.ndim:
            raise IndexError(f"{self.expr.type} takes {self.ndim} subscripts, not {len(parts)}")
        at = _values.indices(map(from_either_end, parts, self.shape))
        return as_result(ir.Load(self.expr, at))


class Elements(NamedTuple):
    """A tensor, as the scalar `value` at any `indices` within `shape`. `compute` makes it."""

    shape: list[ir.Expr]
    indices: list[ir.Var]
    value: ir.Expr


def as_scalar(value: object, what: str) -> ir.Expr:
    if isinstance(value, ir.Expr) and _values.is_scalar(value):
        return value
    if _values.is_number(value):
        return _values.constant(value, _values.own_dtype(value))
    raise TypeError(f"{what} must be a scalar, but is {value!r}")


def _new_index(name: str) -> ir.Var:
    return ir.Var(name, ir.ScalarType("index"))


def compute(shape: Sequence[Dim], element: Callable[..., object]) -> Elements:
    """The tensor of that shape whose element at `i, j, ...` is `element(i, j, ...)`."""
    dims = _values.indices(shape)
    indices = [_new_index("i") for _ in dims]
    return Elements(dims, indices, as_scalar(element(*indices), "an element"))


def reduce(
    op: Literal["sum", "prod", "min", "max"], extent: Dim, term: Callable[[ir.Expr], object]
) -> ir.Expr:
    """Combines `term(k)` for each `k` from 0 up to `extent`. 16-bit floats combine in `f32`."""
    operators = {"sum": "add", "prod": "mul", "min": "min", "max": "max"}
    if op not in operators:
        raise ValueError(f"a reduction is one of {', '.join(operators)}, not {op!r}")
    k = _new_index("k")
    source = as_scalar(term(k), "a term")
    axis = ir.Axis(k, 0, _values.index(extent))
    dtype = _values.dtype_of(source)
    if dtype in ("f16", "bf16"):
        return ir.Cast(dtype, _native.fold(operators[op], axis, ir.Cast("f32", source)))
    return _native.fold(operators[op], axis, source)


def call_external(name: str, *arguments: object, dtype: ir.DType | None = None) -> ir.Expr:
    """A call of an external function on scalars. It gives `dtype`, or that of the first one."""
    scalars = [as_scalar(argument, "an argument") for argument in arguments]
    if dtype is None and not scalars:
        raise TypeError("a call with no argument needs `dtype`")
    result = ir.ScalarType(dtype or _values.dtype_of(scalars[0]))
    params = [ir.Var("x", scalar.type) for scalar in scalars]
    signature = ir.FunctionType("kernel", _native.implicit_symbols(params), params, result)
    return ir.call_from_kernel(ir.Extern(name, signature), *scalars)
