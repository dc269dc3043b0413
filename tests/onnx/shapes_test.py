"""Reshape and Pad, where sizes that are known only at run time have a special meaning."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper
from small_models import TARGETS, compiled, f32, i64, model_of, run_op

import weft

pytestmark = pytest.mark.parametrize("target", TARGETS)


def reshaping(dims, entries, *, allowzero=0, then=()):
    """Reshapes x. Each entry is a number, or a symbol with a number to add."""
    nodes = [helper.make_node("Shape", ["sizes"], ["both"])]
    constants = {"n": i64(0), "m": i64(1), "w": f32([1], [1])}
    for i, entry in enumerate(entries):
        if isinstance(entry, int):
            constants[f"entry{i}"] = i64(entry)
            continue
        constants[f"shift{i}"] = i64(entry[1])
        nodes.append(helper.make_node("Gather", ["both", entry[0]], [f"size{i}"]))
        nodes.append(helper.make_node("Add", [f"size{i}", f"shift{i}"], [f"entry{i}"]))
    nodes += [
        helper.make_node("Concat", [f"entry{i}" for i in range(len(entries))], ["to"], axis=0),
        helper.make_node("Reshape", ["x", "to"], ["y"], allowzero=allowzero),
        *then,
    ]
    declared = {"x": dims, "sizes": ["n", "m"]}
    inputs = {"x": f32(), "sizes": f32()}
    return model_of(nodes, inputs, nodes[-1].output, opset=21, constants=constants, dims=declared)


def specified_shape(old, entries, allowzero):
    """The result's shape, None if there is none, or `...` if any number fits the -1."""
    if not allowzero:
        if 0 in entries[len(old) :]:
            return None
        entries = [old[axis] if entry == 0 else entry for axis, entry in enumerate(entries)]
    if entries.count(-1) > 1 or min(entries) < -1:
        return None
    rest = math.prod(entry for entry in entries if entry != -1)
    if -1 in entries and rest == 0:
        return None if math.prod(old) else ...
    entries = [math.prod(old) // rest if entry == -1 else entry for entry in entries]
    return tuple(entries) if math.prod(entries) == math.prod(old) else None


N, M = ("n", 0), ("m", 0)


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize(
    ("dims", "entries"),
    [
        (["n", "m"], [N, M]),
        (["n", "m"], [M, N]),
        (["n", "m", 2], [2, N, M]),
        (["n", 3, "n"], [N, N, 3]),
        (["n", 6], [-1, N]),
        (["n", 6], [N, M, -1]),
        ([3, 2], [N, M]),
        (["n", 2], [("n", -2), ("m", -1)]),
        (["n", "m", 2], [("m", -3), 2]),
    ],
    ids=str,
)
def test_a_symbolic_entry_may_copy_or_infer(target, dims, entries, allowzero):
    run = compiled(reshaping(dims, entries, allowzero=allowzero), target)
    for n, m in itertools.product(range(4), repeat=2):
        sizes = {"n": n, "m": m}
        old = [sizes.get(dim, dim) for dim in dims]
        x = np.arange(math.prod(old), dtype=np.float32).reshape(old)
        values = [e if isinstance(e, int) else sizes[e[0]] + e[1] for e in entries]
        shape = specified_shape(old, values, allowzero)
        if shape is None:
            with pytest.raises(weft.Error):
                run(x, np.zeros((n, m), np.float32))
        elif shape is not ...:
            assert_array_equal(run(x, np.zeros((n, m), np.float32)), x.reshape(shape), strict=True)


def test_before_a_product_the_shape_stays_a_formula_and_is_checked(target):
    product = helper.make_node("MatMul", ["y", "w"], ["z"])
    run = compiled(reshaping(["n", 3, "m", 2], [-1, M, 2], then=[product]), target)
    assert run.outputs[0].shape[1] == "m"
    assert run(np.ones((2, 3, 4, 2), np.float32), np.ones((2, 4), np.float32)).shape == (6, 4, 1)
    # The 0 copies the 3, which takes a compilation of its own.
    assert run(np.ones((2, 3, 0, 2), np.float32), np.ones((2, 0), np.float32)).shape == (0, 3, 1)


@pytest.mark.parametrize("options", [{}, {"constant": (1,)}, {"constant": (1,), "symbolic": (0,)}])
def test_a_pad_may_crop_past_the_other_end(target, options):
    x = f32(1, 2, 3)
    for pads, expected in [((-5, 4), [9, 9]), ((5, -4), [9] * 4), ((-2, 1), [3, 9])]:
        assert_array_equal(run_op(target, "Pad", x, i64(*pads), np.float32(9), **options), expected)
    for mode, crop in itertools.product(("edge", "wrap", "reflect"), (-3, -4)):
        with pytest.raises(weft.Error, match="axis 0 has no elements to pad with"):
            run_op(target, "Pad", x, i64(crop, 5), mode=mode, **options)
