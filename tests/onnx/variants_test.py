"""What exporters really write, and the calls that need another compilation."""

import concurrent.futures
import itertools
import os
import pickle

import numpy as np
import onnx
import pytest
from peer import assert_agrees, check, floats, integers, on_peer, parsed
from small_models import i64

import weft

UNRANKED = "g (float[] x) => (float[] y) { y = Relu (x) }"
SQUEEZE = "g (float[a, b, 3] x) => (float[] y) { s = Squeeze (x) y = Transpose (s) }"


def feeds(*shapes):
    return [{"x": floats(*shape)} for shape in shapes]


def cache_entries(tmp_path):
    return len(list(tmp_path.glob("weft/compiled/*")))


def test_nodes_out_of_order():
    model = parsed("""
        g (float[2] x, bool c) => (float[2] y) {
          y = If (c) <then_branch = a () => (float[2] p) { p = Neg (q) q = Exp (late) },
                      else_branch = b () => (float[2] r) { r = Identity (x) }>
          late = Relu (x)
        }""")
    x = floats(2)
    np.testing.assert_allclose(weft.compile(model)(x, True), -np.exp(np.maximum(x, 0)), 1e-6)


def test_a_cycle_is_refused():
    with pytest.raises(weft.Error, match="the nodes form a cycle"):
        weft.compile(parsed("g (float[2] x) => (float[2] y) { y = Add (x, z) z = Neg (y) }"))


def test_old_batch_normalization_in_training():
    args = floats(4, 3, 2), floats(3), floats(3), floats(3), np.abs(floats(3))
    check("BatchNormalization", *args, outputs=5, momentum=0.7, version=11)


def test_scatters_of_bools():
    x, at = floats(6) > 0, integers(0, 6, 9)
    for reduction in ("add", "mul"):
        check("ScatterElements", x, at, floats(9) > 0, reduction=reduction)


def test_an_input_with_no_shape():
    assert_agrees(parsed(UNRANKED), *feeds((2, 3), (), (4, 1), (1, 2, 3)))
    compiled = weft.compile(parsed(UNRANKED))
    assert compiled.inputs == (("x", "f32", None),)
    with pytest.raises(weft.Error, match=r"the input `x` must be f32\[\.\.\], but is i64\[1\]"):
        compiled(i64(1))
    assert pickle.loads(pickle.dumps(compiled))(np.float32([-1, 2])).tolist() == [0, 2]


def test_one_name_with_two_sizes():
    model = parsed("g (float[n, n] x, float[n] b) => (float[?, ?] y) { y = Add (x, b) }")
    calls = [((3, 3), 3), ((2, 3), 3), ((4, 4), 1), ((3, 3), 3), ((5, 2), 2)]
    assert_agrees(model, *({"x": floats(*shape), "b": floats(n)} for shape, n in calls))
    with pytest.raises(weft.Error, match=r"(?s)gives `n` the sizes 3 and 2.*do not broadcast"):
        weft.compile(model)(floats(3, 3), floats(2))


def test_squeeze_without_axes():
    assert_agrees(parsed(SQUEEZE), *feeds((2, 2, 3), (1, 2, 3), (1, 1, 3), (2, 1, 3), (4, 5, 3)))


def test_ranks_that_depend_on_data():
    model = parsed("""
        g (float[n] x) => (int64[] found, float[] y) <float zero = {0}, int64[1] axes = {0}> {
          positive = Greater (x, zero)
          at = NonZero (positive)
          found = Squeeze (at)
          total = ReduceSum <keepdims = 0> (x)
          c = Greater (total, zero)
          y = If (c) <then_branch = a () => (float[1, n] p) { p = Unsqueeze (x, axes) },
                      else_branch = b () => (float[n] q) { q = Neg (x) }>
        }""")
    lists = [1, 2, -9], [5, -1, -1], [1, -5, -1], [1, 2, 3], [5, -1, -1, 0]
    assert_agrees(model, *({"x": np.float32(each)} for each in lists))


def test_a_list_whose_length_is_a_symbol():
    model = parsed("g (float[6] x, int64[n] shape) => (float[] y) { y = Reshape (x, shape) }")
    assert_agrees(
        model, *({"x": floats(6), "shape": s} for s in (i64(2, 3), i64(1, -1, 2), i64(3, 2)))
    )


def test_variants_stay_symbolic_and_are_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for _ in range(2):
        model = weft.compile(parsed(SQUEEZE))
        for length in range(2, 12):
            assert model(floats(1, length, 3)).shape == (3, length)
            assert model(floats(length, 2, 3)).shape == (3, 2, length)
        assert cache_entries(tmp_path) == 2


def test_more_variants_than_are_kept_from_several_threads():
    model = weft.compile(parsed(UNRANKED), cache=False, threads=1)
    arrays = [floats(*[2] * rank) for rank in range(11)] * 2
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for x, y in zip(arrays, pool.map(model, arrays), strict=True):
            np.testing.assert_array_equal(y, np.maximum(x, 0), strict=True)


def test_the_file_may_go_but_not_change(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(parsed(UNRANKED), path)
    model = weft.compile(path)
    path.unlink()
    assert model(np.float32([-1, 2])).tolist() == [0, 2]
    onnx.save(parsed(UNRANKED), path)
    model = weft.compile(path)
    onnx.save(parsed(UNRANKED.replace("Relu", "Tanh")), path)
    os.utime(path, (0, 0))
    with pytest.raises(weft.Error, match="has changed since it was opened"):
        model(floats(2))


def test_a_feed_overrides_an_initializer():
    model = parsed("""
        g (float gain, float[] x, float[1] bias) => (float[] y)
          <float gain = {2}, float[1] bias = {1}> {
          scaled = Mul (x, gain)
          y = Add (scaled, bias)
        }""")
    x = {"x": floats(3)}
    calls = x, x | {"gain": floats()}, x | {"bias": floats(1), "gain": floats()}, x
    assert_agrees(model, *calls)
    compiled = weft.compile(model)
    assert [port.name for port in compiled.inputs] == ["x"]
    np.testing.assert_allclose(
        compiled(x["x"], gain=calls[1]["gain"]), on_peer(model, calls[1])[0], 1e-6
    )


def test_what_no_call_can_settle_is_refused_at_once():
    model = parsed("g (float[] x) => (float[] y) { y = com.example.Mystery (x) }")
    with pytest.raises(weft.UnsupportedError, match="the op Mystery"):
        weft.compile(model)


def test_the_results_of_a_branch_share_memory_with_nothing():
    model = weft.compile(
        parsed("""
        g (float[n] x, bool c) => (float[n] a, float[n] b, float[n] d) {
          a, b, d = If (c) <
            then_branch = t () => (p, q, r) { p = Neg (x) q = Identity (p) r = Identity (x) },
            else_branch = e () => (u, v, w) { u = Abs (x) v = Exp (x) w = Sin (x) }>
        }""")
    )
    x = floats(20000)
    first = model(x, True)
    arrays = x, *first, *model(first[0], True), *model(x, False)
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))
    np.testing.assert_array_equal(arrays[1:7], [-x, -x, x, x, x, -x])
