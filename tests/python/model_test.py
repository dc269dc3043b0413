"""Compiling models, and calling them."""

import concurrent.futures
import gc
import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weft
from weft import ir

DIGITS = Path("examples/digits/digits.onnx")
SEVEN = np.load("examples/digits/seven.npy")
X = np.array([1, -2, 3], np.float32)
TWO_RESULTS = """
func @main(a: f32[n], b: f32[n]) -> (f32[n], f32[n]) { return (add(a, b), mul(a, b)) }
"""


class OnlyDLPack:
    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def compiled(text: str, **options: Any) -> weft.Model:
    return weft.compile(ir.parse(text), **options)


def python(script: str, **options: Any) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([sys.executable, "-c", script], capture_output=True, **options)


@pytest.fixture(scope="module")
def pair() -> weft.Model:
    return compiled(TWO_RESULTS)


@pytest.fixture(scope="module")
def large() -> weft.Model:
    """Has enough work for the thread pool."""
    return compiled(
        "func @main(x: f32[256, 256]) -> f32[256, 256] { return matmul(x, x) }", threads=2
    )


@pytest.mark.parametrize(
    "source", [DIGITS, str(DIGITS), DIGITS.read_bytes(), ir.load(DIGITS)], ids=type
)
def test_compiles_each_kind_of_source(source: Any) -> None:
    model = weft.compile(source)
    assert model.inputs == (weft.Port("image", "f32", (1, 1, 8, 8)),)
    assert model.outputs == (weft.Port("probabilities", "f32", (1, 10)),)
    assert model(SEVEN).argmax() == 7


@pytest.mark.parametrize(
    "options", [{"target": "interp"}, {"target": "opencl"}, {"optimize": False}]
)
def test_other_targets_agree(options: dict[str, Any]) -> None:
    assert_array_equal(compiled(TWO_RESULTS, **options)(X, X), (X + X, X * X))


def test_opens_a_library(tmp_path: Path) -> None:
    library = tmp_path / "digits.so"
    subprocess.run([sys.executable, "-m", "weft", "compile", DIGITS, "-o", library], check=True)
    assert weft.compile(library)(SEVEN).argmax() == 7


def test_uses_the_cache_unless_told_not_to(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weft.compile(DIGITS, cache=False)
    assert not list(tmp_path.glob("weft/compiled/*"))
    weft.compile(DIGITS)
    assert list(tmp_path.glob("weft/compiled/*"))
    assert weft.compile(DIGITS)(SEVEN).argmax() == 7


def test_entry_and_dims() -> None:
    text = TWO_RESULTS + "func @other(x: f32[n, ?]) -> f32[n, ?] { return x }"
    assert compiled(text, entry="other").inputs[0].shape == ("n", None)
    assert compiled(text, dims={"n": 3}).inputs[0].shape == (3,)


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ("missing.onnx", {}, weft.Error, "missing.onnx"),
        (b"not a model", {}, weft.Error, "<model>: this is not"),
        (f"{DIGITS}\0", {}, ValueError, "null character"),
        (3, {}, TypeError, "but got int"),
        (DIGITS, {"target": "tpu"}, ValueError, "no target `tpu`"),
        (DIGITS, {"threads": 0}, ValueError, "`threads` must be from 1"),
        (DIGITS, {"entry": "nope"}, weft.Error, "nope"),
        (DIGITS, {"dims": {"nope": 1}}, weft.Error, "nope"),
        (DIGITS, {"dims": {"n": -1}}, ValueError, "dimension `n`"),
        (DIGITS, {"cpu": "nope"}, weft.Error, "nope"),
        (ir.Module(), {}, weft.Error, "function"),
        (ir.parse("func @main(x: object) -> object { return x }"), {}, weft.Error, "`x`"),
    ],
)
def test_refuses_to_compile(source: Any, options: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        weft.compile(source, **options)


def test_takes_inputs_by_position_or_name(pair: weft.Model) -> None:
    expected = (X + 2 * X, X * 2 * X)
    assert_array_equal(pair(X, 2 * X), expected)
    assert_array_equal(pair(X, b=2 * X), expected)
    assert_array_equal(pair.run({"b": 2 * X, "a": X}), expected)


def read_only(array: Any) -> Any:
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def unaligned(array: Any) -> Any:
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype)
    shifted[:] = array
    return shifted


@pytest.mark.parametrize(
    "given",
    [
        read_only(X),
        unaligned(X),
        X.repeat(2)[::2],
        X[::-1].copy()[::-1],
        X.astype(">f4"),
        X.tolist(),
        memoryview(X),
        OnlyDLPack(X),
        OnlyDLPack(read_only(X)),
        OnlyDLPack(X.repeat(2)[::2]),
    ],
)
def test_reads_any_layout(pair: weft.Model, given: Any) -> None:
    assert_array_equal(pair(given, X)[0], X + X, strict=True)


def test_reads_a_transposed_matrix(large: weft.Model) -> None:
    x = np.tri(256, dtype=np.float32).T
    assert_array_equal(large(x), x @ x)


@pytest.mark.parametrize("wrap", [np.asarray, read_only, OnlyDLPack])
def test_does_not_copy_an_input(pair: weft.Model, wrap: Any) -> None:
    x = wrap(np.ones(1 << 20, np.float32))
    tracemalloc.start()
    pair(x, x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 16


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bool", np.bool_),
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f64", np.float64),
        ("index", np.int64),
        *((f"{sign}{bits}", f"{sign}{bits // 8}") for sign in "iu" for bits in (8, 16, 32, 64)),
    ],
)
def test_passes_each_dtype(name: str, dtype: Any) -> None:
    model = compiled(f"func @main(x: {name}[n]) -> {name}[n] {{ return x }}")
    x = np.array([0, 1, 100]).astype(dtype)
    assert_array_equal(model(x), x, strict=True)
    assert not np.shares_memory(model(x), x)
    assert_array_equal(model(x[:0]), x[:0], strict=True)
    assert_array_equal(model(x[::2]), x[::2], strict=True)


def test_passes_scalars_and_leaves_mut_arguments_alone() -> None:
    model = compiled("kernel @main(a: mut u8[2], by: u8) -> index { a[0] = a[0] + by; return 5 }")
    a = read_only(np.array([1, 2], np.uint8))
    count, changed = model(a, 3)
    assert (count.shape, count, changed.tolist(), a.tolist()) == ((), 5, [4, 2], [1, 2])
    for number in (256, -1, 0.5, float("nan")):
        with pytest.raises(ValueError, match="`by` has a number that u8 cannot hold"):
            model(a, number)


@pytest.mark.parametrize(
    ("args", "named", "error", "message"),
    [
        ((X,), {}, weft.Error, "has 2 inputs, but got 1"),
        ((X, X, X), {}, weft.Error, "has 2 inputs, but got 3"),
        ((X, X.astype(np.float64)), {}, weft.Error, r"b.*f64\[3\]"),
        ((X, X[:2]), {}, weft.Error, r"b.*f32\[2\]"),
        ((X, X[None]), {}, weft.Error, r"b.*f32\[1, 3\]"),
        ((X, X.astype(np.complex64)), {}, TypeError, "`b` holds complex64"),
        ((X, np.array(["a"])), {}, TypeError, "`b` holds <U1"),
        ((X, OnlyDLPack(X.astype(">f4"))), {}, TypeError, "`b` must be a tensor.*byte order"),
        ((X, None), {}, TypeError, "`b` must be an array or numbers"),
        ((X, "123"), {}, TypeError, "`b` must be an array or numbers"),
        ((X, [[1], 2]), {}, ValueError, "`b` is no tensor"),
        ((), {"a": X}, weft.Error, "`b` is missing"),
        ((X,), {"a": X}, weft.Error, "`a` is given twice"),
        ((X,), {"c": X}, weft.Error, "no input `c`; it has a, b"),
    ],
)
def test_refuses_inputs(pair: weft.Model, args: Any, named: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        pair(*args, **named)
    assert_array_equal(pair(X, X)[0], X + X)


def test_reports_a_failure_at_run_time() -> None:
    model = compiled('kernel @main(a: f32[n]) { assert n > 5, "too short" }')
    with pytest.raises(weft.Error, match="too short"):
        model(X)
    assert model(np.ones(6, np.float32)) == ()


def test_results_own_their_memory() -> None:
    model = compiled(TWO_RESULTS)
    first, _ = model(X, X)
    second, _ = model(X, -X)
    del model
    gc.collect()
    first += 1
    assert_array_equal((first, second), (X + X + 1, X - X))


def test_leaks_no_references(pair: weft.Model) -> None:
    x, out = X.copy(), X.copy()
    before = sys.getrefcount(x), sys.getrefcount(out)
    pair.run([x, OnlyDLPack(x)], out=[out, None])
    with pytest.raises(weft.Error):
        pair.run([x, x[:1]], out=[out, None])
    gc.collect()
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before


def test_writes_to_the_callers_arrays(pair: weft.Model) -> None:
    first, second = np.zeros((2, 3), np.float32)
    results = pair.run([X, X], out=[first, None])
    assert results[0] is first
    assert_array_equal(results, (X + X, X * X))
    pair.run([X, X], out={pair.outputs[1].name: OnlyDLPack(second)})
    assert_array_equal(second, X * X)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        ([read_only(X), None], TypeError, "needs a writable"),
        ([OnlyDLPack(read_only(X)), None], TypeError, "needs a writable"),
        ([X.repeat(2)[::2], None], TypeError, "row-major"),
        ([[0, 0, 0], None], TypeError, "this list is not"),
        ([np.zeros(2, np.float32), None], weft.Error, r"its buffer is f32\[2\]"),
        ([np.zeros(3, np.int32), None], weft.Error, r"its buffer is i32\[3\]"),
        ([X, None], weft.Error, "overlaps the input `b`"),
        ([X.copy()] * 2, weft.Error, "overlaps the output"),
        ([X.copy()], weft.Error, "has 2 outputs, but got 1"),
        ({"nope": X.copy()}, weft.Error, "no output `nope`"),
        (np.zeros((2, 3), np.float32), TypeError, "`out` must be a list"),
    ],
)
def test_refuses_outputs(pair: weft.Model, out: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        pair.run([X, X], out=out)


def test_threads_share_a_model(pair: weft.Model) -> None:
    def agrees(seed: int) -> bool:
        x = np.full(1000 + seed, seed, np.float32)
        return all(np.array_equal(pair(x, x), (x + x, x * x)) for _ in range(500))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(8)))


def test_a_call_releases_the_gil(large: weft.Model) -> None:
    x = np.ones((256, 256), np.float32)
    large(x)
    calling, overlapped = False, threading.Event()

    def watch() -> None:
        while not calling:
            time.sleep(0.001)
        overlapped.set()

    # With no forced switches, the other thread runs only when this one lets it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=watch).start()
        calling, deadline = True, time.monotonic() + 30
        while not overlapped.is_set() and time.monotonic() < deadline:
            large(x)
        assert overlapped.is_set()
    finally:
        sys.setswitchinterval(interval)


def test_a_forked_child_calls_a_model(large: weft.Model) -> None:
    x = np.tri(256, dtype=np.float32)
    expected = large(x)

    def check() -> None:
        assert_array_equal(large(x), expected)
        assert_array_equal(compiled(TWO_RESULTS)(X, X)[0], X + X)

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_python_exits_while_a_daemon_thread_calls() -> None:
    script = f"""
import threading, numpy, weft
model, x = weft.compile("{DIGITS}"), numpy.ones((1, 1, 8, 8), "f4")
started = threading.Event()
def call():
    while True:
        model(x)
        started.set()
threading.Thread(target=call, daemon=True).start()
started.wait()
"""
    result = python(script, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_pickle_needs_no_file(tmp_path: Path) -> None:
    path = tmp_path / "digits.onnx"
    path.write_bytes(DIGITS.read_bytes())
    sent = pickle.dumps((weft.compile(path, cpu="x86-64-v2"), SEVEN))
    path.unlink()
    script = "import pickle, sys; m, x = pickle.load(sys.stdin.buffer); print(m(image=x).argmax())"
    assert python(script, input=sent).stdout == b"7\n"


def test_refuses_a_damaged_pickle(pair: weft.Model) -> None:
    restore, (saved, *options) = pair.__reduce__()
    middle = len(saved) // 2
    flipped = saved[:middle] + bytes([saved[middle] ^ 1]) + saved[middle + 1 :]
    for damaged in (b"", saved[:middle], flipped):
        with pytest.raises(weft.Error):
            restore(damaged, *options)


def test_an_interpreted_model_does_not_pickle() -> None:
    with pytest.raises(weft.Error, match="interpreted"):
        pickle.dumps(compiled(TWO_RESULTS, target="interp"))


def test_inference_session() -> None:
    session = weft.InferenceSession(DIGITS, providers=["CPUExecutionProvider"], threads=1)
    assert session.get_inputs() == [weft.NodeArg("image", "tensor(float)", [1, 1, 8, 8])]
    names = [output.name for output in session.get_outputs()]
    for copy in (session, pickle.loads(pickle.dumps(session))):
        assert [result.argmax() for result in copy.run(None, {"image": SEVEN})] == [7]
    assert [result.argmax() for result in session.run(names * 2, {"image": SEVEN})] == [7, 7]
    with pytest.raises(weft.Error, match="no output `nope`; it has probabilities"):
        session.run(["nope"], {"image": SEVEN})
    with pytest.raises(weft.Error, match="`image` is missing"):
        session.run(None, {})


def test_the_command_gives_its_status_and_needs_no_numpy() -> None:
    script = "import sys, weft; assert 'numpy' not in sys.modules; weft.main({!r})"
    for arguments, status in [(["passes"], 0), (["run", "missing.onnx"], 1), (["nope"], 2)]:
        result = python(script.format(arguments))
        assert (result.returncode, b"Traceback" in result.stderr) == (status, False)
