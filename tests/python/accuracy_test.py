"""Holds each element of convolutions, products, norms and pools to the bound of its own terms.

The exact values and the sums of the terms' sizes come from NumPy, in f64. The bounds are those of
docs/semantics.md.
"""

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

import weft

EPSILON = float(np.finfo(np.float32).eps)
SUM_BOUND = 256 * EPSILON
WINOGRAD_BOUND = 1024 * EPSILON

BUILDS = {
    "default": {},
    "strict": {"strict_fp": True},
    "plain": {"optimize": False},
    "opencl": {"target": "opencl"},
}
every_build = pytest.mark.parametrize("build", BUILDS)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def samples(shape):
    """Gives the name and the values of each kind of data. Axis 1 holds the channels."""
    random = np.random.default_rng(1)
    normal = random.standard_normal(shape)
    pixels = (shape[0], 1, *shape[2:]) if len(shape) > 2 else shape
    few = random.random(shape) < 3 / max(normal.size, 1)
    half = np.arange(shape[-1]) >= random.integers(shape[-1] + 1)
    channel = np.arange(shape[1]).reshape(-1, *[1] * (len(shape) - 2)) == 0
    kinds = {
        "normal": normal,
        "rectified": np.maximum(normal, 0),
        "constant": np.full(shape, random.uniform(0.1, 1)),
        "large mean": normal + 1e4,
        "mask": random.random(shape) < random.random(),
        "sparse": normal * (random.random(shape) < 0.01),
        "zero region": normal * half,
        "zero region in one channel": np.where(channel, 1e6 * normal * half, normal),
        "heavy tails": normal * np.exp(3 * random.standard_normal(shape)),
        "tiny": normal * 1e-25 * np.where(half, 1e-6, 1),
        "huge": normal * 1e25,
        "nan": np.where(few, np.nan, normal),
        "infinities": np.where(few, np.inf * normal, normal),
    }
    for size in (30, 1e3, 1e5, 1e20):
        kinds[f"outliers of {size}"] = np.where(few, size, normal)
        kinds[f"pixels of {size}"] = np.where(random.random(pixels) < 0.03, size, 0.3)
        kinds[f"step of {size}"] = (1 + normal / 10) * np.where(half, size, 1)
    for name, values in kinds.items():
        yield name, np.ascontiguousarray(np.broadcast_to(values, shape), np.float32)


def weights(kind, shape):
    random = np.random.default_rng(2)
    normal = random.standard_normal(shape)
    kinds = {
        "normal": normal,
        "positive": np.abs(normal),
        "box": np.full(shape, 1 / 9),
        "pruned": normal * (random.random(shape) < 0.3),
        "one tap": normal * np.where(np.arange(shape[-1]) == 0, 1, 1e-2),
        "uneven": normal * np.exp(8 * random.standard_normal((shape[0], *[1] * (len(shape) - 1)))),
        "integers": random.integers(-3, 4, shape),
        "eighths": random.integers(1, 9, shape) / 8,
    }
    return kinds[kind].astype(np.float32)


def compile_node(build, op, shapes, constants=(), **attributes):
    inputs = [
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, shape)
        for i, shape in enumerate(shapes)
    ]
    tensors = [numpy_helper.from_array(each, f"c{i}") for i, each in enumerate(constants)]
    node = helper.make_node(op, [each.name for each in inputs + tensors], ["y"], **attributes)
    graph = helper.make_graph([node], op, inputs, [onnx.ValueInfoProto(name="y")], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)])
    return weft.compile(model.SerializeToString(), threads=2, **BUILDS[build])


def assert_within(actual, exact, allowed, kind):
    is_finite = np.isfinite(exact)
    np.testing.assert_array_equal(actual[~is_finite], exact[~is_finite], err_msg=kind)
    errors = np.abs(actual - exact)[is_finite]
    allowed = np.broadcast_to(allowed, exact.shape)[is_finite]
    assert np.all(errors <= allowed), f"{kind}: {np.nanmax(errors / allowed)} times the bound"


def assert_linear(actual, formula, operands, kind, bound=SUM_BOUND):
    """`formula` only multiplies and adds, so on sizes it gives the sum of the terms' sizes."""
    wide = [each.astype(np.float64) for each in operands]
    assert_within(actual, formula(*wide), bound * formula(*map(np.abs, wide)), kind)


def windows(x, kernel, pad):
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    return sliding_window_view(padded, kernel, (2, 3))


def convolve(x, w):
    return np.einsum("ncyxij,ocij->noyx", windows(x, w.shape[2:], 1), w)


# The first two take tiles of 4 by 4 results, and the third tiles of 2 by 2, with AVX2 or AVX-512.
IMAGES = [((1, 16, 14, 13), 32), ((2, 72, 12, 12), 19), ((1, 48, 6, 9), 48)]


@pytest.mark.parametrize(("shape", "outputs"), IMAGES)
@pytest.mark.parametrize("kind", ["normal", "positive", "box", "pruned", "one tap", "uneven"])
def test_convolutions_by_winograds_method(shape, outputs, kind):
    w = weights(kind, (outputs, shape[1], 3, 3))
    declared = ("n", shape[1], "h", "w") if kind == "positive" else shape
    model = compile_node("default", "Conv", [declared], [w], pads=[1] * 4)
    for name, x in samples(shape):
        assert_linear(model(x), convolve, [x, w], name, WINOGRAD_BOUND)


@pytest.mark.parametrize("channels", [32, 256, 480])
def test_winograds_method_where_all_channels_round_alike(channels):
    """Equal terms make the worst case, in which the errors of a sum do not cancel."""
    random = np.random.default_rng(4)
    shape = (1, channels, 20, 20)
    w = np.repeat(random.standard_normal((64, 1, 3, 3), np.float32), channels, 1)
    model = compile_node("default", "Conv", [shape], [w], pads=[1] * 4)
    for size in np.geomspace(2, 150, 100):
        plane = np.where(random.random((1, 1, 20, 20)) < 0.1, size, 1) * random.uniform(0.1, 1)
        plane = plane.astype(np.float32)
        actual = model(np.repeat(plane, channels, 1)).astype(np.float64) / channels
        assert_linear(actual, convolve, [plane, w[:, :1]], f"pixels of {size}", WINOGRAD_BOUND)


def test_those_convolutions_do_take_winograds_method():
    for shape, outputs in IMAGES:
        w = weights("normal", (outputs, shape[1], 3, 3))
        _, x = next(samples(shape))
        constant = compile_node("default", "Conv", [shape], [w], pads=[1] * 4)
        direct = compile_node("default", "Conv", [shape, w.shape], pads=[1] * 4)
        assert np.mean(constant(x) == direct(x, w)) < 0.5


@pytest.mark.parametrize("kind", ["integers", "eighths"])
@pytest.mark.parametrize("others", [0, 13])
def test_exact_convolutions_stay_exact(kind, others):
    shape = (1, 16, 14, 13)
    w = np.concatenate(
        [weights(kind, (3 if others else 16, 16, 3, 3)), weights("normal", (others, 16, 3, 3))]
    )
    exact = len(w) - others
    model = compile_node("default", "Conv", [shape], [w], pads=[1] * 4)
    x = np.random.default_rng(3).integers(0, 256, shape).astype(np.float32)
    np.testing.assert_array_equal(model(x)[:, :exact], convolve(x.astype(np.float64), w)[:, :exact])


@pytest.mark.parametrize("whole", [1, 8, 15])
def test_sums_stay_exact_where_the_other_weights_meet_zeros(whole):
    shape = (1, 16, 14, 13)
    w = weights("normal", (16, 16, 3, 3))
    w[:, :whole] = 1
    x = np.random.default_rng(3).integers(1, 4, shape).astype(np.float32)
    x[:, whole:] = 0
    model = compile_node("default", "Conv", [shape], [w], pads=[1] * 4)
    np.testing.assert_array_equal(model(x), convolve(x.astype(np.float64), w))


def convolve_signal(x, w, dilation=1):
    reach = (w.shape[2] - 1) * dilation
    padded = np.pad(x, [(0, 0), (0, 0), (reach // 2, reach - reach // 2)])
    taps = sliding_window_view(padded, reach + 1, 2)[..., ::dilation]
    return np.einsum("ncxi,oci->nox", taps, w)


def compile_signal(shape, w, dilation=1, is_constant=True):
    reach = (w.shape[2] - 1) * dilation
    shapes, constants = ([shape], [w]) if is_constant else ([shape, w.shape], [])
    pads = [reach // 2, reach - reach // 2]
    return compile_node("default", "Conv", shapes, constants, pads=pads, dilations=[dilation])


@pytest.mark.parametrize(
    ("kind", "taps", "dilation"),
    [
        ("normal", 3, 1),
        ("normal", 7, 12),
        ("positive", 5, 2),
        ("box", 11, 1),
        ("pruned", 4, 3),
        ("one tap", 7, 1),
        ("uneven", 13, 5),
    ],
)
def test_signals_by_winograds_method(kind, taps, dilation):
    shape = (2, 72, 131)
    w = weights(kind, (48, shape[1], taps))
    model = compile_signal(("n", shape[1], "length"), w, dilation)

    def formula(x, w):
        return convolve_signal(x, w, dilation)

    for name, x in samples(shape):
        assert_linear(model(x), formula, [x, w], name, WINOGRAD_BOUND)
    _, x = next(samples(shape))
    for length in range(1, 70):
        part = np.ascontiguousarray(x[..., :length])
        assert_linear(model(part), formula, [part, w], f"length {length}", WINOGRAD_BOUND)
    if kind == "normal":
        direct = compile_signal(shape, w, dilation, is_constant=False)
        assert np.mean(model(x) == direct(x, w)) < 0.5


@pytest.mark.parametrize(("channels", "taps"), [(64, 3), (256, 5), (64, 11)])
def test_signals_where_all_channels_round_alike(channels, taps):
    random = np.random.default_rng(4)
    # The guard overrates a tap that is half as large as the others the most.
    sizes = np.where(random.random((64, 1, taps)) < 0.3, 0.45, 1)
    signs = random.choice([-1, 1], sizes.shape)
    w = (signs * sizes * random.uniform(0.97, 1, sizes.shape)).astype(np.float32)
    w = np.repeat(w, channels, 1)
    model = compile_signal((1, channels, 400), w)
    for size in np.geomspace(2, 1000, 100):
        line = np.where(random.random((1, 1, 400)) < 0.1, size, 1) * random.uniform(0.1, 1)
        line = line.astype(np.float32)
        actual = model(np.repeat(line, channels, 1)).astype(np.float64) / channels
        assert_linear(actual, convolve_signal, [line, w[:, :1]], f"peaks of {size}", WINOGRAD_BOUND)


@pytest.mark.parametrize("others", [0, 40])
def test_exact_signals_stay_exact(others):
    w = np.concatenate([weights("eighths", (24, 64, 7)), weights("normal", (others, 64, 7))])
    x = np.random.default_rng(3).integers(0, 256, (1, 64, 100)).astype(np.float32)
    exact = convolve_signal(x.astype(np.float64), w, 2)
    np.testing.assert_array_equal(compile_signal(x.shape, w, 2)(x)[:, :24], exact[:, :24])


@every_build
def test_direct_convolutions(build):
    shape = (1, 300, 5, 4)
    w = weights("positive", (9, 300, 3, 3))
    model = compile_node(build, "Conv", [shape], [w], pads=[1] * 4)
    for name, x in samples(shape):
        assert_linear(model(x), convolve, [x, w], name)


@every_build
@pytest.mark.parametrize(
    ("rows", "length", "columns", "is_symbolic", "is_constant"),
    [
        (13, 3000, 40, False, True),
        (9, 100_003, 17, True, False),
        (1, 20_000, 160, False, False),
        (3, 200_000, 1, False, True),
    ],
)
def test_products(build, rows, length, columns, is_symbolic, is_constant):
    b = weights("box", (length, columns)) * weights("positive", (1, columns))
    k = "k" if is_symbolic else length
    shapes = [("m" if is_symbolic else rows, k)] + ([] if is_constant else [(k, columns)])
    model = compile_node(build, "MatMul", shapes, [b] if is_constant else [])
    for name, a in samples((rows, length)):
        actual = model(a) if is_constant else model(a, b)
        assert_linear(actual, np.matmul, [a, b], name)


@every_build
@pytest.mark.parametrize("axes", [(0,), (2,), (0, 2), (0, 1, 2)])
def test_sums(build, axes):
    shape = (2, 3, 40_001) if axes == (2,) else (15_001, 2, 9)
    model = compile_node(build, "ReduceSum", [("a", shape[1], "c")], [np.array(axes)])
    for name, x in samples(shape):
        assert_linear(model(x), lambda x: x.sum(axes, keepdims=True), [x], name)


@every_build
def test_running_and_scattered_sums(build):
    shape = (100_000, 2)
    running = compile_node(build, "CumSum", [shape], [np.array(0)])
    rows = np.zeros((shape[0], 1), np.int64)
    inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)]
    tensors = [
        numpy_helper.from_array(np.zeros((1, 2), np.float32), "start"),
        numpy_helper.from_array(rows, "rows"),
    ]
    node = helper.make_node("ScatterND", ["start", "rows", "x"], ["y"], reduction="add")
    graph = helper.make_graph([node], "sum", inputs, [onnx.ValueInfoProto(name="y")], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)])
    scattered = weft.compile(model.SerializeToString(), **BUILDS[build])
    for name, x in samples(shape):
        assert_linear(running(x), lambda x: x.cumsum(0), [x], name)
        assert_linear(scattered(x), lambda x: x.sum(0, keepdims=True), [x], name)


@pytest.mark.parametrize("build", ["default", "strict"])
def test_ones_go_on_adding_past_the_last_exact_integer(build):
    count = 3 << 24
    module = weft.ir.parse(
        "func @f(x: f32[1], n: index) -> f32[] { return reduce_sum(broadcast_to(x, [n])) }"
    )
    assert weft.compile(module, **BUILDS[build])(np.ones(1, np.float32), count) == count


@every_build
@pytest.mark.parametrize(
    ("op", "shape", "kernel", "pad"),
    [
        ("AveragePool", (1, 9, 11, 12), (3, 3), 1),
        ("AveragePool", (1, 2, 201, 202), (200, 200), 0),
        ("GlobalAveragePool", (1, 2, 300, 301), (300, 301), 0),
    ],
)
def test_average_pools(build, op, shape, kernel, pad):
    window = {"kernel_shape": kernel, "pads": [pad] * 4, "count_include_pad": 1}
    model = compile_node(build, op, [shape], **(window if op == "AveragePool" else {}))
    for name, x in samples(shape):
        assert_linear(model(x), lambda x: windows(x, kernel, pad).mean((4, 5)), [x], name)


@every_build
def test_max_pools_are_exact(build):
    shape = (1, 9, 11, 12)
    model = compile_node(build, "MaxPool", [shape], kernel_shape=[3, 3])
    for name, x in samples(shape):
        np.testing.assert_array_equal(model(x), windows(x, (3, 3), 0).max((4, 5)), err_msg=name)


@every_build
@pytest.mark.parametrize(
    ("op", "shape", "axes"),
    [
        ("InstanceNormalization", (1, 2, 300, 301), (2, 3)),
        ("LayerNormalization", (2, 3, 30_001), (2,)),
        ("RMSNormalization", (2, 3, 30_001), (2,)),
    ],
)
def test_norms(build, op, shape, axes):
    ones = np.ones(shape[1] if op == "InstanceNormalization" else shape[-1], np.float32)
    constants = [ones] if op == "RMSNormalization" else [ones, 0 * ones]
    model = compile_node(build, op, [shape], constants, epsilon=2**-16)
    for name, x in samples(shape):
        wide = x.astype(np.float64)
        mean_size = 0 if op == "RMSNormalization" else np.abs(wide).mean(axes, keepdims=True)
        centred = wide if op == "RMSNormalization" else wide - wide.mean(axes, keepdims=True)
        deviation = np.sqrt((centred**2).mean(axes, keepdims=True) + 2**-16)
        # The definition's own squares overflow in f32.
        if np.any(np.abs(centred) > 1e17) and np.all(np.isfinite(x)):
            continue
        allowed = SUM_BOUND * (np.abs(wide) + mean_size) / deviation
        assert_within(model(x), centred / deviation, allowed, name)


@every_build
def test_softmax(build):
    shape = (2, 100_000)
    model = compile_node(build, "Softmax", [shape])
    for name, x in samples(shape):
        shifted = x.astype(np.float64) - x.max(1, keepdims=True)
        powers = np.exp(shifted)
        exact = powers / powers.sum(1, keepdims=True)
        # A power is off by the rounding of its exponent too, and may underflow.
        allowed = (SUM_BOUND + EPSILON * np.minimum(-shifted, 104)) * exact + 2**-126
        assert_within(model(x), exact, allowed, name)


def test_an_empty_sum_is_zero():
    model = compile_node("default", "MatMul", [("m", "k"), ("k", "n")])
    np.testing.assert_array_equal(
        model(np.ones((3, 0), np.float32), np.ones((0, 20), np.float32)), np.zeros((3, 20))
    )
