"""Recipes for the ops that work element by element, and for reductions."""

import numpy as np
from onnx import helper

from tests.differential.data import Array
from tests.differential.graph import (
    ANY_DTYPE,
    FLOATS,
    NUMBERS,
    SOME_RANK,
    Graph,
    Tensor,
    has_no_nan,
    is_finite,
    is_moderate,
)

_INTEGERS = ("i4", "i8", "i1", "u1")


def _nonzero(value: Array) -> bool:
    return bool(value.all())


def function(g: Graph) -> None:
    op = g.one_of(
        *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Erf", "Exp"),
        *(
            "Floor",
            "IsNaN",
            "IsInf",
            "Log",
            "Reciprocal",
            "Round",
            "Sin",
            "Sinh",
            "Sqrt",
            "Tan",
            "Tanh",
        ),
    )
    g.add(op, g.operand(), detect_negative=g.flag(), detect_positive=g.flag())


def sign(g: Graph) -> None:
    g.add(g.one_of("Abs", "Neg", "Sign"), g.operand(dtypes=NUMBERS, test=has_no_nan))


def activation(g: Graph) -> None:
    op = g.one_of(
        *("Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Relu", "Relu"),
        *("Selu", "Shrink", "Sigmoid", "Softplus", "Softsign", "Swish", "ThresholdedRelu"),
    )
    numbers = {
        key: g.one_of(None, 0.25, 1.5) for key in ("alpha", "beta", "gamma", "bias", "lambd")
    }
    # At an infinity, Weft gives the limit of these, where their formulas give NaN.
    has_limit = op in ("Gelu", "HardSwish", "Mish", "Softsign", "Swish")
    g.add(
        op,
        g.operand(test=is_finite if has_limit else has_no_nan),
        approximate=g.maybe("tanh"),
        **numbers,
    )


def clip(g: Graph) -> None:
    x = g.operand(dtypes=NUMBERS, test=has_no_nan)
    low, high = (
        g.maybe(np.array(g.integer(0, 3) - shift, x.dtype)) for shift in (2 * (x.dtype != "u1"), 0)
    )
    g.add("Clip", x, min=low, max=high)


def arithmetic(g: Graph) -> None:
    op, a = g.one_of("Add", "Add", "Sub", "Mul", "Mul", "Div", "PRelu"), g.operand(dtypes=NUMBERS)
    shape = g.stretchable(a.shape)
    if op == "Div" and a.dtype.kind != "f":
        g.add(op, a, g.shaped(shape, a.dtype, _nonzero))
    else:
        b = g.shaped(shape, a.dtype)
        g.add(op, *((a, b) if op == "PRelu" or g.chance() else (b, a)))


def remainder(g: Graph) -> None:
    a = g.operand(dtypes=NUMBERS, test=is_moderate)
    divisor = g.random.choice(
        [2, 3, 7] if a.dtype == "u1" else [-3, -2, 2, 5], g.stretchable(a.shape)
    )
    g.add(
        "Mod", a, g.given(np.asarray(divisor, a.dtype)), fmod=1 if a.dtype.kind == "f" else g.flag()
    )


def power(g: Graph) -> None:
    x = g.operand()
    exponent = g.constant(
        g.one_of(-2, -1, -0.5, 0, 0.5, 1, 2, 3, 1.5), g.one_of(x.dtype, x.dtype, "i8")
    )
    g.add("Pow", x, exponent if g.chance(0.7) else g.shaped(g.stretchable(x.shape), x.dtype))


def variadic(g: Graph) -> None:
    x = g.operand(dtypes=NUMBERS, test=has_no_nan)
    others = [g.shaped(g.stretchable(x.shape), x.dtype, has_no_nan) for _ in range(g.integer(0, 2))]
    g.add(g.one_of("Max", "Min", "Mean", "Sum"), x, *others)


def comparison(g: Graph) -> None:
    a = g.operand(dtypes=NUMBERS)
    op = g.one_of("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
    g.add(
        op, a, g.constant(0, a.dtype) if g.chance() else g.shaped(g.stretchable(a.shape), a.dtype)
    )


def logic(g: Graph) -> None:
    prefix, dtypes = g.one_of(("", ("?",)), ("Bitwise", _INTEGERS))
    a, op = g.operand(dtypes=dtypes), g.one_of("And", "Or", "Xor", "Not")
    g.add(prefix + op, a, None if op == "Not" else g.shaped(g.stretchable(a.shape), a.dtype))


def where(g: Graph) -> None:
    a = g.operand(dtypes=NUMBERS)
    condition, b = (g.shaped(g.stretchable(a.shape), dtype) for dtype in ("?", a.dtype))
    g.add("Where", condition, *g.one_of((a, b), (b, a)))


def cast(g: Graph) -> None:
    to = np.dtype(g.one_of("f4", "f4", "f8", "i4", "i8", "i1", "?"))
    # A float that an integer type cannot hold has no defined value there.
    x = (
        g.operand(dtypes=ANY_DTYPE, test=is_moderate)
        if to.kind == "i"
        else g.operand(dtypes=ANY_DTYPE)
    )
    g.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(to))


def quantize(g: Graph) -> None:
    x = g.operand(SOME_RANK, ("f4",), is_moderate, may_be_empty=False)
    axis = g.axis(x.rank)
    shape = [x.shape[axis]] if g.opset >= 13 and g.chance() else []
    scale = g.constant(2.0 ** g.random.integers(-4, 2, shape), "f4")
    zero = g.maybe(g.shaped(shape, g.one_of("i1", "u1")))
    (quantized,) = g.add("QuantizeLinear", x, scale, zero, axis=axis)
    g.add("DequantizeLinear", quantized, scale, zero, axis=axis)


def reduction(g: Graph) -> None:
    name = g.one_of("L1", "L2", "LogSum", "LogSumExp", "Mean", "Prod", "Sum", "Sum", "SumSquare")
    dtypes = (*FLOATS, "i4", "i8") if name in ("L1", "Sum") else FLOATS
    # A long product overflows in some orders only.
    x = g.operand(
        SOME_RANK,
        dtypes,
        lambda v: name != "Prod" or (v.size < 16 and is_moderate(v)),
    )
    _reduce(g, name, x)


def extreme(g: Graph) -> None:
    _reduce(g, g.one_of("Max", "Min"), g.operand(SOME_RANK, NUMBERS, has_no_nan, g.opset >= 18))


def _reduce(g: Graph, name: str, x: Tensor) -> None:
    axes = g.axes(x.rank) if g.chance(0.8) else None
    g.add("Reduce" + name, x, axes=axes, keepdims=g.flag(), noop_with_empty_axes=g.flag())


def arg_extreme(g: Graph) -> None:
    x = g.operand(SOME_RANK, NUMBERS, has_no_nan, may_be_empty=False)
    op = g.one_of("ArgMax", "ArgMin")
    g.add(op, x, axis=g.maybe(g.axis(x.rank)), keepdims=g.flag(), select_last_index=g.flag())


def running_total(g: Graph) -> None:
    x = g.operand(SOME_RANK, (*FLOATS, "i4", "i8"))
    g.add("CumSum", x, g.constant(g.axis(x.rank), "i8"), exclusive=g.flag(), reverse=g.flag())


def softmax(g: Graph) -> None:
    op = g.one_of("Softmax", "Softmax", "LogSoftmax", "Hardmax")
    x = g.operand(SOME_RANK[1:], test=is_finite if op == "Hardmax" else lambda _: True)
    g.add(op, x, axis=g.maybe(g.axis(x.rank)))


def top_k(g: Graph) -> None:
    x = g.operand(SOME_RANK, (*FLOATS, "i4", "i8"), has_no_nan, may_be_empty=False)
    axis = g.axis(x.rank)
    k = g.integer(1, x.shape[axis])
    g.add("TopK", x, outputs=2, k=k, K=[k], axis=axis, largest=g.flag())


RECIPES = (
    *(function, sign, activation, activation, clip, arithmetic, arithmetic, arithmetic, remainder),
    *(power, variadic, comparison, logic, where, cast, quantize),
    *(reduction, reduction, extreme, arg_extreme, running_total, softmax, top_k),
)
