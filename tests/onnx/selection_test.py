"""Sorting, selecting, running sums and Fourier transforms, at the sizes where they change."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from peer import RANDOM, assert_agrees, floats, integers, parsed
from small_models import TARGETS

import weft

every_target = pytest.mark.parametrize("target", TARGETS)


def session(text, target="cpu"):
    model = parsed(text, opset=20).SerializeToString()
    return weft.InferenceSession(model, target=target, cache=False)


@every_target
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_is_a_stable_sort_with_nan_greatest(target, largest):
    top = session(
        f"""g (float[2, n] x, int64[1] k) => (float[2, m] y, int64[2, m] i) {{
          y, i = TopK <largest = {largest}> (x, k)
        }}""",
        target,
    )
    ties = integers(-9, 9, 2, 150).astype(np.float32)
    ties[:, [3, 70, 149]] = np.nan, -np.inf, np.nan
    rising = np.sort(floats(2, 150))
    for x in (ties, rising, rising[:, ::-1].copy(), ties[:, :1], ties[:, :0]):
        keys = np.nan_to_num(x, nan=1e9, neginf=-1e9)
        order = np.argsort(-keys if largest else keys, kind="stable")
        for k in {min(k, x.shape[1]) for k in (0, 1, 7, 66, 150)}:
            values, indices = top.run(None, {"x": x, "k": np.array([k])})
            assert_array_equal(indices, order[:, :k])
            assert_array_equal(values, np.take_along_axis(x, indices, 1))


@pytest.mark.parametrize("floor", ["", ", floor"])
def test_boxes_are_suppressed_in_the_order_of_their_scores(floor):
    model = parsed(f"""
        g (float[b, n, 4] boxes, float[b, c, n] scores, int64[1] most) => (int64[m, 3] y)
          <float[1] overlap = {{0.3}}, float[1] floor = {{14}}> {{
          y = NonMaxSuppression (boxes, scores, most, overlap{floor})
        }}""")
    feeds = [
        {
            "boxes": RANDOM.uniform(0, 50, (2, n, 4)).astype(np.float32),
            "scores": integers(0, 16, 2, 2, n).astype(np.float32),
            "most": np.array([most]),
        }
        for n, most in [(1, 5), (70, 4), (130, 2**63 - 1), (5, 0), (5, -1)]
    ]
    assert_agrees(model, *feeds)


def test_non_zero_and_compress():
    model = parsed("""
        g (bool[a, b, 3] x, bool[n] keeps, float[n, 2] rows) => (int64[3, k] y, float[m, 2] z) {
          y = NonZero (x)
          z = Compress <axis = 0> (rows, keeps)
        }""")
    feeds = [
        {"x": floats(2, b, 3) > least, "keeps": floats(9) > least, "rows": floats(9, 2)}
        for b, least in [(5, 0), (1, -9), (4, 9)]
    ]
    assert_agrees(model, *feeds)


@every_target
def test_dft_of_every_kind_of_length(target):
    dft = session("g (double[2, n, 2] x) => (double[2, n, 2] y) { y = DFT (x) }", target)
    for length in (1, 2, 3, 8, 9, 12, 31, 50, 64):
        x = RANDOM.standard_normal((2, length, 2))
        (y,) = dft.run(None, {"x": x})
        assert_allclose(y @ [1, 1j], np.fft.fft(x @ [1, 1j]), atol=1e-12)


@pytest.mark.parametrize("width", [1, 3])
def test_a_running_sum_of_positive_terms_never_falls_nor_drifts(width):
    add = session(f"""g (float[n, {width}] x) => (float[n, {width}] y) <int64 axis = {{0}}> {{
        y = CumSum (x, axis)
      }}""")
    x = np.exp(6 * floats(300_000, width))
    for terms in (x, np.full_like(x, 0.1)):
        (y,) = add.run(None, {"x": terms})
        assert (np.diff(y, axis=0) >= 0).all()
        assert_allclose(y, np.cumsum(terms, 0, np.float64), rtol=16 * np.finfo(np.float32).eps)


def test_pow_and_fmod_of_vectors():
    both = session("""g (float[n] x, float[n] y) => (float[n] power, float[n] rest) {
        power = Pow (x, y)
        rest = Mod <fmod = 1> (x, y)
      }""")
    edges = np.array([0, 1e-45, 1e-38, 0.5, 1, 2, 3, 7, 1e9, 3e38, np.inf, np.nan], np.float32)
    pairs = np.array(np.meshgrid(*[np.concatenate([edges, -edges])] * 2)).reshape(2, -1)
    usual = np.array([np.exp(8 * floats(50_000)), 4 * floats(50_000)])
    x, y = np.concatenate([pairs, usual], 1)
    power, rest = both.run(None, {"x": x, "y": y})
    with np.errstate(all="ignore"):
        exact = x.astype(np.float64) ** y.astype(np.float64)
        assert_allclose(power, exact.astype(np.float32), rtol=2**-23, atol=2**-149)
        is_float = exact == exact.astype(np.float32)
        assert_array_equal(power[is_float], exact[is_float])
        assert_array_equal(rest, np.fmod(x, y))
