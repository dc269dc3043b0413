"""Python callables and C functions that a program declares `extern`."""

import ctypes
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft
from weft import ir, ops


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "weft", *map(str, words)], capture_output=True, text=True
    )


def manual_example():
    text = Path("docs/text-format.md").read_text()
    return re.search(r"```weft\n(extern kernel @cube_root.*?)```", text, re.DOTALL)[1]


def from_libm(name, result, *params):
    function = ctypes.CDLL("libm.so.6")[name]
    function.restype, function.argtypes = result, params
    return function


@pytest.mark.parametrize("target", ["interp", "cpu"])
@pytest.mark.parametrize(
    "cbrt",
    [
        math.cbrt,
        from_libm("cbrt", ctypes.c_double, ctypes.c_double),
        from_libm("cbrtf", ctypes.c_float, ctypes.c_float),
    ],
)
def test_the_example_of_the_text_format_runs_from_python(cbrt, target):
    logged = []
    ops.register_external("cbrt", cbrt)
    ops.register_external("log_tensor", logged.append)
    model = weft.compile(ir.parse(manual_example()), target=target)
    np.testing.assert_allclose(model(np.float32([8, -27])), [2, -3], 1e-6)
    np.testing.assert_array_equal(logged, [[8, -27]])


def test_the_example_of_the_text_format_runs_from_the_command(tmp_path):
    (tmp_path / "roots.weft").write_text(manual_example())
    source = """int dprintf(int, const char*, ...);
      void log_tensor(const float* x, long n) { dprintf(2, "%ld to %g", n, x[n - 1]); }"""
    flags = ["-fuse-ld=lld", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "log.so"]
    subprocess.run(["clang-22", *flags], input=source, text=True, check=True)
    words = ["run", tmp_path / "roots.weft", "--input", "x=[8, 27]"]
    log = ["--extern", f"{tmp_path}/log.so: void log_tensor(const float* x, long n)"]
    assert "give it with --extern" in command(*words, *log).stderr
    done = command(*words, *log, "--extern", "libm.so.6: double cbrt(double)")
    assert done.stderr == "2 to 27"
    assert "[2.0, 3.0]" in done.stdout


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("cbrt", "expected LIBRARY:PROTOTYPE"),
        ("libm.so.6: cbrt", "expected a C prototype"),
        ("libm.so.6: double cbrtl(long double)", "cannot pass `long double`"),
        ("libm.so.6: double absent(double)", "has no function absent"),
        ("libm.so.6: int cbrt(int, int, int, int, int, int, int)", "too many parameters"),
        ("./absent.so: double cbrt(double)", "cannot load ./absent.so"),
    ],
)
def test_a_wrong_flag_is_explained(flag, message, capfd):
    with pytest.raises(SystemExit, match="2"):
        weft.main(["run", "m.weft", "--extern", flag])
    assert message in capfd.readouterr().err


def test_a_c_function_gets_floats_and_integers_in_any_order():
    ops.register_external(
        "ldexpf", from_libm("ldexpf", ctypes.c_float, ctypes.c_float, ctypes.c_int)
    )

    @ops.elementwise
    def times_power_of_two(x, power):
        return ops.call_external("ldexpf", x, power)

    assert times_power_of_two(np.float32([3]), np.int64([-1])) == 1.5
    for power in (np.float32([1]), np.int64([2**40])):
        with pytest.raises(weft.Error, match="argument 2 does not fit"):
            times_power_of_two(np.float32([3]), power)
    text = "func @main(x: f32[n]) -> f32[n] { return times_power_of_two(x, cast(x, to = i32)) }"
    with pytest.raises(weft.Error, match="call it on whole tensors from a func"):
        weft.compile(ir.parse(text), target="opencl")(np.float32([3]))
    # This is the default of ctypes.
    ops.register_external("ldexpf", from_libm("ldexpf", ctypes.c_int, ctypes.c_float, ctypes.c_int))
    with pytest.raises(weft.Error, match="declared to return a scalar of f32"):
        times_power_of_two(np.float32([3]), np.int64([-1]))


@pytest.mark.parametrize("target", ["interp", "cpu"])
@pytest.mark.parametrize("level", ["func", "kernel"])
def test_an_external_function_writes_only_what_is_mut(target, level):
    def copy_and_clear(x, out):
        out[...] = x
        if x.flags.writeable:
            x[...] = 0

    text = """extern kernel @copy(x: f32[n], out: mut f32[n])
      func @main(x: f32[n]) -> f32[n] { return CALLEE(x, empty(f32[n])) }
      kernel @inner(x: f32[n], out: mut f32[n]) with(private = true) { @copy(x, out) }"""
    module = ir.parse(text.replace("CALLEE", "@copy" if level == "func" else "@inner"))
    model, x = weft.compile(module, target=target), np.float32([1, 2])
    ops.register_external("copy", copy_and_clear, writes=[0, 1])
    with pytest.raises(ValueError, match="argument 0, whose parameter is not `mut`"):
        model(x)
    ops.register_external("copy", copy_and_clear, writes=[-1])
    np.testing.assert_array_equal(model(x), [1, 2])
