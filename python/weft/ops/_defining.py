"""The four ways to define an op, and binding it to an ONNX name."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Callable, Sequence
from typing import Any, overload

from weft import _native, ir
from weft._errors import Error, remember
from weft.ops import _values
from weft.ops._elements import Elements, Operand, as_scalar
from weft.ops._externals import register_external
from weft.ops._language import Array, Op, Shaped, tracing
from weft.ops._signatures import Description, parameters_of
from weft.ops._values import Dim

_Function = Callable[..., Any]
_ResultRule = Callable[..., tuple[ir.DType, Sequence[Dim]]]


def _define(
    function: _Function,
    form: str,
    run: Callable[[list[ir.Expr], dict[str, object]], list[ir.Node]],
    external: str = "",
) -> Op:
    """`run` takes a call's operands and attributes, and gives the nodes that `form` needs."""
    operands, attributes = parameters_of(function)

    def trace(args: list[ir.Expr], given: dict[str, ir.Expr | None]) -> list[ir.Node] | str:
        values = {
            each.name: _values.from_attribute(given[each.name], each.python_type)
            for each in attributes
        }
        # A pass may try a call and go on without it, so an exception is only a refusal here.
        try:
            with tracing():
                return run(args, values)
        except Error as error:
            return remember(error, str(error))
        except Exception as error:
            return remember(error)

    name = function.__name__
    summary = (inspect.getdoc(function) or "An op of the user's.").partition("\n")[0]
    _native.define_op(Description(name, summary, operands, attributes, form, trace, external))
    op = Op(name)
    op.__doc__ = function.__doc__
    return op


def formula(function: _Function, /) -> Op:
    """Decorates a function from `Array`s to an `Array`, making it the op of its name.

    Positional parameters are operands, and those after `*` are attributes. This and the other
    decorators replace an op that was defined before under that name.
    """

    def run(args: list[ir.Expr], attributes: dict[str, object]) -> list[ir.Node]:
        result = function(*map(Array, args), **attributes)
        if not isinstance(result, Array):
            raise TypeError(f"a formula must return one Array, not {type(result).__name__}")
        return [result.expr]

    return _define(function, "formula", run)


def elementwise(function: _Function, /) -> Op:
    """Decorates a function from scalars to a scalar, making an op whose operands broadcast."""

    def run(args: list[ir.Expr], attributes: dict[str, object]) -> list[ir.Node]:
        return [as_scalar(function(*args, **attributes), "the result")]

    return _define(function, "elementwise", run)


@overload
def element(function: _Function, /) -> Op: ...
@overload
def element(*, injective: bool) -> Callable[[_Function], Op]: ...
def element(
    function: _Function | None = None, /, *, injective: bool = False
) -> Op | Callable[[_Function], Op]:
    """Decorates a function from `Operand`s to the result of `compute`, making it an op.

    With `injective`, the ops before it are computed anew for each read, and are not stored.
    """

    def decorate(function: _Function) -> Op:
        def run(args: list[ir.Expr], attributes: dict[str, object]) -> list[ir.Node]:
            result = function(*map(Operand, args), **attributes)
            if not isinstance(result, Elements):
                raise TypeError(f"it must return `ops.compute(...)`, not {type(result).__name__}")
            return [ir.Shape(result.shape), result.value, *result.indices]

        return _define(function, "injective" if injective else "element", run)

    return decorate if function is None else decorate(function)


def kernel(text: str, /) -> Op:
    """Makes an op of the one kernel in `text`, under that kernel's name.

    Its buffers are the operands, but for its last parameter, the result, which is `mut` and starts
    as zeros. Its scalars are the attributes, and `with(name = value)` gives their defaults.
    """
    return Op(_native.define_kernel_op(text))


def _like_first(first: Shaped, /, *_: object, **__: object) -> tuple[ir.DType, Sequence[Dim]]:
    return first.dtype, first.shape


def _filling(function: _Function, names: Sequence[str]) -> _Function:
    """`function`, as one that takes the operands, the attributes and the result to fill."""

    def fill(*args: Any) -> None:
        count = len(args) - len(names) - 1
        values = dict(zip(names, args[count:-1], strict=True))
        result, out = _native.as_array(function(*args[:count], **values), "result"), args[-1]
        if (result.dtype, result.shape) != (out.dtype, out.shape):
            raise TypeError(
                f"{function.__name__} must return {out.dtype} of shape {out.shape}, "
                f"but returned {result.dtype} of shape {result.shape}"
            )
        out[...] = result

    return fill


@overload
def external(function: _Function, /) -> Op: ...
@overload
def external(*, result: _ResultRule) -> Callable[[_Function], Op]: ...
def external(
    function: _Function | None = None, /, *, result: _ResultRule = _like_first
) -> Op | Callable[[_Function], Op]:
    """Decorates a function from NumPy arrays to an array, making an op that calls it at run time.

    `result` takes the same arguments, as tensors with no data, and gives the result's dtype and
    shape. By default they are those of the first operand.
    """

    def run(args: list[ir.Expr], attributes: dict[str, object]) -> list[ir.Node]:
        dtype, shape = result(*map(Shaped, args), **attributes)
        return [ir.TensorType(dtype, _values.indices(shape))]

    def decorate(function: _Function) -> Op:
        # Each definition has a name of its own, so that a compiled model keeps its function,
        # and one that is pickled finds no other in another process.
        name = f"{function.__name__}#{uuid.uuid4().hex}"
        attributes = [each.name for each in parameters_of(function)[1]]
        register_external(name, _filling(function, attributes), writes=[-1])
        return _define(function, "external", run, name)

    return decorate if function is None else decorate(function)


def bind_onnx(domain: str, op_type: str, *ops: Op | str) -> None:
    """From now on, imports each ONNX node of that domain and type as a call of an op.

    A node with several outputs needs an op for each. An op gets the node's inputs, and the node's
    attributes of the same names as its own. The binding follows an op that is defined again.
    """
    if not all(isinstance(op, Op | str) for op in ops):
        raise TypeError("expected an op or its name; decorate the function with `ops.formula`")
    _native.bind_onnx(domain, op_type, [op if isinstance(op, str) else op.name for op in ops])
