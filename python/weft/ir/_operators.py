"""What Python's operators build from expressions."""

from __future__ import annotations

import operator
from numbers import Real
from typing import TYPE_CHECKING, Any

# The classes of nodes use this module, so it may name them only inside its functions.
from weft import _native, ir

if TYPE_CHECKING:
    from collections.abc import Callable

# For each comparison, the op on tensors and Python's own operator.
_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "==": ("equal", operator.eq),
    "!=": ("not_equal", operator.ne),
    "<": ("less", operator.lt),
    "<=": ("less_equal", operator.le),
    ">": ("greater", operator.gt),
    ">=": ("greater_equal", operator.ge),
}
# The ops that do for tensors of bools what these do for integers.
_OPS_ON_BOOLS = {"bit_and": "min", "bit_or": "max", "bit_xor": "not_equal"}


def _is_tensor(value: object) -> bool:
    return isinstance(value, ir.Expr) and isinstance(value.type, ir.TensorType)


def _dtype(value: object) -> ir.DType | None:
    kind = value.type if isinstance(value, ir.Expr) else None
    return kind.dtype if isinstance(kind, ir.ScalarType | ir.TensorType) else None


def _is_number(value: object) -> bool:
    """NumPy's scalars count, and so do its arrays of rank 0."""
    return isinstance(value, Real) or getattr(value, "shape", None) == ()


def as_result(expr: ir.Expr) -> ir.Expr:
    """`expr`, in a form that `if` refuses if it is a condition whose value is not known."""
    if _dtype(expr) != "bool":
        return expr
    return expr._as_condition(bool(expr.value) if isinstance(expr, ir.IntConst) else None)


def _call(op: str, lhs: Any, rhs: Any) -> ir.Expr:
    def operand(value: Any, partner: Any) -> object:
        if not _is_number(value) or _dtype(partner) is None:
            return value
        # `t == u` gives a bool, which must not pass for a mask.
        if isinstance(value, bool):
            raise TypeError('a bool cannot meet a tensor; to compare two tensors, call "equal"')
        return _native.number_beside(value, partner)

    return as_result(ir.call(op, operand(lhs, rhs), operand(rhs, lhs)))


def _alike(lhs: Any, rhs: Any) -> tuple[ir.Expr, ir.Expr]:
    """Two scalars or vectors of one type. A number takes that of its partner."""

    def operand(value: Any, partner: Any) -> ir.Expr:
        if isinstance(value, ir.Expr):
            return value
        dtype = _dtype(partner) or "index"
        is_float = dtype in ("f16", "bf16", "f32", "f64")
        return ir.FloatConst(dtype, value) if is_float else ir.IntConst(dtype, value)

    a, b = operand(lhs, rhs), operand(rhs, lhs)
    match a.type, b.type:
        case ir.ScalarType(dtype, m), ir.ScalarType(other, n) if dtype == other:
            if m == n:
                return a, b
            if 1 in (m, n):
                return (ir.Broadcast(a, n), b) if m == 1 else (a, ir.Broadcast(b, m))
    raise TypeError(f"an operator takes operands of one type, but got {a.type} and {b.type}")


def arithmetic(op: str, lhs: Any, rhs: Any) -> ir.Expr:
    if _is_tensor(lhs) or _is_tensor(rhs):
        if op == "floordiv":
            raise TypeError('no op divides tensors and rounds down; use `/`, and "floor" on floats')
        return _call(op, lhs, rhs)
    return _native.apply_operator(op, lhs, rhs)


def bitwise(op: str, lhs: Any, rhs: Any) -> ir.Expr:
    if "bool" not in (_dtype(lhs), _dtype(rhs)):
        return arithmetic(op, lhs, rhs)
    if _is_tensor(lhs) or _is_tensor(rhs):
        return _call(_OPS_ON_BOOLS[op], lhs, rhs)
    if op == "bit_xor":
        return compare("!=", lhs, rhs)
    a, b = _alike(lhs, rhs)
    if isinstance(a, ir.IntConst):
        return as_result(b if bool(a.value) == (op == "bit_and") else a)
    return as_result(ir.Logical("&&" if op == "bit_and" else "||", a, b))


def compare(op: ir.CompareOp, lhs: ir.Expr, rhs: Any) -> ir.Expr:
    name, test = _COMPARISONS[op]
    if _is_tensor(lhs) or _is_tensor(rhs):
        return _call(name, lhs, rhs)
    a, b = _alike(lhs, rhs)
    if isinstance(a, ir.IntConst | ir.FloatConst) and isinstance(b, ir.IntConst | ir.FloatConst):
        return as_result(ir.IntConst("bool", test(a.value, b.value)))
    return as_result(ir.Compare(op, a, b))


def equate(op: ir.CompareOp, lhs: ir.Expr, rhs: object) -> object:
    """`==` or `!=` with something that is no node."""
    is_operand = _is_number(rhs) or hasattr(rhs, "__dlpack__")
    return compare(op, lhs, rhs) if is_operand and _dtype(lhs) else NotImplemented


def unary(op: ir.UnaryOp, value: ir.Expr) -> ir.Expr:
    if _is_tensor(value):
        return as_result(ir.call(op, value))
    if _dtype(value) is None or (_dtype(value) == "bool") != (op == "not"):
        wanted = "bools" if op == "not" else "numbers"
        raise TypeError(f"`{op}` takes {wanted}, but got {value.type}")
    if op == "not" and isinstance(value, ir.IntConst):
        return as_result(ir.IntConst("bool", not value.value))
    return as_result(ir.Unary(op, value))


def _subscript(given: Any, extent: ir.Expr | None) -> ir.Expr:
    if isinstance(given, ir.Expr):
        if _is_tensor(given) or _dtype(given) != "index":
            raise TypeError(f'a subscript is an index, not {given.type}; use ir.Cast or "gather"')
        return given
    if isinstance(given, bool) or not hasattr(given, "__index__"):
        got = type(given).__name__
        raise TypeError(f'a subscript picks one element, which a {got} does not; call "slice"')
    position = operator.index(given)
    if isinstance(extent, ir.IntConst) and not -extent.value <= position < extent.value:
        raise IndexError(f"the subscript {position} is out of range for a dimension of {extent}")
    if position >= 0:
        return ir.IntConst("index", position)
    if extent is None:
        raise IndexError(f"the subscript {position} counts from the end of an unknown dimension")
    return extent - -position


def element(whole: ir.Expr, key: Any) -> ir.Expr:
    match whole.type:
        case ir.TupleType(items):
            position = operator.index(key)
            if not -len(items) <= position < len(items):
                raise IndexError(f"{whole.type} has no item {position}")
            return as_result(ir.TupleItem(whole, position % len(items)))
        case ir.TensorType(dtype=str(), dims=dims, has_rank=True):
            given = key if isinstance(key, tuple) else (key,)
            if len(given) != len(dims):
                raise IndexError(f"{whole.type} takes {len(dims)} subscripts, not {len(given)}")
            return as_result(ir.Load(whole, map(_subscript, given, dims)))
    raise TypeError(
        f"only a tuple, or a tensor with a dtype and a rank, has elements: {whole.type}"
    )
