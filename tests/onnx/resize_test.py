"""Where Resize and GridSample read, against exact arithmetic."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper
from small_models import TARGETS, compiled, f32, i64, model_of, run_op

pytestmark = pytest.mark.parametrize("target", TARGETS)

HALF = Fraction(1, 2)
SOURCES = {
    "asymmetric": lambda i, old, new: Fraction(i * old, new),
    "half_pixel": lambda i, old, new: (i + HALF) * old / new - HALF,
    "half_pixel_symmetric": lambda i, old, new: (i + HALF) * old / new - HALF,
    "pytorch_half_pixel": lambda i, old, new: (i + HALF) * old / new - HALF if new > 1 else 0,
    "align_corners": lambda i, old, new: Fraction(i * (old - 1), max(new - 1, 1)),
}
ROUNDINGS = {
    "round_prefer_floor": lambda x: math.ceil(x - HALF),
    "round_prefer_ceil": lambda x: math.floor(x + HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}


def resize(target, x, *, roi=None, scales=None, sizes=None, where="half_pixel", **options):
    options.setdefault("constant", (1, 2, 3))
    options["coordinate_transformation_mode"] = where
    return run_op(target, "Resize", x, roi, scales, sizes, **options)


@pytest.mark.parametrize("where", SOURCES)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_nearest_picks_the_exact_pixel_for_any_sizes(target, where, rounding):
    node = helper.make_node(
        "Resize",
        ["x", "", "", "size"],
        ["y"],
        coordinate_transformation_mode=where,
        nearest_mode=rounding,
    )
    model = model_of([node], {"x": f32(), "size": i64(0)}, opset=19, dims={"x": ["n"]})
    run = compiled(model, target)
    for old, new in itertools.product(range(1, 27), repeat=2):
        exact = [ROUNDINGS[rounding](SOURCES[where](i, old, new)) for i in range(new)]
        y = run(np.arange(old, dtype=np.float32), i64(new))
        assert_array_equal(y, np.clip(exact, 0, old - 1), f"{old} to {new}")


@pytest.mark.parametrize("constant", [(), (2,)])
def test_a_scale_stands_for_the_fraction_that_rounds_to_it(target, constant):
    x = np.arange(10, dtype=np.float32)
    options = {"where": "asymmetric", "nearest_mode": "floor", "constant": constant}
    assert_array_equal(resize(target, x, scales=f32(1 / 3), **options), [0, 3, 6])
    assert_array_equal(resize(target, x, scales=f32(0.7), **options), [0, 1, 2, 4, 5, 7, 8])


@pytest.mark.parametrize(("old", "scale", "new"), [(9, 0.5, 4), (5, 1.5, 7), (3, 0.6, 1)])
@pytest.mark.parametrize("where", ["align_corners", "tf_crop_and_resize"])
def test_corners_align_after_the_length_is_rounded(target, old, scale, new, where):
    x = np.arange(old, dtype=np.float32)
    y = resize(target, x, roi=f32(0, 1), scales=f32(scale), where=where, mode="linear")
    is_centered = new == 1 and where == "tf_crop_and_resize"
    assert_allclose(y, [(old - 1) / 2] if is_centered else np.linspace(0, old - 1, new), atol=1e-6)


def test_a_kept_aspect_ratio_rounds_half_a_pixel_up(target):
    x = np.zeros((82, 41), np.float32)
    for rows in (1, 7, 13, 31, 59):
        y = resize(target, x, sizes=i64(rows, 99), keep_aspect_ratio_policy="not_larger")
        assert y.shape == (rows, (rows + 1) // 2)


@pytest.mark.parametrize(
    ("dtype", "large"),
    [
        (np.int32, 2**30 + 1),
        (np.uint32, 2**32 - 9),
        (np.int64, -(2**62) - 3),
        (np.uint64, 2**63 + 5),
    ],
)
def test_large_integers_keep_their_low_bits(target, dtype, large):
    x = np.array([large, large + 4, large + 4], dtype)
    options = {"where": "align_corners", "mode": "linear"}
    assert_array_equal(resize(target, x, sizes=i64(3), constant=(), **options), x, strict=True)
    y = resize(target, x, sizes=i64(5), **options)
    assert [int(each) - large for each in y[[0, 2, 3, 4]]] == [0, 4, 4, 4]
    if x.itemsize == 4:
        assert y[1] == large + 2


def test_doubles_get_weights_of_their_own_precision(target):
    y = resize(target, np.array([0.0, 1.0]), sizes=i64(8), where="align_corners", mode="linear")
    assert_allclose(y, np.arange(8) / 7, rtol=1e-15)


@pytest.mark.parametrize("options", [{"mode": "linear"}, {"mode": "cubic", "cubic_coeff_a": -0.6}])
def test_a_result_that_lies_on_a_pixel_reads_no_neighbour(target, options):
    x = np.tile(f32(1, np.nan, 2, np.inf), 4)
    assert_array_equal(resize(target, x, sizes=i64(112), where="asymmetric", **options)[::7], x)


def test_antialiasing_reads_nothing_at_the_edge_of_its_filter(target):
    x = np.ones(49, np.float32)
    x[24] = np.nan
    y = resize(target, x, sizes=i64(7), mode="linear", antialias=1)
    assert_array_equal(np.isnan(y), np.arange(7) == 3)


@pytest.mark.parametrize(("padding", "expected"), [("border", [5, 5, 3]), ("zeros", [0, 0, 0])])
def test_a_grid_may_point_very_far_outside(target, padding, expected):
    grid = f32(1e10, np.inf, -1e30).reshape(1, 3, 1)
    y = run_op(target, "GridSample", f32(3, 4, 5).reshape(1, 1, 3), grid, padding_mode=padding)
    assert_array_equal(y.ravel(), expected)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["border", "reflection"])
def test_a_nan_in_a_grid_is_the_first_edge(target, mode, padding):
    x, grid = f32(3, 4, 6).reshape(1, 1, 3), f32(np.nan, -1).reshape(1, 2, 1)
    y = run_op(target, "GridSample", x, grid, mode=mode, padding_mode=padding).ravel()
    assert y[0] == y[1] == pytest.approx(3, abs=0.2)
