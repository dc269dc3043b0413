"""Ops at the limits of their element types."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_models import TARGETS, f32, i64, run_op

pytestmark = pytest.mark.parametrize("target", TARGETS)


def f16(*values):
    return np.array(values, np.float16)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_a_missing_bound_of_clip_is_the_last_finite_number(target, dtype):
    x, one = np.array([-np.inf, np.inf], dtype), np.array(1, dtype)
    most = float(ml_dtypes.finfo(dtype).max)
    for bounds, expected in [((), [-most, most]), ((one,), [1, most]), ((None, one), [-most, 1])]:
        assert_array_equal(run_op(target, "Clip", x, *bounds).astype(float), expected)


def test_half_scales_of_a_quantised_product_do_not_underflow(target):
    a, zero = np.full((1, 4), 200, np.uint8), np.uint8(0)
    small, out = np.float16(2**-13), np.float16(2**-15)
    y = run_op(target, "QLinearMatMul", a, small, zero, a.T.copy(), small, zero, out, zero)
    assert_array_equal(y, [[round(4 * 200 * 200 / 2**11)]])


def test_half_floats_overflow_only_in_the_result(target):
    large = f16(60000)
    assert_array_equal(run_op(target, "Sum", large, large, -large), large)
    updates = f16(60000, -60000)
    y = run_op(target, "ScatterElements", large, i64(0, 0), updates, reduction="add")
    assert_array_equal(y, large)
    columns = f16(0, 0, 60000, 0, 60000, 0, -60000, 0, 0).reshape(1, 3, 3)
    assert_array_equal(run_op(target, "Col2Im", columns, i64(5), i64(3)).ravel()[2], 60000)
    x, angle = f16(60000, -60000).reshape(1, 1, 1, 2), f16(2).reshape(1, 1, 1)
    assert run_op(target, "RotaryEmbedding", x, angle, angle).ravel()[1] == 0


def test_shrink_keeps_the_low_bits_of_integers(target):
    x = i64(2**60 + 3, -(2**60) - 3, 1)
    y = run_op(target, "Shrink", x, bias=2.0, lambd=1.5)
    assert_array_equal(y, i64(2**60 + 1, -(2**60) - 1, 0))


def test_the_mean_of_a_scatter_does_not_overflow(target):
    for x, updates in [
        (2**63 - 1, [2**63 - 2, 2**63 - 7]),
        (-(2**63), [-(2**63), 3]),
        (-1, [0, 0]),
    ]:
        y = run_op(target, "ScatterElements", i64(x, 5), i64(0, 0), i64(*updates), reduction="mean")
        assert y.tolist() == [(x + sum(updates)) // 3, 5]
    y = run_op(target, "ScatterND", f32(3e38), i64(0).reshape(1, 1), f32(3e38), reduction="mean")
    assert_array_equal(y, f32(3e38))


def test_a_probability_near_one_keeps_its_logarithm(target):
    y = run_op(target, "LogSoftmax", f32([5, -25], [7, 7], [0, -np.inf], [np.nan, 1]))
    expected = [[-np.exp(-30), -30], [-np.log(2)] * 2, [0, -np.inf], [np.nan] * 2]
    assert_allclose(y, expected, rtol=1e-6)


def test_a_near_tie_is_not_left_out_of_the_sum(target):
    y = run_op(target, "LogSoftmax", f32([0, -1e-9, -99], [0, -1e-6, -99]))
    assert_allclose(y, [[-np.log(2), -np.log(2), -99 - np.log(2)]] * 2, rtol=2e-6)


def test_a_large_mean_does_not_cancel_the_variance(target):
    x = f32(9999, 10001, 9999, 10001).reshape(2, 2)
    assert_array_equal(run_op(target, "MeanVarianceNormalization", x, axes=[]), [[-1, 1]] * 2)


@pytest.mark.parametrize("length", [0, 1, 2, 37, 64, 65])
def test_a_running_log_sum_exp_has_any_range(target, length):
    x = np.random.default_rng(0).standard_normal((2, length), np.float32) * f32([1], [1000])
    y = run_op(target, "LogCumSumExp", x, axis=1, symbolic=(0,))
    assert_allclose(y, np.logaddexp.accumulate(x.astype(float), axis=1), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("radix", "group"), [(2, 1), (3, 5), (7, 22), (256, 7)])
@pytest.mark.parametrize(("word", "code"), [(np.uint8, 2), (np.uint32, 12)])
def test_codes_are_packed_as_one_long_number(target, radix, group, word, code):
    codes = np.random.default_rng(0).integers(0, radix, 47).astype(np.uint8)
    width = (radix**group - 1).bit_length()
    stream = sum(int(c) * radix ** (i % group) << i // group * width for i, c in enumerate(codes))
    packed = run_op(target, "Pack", codes, radix=radix, group_size=group, output_type=code)
    assert packed.dtype == word
    assert int.from_bytes(packed.tobytes(), "little") == stream
    unpacked = run_op(target, "Unpack", packed, np.int64(47), radix=radix, group_size=group)
    assert_array_equal(unpacked, codes, strict=True)
