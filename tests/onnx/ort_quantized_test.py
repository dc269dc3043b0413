"""ONNX Runtime's ops on quantised tensors, beside ONNX Runtime.

A result in bytes may be a step off where it rounds a tie. Weights stay small, since ONNX Runtime's
products saturate on some processors.
"""

import numpy as np
import pytest
from peer import check, floats, integers

MS = "com.microsoft."
BYTES = pytest.mark.parametrize("dtype", [np.uint8, np.int8])


def coded(dtype, *shape, scale=0.05):
    """Codes, their scale and their zero point."""
    least = np.iinfo(dtype).min
    return integers(least, least + 256, *shape, dtype=dtype), np.float32(scale), dtype(least + 117)


def weights(dtype, *shape, scales=()):
    codes = integers(0, 60, *shape, dtype=dtype)
    return codes, np.abs(floats(*scales)) / 50 + 0.01, integers(25, 35, *scales, dtype=dtype)


def result(dtype, scale):
    return np.float32(scale), dtype(np.iinfo(dtype).min + 99)


@BYTES
@pytest.mark.parametrize("op", ["QLinearAdd", "QLinearMul"])
def test_binary(dtype, op):
    a, b = coded(dtype, 2, 3, 40), coded(dtype, 3, 1, scale=0.021)
    check(MS + op, *a, *b, *result(dtype, 0.07), atol=1)
    check(MS + op, *a[:2], dtype(0), *b[:2], dtype(0), np.float32(0.3), atol=1)


@BYTES
def test_unary(dtype):
    x = coded(dtype, 2, 3, 40)
    check(MS + "QLinearSigmoid", *x, *result(dtype, 1 / 150), atol=1)
    check(MS + "QLinearLeakyRelu", *x, *result(dtype, 0.04), alpha=0.2, atol=1)
    for opset, axis in [(13, -1), (13, 1), (11, 1)]:
        y = np.float32(1 / 256), dtype(np.iinfo(dtype).min)
        check(MS + "QLinearSoftmax", *x, *y, opset=opset, axis=axis, constant=[1], atol=1)


@BYTES
@pytest.mark.parametrize("last", [0, 1])
def test_pools(dtype, last):
    args = *coded(dtype, 2, 5, 6, 7), *result(dtype, 0.03)
    check(MS + "QLinearGlobalAveragePool", *args, channels_last=last, atol=1)
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 1, 1]}
    for counts in (0, 1):
        options = {"channels_last": last, "count_include_pad": counts}
        check(MS + "QLinearAveragePool", *args, **window, **options, atol=1)
        overhanging = {"kernel_shape": [3, 3], "strides": [2, 3], "ceil_mode": 1}
        check(MS + "QLinearAveragePool", *args, **overhanging, **options, atol=1)
    check(MS + "NhwcMaxPool", args[0], **window, ceil_mode=last)


@BYTES
def test_concat_and_where(dtype):
    a, b, y = coded(dtype, 2, 30), coded(dtype, 2, 30, scale=0.031), result(dtype, 0.05)
    check(MS + "QLinearConcat", *y, *a, *b, axis=-1, atol=1)
    check(MS + "QLinearWhere", floats(2, 1) > 0, *a, *b, *y, atol=1)


@BYTES
@pytest.mark.parametrize("last", [0, 1])
def test_conv(dtype, last):
    w = integers(-30, 30, 6, 4, 3, 3, dtype=np.int8), np.abs(floats(6)) / 50, np.int8(0)
    args = *coded(dtype, 2, 4, 5, 4), *w, *result(dtype, 0.2), integers(-99, 99, 6, dtype=np.int32)
    check(MS + "QLinearConv", *args, channels_last=last, pads=[1] * 4, constant=range(1, 9), atol=1)


@BYTES
@pytest.mark.parametrize("scales", [(), (5,)])
def test_products(dtype, scales):
    a, b = coded(np.uint8, 3, 8), weights(dtype, 8, 5, scales=scales)
    bias = integers(-999, 999, 5, dtype=np.int32)
    check(MS + "QGemm", *a, *b, alpha=0.5)
    flipped = a[0].T.copy(), *a[1:], b[0].T.copy(), *b[1:]
    check(MS + "QGemm", *flipped, bias, *result(np.uint8, 0.1), transA=1, transB=1, atol=1)
    check(MS + "MatMulIntegerToFloat", a[0], b[0], a[1], b[1], a[2], b[2], floats(5))
    check(MS + "MatMulIntegerToFloat", a[0], b[0], a[1], b[1])
    check(MS + "DynamicQuantizeMatMul", floats(2, 3, 8), *b, floats(5), constant=[1, 2, 3])
    check(MS + "DynamicQuantizeMatMul", floats(3, 8), *b[:2])


def test_sixteen_bits():
    a, b = (integers(-999, 999, *shape, dtype=np.int16) for shape in [(3, 4), (4, 2)])
    check(MS + "MatMulInteger16", a, b)
    check(MS + "QuantizeLinear", floats(3, 4), np.float32(0.001), np.uint16(30000))
    check(MS + "DequantizeLinear", a, np.abs(floats(3)), np.int16([1, 2, 3]), axis=0)


@BYTES
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("per_column", [False, True])
def test_dynamic_lstm(dtype, direction, per_column):
    count = 2 if direction == "bidirectional" else 1
    scales = (count, 16) if per_column else (count,)
    w, r = (weights(dtype, count, depth, 16, scales=scales) for depth in (5, 4))
    zero = np.full(scales, 30 if dtype == np.uint8 else 0, dtype)
    check(
        MS + "DynamicQuantizeLSTM",
        *(floats(3, 1, 5), w[0], r[0], floats(count, 32), None, floats(count, 1, 4), None, None),
        *(w[1], zero, r[1], zero),
        direction=direction,
        hidden_size=4,
        outputs=3,
        constant=[1, 2, 3, 8, 9, 10, 11],
        atol=1e-4,
    )


@pytest.mark.parametrize("kind", [0, 1])
@pytest.mark.parametrize(("depth", "columns", "rows"), [(64, 48, 1), (64, 48, 30), (21, 5, 3)])
def test_bnb4(kind, depth, columns, rows):
    count = depth * columns
    packed = integers(0, 256, (count + 1) // 2, dtype=np.uint8)
    sizes = {"K": depth, "N": columns, "block_size": 16, "quant_type": kind}
    args = floats(rows, depth), packed, np.abs(floats(-(-count // 16)))
    check(MS + "MatMulBnb4", *args, **sizes, constant=[1, 2])


def test_quantized_embedding():
    tables = [coded(np.uint8, *shape) for shape in [(9, 8), (7, 8), (2, 8), (8,), (8,)]]
    codes, scales, zeros = zip(*tables, strict=True)
    ids, segments = (integers(0, high, 2, 5, dtype=np.int32) for high in (9, 2))
    mask = np.int32([[1, 1, 1, 0, 0], [1] * 5])
    check(MS + "QEmbedLayerNormalization", ids, segments, *codes, mask, *scales, *zeros, outputs=2)


@pytest.mark.parametrize(("bits", "depth", "zeros"), [(4, 64, False), (4, 70, True), (8, 96, True)])
def test_n_bits_with_activations_as_bytes(bits, depth, zeros):
    blocks = -(-depth // 32)
    # On these, ONNX Runtime's products do not saturate, and no activation is near a tie.
    a = integers(-126, 127, 2, 3, depth, dtype=np.float32)
    a[..., ::32] = 127
    a = np.float32(a + 0.25 * (a < 127)) / 100
    codes = integers(0, 256, 19, blocks, 4 * bits, dtype=np.uint8)
    zero = [integers(0, 256, 19, -(-blocks * bits // 8), dtype=np.uint8)] * zeros
    inputs = [a, codes // (4 if bits == 8 else 1), floats(19, blocks) / 2**bits, *zero]
    attributes = {"K": depth, "N": 19, "bits": bits, "block_size": 32, "accuracy_level": 4}
    check(MS + "MatMulNBits", *inputs, constant=range(1, len(inputs)), atol=1e-4, **attributes)
