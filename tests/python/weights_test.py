"""`weights=` rounds each weight to the nearest value of its format, and nothing else."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import weft

# The most that a weight moves, as a share of the largest in its column.
STEPS = {"f16": 2**-11, "bf16": 2**-8, "int8": 0.5 / 127, "int4": 1 / 8}


def product(weights, transposed=False):
    """On the identity, this model gives its weights back."""
    node = helper.make_node("Gemm", ["x", "w"], ["y"], transB=transposed)
    graph = helper.make_graph(
        [node],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", len(weights)])],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(weights.T if transposed else weights, "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def columns_of_many_sizes():
    weights = np.random.default_rng(0).normal(size=(70, 40)) * np.logspace(-2, 2, 40)
    weights[:, 5] = 0
    return weights.astype(np.float32)


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("transposed", [False, True])
def test_each_target_has_the_same_rounded_weights(name, transposed):
    weights = columns_of_many_sizes()
    identity = np.eye(70, dtype=np.float32)
    first, *others = (
        weft.compile(product(weights, transposed), weights=name, target=target)(identity)
        for target in ["interp", "cpu", "opencl"]
    )
    for other in others:
        np.testing.assert_array_equal(other, first)
    moved = np.abs(first - weights).max(axis=0)
    limit = np.abs(weights).max(axis=0) * STEPS[name]
    assert (moved <= limit * 1.001).all()
    assert moved.sum() > limit.sum() / 8


def test_the_cache_keeps_the_formats_apart(tmp_path):
    weights = columns_of_many_sizes()
    path = tmp_path / "product.onnx"
    path.write_bytes(product(weights).SerializeToString())
    identity = np.eye(70, dtype=np.float32)
    assert not np.array_equal(weft.compile(path, weights="int4")(identity), weights)
    np.testing.assert_array_equal(weft.compile(path)(identity), weights)


@pytest.mark.parametrize(("name", "value"), [("f16", 1e6), ("int8", np.inf), ("int4", np.nan)])
def test_a_weight_that_the_format_cannot_hold_stays_as_it_is(name, value):
    weights = columns_of_many_sizes()
    weights[3, 3] = value
    x = np.ones((2, 70), np.float32)
    np.testing.assert_array_equal(
        weft.compile(product(weights), weights=name)(x), weft.compile(product(weights))(x)
    )


def test_weights_that_would_underflow_stay_as_they_are():
    weights = columns_of_many_sizes() * np.float32(1e-12)
    model = weft.compile(product(weights), weights="f16")
    np.testing.assert_array_equal(model(np.eye(70, dtype=np.float32)), weights)


def test_an_unknown_format_is_refused():
    with pytest.raises(ValueError, match="choose f16, bf16, int8 or int4"):
        weft.compile(product(columns_of_many_sizes()), weights="int3")
