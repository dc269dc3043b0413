"""Passes in Python, in pipelines, under validation and in the command."""

import concurrent.futures
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

import weft
from weft import ir, passes

TEXT = """
kernel @main(a: mut i32[n]) {
  for once in 3..4 { for i in 0..n { a[i] = a[i] + i32(once) } }
}
"""
MODULE = ir.parse(TEXT, "main.weft")


@passes.register("commute", options=["times"])
def commute(module: ir.Module, context: passes.Context) -> ir.Module:
    """Swap the operands of each sum."""

    def swap(binary: ir.Binary) -> ir.Expr:
        context.remark(binary.span, f"swapped, strictly: {context.strict_fp}")
        return binary.replace(lhs=binary.rhs, rhs=binary.lhs) if binary.op == "add" else binary

    (times,) = context.options.get("times", [1])
    for _ in range(times):
        module = ir.rewrite(module, ir.Binary, swap)
    return module


@passes.register("wrong")
def wrong(module: ir.Module, context: passes.Context) -> ir.Module:
    return ir.rewrite(module, ir.Binary, lambda binary: binary.replace(op="sub"))


@passes.register("unbind")
def unbind(module: ir.Module, context: passes.Context) -> ir.Module:
    return ir.rewrite(module, ir.For, lambda loop: loop.body)


def test_joins_a_pipeline() -> None:
    remarks = []
    result = passes.run(
        MODULE,
        "commute, promote-single-iteration",
        strict_fp=True,
        on_remark=lambda span, text: remarks.append((span.location.split(":")[:2], text)),
    )
    assert (["main.weft", "3"], "swapped, strictly: True") in remarks
    assert len(ir.walk(result, ir.For)) == 1
    assert isinstance(ir.walk(result, ir.Binary)[0].rhs, ir.Load)
    assert ir.structural_equal(passes.run(MODULE, "commute(times=2)"), MODULE)
    assert passes.summaries()["commute"] == "Swap the operands of each sum."
    assert "simplify" in passes.summaries()


def test_threads_run_pipelines_at_once() -> None:
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: str(passes.run(MODULE, "commute, simplify")), range(100))
        assert len(set(results)) == 1


def test_a_right_pass_is_validated() -> None:
    report = passes.validate(MODULE, "commute, simplify")
    assert "each of 2 passes" in report.compared[0]
    assert weft.compile(report.module)([1, 2]).tolist() == [4, 5]


@pytest.mark.parametrize(("name", "message"), [("wrong", "expected"), ("unbind", "not verify")])
def test_validation_names_the_guilty_pass(name: str, message: str) -> None:
    with pytest.raises(weft.ValidationError, match=message) as raised:
        passes.validate(MODULE, f"commute, {name}, simplify")
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.guilty_pass == name
    assert f"// passes: {name}" in error.reproducer


def test_no_broken_module_reaches_cpp() -> None:
    with pytest.raises(weft.Error, match="the pass `unbind` broke the module"):
        passes.run(MODULE, "unbind, simplify")
    broken = unbind(MODULE, passes.Context(False, {}))
    for use in (
        weft.compile,
        ir.GraphMutator().mutate,
        ir.patterns.apply,
        lambda module: passes.run(module, "simplify"),
        lambda module: passes.validate(module, "simplify"),
    ):
        with pytest.raises(weft.Error, match=r"main\.weft:3"):
            use(broken)


@pytest.mark.parametrize("run", [passes.run, passes.validate])
def test_an_exception_passes_through_a_pipeline(run: Any) -> None:
    error = LookupError("mine")

    @passes.register("failing")
    def failing(module: ir.Module, context: passes.Context) -> ir.Module:
        raise error

    with pytest.raises(LookupError) as raised:
        run(MODULE, "simplify, failing")
    assert raised.value is error
    passes.register("failing")(lambda module, context: None)
    with pytest.raises(TypeError, match="`failing` must return Module, but returned NoneType"):
        run(MODULE, "failing")


def test_refuses_bad_names_and_options() -> None:
    with pytest.raises(weft.Error, match="did you mean `commute`"):
        passes.run(MODULE, "comute")
    with pytest.raises(weft.Error, match="no option `x`; it takes times"):
        passes.run(MODULE, "commute(x=1)")
    with pytest.raises(ValueError, match="already has a pass `simplify`"):
        passes.register("simplify")
    with pytest.raises(ValueError, match="unlike `a b`"):
        passes.register("a b")


def test_joins_the_command(tmp_path: Path) -> None:
    (path := tmp_path / "main.weft").write_text(TEXT)
    command = [sys.executable, "examples/python/weft_with_pass.py"]
    result = subprocess.check_output([*command, "opt", path, "--passes", "promote", "--validate"])
    assert len(ir.walk(ir.parse(result.decode()), ir.For)) == 1
    assert b"Replace loops that run once by their bodies" in subprocess.check_output(
        [*command, "passes"]
    )
