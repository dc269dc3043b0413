"""Integer products equal exact arithmetic, and block formats equal ONNX Runtime's."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from small_models import TARGETS, compiled, model_of, run_op

ALL_TARGETS = (*TARGETS, "opencl")


def codes(random, dtype, shape, extremes=0.5):
    """`extremes` is the share of values at the ends of the range. The rest are near its middle."""
    limits = np.iinfo(dtype)
    small = random.integers(-30, 31, shape) + (limits.min + 128)
    ends = random.choice([limits.min, limits.max], shape)
    return np.where(random.random(shape) < extremes, ends, small).astype(dtype)


def convolved(x, w, pad, stride=1, groups=1):
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], axis=(2, 3))
    parts = zip(
        np.split(windows[:, :, ::stride, ::stride], groups, axis=1),
        np.split(w, groups),
        strict=True,
    )
    return np.concatenate([np.einsum("ncyxij,ocij->noyx", a, b) for a, b in parts], axis=1)


def by_onnxruntime(model, inputs):
    model.ir_version = 10
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)[0]


def contrib_model(op, inputs, constants, names, **attributes):
    node = helper.make_node(op, names, ["y"], domain="com.microsoft", **attributes)
    model = model_of([node], inputs, opset=21, constants=constants)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


# With few extremes the weights get an instruction that saturates, where a guard lets them.
@pytest.mark.parametrize("extremes", [0.003, 0.5])
@pytest.mark.parametrize("a_type", [np.uint8, np.int8])
@pytest.mark.parametrize("b_type", [np.uint8, np.int8])
@pytest.mark.parametrize("rows", [1, 19])
def test_matmul_integer_is_exact(extremes, a_type, b_type, rows):
    random = np.random.default_rng(0)
    a, a_zero = codes(random, a_type, (rows, 203), 0.9), codes(random, a_type, ())
    b, b_zero = codes(random, b_type, (203, 37), extremes), codes(random, b_type, 37)
    b[8:10, 3] = b[200:, 36] = np.iinfo(b_type).min
    expected = (a.astype(np.int64) - a_zero) @ (b.astype(np.int64) - b_zero)
    for target in ALL_TARGETS:
        for symbolic in [(), (0,)]:
            actual = run_op(
                target, "MatMulInteger", a, b, a_zero, b_zero, constant=(1, 3), symbolic=symbolic
            )
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("shape", "outputs", "window", "stride", "groups"),
    [
        ((1, 16, 12, 12), 16, 3, 1, 1),
        ((2, 18, 9, 15), 83, 3, 1, 1),
        ((1, 32, 23, 21), 24, 3, 1, 1),
        # Four times such a sum can pass 32 bits.
        ((1, 2048, 8, 8), 16, 3, 1, 1),
        ((1, 3, 17, 17), 20, 7, 2, 1),
        ((1, 24, 9, 9), 24, 5, 1, 24),
        ((1, 12, 9, 9), 18, 1, 1, 3),
    ],
)
@pytest.mark.parametrize("has_zeros", [False, True])
def test_conv_integer_is_exact(shape, outputs, window, stride, groups, has_zeros):
    random = np.random.default_rng(0)
    x = codes(random, np.uint8, shape)
    w = codes(random, np.int8, (outputs, shape[1] // groups, window, window))
    x[:, :, :4, :4], w[0], w[1] = 255, -128, 127
    x_zero = np.uint8(131 * has_zeros)
    w_zero = codes(random, np.int8, outputs) * np.int8(has_zeros)
    expected = convolved(
        x.astype(np.int64) - x_zero,
        w.astype(np.int64) - w_zero[:, None, None, None],
        window // 2,
        stride,
        groups,
    )
    attributes = {"pads": [window // 2] * 4, "strides": [stride] * 2, "group": groups}
    for target, symbolic in [("cpu", ()), ("cpu", (0,)), ("opencl", ())]:
        actual = run_op(
            target,
            "ConvInteger",
            *(x, w, x_zero, w_zero),
            constant=(1, 2, 3),
            symbolic=symbolic,
            **attributes,
        )
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("zero", ["none", "packed"])
@pytest.mark.parametrize(("rows", "depth", "block"), [(1, 96, 32), (29, 96, 32), (29, 75, 16)])
def test_matmul_n_bits(bits, zero, rows, depth, block):
    random = np.random.default_rng(0)
    columns, blocks = 21, -(-depth // block)
    inputs = {"a": random.normal(size=(rows, depth)).astype(np.float32)}
    constants = {
        "b": random.integers(0, 256, (columns, blocks, block * bits // 8), np.uint8),
        "scales": random.normal(size=(columns, blocks)).astype(np.float32) / 2**bits,
    }
    if zero == "packed":
        constants["zero"] = random.integers(0, 256, (columns, -(-blocks * bits // 8)), np.uint8)
    model = contrib_model(
        "MatMulNBits",
        inputs,
        constants,
        ["a", *constants],
        K=depth,
        N=columns,
        bits=bits,
        block_size=block,
    )
    expected = by_onnxruntime(model, inputs)
    for target in ALL_TARGETS:
        np.testing.assert_allclose(compiled(model, target).run(inputs)[0], expected, atol=2e-5)


@pytest.mark.parametrize("storage", ["bytes of 4", "bytes of 8", "int4", "uint4"])
@pytest.mark.parametrize("has_zero", [False, True])
def test_gather_block_quantized(storage, has_zero):
    random = np.random.default_rng(0)
    bits = 8 if storage.endswith("8") else 4
    inputs = {"rows": np.array([[4, 0], [-1, 2]])}
    constants = {"scales": random.normal(size=(5, 4)).astype(np.float32)}
    names = ["table", "rows", "scales", "zero"][: 3 + has_zero]
    model = contrib_model(
        "GatherBlockQuantized", inputs, constants, names, block_size=16, bits=bits
    )
    for name, width in [("table", 64), ("zero", 4)][: 1 + has_zero]:
        data = random.bytes(5 * width * bits // 8)
        dtype = {"int4": TensorProto.INT4, "uint4": TensorProto.UINT4}.get(storage)
        shape = (5, width) if dtype else (5, width * bits // 8)
        model.graph.initializer.append(
            TensorProto(name=name, data_type=dtype or TensorProto.UINT8, dims=shape, raw_data=data)
        )
    expected = by_onnxruntime(model, inputs)
    for target in ALL_TARGETS:
        np.testing.assert_allclose(compiled(model, target).run(inputs)[0], expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", [TensorProto.INT4, TensorProto.UINT4])
def test_four_bit_weights_in_blocks_with_an_odd_count(dtype):
    random = np.random.default_rng(0)
    inputs = {"a": random.normal(size=(15, 35)).astype(np.float32)}
    nodes = [
        helper.make_node("DequantizeLinear", ["b", "scales", "zero"], ["w"], axis=0, block_size=16),
        helper.make_node("MatMul", ["a", "w"], ["y"]),
    ]
    scales = random.normal(size=(3, 19)).astype(np.float32) / 16
    model = model_of(nodes, inputs, opset=21, constants={"scales": scales})
    for name, shape in [("b", (35, 19)), ("zero", (3, 19))]:
        data = random.bytes((shape[0] * shape[1] + 1) // 2)
        model.graph.initializer.append(
            TensorProto(name=name, data_type=dtype, dims=shape, raw_data=data)
        )
    expected = by_onnxruntime(model, inputs)
    for target in ALL_TARGETS:
        np.testing.assert_allclose(compiled(model, target).run(inputs)[0], expected, atol=2e-5)


@pytest.mark.parametrize("target", ALL_TARGETS)
def test_a_cast_to_f16_rounds_and_a_test_sees_an_overflow(target):
    inputs = {"x": np.array([300, 47], np.float16)}
    nodes = [
        helper.make_node("Mul", ["x", "x"], ["square"]),
        helper.make_node("IsInf", ["square"], ["overflows"]),
        helper.make_node("Cast", ["x"], ["wide"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["wide", "wide"], ["exact"]),
        helper.make_node("Cast", ["exact"], ["narrow"], to=TensorProto.FLOAT16),
        helper.make_node("Cast", ["narrow"], ["rounded"], to=TensorProto.FLOAT),
    ]
    model = model_of(nodes, inputs, ["overflows", "rounded"], opset=21)
    overflows, rounded = compiled(model, target).run(inputs)
    assert (overflows.tolist(), rounded.tolist()) == ([True, False], [np.inf, 2208])


@pytest.mark.parametrize("target", ALL_TARGETS)
@pytest.mark.parametrize("square", [("Mul", ["x", "x"]), ("Pow", ["x", "two"])])
def test_a_written_norm_in_f16_does_not_overflow_at_its_square(target, square):
    inputs = {"x": np.array([[300, -400, 0, 0]], np.float16)}
    nodes = [
        helper.make_node(*square, ["square"]),
        helper.make_node("ReduceMean", ["square"], ["mean"], axes=[-1]),
        helper.make_node("Sqrt", ["mean"], ["root"]),
        helper.make_node("Div", ["x", "root"], ["y"]),
    ]
    model = model_of(nodes, inputs, opset=13, constants={"two": np.float32(2)})
    actual = compiled(model, target).run(inputs)[0]
    np.testing.assert_array_equal(actual, np.array([[1.2, -1.6, 0, 0]], np.float16))
