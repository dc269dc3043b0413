"""Floats and integers of 8 bits or fewer, against `ml_dtypes` and ONNX Runtime."""

import ml_dtypes
import numpy as np
import pytest
from onnx import helper
from peer import assert_agrees, check, floats, parsed
from small_models import TARGETS, run_op

FLOAT8 = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
]
# These hold each small float, each point between two of them, and the neighbours of both.
HALVES = np.arange(0, 2**16, 32, dtype=np.uint16).view(np.float16).astype(np.float32)
with np.errstate(invalid="ignore"):
    SAMPLES = np.concatenate([HALVES, np.nextafter(HALVES, np.inf), np.nextafter(HALVES, -np.inf)])


def code_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def assert_same_numbers(got, want):
    assert got.dtype == want.dtype
    got, want = got.astype(np.float32), want.astype(np.float32)
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[want == 0]))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", [*FLOAT8, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu])
def test_every_code_decodes(target, dtype):
    codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    for constant in ([], [0]):
        got = run_op(target, "Cast", codes, to=1, constant=constant)
        assert_same_numbers(got, codes.astype(np.float32))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", FLOAT8)
@pytest.mark.parametrize("saturate", [0, 1])
def test_rounding_to_eight_bits(target, dtype, saturate):
    most = float(ml_dtypes.finfo(dtype).max) if saturate else np.inf
    with np.errstate(invalid="ignore"):
        want = np.clip(SAMPLES, -most, most).astype(dtype)
    assert_same_numbers(run_op(target, "Cast", SAMPLES, to=code_of(dtype), saturate=saturate), want)


@pytest.mark.parametrize("target", TARGETS)
def test_rounding_to_four_bits(target):
    x, dtype = SAMPLES[~np.isnan(SAMPLES)], ml_dtypes.float4_e2m1fn
    assert_same_numbers(run_op(target, "Cast", x, to=code_of(dtype)), x.astype(dtype))


@pytest.mark.parametrize("dtype", FLOAT8)
def test_dequantized_weights(dtype):
    codes = (floats(6, 4) * 9).astype(dtype)
    check("DequantizeLinear", codes, np.abs(floats(4)), axis=1, constant=[0], version=21)


@pytest.mark.parametrize(
    "dtype", [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
)
def test_small_integers_pass_as_ml_dtypes(dtype):
    info = ml_dtypes.iinfo(dtype)
    x = np.arange(info.min, info.max + 1).astype(dtype)
    assert_same_numbers(
        run_op("cpu", "Concat", x, x[:3], axis=0, constant=[1]), np.concatenate([x, x[:3]])
    )


@pytest.mark.parametrize("to", ["22", "21", "26", "25"])
def test_floats_round_and_wrap_into_small_integers(to):
    graph = f"g (float[n] x) => (int32[n] y) {{ s = Cast <to = {to}> (x) y = Cast <to = 6> (s) }}"
    x = np.float32([-9, -2.6, -1.5, -0.5, 0.49999997, 0.5, 2.5, 7, 8, 17, 300, np.nan, np.inf])
    assert_agrees(parsed(graph, 25), {"x": x}, atol=0)
