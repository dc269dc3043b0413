"""Python's values as the IR's, and back."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, cast

from weft import ir

Dim: TypeAlias = "int | ir.Expr"


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)


def is_scalar(value: object) -> bool:
    return isinstance(value, ir.Expr) and isinstance(value.type, ir.ScalarType)


def dtype_of(value: ir.Expr) -> ir.DType:
    return cast(ir.DType, cast(ir.ScalarType | ir.TensorType, value.type).dtype)


def shape_of(tensor: ir.Expr) -> tuple[Dim, ...]:
    dims = cast(tuple[ir.Expr, ...], cast(ir.TensorType, tensor.type).dims)
    return tuple(dim.value if isinstance(dim, ir.IntConst) else dim for dim in dims)


def own_dtype(number: object) -> ir.DType:
    """The dtype of a number that has no partner."""
    if isinstance(number, bool):
        return "bool"
    return "index" if isinstance(number, numbers.Integral) else "f32"


def constant(number: Any, dtype: ir.DType) -> ir.Expr:
    if dtype in ("f16", "bf16", "f32", "f64"):
        return ir.FloatConst(dtype, float(number))
    if not isinstance(number, numbers.Integral):
        raise TypeError(f"{number!r} is no {dtype}; cast the other operand to a float")
    return ir.IntConst(dtype, int(number))


def index(value: object) -> ir.Expr:
    """A subscript or a dimension."""
    if not isinstance(value, ir.Expr):
        return ir.IntConst("index", operator.index(cast(int, value)))
    if not is_scalar(value) or not dtype_of(value).startswith(("i", "u")):
        raise TypeError(f"expected an integer, but got {value.type}")
    return value if dtype_of(value) == "index" else ir.Cast("index", value)


def indices(values: Iterable[object]) -> list[ir.Expr]:
    return [index(value) for value in values]


def to_attribute(value: object) -> ir.Expr:
    if isinstance(value, ir.Expr):
        return value
    if isinstance(value, ir.Type):
        return ir.TypeValue(value)
    if isinstance(value, str):
        return ir.String(value)
    if isinstance(value, list | tuple):
        return ir.Shape(indices(value))
    if not is_number(value):
        raise TypeError(f"{type(value).__name__} cannot be an attribute")
    dtype = own_dtype(value)
    return constant(value, "f64" if dtype == "f32" else dtype)


def to_attributes(values: Mapping[str, object]) -> list[ir.Attribute]:
    """None stands for an attribute that is left out."""
    return [ir.Attribute(key, to_attribute(x)) for key, x in values.items() if x is not None]


def from_attribute(value: ir.Expr | None, kind: type) -> object:
    if isinstance(value, ir.Shape):
        return [cast(ir.IntConst, dim).value for dim in value.dims]
    return None if value is None else kind(cast(ir.IntConst, value).value)
