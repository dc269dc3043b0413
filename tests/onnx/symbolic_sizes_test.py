"""One compilation serves every size, and no result depends on the number of threads."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from peer import assert_agrees, assert_same, check, floats, integers, on_peer, parsed

import weft

IMAGES = [(1, 1, 1), (1, 7, 7), (2, 5, 18), (1, 40, 37), (3, 16, 9)]
SAME = "pads = [1, 1, 1, 1]"

# The channels of x, the shapes of the weights, and the nodes that make y.
NETWORKS = {
    "winograd": (128, {"w": (192, 128, 3, 3)}, f"t = Conv <{SAME}> (x, w) y = Relu (t)"),
    "strides and a residual": (
        8,
        {"u": (24, 8, 3, 3), "v": (24, 24, 3, 3), "w": (24, 24, 1, 1)},
        f"""a = Conv <{SAME}, strides = [2, 2]> (x, u)
        b = Conv <{SAME}, strides = [2, 2]> (a, v)
        c = Conv <strides = [2, 2]> (a, w)
        y = Add (b, c)""",
    ),
    "large weights and erf": (200, {"w": (200, 200, 1, 1)}, "t = Conv (x, w) y = Erf (t)"),
    "long sums": (520, {"w": (40, 520, 1, 1)}, "t = Conv (x, w) y = Relu (t)"),
    "small groups": (32, {"w": (32, 4, 3, 3)}, f"y = Conv <{SAME}, group = 8> (x, w)"),
    "depthwise": (24, {"w": (24, 1, 3, 3)}, f"y = Conv <{SAME}, group = 24> (x, w)"),
    "transposed": (16, {"w": (16, 8, 2, 2)}, "y = ConvTranspose <strides = [2, 2]> (x, w)"),
    "large pool": (8, {}, "y = MaxPool <kernel_shape = [5, 4], pads = [2, 1, 2, 2]> (x)"),
    "mean pool": (8, {}, f"y = AveragePool <kernel_shape = [3, 3], {SAME}> (x)"),
    "global pool": (3, {}, "y = GlobalAveragePool (x)"),
    "softmax": (2, {}, "y = Softmax (x)"),
    "log softmax": (2, {}, "t = Round (x) y = LogSoftmax (t)"),
    "equal rows": (
        3,
        {},
        "scales = Constant <value = float[4] {1, 1, 3, 2}> () y = Resize (x, , scales)",
    ),
    "pixels as rows": (
        3,
        {},
        """shape = Constant <value = int64[4] {1, 1, -1, 3}> ()
        t = Transpose <perm = [0, 2, 3, 1]> (x)
        y = Reshape (t, shape)""",
    ),
    "transposes": (9, {}, "t = Mul (x, x) u = Add (t, x) y = Transpose <perm = [0, 3, 2, 1]> (u)"),
    "upsampling into a concat": (
        8,
        {"w": (8, 8, 1, 1)},
        """scales = Constant <value = float[4] {1, 1, 2, 3}> ()
        a = Conv (x, w)
        b = Resize (a, , scales)
        c = Resize <mode = "linear"> (x, , scales)
        y = Concat <axis = 1> (b, c)""",
    ),
    "edges": (
        2,
        {},
        """pads = Constant <value = int64[8] {0, 0, 2, 3, 0, 0, 1, 2}> ()
        a = Pad <mode = "edge"> (x, pads)
        b = Pad <mode = "reflect"> (a, pads)
        y = Pad (b, pads)""",
    ),
}


def network(channels, weights, nodes):
    model = parsed(f"g (float[n, {channels}, h, w] x) => (float[?, ?, ?, ?] y) {{ {nodes} }}")
    for name, shape in weights.items():
        values = floats(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model


@pytest.mark.parametrize("name", NETWORKS)
def test_images(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = network(*NETWORKS[name])
    compiled = [weft.compile(model.SerializeToString(), threads=count) for count in (1, 2, 5, 16)]
    for batch, height, width in IMAGES:
        x = floats(batch, NETWORKS[name][0], height, width)
        first, *others = (each(x) for each in compiled)
        assert_same(first, on_peer(model, {"x": x})[0], atol=2e-5)
        for other in others:
            assert_array_equal(other, first)


# The weights, the nodes, and images of which some are large enough to be cut into bands.
CHAINS = {
    "inverted bottleneck": (
        {"u": (64, 4, 1, 1), "v": (64, 1, 3, 3), "w": (4, 64, 1, 1)},
        f"""a = Conv (x, u) b = Relu (a)
        c = Conv <{SAME}, group = 64> (b, v) d = Relu (c)
        e = Conv (d, w) y = Add (e, x)""",
    ),
    "strides": (
        {"u": (48, 4, 3, 3), "v": (48, 1, 5, 5), "w": (8, 48, 1, 1)},
        f"""a = Conv <{SAME}> (x, u) b = Relu (a)
        c = Conv <pads = [2, 1, 1, 2], strides = [2, 2], group = 48> (b, v)
        y = Conv (c, w)""",
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_layers_that_run_by_bands(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = network(4, *CHAINS[name])
    compiled = [weft.compile(model.SerializeToString(), threads=count) for count in (1, 2)]
    for batch, height, width in [(1, 3, 4), (1, 1601, 21), (3, 613, 33), (26, 5, 40)]:
        x = floats(batch, 4, height, width)
        first, second = (each(x) for each in compiled)
        assert_same(first, on_peer(model, {"x": x})[0], atol=2e-5)
        assert_array_equal(second, first)


def test_a_lone_pool_of_bytes():
    model = parsed("""g (int8[n, 33, h, w] x) => (int8[?, ?, ?, ?] y) {
        y = MaxPool <kernel_shape = [3, 3], ceil_mode = 1> (x)
      }""")
    assert_agrees(model, {"x": integers(-128, 128, 2, 33, 9, 12, dtype=np.int8)})


def test_a_transpose_of_several_strips():
    model = parsed("g (float[m, n] x) => (float[n, m] y) { y = Transpose (x) }")
    sizes = [(0, 9), (9, 0), (512, 8), (515, 11), (1100, 17)]
    assert_agrees(model, *({"x": floats(*size)} for size in sizes))


@pytest.mark.parametrize("channels", [1, 3, 11])
def test_sampling_few_channels(channels):
    dims = {0: ["n", channels, "h", "w"], 1: ["n", "rows", "columns", 2]}
    for symbolic in (None, dims):
        check("GridSample", floats(2, channels, 5, 7), floats(2, 3, 9, 2), symbolic=symbolic)


@pytest.mark.parametrize(("stride", "windows"), [(1, 7 * 22), (2, 4 * 11)])
def test_columns_are_added_into_each_plane(stride, windows):
    args = (floats(2, 3 * 6, windows), np.array([7, 21]), np.array([2, 3]))
    geometry = {"strides": [stride] * 2, "pads": [1, 2, 0, 1]}
    check("Col2Im", *args, constant=(1, 2), symbolic={0: ["n", 18, "count"]}, **geometry)
    check("Col2Im", *args, **geometry)


@pytest.mark.parametrize("reduction", ["none", "max", "mul"])
def test_a_scatter_keeps_the_order_of_its_elements(reduction):
    model = parsed(f"""g (float[5] x, int64[k] at, float[k] new) => (float[5] y) {{
        y = ScatterElements <reduction = "{reduction}"> (x, at, new)
      }}""")
    feeds = ({"x": floats(5), "at": integers(0, 5, k), "new": floats(k)} for k in (3, 8, 21))
    assert_agrees(model, *feeds)


def test_every_height_of_the_last_tile():
    model = parsed("g (float[n, 300] x) => (float[n, 90] y) { y = MatMul (x, w) }")
    w = np.round(4 * floats(300, 90))
    model.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
    product = weft.compile(model.SerializeToString(), threads=3, cache=False)
    for rows in [*range(18), 191, 192, 193, 200]:
        x = np.round(4 * floats(rows, 300))
        assert_array_equal(product(x), x @ w)


def test_a_mismatch_after_a_change_of_layout_names_the_axis_of_the_model():
    model = parsed("""g (float[1, 1, h, 2] x, float[1, 1, k, 2] z) => (float[?, ?, ?, ?] y)
        <float[1, 1, 1, 1] w = {2}> {
        a = Conv (x, w)
        b = Conv (z, w)
        y = Concat <axis = 1> (a, b)
      }""")
    concat = weft.compile(model.SerializeToString(), cache=False)
    with pytest.raises(weft.Error, match=r"but got shape\[1, 1, 4, 2\]"):
        concat(floats(1, 1, 3, 2), floats(1, 1, 4, 2))
