"""What stays on an OpenCL device between calls. The driver shim counts the bytes that move."""

import collections
import concurrent.futures
import os
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from generator_test import greedy, write_folder

import weft
from weft import ir

TARGETS = pytest.mark.parametrize("target", ["cpu", "opencl", "interp"])
# The results are a new tensor twice over, an input, and a part of an input.
STEP = """func @main(x: f32[n, 8], y: f32[n, 8], by: f32[]) -> (
    f32[n, 8], f32[n, 8], f32[n, 8], f32[1, 8], index) {
  let sum = x + y * by
  return (sum, sum, y, crop(x, [1, 0], [1, 1], [1, 8]), n)
}"""
STATES = """func @main(x: f32[64], sum: f32[64], past: f32[p]) -> (f32[], f32[64], f32[p + 64]) {
  let present = neg(concat(neg(past), neg(x), axis = 0))
  return (reduce_sum(sum) + reduce_sum(present), sum + x, present)
}"""
# The rows are written only after an element has been looked up, which may fail.
SCATTER = """
<ir_version: 10, opset_import: ["": 24]>
step (float[1, 4, 64] cache, float[1, 2, 64] table, int64[1] which, int64[1] place)
    => (float[] total, float[] next) {
  row = Gather <axis = 1> (table, which)
  next = TensorScatter (cache, row, place)
  total = ReduceSum <keepdims = 0> (next)
}"""
X = np.arange(512, dtype=np.float32).reshape(64, 8)


@pytest.fixture(scope="module", autouse=True)
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("shim") / "calls"
    os.environ["OPENCL_LAYERS"] = str(Path("tests/opencl/shim/libshim.so").resolve())
    os.environ["WEFT_SHIM"] = f"log={path}"
    return path


@pytest.fixture
def moved(log):
    """Gives the bytes that each kind of call has moved or allocated since it was last asked."""

    def since():
        totals = collections.Counter()
        for name, size in map(str.split, log.read_text().splitlines()):
            totals[name.removeprefix("cl").removeprefix("Enqueue").removesuffix("Buffer")] += int(
                size
            )
        log.write_text("")
        return totals

    log.write_text("")
    return since


def step(target):
    return weft.compile(ir.parse(STEP), target=target)


@TARGETS
def test_device_arrays_pass_between_models_of_any_target(target):
    first = step("opencl").run([X, X, 1], on_device=True)
    again = step(target).run([first[0], first[2], weft.DeviceArray(np.float32(3))], on_device=True)
    assert all(isinstance(each, weft.DeviceArray) for each in again)
    assert (again[3].shape, again[3].dtype) == ((1, 8), np.float32)
    for got, want in zip(again, (5 * X, 5 * X, X, 2 * X[1:2], 64), strict=True):
        np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(step("opencl")(again[1], first[1], 1)[0], 7 * X)


def test_nothing_moves_between_calls(moved):
    model, x, y = step("opencl"), weft.DeviceArray(X), weft.DeviceArray(X)
    for count in range(8):
        x = model.run([x, y, 1], on_device=True)[0]
        bytes_ = moved()
        assert bytes_["Write"] // X.nbytes == (0 if count else 2)
        assert bytes_["Read"] < 100
    assert bytes_["Create"] == 0
    np.testing.assert_array_equal(x, 9 * X)
    assert moved()["Read"] == X.nbytes


def test_dropped_results_give_their_memory_back_at_once(log):
    text = "func @main(x: f32[], n: index) -> f32[n] { return broadcast_to(x, [n]) + x }"
    model = weft.compile(ir.parse(text), target="opencl")
    results = [model.run([np.float32(1), 12 << 20], on_device=True) for _ in range(5)]
    log.write_text("")
    results.clear()
    # Two of these 48 MiB are kept for the next call.
    assert log.read_text().count("clReleaseMemObject") == 3
    for _ in range(2):
        log.write_text("")
        model.run([np.float32(1), 33 << 20], on_device=True)
    assert "clCreateBuffer" not in log.read_text()


def test_a_change_to_an_array_is_never_missed():
    model, x = step("opencl"), X.copy()
    kept = weft.DeviceArray(x)
    result = model(x, kept, 1)[0]
    x += 1
    result += 1
    np.asarray(kept)[:] = 0
    np.testing.assert_array_equal(model(x, kept, 1)[0], 2 * X + 1)
    np.testing.assert_array_equal(model(result, kept, 1)[0], 3 * X + 1)
    stays, written = model.run([X, X, 1], out=[None, x, None, None, None], on_device=True)[:2]
    written[:] = 0
    np.testing.assert_array_equal(stays, 2 * X)


def test_an_array_outlives_its_model_and_serves_several_threads():
    x = step("opencl").run([X, X, 1], on_device=True)[0]
    model = step("opencl")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for by, results in enumerate(pool.map(lambda by: model(x, x, by), range(16))):
            np.testing.assert_array_equal(results[0], 2 * X * (1 + by))
            np.testing.assert_array_equal(results[2], 2 * X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(x)), 2 * X)


def test_the_host_reads_a_scalar_that_is_on_the_device():
    text = "func @main(x: i64[], k: index) -> (i64[], index) { return (x + x, k + 1) }"
    model = weft.compile(ir.parse(text), target="opencl")
    assert model(0, model.run([21, 0], on_device=True)[0])[1] == 43


def test_misuse_is_named():
    model, x = step("cpu"), weft.DeviceArray(X)
    with pytest.raises(weft.Error, match=r"f64\[64, 8\]"):
        model(weft.DeviceArray(X.astype(float)), x, 1)
    with pytest.raises(TypeError, match="needs a writable"):
        model.run([x, x, 1], out=[x, None, None, None, None])
    with pytest.raises(ValueError, match="only by copying"):
        np.asarray(x, copy=False)


def test_state_that_is_computed_anew_stays(moved):
    model = weft.compile(ir.parse(STATES), state={"sum": "1", "past": "2"}, target="opencl")
    x = np.ones(64, np.float32)
    assert model(x) == 64
    moved()
    for count in range(1, 5):
        assert model(x) == 64 * (2 * count + 1)
        bytes_ = moved()
        assert bytes_["Write"] == x.nbytes
        assert bytes_["Read"] < x.nbytes


def test_a_scatter_updates_its_state_in_place_unless_a_check_has_failed(moved):
    model = weft.compile(onnx.parser.parse_model(SCATTER), state={"cache": "next"}, target="opencl")
    table = weft.DeviceArray(np.float32([1, 10]).repeat(64).reshape(1, 2, 64))
    assert model(table, [1], [0]) == 640
    with pytest.raises(weft.Error, match="out of range"):
        model(table, [7], [0])
    moved()
    assert model(table, [0], [2]) == 704
    bytes_ = moved()
    assert bytes_["Copy"] == 0
    assert 0 < bytes_["Read"] + bytes_["Write"] < 256


def test_a_decoder_moves_no_cache_for_a_token(moved, tmp_path):
    generator = weft.Generator(
        write_folder(tmp_path, "optimum"), target="opencl", device="generic-nvidia"
    )
    prompt = [3 + i % 13 for i in range(248)]
    tokens, quiet_steps = [], 0
    for token in generator.generate(prompt, max_tokens=16, stop=()):
        tokens.append(token)
        bytes_ = moved()
        # The mask has 8 bytes for a position, and each of the two caches has 32.
        quiet_steps += bytes_["Read"] + bytes_["Write"] + bytes_["Copy"] < 12 * len(prompt)
    assert tokens == greedy(prompt, 16)
    # The prompt is one step, and the caches grow in another.
    assert quiet_steps == 14
