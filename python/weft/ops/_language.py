"""Calling ops, and the tensors of a formula."""

from __future__ import annotations

import contextlib
import operator
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from weft import _native, ir
from weft._compile import compile
from weft._errors import Error
from weft.ir._operators import as_result
from weft.ops import _values
from weft.ops._values import Dim


class _Tracing(threading.local):
    is_active = False


_tracing = _Tracing()


@contextlib.contextmanager
def tracing() -> Iterator[None]:
    """Marks the time in which this thread runs a definition."""
    before, _tracing.is_active = _tracing.is_active, True
    ir.Node._set_tracing(True)
    try:
        yield
    finally:
        _tracing.is_active = before
        ir.Node._set_tracing(before)


def _require_tracing(what: str) -> None:
    if not _tracing.is_active:
        raise Error(f"{what} works only while the definition of an op runs")


def require(condition: bool | ir.Expr, message: str) -> None:
    """Refuses a call unless its dimensions meet `condition`: at once, or else when it runs."""
    _require_tracing("`require`")
    if not isinstance(condition, bool) and not (
        _values.is_scalar(condition) and _values.dtype_of(condition) == "bool"
    ):
        raise TypeError("`require` takes a condition on dimensions or attributes")
    _native.require(condition, message)


class Shaped:
    """A tensor of a definition. It has a type, and no data."""

    # NumPy's operators then leave the work to those of this class.
    __array_ufunc__ = None

    def __init__(self, expr: ir.Expr) -> None:
        self.expr = expr

    @property
    def dtype(self) -> ir.DType:
        """Such as "f32"."""
        return _values.dtype_of(self.expr)

    @property
    def shape(self) -> tuple[Dim, ...]:
        """A dimension is an `int`, or an `ir.Expr` if it is symbolic."""
        return _values.shape_of(self.expr)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def __bool__(self) -> NoReturn:
        raise TypeError("a definition cannot branch on a tensor's data; use `ops.where`")

    def __iter__(self) -> NoReturn:
        raise TypeError("a definition cannot iterate over a tensor; use a reduction")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("this tensor has no data for NumPy; use `ops.external` to call NumPy")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.expr.type}>"


def _operator(op: str, *, is_reflected: bool = False) -> Any:
    def apply(self: Array, other: object) -> Any:
        return Op(op)(other, self) if is_reflected else Op(op)(self, other)

    return apply


class Array(Shaped):
    """A tensor in a formula, with NumPy's operators. A number takes its partner's dtype."""

    __module__ = "weft.ops"

    __add__, __radd__ = _operator("add"), _operator("add", is_reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", is_reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", is_reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", is_reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", is_reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", is_reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")

    def __neg__(self) -> Array:
        return self._apply("neg")

    def __abs__(self) -> Array:
        return self._apply("abs")

    def __invert__(self) -> Array:
        return self._apply("not")

    def __and__(self, other: Array) -> Array:
        return self._apply("min" if self.dtype == "bool" else "bit_and", other)

    def __or__(self, other: Array) -> Array:
        return self._apply("max" if self.dtype == "bool" else "bit_or", other)

    def astype(self, dtype: ir.DType) -> Array:
        """Converts each element."""
        return self if dtype == self.dtype else self._apply("cast", to=dtype)

    def reshape(self, shape: Sequence[Dim]) -> Array:
        """The same elements under another shape, all of whose dimensions are given."""
        return self._rearranged("reshape", shape)

    def broadcast_to(self, shape: Sequence[Dim]) -> Array:
        """Repeats the elements along the axes of extent 1."""
        return self._rearranged("broadcast_to", shape)

    def transpose(self, order: Sequence[int]) -> Array:
        """Axis `i` of the result is axis `order[i]` of this."""
        return self._apply("transpose", order=list(order))

    def __getitem__(self, key: object) -> Array:
        """Takes slices, integers, None and `...`. A bound is not clipped to a symbolic extent."""
        parts = list(key) if isinstance(key, tuple) else [key]
        rest = self.ndim - sum(part is not None and part is not ... for part in parts)
        ellipses = [at for at, part in enumerate(parts) if part is ...] or [len(parts)]
        if rest < 0 or len(ellipses) > 1:
            raise IndexError(f"too many subscripts for {self.expr.type}")
        parts[ellipses[0] : ellipses[0] + 1] = [slice(None)] * rest
        x, axis = self, 0
        shape: list[Dim] = []
        for part in parts:
            if part is None:
                shape.append(1)
                continue
            extent = x.shape[axis]
            if isinstance(part, slice):
                x = x._rearranged("slice", [axis, *_positions(part, extent)])
                shape.append(x.shape[axis])
            else:
                x = x._rearranged("slice", [axis, from_either_end(part, extent), 1, 1])
            axis += 1
        return x.reshape(shape)

    def _apply(self, op: str, *others: object, **attributes: object) -> Array:
        result: Array = Op(op)(self, *others, **attributes)
        return result

    def _rearranged(self, how: str, numbers: Sequence[Dim]) -> Array:
        _require_tracing("an `Array`")
        return Array(_native.rearrange(how, self.expr, _values.indices(numbers)))


def from_either_end(position: Any, extent: Dim) -> Dim:
    """A negative number counts from the end."""
    if isinstance(position, ir.Expr):
        return position
    number = operator.index(position)
    return extent + number if number < 0 else number


def _positions(part: slice, extent: Dim) -> tuple[Dim, Dim, int]:
    """The first position, the count and the step."""
    if isinstance(extent, int) and not any(isinstance(x, ir.Expr) for x in (part.start, part.stop)):
        taken = range(*part.indices(extent))
        return taken.start if taken else 0, len(taken), taken.step
    step = 1 if part.step is None else part.step
    if step == -1 and part.start is None and part.stop is None:
        return extent - 1, extent, -1
    if not isinstance(step, int) or step < 1:
        raise IndexError("a symbolic slice is `::-1`, or has a positive number as its step")
    first = 0 if part.start is None else from_either_end(part.start, extent)
    end = extent if part.stop is None else from_either_end(part.stop, extent)
    _native.require(end <= extent, "a slice ends past its axis")
    return first, (end - first + (step - 1)) // step, step


class Op:
    """An op, by its name. What a call does depends on its operands:

    - on the tensors of a formula, or the scalars of an element, it is a step of that definition;
    - on other `ir.Expr`s it builds an `ir.Call`;
    - on arrays of data it compiles the op, runs it and gives a NumPy array.
    """

    __module__ = "weft.ops"

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, /, *operands: object, **attributes: object) -> Any:
        given = list(operands)
        while given and given[-1] is None:
            given.pop()
        named = _values.to_attributes(attributes)
        if given and all(_values.is_number(x) or _values.is_scalar(x) for x in given):
            return _call_on_scalars(self.name, given, named)
        if _tracing.is_active:
            return Array(_native.call_in_formula(self.name, _as_tensors(given), named))
        if any(isinstance(x, Shaped) for x in given):
            _require_tracing("an `Array`")
        if any(isinstance(x, ir.Expr) for x in given):
            return _native.call_op(self.name, _as_tensors(given), named)
        return _run(self.name, given, named)

    def __repr__(self) -> str:
        return f"<weft.ops.Op {self.name}>"


def _partner_dtype(operands: Sequence[object]) -> ir.DType | None:
    """That of the last operand with one, since a condition comes first."""
    dtypes = [_values.dtype_of(x) for x in operands if isinstance(x, ir.Expr)]
    return next((dtype for dtype in reversed(dtypes) if dtype != "bool"), None)


def _dtype_for(numbers: Sequence[object], partner: ir.DType | None) -> ir.DType:
    dtypes = {_values.own_dtype(x) for x in numbers if _values.is_number(x)}
    return partner or ("f32" if "f32" in dtypes else "bool" if dtypes == {"bool"} else "index")


def _call_on_scalars(op: str, operands: list[Any], attributes: list[ir.Attribute]) -> ir.Expr:
    dtype = _dtype_for(operands, _partner_dtype(operands))
    scalars = [
        x
        if isinstance(x, ir.Expr)
        else _values.constant(x, "bool" if isinstance(x, bool) else dtype)
        for x in operands
    ]
    value = _native.call_on_scalars(op, scalars, attributes)
    # An arm may read out of range where it is not chosen.
    if op == "where" and any(ir.walk(arm, (ir.Load, ir.Call), dag=True) for arm in scalars[1:]):
        value = ir.Conditional(*scalars)
    return as_result(value)


def _as_tensors(operands: Sequence[Any]) -> list[ir.Expr]:
    def lift(x: Any) -> Any:
        if isinstance(x, Array):
            return x.expr
        if isinstance(x, list | tuple):
            return ir.Shape(_values.indices(x))
        if isinstance(x, ir.Expr) or _values.is_number(x):
            return x
        if isinstance(x, Shaped):
            raise TypeError("an element reads an operand by its subscripts, as in `x[i]`")
        if hasattr(x, "__dlpack__"):
            return ir.Constant(x)
        raise TypeError(f"{type(x).__name__} cannot be an operand")

    lifted = [lift(x) for x in operands]
    tensors = [x for x in lifted if isinstance(getattr(x, "type", None), ir.TensorType)]
    dtype = _dtype_for(lifted, _partner_dtype(tensors))
    dtype = "i64" if dtype == "index" else dtype

    def tensor(x: Any) -> Any:
        if _values.is_number(x):
            own = "bool" if isinstance(x, bool) else dtype
            return _native.to_tensor(_values.constant(x, own), ir.ScalarType(own))
        return _native.to_tensor(x, ir.ScalarType(dtype)) if _values.is_scalar(x) else x

    return [tensor(x) for x in lifted]


def _run(op: str, operands: Sequence[object], attributes: list[ir.Attribute]) -> Any:
    args = _as_tensors(operands)
    params = {at: ir.Var("x", x.type) for at, x in enumerate(args) if isinstance(x, ir.Constant)}
    call = _native.call_op(op, [params.get(at, x) for at, x in enumerate(args)], attributes)
    main = ir.BlockBuilder().finish(list(params.values()), call)
    inputs = [x.tensor for x in args if isinstance(x, ir.Constant)]
    return compile(ir.Module({"main": main}))(*inputs)
