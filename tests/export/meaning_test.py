"""On hostile values too, an exported file gives on ONNX Runtime what the interpreter gives."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import weft
from tests.export import peer

INTEGERS = {
    f"{kind[0]}{bits}": np.dtype(f"{kind}{bits}")
    for kind in ("int", "uint")
    for bits in (8, 16, 32, 64)
}
FLOATS = {
    "f16": np.dtype("f2"),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
}
DTYPES = INTEGERS | FLOATS | {"bool": np.dtype(bool)}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
RANDOM = np.random.default_rng(0)


def hostile(name):
    if name == "bool":
        return np.array([False, True])
    if name in FLOATS:
        values = [np.nan, np.inf, -np.inf, 0, 1, -1, 2.5, -3.5, 1e-3, 127.5, -129, 256, 6e4]
        return np.array(values + ([] if name == "f16" else [2**31, -(2**63), 2**64]), FLOATS[name])
    limits = np.iinfo(INTEGERS[name])
    values = [0, 1, 2, 7, limits.bits, limits.max - 2, limits.max]
    return np.array(values + ([-1, -7, limits.min] if limits.min else []), INTEGERS[name])


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def spoiled(x):
    x = x.copy()
    x.flat[[0, 1, x.size // 2, -1]] = -np.inf, -np.inf, np.nan, np.inf
    return x


@pytest.fixture
def check(tmp_path):
    def compare(results, atol=1e-5, **feed):
        """Gives the ops of the exported graph."""
        params = ", ".join(f"{k}: {NAMES[v.dtype]}{list(v.shape)}" for k, v in feed.items())
        body = f"{{ return ({', '.join(results)},) }}"
        untyped = weft.ir.parse(f"func @main({params}) -> object {body}")
        module = weft.ir.parse(f"func @main({params}) -> {untyped['main'].body.value.type} {body}")
        model = peer.exported(module, tmp_path / "model.onnx")
        wanted = weft.compile(module, target="interp", strict_fp=True).run(feed)
        for text, got, want in zip(results, peer.run(model, feed), wanted, strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape), text
            if NAMES[want.dtype] in FLOATS:
                rtol = 1e-2 if want.itemsize == 2 else 1e-4
                pair = got.astype(float), want.astype(float)
                np.testing.assert_allclose(*pair, rtol, atol, err_msg=text)
            else:
                np.testing.assert_array_equal(got, want, err_msg=text)
        return {node.op_type for node in model.graph.node}

    return compare


@pytest.mark.parametrize("name", DTYPES)
def test_operators_and_casts(check, name):
    ops = ["min", "max", "equal", "not_equal"]
    results = [f"cast(b, to = {to})" for to in DTYPES] + ["where(equal(a, b), a, b)"]
    if name != "bool":
        ops += ["add", "sub", "mul", "div", "mod", "pow", "less", "greater_equal", "prelu"]
        results += ["neg(b)", "abs(b)", "relu(b)", "clip(b, a, abs(a))"]
    if name in INTEGERS:
        ops += ["floormod", "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right"]
    check(results + [f"{op}(a, b)" for op in ops], a=hostile(name)[:, None], b=hostile(name))


@pytest.mark.parametrize("name", ["i8", "i64", "u64"])
def test_scalar_division_rounds_as_named(tmp_path, name):
    module = weft.ir.parse(f"""
        func @main(a: {name}[], b: {name}[]) -> ({name}, {name}) {{
          return (floordiv(a[], b[]), ceildiv(a[], b[]))
        }}""")
    model = peer.exported(module, tmp_path / "model.onnx")
    interpreter = weft.compile(module, target="interp")
    for a, b in itertools.product(hostile(name)[-4:], hostile(name)):
        feed = {"a": np.array(a), "b": np.array(b)}
        assert peer.run(model, feed) == list(interpreter.run(feed)), (a, b)


@pytest.mark.parametrize("name", FLOATS)
def test_functions_of_floats(check, name):
    ops = "floor ceil round sqrt exp expm1 log log1p tanh reciprocal sigmoid leaky_relu elu selu"
    ops += " celu thresholded_relu hard_sigmoid hard_swish softplus softsign mish"
    results = [f"{op}(x)" for op in ops.split()] + ["gelu(x, approximate = true)"]
    # ONNX Runtime has no Erf of `f64`.
    check(results + ([] if name == "f64" else ["gelu(x)", "erf(x)"]), x=hostile(name))


def test_small_arguments_keep_their_digits(check):
    check(["expm1(x)", "log1p(x)"], atol=0, x=np.float32([1e-20, -1e-8, 3e-7, 1e-4]))


@pytest.mark.parametrize("name", DTYPES)
def test_folds_and_orders(check, name):
    # Rounding decides sums and products of large floats.
    values = hostile(name)[:8] if name in FLOATS else hostile(name)
    folds = ["min", "max"] + ([] if name == "bool" else ["add", "mul"])
    reductions = ["min", "max"] + ([] if name == "bool" else ["sum", "prod", "mean"])
    results = [f"reduce_{op}({x}, axes = [1])" for op in reductions for x in ("x", "none")]
    results += [f'accumulate(x, with = "{op}")' for op in folds]
    results += [f'scatter(y, updates, rows, with = "{op}")' for op in [*folds, "new"]]
    if name != "bool":
        results += ["sort_order(x)", "sort_order(x, descending = true)", "top_order(y, count = 9)"]
    check(
        results,
        x=RANDOM.choice(values, (9, 4, 2)),
        none=np.zeros((2, 0), values.dtype),
        y=RANDOM.choice(values, (4, 7)),
        updates=RANDOM.choice(values, (5, 7)),
        rows=np.array([3, 0, 3, 1, 3]),
    )


@pytest.mark.parametrize("name", ["bool", "u16", "u64", "bf16", "f32"])
def test_moving_elements(check, name):
    modes = ["constant", "edge", "reflect", "wrap"]
    pads = ["[1, 0, 0, 2]", "[7, -1, -1, 9]"]
    results = [f'pad(x, pads = {each}, mode = "{mode}")' for each in pads for mode in modes]
    results += [
        f"slice(x, axes = [1], starts = [-2], ends = [{end}], steps = [-1])"
        for end in (-99, 0, 2**63 - 1)
    ]
    results += ["upsample(x, counts = [2, 3])", "crop(x, [2, 1], [-1, 0], [3, 2])"]
    results += ["repeat(x, [7], axis = 1, times = 2)", "broadcast_to(x, [2, 3, 4])"]
    results += ["gather(x, wrap_index([4], at), axis = 1)", "look_up(at, reshape(x, [12]))"]
    check(results, x=RANDOM.choice(hostile(name), (3, 4)), at=np.array([-4, 3, -1]))


def test_products_of_integers_never_saturate(check):
    ops = check(
        [
            "matmul(a, b, to = i32)",
            "matmul_integer(a, b, const u8[] 3, const i8[] -5)",
            "matmul(cast(a, to = i16), cast(b, to = i16))",
            "conv_integer(reshape(a, [1, 16, 2, 2]), reshape(b, [4, 16, 2, 2]), const u8[] 3)",
            "conv(reshape(a, [1, 16, 2, 2]), reshape(b, [4, 16, 2, 2]), to = i32)",
        ],
        a=np.full((2, 32), 255, np.uint8),
        b=RANDOM.choice(np.int8([-128, 127]), (32, 8)),
    )
    assert {"MatMulInteger", "ConvInteger"} <= ops


IMAGE = floats(1, 4, 6, 6)
NAMED = {
    "max_pool(x, kernel = [1, 2], strides = [2, 2])": "MaxPool",
    "max_pool(x, kernel = [3, 3], strides = [2, 2], ceil_mode = true)": "MaxPool",
    "max_pool(x, kernel = [3, 3], channels_last = true)": "MaxPool",
    "avg_pool(x, kernel = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2])": "AveragePool",
    "conv(x, reshape(y, [4, 4, 3, 3]), pads = [1, 0, 1, 2])": "Conv",
    "conv_transpose(x, reshape(y, [4, 4, 3, 3]), strides = [2, 3])": "ConvTranspose",
    "softmax(x, axis = 1)": "Softmax",
    "log_softmax(x)": "LogSoftmax",
    "layer_norm(x, y, axes = [2, 3])": "LayerNormalization",
    "rms_norm(x, gain)": "RMSNormalization",
    'resize(x, [12, 9], mode = "linear")': "Resize",
    'resize(x, [5, 11], mode = "cubic", coordinates = "align_corners")': "Resize",
    "resize(x, [3, 12])": "Resize",
    "rotary(x, const f32[3] [1, 0, 0.6], const f32[3] [0, 1, 0.8])": "RotaryEmbedding",
    "attention(y, x, y, causal = true)": "Attention",
    "attention(y, y, y, x, scale = 0.5)": "Attention",
    "attention(x, y, y, less(y, const f32[] -1))": "Attention",
    "quantize(x, const f32[] 0.01, const i8[] 3)": "QuantizeLinear",
    "quantize(x, abs(gain), axis = 3)": "QuantizeLinear",
    "dequantize(cast(x, to = i8), gain, axis = -1)": "DequantizeLinear",
    # ONNX has no op for these, or one that means something else.
    "resize(x, [9, 4])": "Gather",
    "lrn(x, size = 3)": "Pow",
    "layer_norm(x, axes = [1])": "ReduceMean",
    "attention(x, y, y, left_window = 1, softcap = 2)": "MatMul",
    "sum_pool(x, kernel = [2, 2], pads = [2, 0, 0, 1])": "ReduceSum",
    "max_pool_indices(x, max_pool(x, kernel = [2, 2]), kernel = [2, 2])": "Gather",
}


@pytest.mark.parametrize("call", NAMED)
def test_named_ops(check, call):
    for x in (IMAGE, spoiled(IMAGE)):
        assert NAMED[call] in check([call], x=x, y=IMAGE[:, ::-1].copy(), gain=IMAGE[0, 0, 0])


def test_a_large_channel_does_not_spoil_the_others_in_lrn(check):
    check(["lrn(x, size = 5)"], x=np.float32([1e6, 1, 1, 1, 1, 1, 1, 1]).reshape(1, 8, 1, 1))


@pytest.mark.parametrize("op", ["conv", "conv_transpose"])
@pytest.mark.parametrize("bias", ["reshape(b, [2, 1, 1])", "const f32[2, 1, 1] [[[1]], [[2]]]"])
def test_a_bias_joins_its_convolution(check, op, bias):
    x, w = floats(1, 2, 3, 3), floats(2, 2, 2, 2)
    assert check([f"{op}(x, w) + {bias}"], x=x, w=w, b=floats(2)) <= {"Conv", "ConvTranspose"}


def test_random_numbers_follow_from_their_key(check):
    check(["random_uniform(key, [9])", "random_normal(key, [2, 3])"], key=np.array(2**63 + 5, "u8"))
