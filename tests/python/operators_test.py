"""Python's operators on nodes, and attributes as Python's values."""

import operator
from typing import Any

import numpy as np
import pytest

import weft
from weft import ir

INDEX = ir.ScalarType("index")
J, N = ir.Var("j", INDEX), ir.Var("n", INDEX)
A = ir.Var("a", ir.TensorType("f32", [N]), "mut")
T, U = (ir.Var(name, ir.TensorType("f32", [4])) for name in "tu")

FORMULAS = [
    lambda a, b: -a + abs(b) * 2 - 1,
    lambda a, b: 3 - a * a + b % 3,
    lambda a, b: (a & b) + (a | 6) + (5 ^ b),
    lambda a, b: (a < b) & (b <= 2) | ~(a >= -1),
    lambda a, b: (a > 0) ^ (2 == b),  # noqa: SIM300
    lambda a, b: (a != 1) & (np.int32(0) < b),
]
LEFT, RIGHT = np.random.default_rng(0).integers(-4, 5, (2, 64), dtype=np.int32)


def run(function: ir.Function, *inputs: Any) -> Any:
    return weft.compile(ir.Module({"main": function}), target="interp")(*inputs)


@pytest.mark.parametrize("formula", FORMULAS)
def test_operators_on_tensors_agree_with_numpy(formula: Any) -> None:
    a, b = (ir.Var(name, ir.TensorType("i32", [64])) for name in "ab")
    result = run(ir.BlockBuilder().finish([a, b], formula(a, b)), LEFT, RIGHT)
    np.testing.assert_array_equal(result, formula(LEFT, RIGHT), strict=True)


@pytest.mark.parametrize("formula", [*FORMULAS, operator.eq, operator.ne])
def test_operators_on_elements_agree_with_numpy(formula: Any) -> None:
    a, b = (ir.Var(name, ir.TensorType("i32", [64])) for name in "ab")
    value, expected = formula(a[J], b[J]), formula(LEFT, RIGHT)
    out = ir.Var("out", ir.TensorType(value.type.dtype, [64]), "mut")
    kernel = ir.function("kernel", [a, b, out], ir.For(J, 0, 64, 1, ir.Store(out, [J], value)))
    result = run(kernel, LEFT, RIGHT, np.zeros_like(expected))
    np.testing.assert_array_equal(result, expected, strict=True)


def test_arrays_and_numbers_meet_a_tensor_on_either_side() -> None:
    weights = np.arange(4, dtype=np.float32)
    function = ir.BlockBuilder().finish([T], weights - np.float32(2) * T + T / (2 * T**2))
    assert run(function, [0.5, 1, 2, 4]).tolist() == [0, -0.5, -1.75, -4.875]


def test_subscripts_and_vectors() -> None:
    lanes = ir.Ramp(J, 1, 4)
    built = [A[J + 1], A[-1], T[-1], ir.Tuple([J, N])[-1], A[lanes] * 2, lanes < N, lanes == N]
    assert [str(each) for each in built] == [
        "a[j + 1]",
        "a[n - 1]",
        "t[3]",
        "(j, n).1",
        str(ir.Binary("mul", ir.Load(A, [lanes]), ir.Broadcast(2.0, 4))),
        str(ir.Compare("<", lanes, ir.Broadcast(N, 4))),
        str(ir.Compare("==", lanes, ir.Broadcast(N, 4))),
    ]


@pytest.mark.parametrize(
    "ask",
    [
        lambda: J < 3,
        lambda: J == 3,
        lambda: J != 3,
        lambda: 0 < J < N,
        lambda: (J < 3) & (J > 0),
        lambda: ~(J == N),
        lambda: max(J, N),
        lambda: T > U,
        lambda: T == 0,
        lambda: (T > 0)[1],
        lambda: A.type.dims == (4,),
    ],
)
def test_a_condition_has_no_truth(ask: Any) -> None:
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(ask())


def test_constants_compare_by_value() -> None:
    two = ir.IntConst("index", 2)
    asked = [two == 2, two != 2, 1 < two < 3, two > 2, ~(two > 2), (two > 2) & (J < 3)]
    assert [bool(each) for each in asked] == [True, False, True, False, True, False]
    assert T.type.dims == (4,)
    assert ir.FloatConst("f32", 0.1) == 0.1


def test_nodes_are_still_found_by_identity() -> None:
    nodes = [J, N, T, U, J + 1, J + 1, J < 3, J == N, INDEX, ir.Seq([]), ir.Var("x", INDEX), A[J]]
    for position, node in enumerate(nodes):
        assert [None, "j", *nodes].index(node) == position + 2
        assert {each: i for i, each in enumerate(nodes)}[node] == position
        assert sum(1 for each in nodes if each != node) == len(nodes) - 1
    assert (T == U) is False


def test_a_condition_is_an_ordinary_node_once_it_is_built_in() -> None:
    condition = J < 3
    load = ir.Load(A, [J], condition)
    assert load.predicate
    assert load.predicate == condition
    assert load.predicate in {condition}
    match condition:
        case ir.Compare("<", var, ir.IntConst(value=3)):
            assert var is J
        case other:
            pytest.fail(repr(other))
    flipped = ir.rewrite(load, ir.Compare, lambda each: each.rhs > each.lhs)
    assert str(flipped.predicate) == "3 > j"


def test_attributes_are_plain_values() -> None:
    x = ir.Var("x", ir.TensorType("f32", [2, 3]))
    given = {"axes": [1], "divides": True, "epsilon": 0.25}
    norm = ir.call("layer_norm", x, **given)
    assert dict(norm.attributes) == given
    assert norm.attributes["divides"] is True
    assert ("axes" in norm.attributes, norm.attributes.get("mode", 1)) == (True, 1)
    match norm:
        case ir.Call(attributes={"axes": [axis]}):
            assert axis == 1
        case other:
            pytest.fail(repr(other))
    precise = ir.call("leaky_relu", x, alpha=ir.FloatConst("f64", 0.1))
    for call in (norm, precise, ir.call("cast", x, to=ir.ScalarType("f16"))):
        assert ir.structural_equal(ir.call(call.callee, x, **call.attributes), call)
    assert precise.attribute("alpha") == 0.1
    assert ir.call("leaky_relu", x).attribute("alpha") == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: A[J, J], IndexError, "takes 1 subscripts, not 2"),
        (lambda: T[4], IndexError, "out of range"),
        (lambda: T[1:], TypeError, 'call "slice"'),
        (lambda: T[A[J]], TypeError, "is an index, not f32"),
        (lambda: J[0], TypeError, "has elements: index"),
        (lambda: list(A), TypeError, "not iterable"),
        (lambda: J < 0.5, TypeError, "integer"),
        (lambda: A[J] > J, TypeError, "f32 and index"),
        (lambda: 0 < J & J < N, TypeError, "neither true nor false"),
        (lambda: T // 2, TypeError, "no op divides"),
        (lambda: ~J, TypeError, "takes bools"),
        (lambda: (T == U) & (T > 0), TypeError, 'call "equal"'),
        (lambda: ir.call("where", T == U, T, U), weft.Error, "tensor"),
        (lambda: T + np.ones(4), weft.Error, "f64"),
        (lambda: ir.call("relu", T).attribute("alpha"), KeyError, "no attribute `alpha`"),
    ],
)
def test_refuses_to_build(build: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        build()


def test_two_constants_compare_by_value() -> None:
    one, same, other = (ir.IntConst("index", value) for value in (1, 1, 2))
    assert [bool(one == same), bool(one != same), bool(one == other)] == [True, False, False]
