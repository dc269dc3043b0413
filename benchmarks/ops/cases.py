"""A call of each op at a size that real models have. Negative extents are the symbolic ones."""

import dataclasses
from typing import Any

import numpy as np

from benchmarks.ops.case import Array, Case, Given, Operand

CASES: list[Case] = []


def add(names: str, *operands: Any, outputs: int = 1, opset: int = 21, **attributes: Any) -> None:
    """`names` has commas between its cases."""
    for name in names.split(","):
        CASES.append(Case(name.strip(), operands, attributes, outputs, opset))


def real(*shape: int, low: float = -3, high: float = 3) -> Operand:
    return Operand(shape, low, high)


def whole(high: int, *shape: int, dtype: type = np.int64) -> Operand:
    return Operand(shape, 0, high, dtype)


def weight(*shape: int, low: float = -0.1, dtype: type = np.float32) -> Operand:
    return Operand(shape, low, 0.1 if dtype is np.float32 else 60, dtype, is_weight=True)


def ints(*values: Any) -> Array:
    return np.array(values, np.int64)


def floats(*values: float) -> Array:
    return np.array(values, np.float32)


def scalar(value: float, dtype: type = np.float32) -> Array:
    return np.array(value, dtype)


TOKENS = real(-2, -128, 768)
POSITIVE = dataclasses.replace(TOKENS, low=0.1)
UNIT = dataclasses.replace(TOKENS, low=-0.9, high=0.9)
FLAGS = whole(2, *TOKENS.shape, dtype=np.bool_)
WORDS = whole(1000, *TOKENS.shape, dtype=np.int32)
BYTES = whole(256, *TOKENS.shape, dtype=np.uint8)
IMAGE = real(-1, 64, -56, -56)
SCORES = real(-1, 12, -197, -197)
LOGITS = real(-16, 32000)
CHANNELS = weight(64, low=0.01)
SCALE, ZERO, SIGNED_ZERO = scalar(0.05), scalar(128, np.uint8), scalar(0, np.int8)

# Elementwise ops.
add("Abs, Asinh, Atan, Ceil, Cos, Cosh, Erf, Exp, Floor, IsInf, IsNaN, Neg, Round, Sign", TOKENS)
add("Sin, Sinh, Tan, Identity, Dropout", TOKENS)
add("Celu, Elu, Gelu, HardSigmoid, HardSwish, LeakyRelu, Mish, Relu, Selu, Shrink", TOKENS)
add("Sigmoid, Softplus, Softsign, Tanh, ThresholdedRelu", TOKENS)
add("Gelu by tanh", TOKENS, approximate="tanh")
add("Swish", TOKENS, opset=24)
add("Log, Reciprocal, Sqrt", POSITIVE)
add("Acos, Asin, Atanh", UNIT)
add("Acosh", dataclasses.replace(TOKENS, low=1))
add("Add, Sub, Mul, Div, Max, Min, Mean, Sum", TOKENS, POSITIVE)
add("Equal, Greater, GreaterOrEqual, Less, LessOrEqual", TOKENS, TOKENS)
add("Add a bias, PRelu", TOKENS, weight(768))
add("Mul by channel", IMAGE, real(-1, 64, 1, 1))
add("Mod", TOKENS, POSITIVE, fmod=1)
add("Mod of integers, Div of integers", WORDS, scalar(7, np.int32))
add("Pow", POSITIVE, TOKENS)
add("Pow of 2", TOKENS, scalar(2))
add("Pow of 3", TOKENS, scalar(3))
add("Pow of 0.3", POSITIVE, scalar(0.3))
add("Clip", TOKENS, scalar(0), scalar(1))
add("And, Or, Xor", FLAGS, FLAGS)
add("Not", FLAGS)
add("BitwiseAnd, BitwiseOr, BitwiseXor", WORDS, WORDS)
add("BitwiseNot", WORDS)
add("BitShift", BYTES, whole(8, *TOKENS.shape, dtype=np.uint8), direction="RIGHT")
add("Where", FLAGS, TOKENS, TOKENS)
add("Cast to f16", TOKENS, to=10)
add("Cast to i64", TOKENS, to=7)
add("CastLike", BYTES, scalar(0))

# Reductions and norms.
for _op in ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Sum", "SumSquare"):
    add(f"Reduce{_op}", POSITIVE, ints(-1))
add("ReduceProd", real(-2, -128, 768, low=0.9, high=1.1), ints(-1))
add("ReduceSum down, ReduceMax down", TOKENS, ints(1))
add("ReduceMean of images", IMAGE, ints(2, 3))
add("ReduceSum of all, ReduceMax of all", POSITIVE)
add("ArgMax, ArgMin", LOGITS, axis=-1)
add("ArgMax of channels", IMAGE, axis=1)
add("CumSum", POSITIVE, scalar(-1, np.int64))
add("CumSum down", POSITIVE, scalar(1, np.int64))
add("CumSum of one row", real(-200000, low=0), scalar(0, np.int64))
add("CumSum of integers", whole(2, -32, -512), scalar(1, np.int64))
add("Softmax, LogSoftmax, Hardmax", SCORES)
add("Softmax of logits", LOGITS)
add("Softmax of channels", IMAGE, axis=1)
add("Softmax of pairs", real(-1, -20000, 2))
add("LayerNormalization", TOKENS, weight(768), weight(768))
add("RMSNormalization", TOKENS, weight(768), opset=23)
add("BatchNormalization", IMAGE, *[CHANNELS] * 4)
add("InstanceNormalization", IMAGE, CHANNELS, CHANNELS)
add("GroupNormalization", IMAGE, CHANNELS, CHANNELS, num_groups=8)
add("MeanVarianceNormalization", IMAGE)
add("LpNormalization", TOKENS)
add("LRN", IMAGE, size=5)
add("SoftmaxCrossEntropyLoss, NegativeLogLikelihoodLoss", LOGITS, whole(32000, -16))

# Products, convolutions and pools.
add("MatMul", TOKENS, weight(768, 768))
add("MatMul of inputs", real(-12, -197, 64), real(-12, 64, -197))
add("Gemm", real(-1, 2048), weight(1000, 2048), weight(1000), transB=1)
add("Einsum", real(-12, -128, 64), real(-12, -128, 64), equation="hqd,hkd->hqk")
add("Det", real(-1000, 4, 4))
add("Attention", *[real(-1, 12, -256, 64)] * 3, opset=23)
add("RotaryEmbedding", real(-1, 12, -256, 64), *[real(-1, -256, 32)] * 2, opset=23)
add("Conv", IMAGE, weight(64, 64, 3, 3), CHANNELS, pads=[1] * 4)
add("Conv 1x1", IMAGE, weight(128, 64, 1, 1))
add("Conv strided", IMAGE, weight(128, 64, 3, 3), pads=[1] * 4, strides=[2, 2])
add("Conv depthwise", IMAGE, weight(64, 1, 3, 3), pads=[1] * 4, group=64)
add("Conv grouped", real(-1, 128, -56, -56), weight(128, 4, 3, 3), pads=[1] * 4, group=32)
add("Conv 1-D", real(-1, 128, -2000), weight(128, 128, 5), pads=[4, 4], dilations=[2])
add("Conv 3-D", real(-1, 16, -16, -28, -28), weight(32, 16, 3, 3, 3), pads=[1] * 6)
add("ConvTranspose", IMAGE, weight(64, 32, 2, 2), strides=[2, 2])
add("ConvTranspose 4x4", IMAGE, weight(64, 32, 4, 4), strides=[2, 2], pads=[1] * 4)
add("ConvTranspose 1-D", real(-1, 256, -200), weight(256, 128, 16), strides=[8], pads=[4, 4])
add("DeformConv", real(-1, 32, -28, -28), weight(32, 32, 3, 3), real(-1, 18, -26, -26))
add("Col2Im", real(-1, 288, -2916), ints(56, 56), ints(3, 3))
add("MaxPool, AveragePool, LpPool", IMAGE, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
add("MaxPool 2x2, AveragePool 2x2", IMAGE, kernel_shape=[2, 2], strides=[2, 2])
add("MaxPool 5x5, AveragePool 5x5", IMAGE, kernel_shape=[5, 5], pads=[2] * 4)
add("MaxPool with indices", IMAGE, kernel_shape=[2, 2], strides=[2, 2], outputs=2)
add("GlobalAveragePool, GlobalMaxPool, GlobalLpPool", IMAGE)
add("GlobalAveragePool 7x7", real(-1, 2048, -7, -7))
_CORNERS = Given(np.arange(64 * 56 * 56).reshape(1, 64, 56, 56) * 4)
add("MaxUnpool", IMAGE, _CORNERS, kernel_shape=[2, 2], strides=[2, 2])
for _op, _gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
    add(_op, real(-100, -1, 256), *[weight(1, _gates * 256, 256)] * 2, hidden_size=256)

# Resampling and signals.
for _mode in ("nearest", "linear", "cubic"):
    add(f"Resize {_mode}", IMAGE, None, floats(1, 1, 2, 2), mode=_mode)
add("Resize down", real(1, 3, -720, -1280), None, None, ints(1, 3, 224, 224), mode="linear")
add("Upsample", IMAGE, floats(1, 1, 2, 2), opset=9)
add("GridSample", IMAGE, real(-1, -56, -56, 2, low=-1, high=1))
add("GridSample of a photograph", real(-1, 3, -256, -256), real(-1, -256, -256, 2, low=-1, high=1))
add("AffineGrid", real(1, 2, 3), ints(1, 3, 256, 256))
_REGIONS = Given(np.tile(floats(4, 4, 40, 40), (100, 1)))
add("RoiAlign", IMAGE, _REGIONS, whole(1, 100), output_height=7, output_width=7, sampling_ratio=2)
add("DFT", real(-64, 1024, 1))
add("DFT of 400", real(-64, 400, 1), onesided=1)
add("STFT", real(-1, -48000, 1), scalar(128, np.int64), weight(512), scalar(512, np.int64))
add("HannWindow, HammingWindow, BlackmanWindow", Given(scalar(1024, np.int64)))
_MEL = (Given(scalar(80, np.int64)), scalar(400, np.int64), scalar(16000, np.int64))
add("MelWeightMatrix", *_MEL, scalar(0), scalar(8000))

# Layout.
add("Transpose", real(-1000, -1001))
add("Transpose of heads", real(-2, -128, 12, 64), perm=[0, 2, 1, 3])
add("Transpose of channels", IMAGE, perm=[0, 2, 3, 1])
add("Transpose of colours", real(-1, -480, -640, 3), perm=[0, 3, 1, 2])
add("Reshape", TOKENS, ints(0, 0, 12, 64))
add("Flatten, Shape, Size", IMAGE)
add("Squeeze", real(-256, 1, 768), ints(1))
add("Unsqueeze", TOKENS, ints(1))
add("Expand", real(-2, 1, 768), ints(1, 128, 1))
add("Tile", real(-128, 64), ints(4, 6))
add("Concat", IMAGE, IMAGE, axis=1)
add("Concat of coordinates", *[real(-20000, 2)] * 2, axis=1)
add("Split", TOKENS, axis=-1, num_outputs=3, outputs=3)
add("Slice", TOKENS, ints(0), ints(384), ints(2))
add("Slice strided", IMAGE, ints(0, 0), ints(99, 99), ints(2, 3), ints(2, 2))
for _mode in ("constant", "reflect", "edge"):
    add(f"Pad {_mode}", IMAGE, ints(0, 0, 2, 2, 0, 0, 2, 2), mode=_mode)
add("CenterCropPad", IMAGE, ints(48, 64), axes=[2, 3])
add("DepthToSpace, SpaceToDepth", IMAGE, blocksize=2)
add("Trilu", SCORES)
add("EyeLike", real(-512, -512))
add("ConstantOfShape", Given(ints(256, 768)))
add("Range", scalar(0), Given(scalar(100000)), scalar(1))
add("OneHot", whole(1000, -256), scalar(1000, np.int64), floats(0, 1))

# Subscripts and selection.
add("Gather", weight(30000, 768), whole(30000, -2, -128))
add("Gather along rows", TOKENS, whole(768, -256), axis=2)
add("GatherElements", TOKENS, whole(768, *TOKENS.shape), axis=2)
add("GatherND", TOKENS, whole(2, -200, 2))
_SHUFFLED = Given(np.tile(np.arange(768) * 5 % 768, (2, 128, 1)))
add("ScatterElements", real(2, 128, 768), _SHUFFLED, real(2, 128, 768), axis=2)
add("Scatter", real(2, 128, 768), _SHUFFLED, real(2, 128, 768), axis=2, opset=9)
add("ScatterND", real(-1000, 256), whole(1000, -500, 1), real(-500, 256), reduction="add")
add("TensorScatter", real(1, 12, 512, 64), real(1, 12, 1, 64), whole(512, 1), opset=24)
add("ReverseSequence", real(-128, 2, 768), Given(ints(100, 128)))
add("TopK", LOGITS, ints(50), outputs=2)
add("TopK with k as an input", real(-1, -131072), Given(ints(100)), outputs=2)
add("TopK of all", real(-1, -131072), Given(ints(131072)), outputs=2)
add("TopK of all in short rows", real(-1000, 64), ints(64), outputs=2)
add("Unique", whole(5000, -50000), outputs=4)
add("NonZero", FLAGS)
add("Compress", real(-2000, 128), whole(2, -2000, dtype=np.bool_), axis=0)
_BOXES = real(1, -8400, 4, low=0, high=640)
_LIMITS = (ints(100), floats(0.45), floats(0.25))
add("NonMaxSuppression", _BOXES, real(1, 80, -8400, low=0, high=0.2505), *_LIMITS)
add("NonMaxSuppression of a crowd", _BOXES, real(1, 1, -8400, low=0, high=1), *_LIMITS)

# Quantisation.
add("QuantizeLinear", TOKENS, SCALE, ZERO)
add("DequantizeLinear", BYTES, SCALE, ZERO)
add("DynamicQuantizeLinear", TOKENS, outputs=3)
_MATRIX, _FILTERS = (weight(*s, low=-60, dtype=np.int8) for s in ((768, 768), (64, 64, 3, 3)))
_PIXELS = whole(256, *IMAGE.shape, dtype=np.uint8)
add("MatMulInteger", BYTES, _MATRIX, ZERO)
add("QLinearMatMul", BYTES, SCALE, ZERO, _MATRIX, SCALE, SIGNED_ZERO, scalar(4), ZERO)
add("ConvInteger", _PIXELS, _FILTERS, ZERO, pads=[1] * 4)
add("QLinearConv", _PIXELS, SCALE, ZERO, _FILTERS, SCALE, SIGNED_ZERO, scalar(4), ZERO)

# Random numbers, which are timed but not compared.
RANDOM = ("Bernoulli", "Multinomial", "Random")
add("RandomNormal, RandomUniform", shape=[256, 768])
add("RandomNormalLike, RandomUniformLike", TOKENS)
add("Bernoulli", dataclasses.replace(UNIT, low=0))
add("Multinomial", LOGITS)
