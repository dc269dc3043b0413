"""Passes that join, replace and leave the default pipeline."""

import pickle
import re
import subprocess
import sys
import warnings

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import weft
from weft import ir, passes

DIGITS = "examples/digits/digits.onnx"
SEVEN = np.load("examples/digits/seven.npy")
DOUBLE = "func @main(x: f32[n]) -> f32[n] { return x + x }"
ESSENTIAL = passes.expand(optimize=False).split(", ")


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "weft", *map(str, words)],
        capture_output=True,
        text=True,
        check=False,
    )


def register_swap(op):
    @passes.register("swap")
    def swap(module, context):
        return ir.rewrite(module, ir.Op, lambda old: ir.Op(op) if old.name == "add" else old)


@pytest.fixture
def double(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "double.weft").write_text(DOUBLE)
    return tmp_path / "double.weft"


def test_edits():
    edited = passes.expand(
        "inline, default(before cse: hoist, before cse: unroll(factor=2), after dce: inline,"
        "skip fold-scales, replace canonicalize-graph: simplify)"
    )
    expected = (
        passes.expand()
        .replace(" cse,", " hoist, unroll(factor=2), cse,")
        .replace(" dce,", " dce, inline,", 1)
        .replace(" fold-scales,", "")
        .replace("canonicalize-graph", "simplify")
    )
    assert edited == "inline, " + expected
    assert passes.expand(edited) == edited


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("default(skip tile)", "`default` has no pass `tile`"),
        ("default(drop cse)", "expected `skip PASS`"),
        ("default(after cse)", "expected `:`"),
        ("default(after cse: default)", "`default` cannot stand here"),
        ("default(skip cse", "expected `)`"),
        ("cse", "compiling needs the pass `widen-floats`"),
        ("default(skip check-bounds)", "needs the pass `check-bounds` after `lower-ops`"),
        ("unroll(factor=0.5), default", "expected a 64-bit integer"),
    ],
)
def test_bad_lists(text, message):
    with pytest.raises(weft.Error, match=re.escape(message)):
        weft.compile(ir.parse(DOUBLE), passes=text)


def test_any_other_pass_can_be_skipped():
    expected = weft.compile(DIGITS, target="interp")(SEVEN)
    for name in sorted(set(passes.expand().split(", ")) - set(ESSENTIAL)):
        model = weft.compile(DIGITS, passes=f"default(skip {name})", cache=False)
        assert_allclose(model(SEVEN), expected, rtol=1e-4, err_msg=name)


def test_options_arrive_in_their_types():
    seen = []

    @passes.register("look", options={"n": int, "x": float, "s": str, "sizes": list})
    def look(module, context):
        seen.append(dict(context.options))
        return module

    text = r"""look(n=-3, x=1e-30, s='a, "b") \\ é', sizes=4), look(x=0.1234567890123, s=a/b.c)"""
    for each in (text, passes.expand(text)):
        passes.run(ir.parse(DOUBLE), each)
    first = {"n": -3, "x": 1e-30, "s": 'a, "b") \\ é', "sizes": [4]}
    assert seen == [first, {"x": 0.1234567890123, "s": "a/b.c"}] * 2
    for bad in ("n=[1, 2]", "x=fast", "x=nan", "s='open", "s=a, s=b"):
        with pytest.raises(weft.Error):
            passes.run(ir.parse(DOUBLE), f"look({bad})")


@pytest.mark.parametrize("target", ["cpu", "interp", "opencl"])
def test_the_cache_never_serves_another_pass(double, target):
    for op, expected in [("mul", 9), ("sub", 0), ("mul", 9)]:
        register_swap(op)
        assert_array_equal(weft.compile(double, target=target)([3]), [6])
        model = weft.compile(double, target=target, passes="swap, default")
        assert_array_equal(model([3]), [expected])


def test_the_list_is_part_of_the_key(double):
    for text, shape in [("default", "n"), ("bind-symbols(n=2), default", 2)] * 2:
        assert weft.compile(double, passes=text).inputs[0].shape == (shape,)
    assert len(list((double.parent / "weft/compiled").iterdir())) == 2


def test_a_model_pickles_with_what_its_pass_did(double):
    register_swap("mul")
    saved = pickle.dumps(weft.compile(double, passes="swap, default"))
    register_swap("sub")
    assert_array_equal(pickle.loads(saved)([3]), [9])


def test_a_compilation_for_a_call_runs_the_pass_too():
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 18]>
        g (float[n] x, float[n] y) => (float[n] z) { z = Add (x, y) }""")
    calls = []

    @passes.register("once")
    def once(module, context):
        calls.append(module)
        if len(calls) == 2:
            raise LookupError("enough")
        return ir.rewrite(module, ir.Op, lambda old: ir.Op("mul") if old.name == "add" else old)

    compiled = weft.compile(model, passes="once, default")
    x, one = np.float32([2, 3]), np.float32([4])
    with pytest.raises(LookupError, match="enough"):
        compiled(x, one)
    assert_array_equal(compiled(x, one), [8, 12])
    assert_array_equal(compiled(x, x), [4, 9])


def test_a_pass_that_breaks_the_module_is_named():
    passes.register("empty")(lambda module, context: ir.Module({}))
    with pytest.raises(weft.Error, match="`empty` broke the module: there is no function @main"):
        weft.compile(ir.parse(DOUBLE), passes="empty, default")

    passes.register("late")(lambda module, context: ir.parse(DOUBLE))
    with pytest.raises(weft.Error, match="run it ahead of the pass that lowers it"):
        weft.compile(ir.parse(DOUBLE), passes="default, late")


def test_undone_ops_are_reported():
    @passes.register("turn-twice")
    def turn_twice(module, context):
        class Turn(ir.GraphMutator):
            def leave_call(self, call):
                once = ir.call("transpose", call, order=[1, 0])
                return ir.call("transpose", once, order=[1, 0])

        return Turn().mutate(module)

    module = ir.parse("func @main(x: f32[2, 3]) -> f32[2, 3] { return x + x }")
    with pytest.warns(UserWarning, match="`canonicalize-graph` undid what `turn-twice` did"):
        weft.compile(module, passes="turn-twice, default")
    register_swap("mul")

    @passes.register("litter")
    def litter(module, context):
        class Litter(ir.GraphMutator):
            def leave_call(self, call):
                self.builder.emit(ir.call("relu", call.args[0]))
                return call

        return Litter().mutate(module)

    with warnings.catch_warnings(action="error"):
        weft.compile(module, passes="litter, default")
        weft.compile(module, passes="swap, default")
        weft.compile(DIGITS, passes=passes.expand(), cache=False)


def test_the_cache_swallows_no_warning(double):
    for _ in range(2):
        with pytest.warns(UserWarning, match="rearranged the loops that `unroll` made"):
            weft.compile(double, passes="default(after lower-ops: unroll(factor=2))")


def test_undone_loops_are_reported(tmp_path):
    tiled = "default(after lower-ops: tile(sizes=[2, 2]))"
    said = command("compile", DIGITS, "--emit", "loops", "--passes", tiled).stderr
    assert "warning: `schedule` rearranged the loops that `tile` made in @" in said

    (tmp_path / "k.weft").write_text("""
    kernel @add(a: f32[8, 8], b: mut f32[8, 8]) {
      for j in 0..8 { for i in 0..8 vectorized { b[i, j] = a[i, j] } }
    }
    kernel @count(a: mut i32[1]) { for i in 0..8 parallel { a[0] = a[0] + 1 } }""")
    said = command("compile", tmp_path / "k.weft", "--emit", "loops").stderr
    assert "`raise-loops` rearranged the loops that were written in @add" in said
    assert "`check-parallel` runs a loop of @count in order" in said
    assert command("compile", DIGITS, "--emit", "loops").stderr == ""


def test_the_command(double):
    fixed = "bind-symbols(n=1), default"
    assert "[6" in command("run", double, "--input", "x=[3]", "--passes", fixed).stdout
    assert command("run", double, "--input", "x=[3, 4]", "--passes", fixed).returncode == 1
    assert (
        command("bench", DIGITS, "--seconds", "0", "--passes", "default(skip cse)").returncode == 0
    )
    graph = command("compile", double, "--emit", "graph", "--passes", fixed).stdout
    assert "f32[1]" in graph
    assert "kernel" not in graph
    assert command("run", double, "--passes", "cse").returncode == 2
    assert command("passes", "default", "-O0").stdout == ", ".join(ESSENTIAL) + "\n"
