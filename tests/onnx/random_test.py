"""The random ops: their distributions, and what their results may depend on."""

import pickle
import re

import numpy as np
import onnx
import pytest
from peer import parsed

import weft
import weft.onnxruntime

COUNT = 200_000


def drawing(node, dtype="float"):
    return parsed(f"g (float[n] x) => ({dtype}[?] y) {{ y = {node} }}", opset=22)


def draw(node, dtype="float", x=0.0):
    return weft.compile(drawing(node, dtype), seed=1)(np.full(COUNT, x, np.float32))


def assert_share(flags, expected):
    assert abs(np.mean(flags) - expected) < 5 * np.sqrt(expected * (1 - expected) / np.size(flags))


@pytest.mark.parametrize(("dtype", "code"), [("float", 1), ("double", 11)])
def test_distributions(dtype, code):
    y = draw(f"RandomUniformLike <low = -1.0, high = 3.0, dtype = {code}> (x)", dtype)
    assert -1 <= y.min() < y.max() < 3
    for share in (0.01, 0.3, 0.9):
        assert_share(y < 4 * share - 1, share)
    assert abs(np.corrcoef(y[1:], y[:-1])[0, 1]) < 5 / np.sqrt(COUNT)
    y = draw(f"RandomNormal <mean = 2.0, scale = 3.0, shape = [{COUNT}], dtype = {code}> ()", dtype)
    for deviations, share in [(-3, 0.00135), (-1, 0.158655), (0, 0.5), (2, 0.97725)]:
        assert_share(y < 2 + 3 * deviations, share)
    assert_share(draw(f"Bernoulli <dtype = {code}> (x)", dtype, x=0.2), 0.2)


def test_multinomial():
    model = parsed(
        f"g (float[2, 4] x) => (int32[2, ?] y) {{ y = Multinomial <sample_size = {COUNT}> (x) }}"
    )
    shares = np.array([[0.1, 0.6, 0.3, 0], [0, 0.5, 0, 0.5]])
    with np.errstate(divide="ignore"):
        y = weft.compile(model, seed=1)(np.log(shares, dtype=np.float32) + 90)
    for row, choice in np.ndindex(shares.shape):
        if shares[row, choice]:
            assert_share(y[row] == choice, shares[row, choice])
        else:
            assert choice not in y[row]
    assert (weft.compile(model)(np.float32([[-np.inf, 0, np.inf, 0]] * 2)) == 2).all()


def test_multinomial_draws_no_impossible_class_however_the_sum_is_rounded(tmp_path):
    """Here the running sum rises at every class, as a regrouped one may at some."""
    model = parsed(
        "g (float[1, 4] x) => (int32[1, ?] y) { y = Multinomial <sample_size = 99> (x) }"
    )
    onnx.save(model, tmp_path / "m.onnx")
    text = str(weft.ir.load(tmp_path / "m.onnx"))
    skewed, count = re.subn(
        r"= (accumulate\(.*\))", r"= \1 + const f32[1, 4, 1] [[[1], [2], [3], [4]]]", text
    )
    assert count == 1
    y = weft.compile(weft.ir.parse(skewed), seed=1)(np.float32([[-np.inf, 0, -np.inf, 0]]))
    assert set(y.ravel()) == {1, 3}


def test_dropout_in_training():
    model = weft.compile(
        parsed("""g (float[n] x, float ratio, bool trains) => (float[n] y, bool[n] mask) {
            y, mask = Dropout (x, ratio, trains) }"""),
        seed=1,
    )
    x = np.ones(COUNT, np.float32)
    y, mask = model(x, 0.75, True)
    assert_share(mask, 0.25)
    np.testing.assert_array_equal(y, mask * 4)
    np.testing.assert_array_equal(model(x, 0.75, False)[0], x)


def test_calls_differ_unless_there_is_a_seed():
    x = np.zeros(64, np.float32)
    model = weft.compile(drawing("RandomNormalLike (x)"))
    assert not np.array_equal(model(x), model(x))
    model.seed = 5
    first = model(x)
    np.testing.assert_array_equal(model(x), first)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model))(x), first)
    model.seed = 6
    assert not np.array_equal(model(x), first)
    own = weft.compile(drawing("RandomNormalLike <seed = 3.0> (x)"))
    np.testing.assert_array_equal(own(x), own(x))


def test_set_seed_holds_for_new_sessions(monkeypatch):
    monkeypatch.setitem(weft.onnxruntime._environment.keywords_of_new_sessions, "seed", None)
    weft.onnxruntime.set_seed(5)
    model, x = drawing("RandomUniformLike (x)"), np.zeros(64, np.float32)
    (y,) = weft.InferenceSession(model).run(None, {"x": x})
    np.testing.assert_array_equal(y, weft.compile(model, seed=5)(x))


def test_results_do_not_depend_on_the_target_or_the_threads():
    model, x = drawing("RandomUniformLike (x)"), np.zeros(70_001, np.float32)
    expected = weft.compile(model, seed=9, target="interp")(x)
    for options in ({"threads": 1}, {"threads": 3}, {"target": "opencl"}):
        np.testing.assert_array_equal(weft.compile(model, seed=9, **options)(x), expected)


def test_each_node_and_each_step_has_its_own_numbers():
    model = parsed("""
        g (int64 n) => (float[?, 8] a, float[?, 8] b) <bool yes = {1}> {
          a, b = Loop (n, yes)
          <body = step (int64 i, bool go) => (bool on, float[8] p, float[8] q) {
            on = Identity (go)
            p = RandomUniform <shape = [8]> ()
            q = RandomUniform <shape = [8]> ()
          }>
        }""")
    assert len(np.unique(weft.compile(model, seed=1)(5))) == 80
