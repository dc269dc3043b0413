"""Schedules by hand: what is refused, strict floats, instructions, plans and models."""

import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import weft
from weft import ir, passes

PRODUCT = """
kernel @f(a: f32[n, l], b: f32[l, m], c: mut f32[n, m]) {
  for i in 0..n {
    for j in 0..m { c[i, j] = reduce(k in 0..l, init = 0.0) { a[i, k] * b[k, j] } }
  }
}"""
FIXED_PRODUCT = re.sub(r"\b[nlm]\b", lambda s: {"n": "13", "l": "40", "m": "48"}[s[0]], PRODUCT)
TILES = "split(i, 3); split(j, 8); reorder(jo, io, k, ii, ji); vectorize(ji); unroll(ii)"
DIGITS = "examples/digits/digits.onnx"


def kernel(body: str) -> ir.Module:
    return ir.parse(f"kernel @f(a: mut i32[n, n], b: mut i32[n, n], s: index) {{\n{body}\n}}")


def operands(n: int, depth: int, m: int) -> list[Any]:
    random = np.random.default_rng(0)
    return [random.random(shape, np.float32) for shape in ((n, depth), (depth, m), (n, m))]


SMEAR = "for i in 1..n { for j in 0..n - 1 { a[i, j] = a[i - 1, j + 1] } }"
COPY = "for i in 0..n { for j in 0..n { a[i, j] = b[i, j] } }"
FILL = "alloc t: i32[n]\nfor p in 0..n { t[p] = a[0, p] }\n"


@pytest.mark.parametrize(
    ("body", "steps", "reason"),
    [
        (SMEAR, "reorder(j, i)", r"flow dependence on a, from a\[i, j\].*distance \(1, -1\)"),
        (SMEAR, "parallel(i)", "cannot be parallel: flow dependence on a"),
        (SMEAR, "vectorize(i, 4)", "cannot be vectorized: flow dependence on a"),
        (SMEAR, "fuse(i, j); parallel(i_j)", "dependence on a"),
        (SMEAR, "split(i, 2); split(j, 2); reorder(io, jo, ii, ji)", "dependence on a"),
        (
            "for i in 1..n { b[i, 0] = a[i - 1, 0]; for j in 0..n { a[i, j] = b[i, 0] } }",
            "reorder(j, i)",
            "flow dependence on a",
        ),
        (
            "for i in 0..n { for j in 0..4 { a[i, j] = 1 } }",
            "parallel(i); stage(a, i); parallel(j); vectorize(i, 2)",
            "a loop inside it is parallel",
        ),
        (FILL + "for i in 0..n { a[0, n - 1 - i] = t[i] }", "compute_at(t, i)", "anti dependence"),
        (FILL + "for i in 0..n { b[0, i] = t[i] }\nb[0, 0] = t[0]", "compute_at(t, i)", "outside"),
        (FILL + "for i in 1..n { t[i] = t[i - 1] }", "compute_at(t, i)", "stores to it too"),
        (COPY, "compute_at(a, i)", "must have one `alloc a`"),
        (
            "view v: i32[n] = a\nfor i in 0..n { v[i] = 1; b[0, i] = a[0, i] }",
            "stage(a, i)",
            "also reaches its elements through v",
        ),
        ("for i in 0..n { for j in 0..i { a[i, j] = 1 } }", "reorder(j, i)", "depends on it"),
        ("for i in 0..n { for j in 0..s { a[i, j] = 1 } }", "fuse(i, j)", "come from data"),
        (COPY + "\n" + COPY, "reorder(j_1, i)", "do not lie one inside the other"),
        (COPY, "split(x, 2)", "there is no loop `x`; the loops are i, j"),
        (COPY, "split(i, 0)", "a factor must be from 1"),
        (COPY, "split(i, 2, j, x)", "the name `j` is taken"),
        (COPY, "vectorize(j)", "split it first"),
        (COPY, "vectorize(j, 512)", "at most 256 lanes"),
        (COPY, "unroll(j, 100000)", "too much code"),
        (COPY, "rfactor(j, 8)", "j is a loop"),
        (COPY, "use_instruction(j, frobnicate)", "the target has"),
        (COPY, "tile(i)", "is no step of a schedule"),
        (COPY, "split(i, two)", r"must have the form `split\(LOOP, FACTOR"),
        (COPY, "parallel(i", "must have the form"),
        (COPY, "parallel(i); plan()", "a plan goes with no other step"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(body: str, steps: str, reason: str) -> None:
    schedule = weft.Schedule(kernel(body))
    before = str(schedule)
    with pytest.raises(weft.Error, match=reason):
        schedule.apply(steps)
    assert (str(schedule), schedule.steps) == (before, "")


def test_a_later_step_cannot_break_an_earlier_promise() -> None:
    schedule = weft.Schedule(
        kernel("for i in 1..n { for j in 1..n { a[i, j] = a[i - 1, j - 1] } }")
    )
    schedule.parallel("j")
    with pytest.raises(weft.Error, match="j cannot be parallel: flow dependence"):
        schedule.reorder("j", "i")


def test_a_missing_kernel_is_named() -> None:
    with pytest.raises(weft.Error, match="there is no kernel @g; the kernels are f"):
        weft.Schedule(ir.parse(PRODUCT), "g")
    with pytest.raises(weft.Error, match="lower-ops"):
        weft.Schedule(ir.load(DIGITS))


def test_steps_read_back() -> None:
    first, second = weft.Schedule(ir.parse(PRODUCT)), weft.Schedule(ir.parse(PRODUCT))
    first.parallel(first.fuse(first.split("i", 4, "rows", "row")[1], "j"))
    first.unroll("k", 2)
    second.apply(first.steps)
    assert str(first.finish()) == str(second.finish())
    assert first.loops == ["rows", "row_j", "k_block", "k", "ki"]


def test_a_long_sum_keeps_its_accuracy() -> None:
    schedule = weft.Schedule(ir.parse(PRODUCT))
    schedule.apply(TILES)
    a, b = np.full((1, 1 << 20), 0.1, np.float32), np.ones((1 << 20, 1), np.float32)
    total = weft.compile(schedule.finish())(a, b, np.zeros((1, 1), np.float32))
    np.testing.assert_allclose(total, a.sum(dtype=np.float64), rtol=1e-5)


@pytest.mark.parametrize(("steps", "is_kept"), [(TILES, True), ("rfactor(k, 8)", False)])
def test_strict_floats_keep_their_bits(steps: str, is_kept: bool) -> None:
    source, remarks = ir.parse(PRODUCT), []
    scheduled = passes.run(
        source,
        f'apply-schedule(steps="{steps}")',
        strict_fp=True,
        on_remark=lambda _, text: remarks.append(text),
    )
    assert ("scheduled = true" in str(scheduled)) == is_kept
    assert any("with strict floats" in text for text in remarks) != is_kept
    inputs = operands(4, 700, 9)
    np.testing.assert_array_equal(
        weft.compile(scheduled, strict_fp=True)(*inputs),
        weft.compile(source, strict_fp=True, target="interp")(*inputs),
    )


QUANTISED = """
kernel @f(a: u8[n, l], b: i8[l, 16], c: mut i32[n, 16]) {
  for i in 0..n {
    for j in 0..16 { c[i, j] = reduce(k in 0..l, init = i32(0)) { i32(a[i, k]) * i32(b[k, j]) } }
  }
}"""


@pytest.mark.parametrize(
    ("cpu", "name", "group"),
    [("alderlake", "vpdpbusd", 4), ("haswell", "vpmaddubsw", 4), ("haswell", "vpmaddwd", 2)],
)
def test_an_instruction_is_used_and_exact(cpu: str, name: str, group: int, tmp_path: Path) -> None:
    schedule = weft.Schedule(ir.parse(QUANTISED), cpu=cpu)
    schedule.apply(f"split(j, 8); reorder(jo, i, k, ji); stage(b, jo, {group})")
    schedule.use_instruction("k", name)
    with pytest.raises(weft.Error, match="needs a vectorized loop of 8 lanes"):
        schedule.finish()
    schedule.vectorize("ji")

    a, b = np.full((3, 11), 255, np.uint8), np.full((11, 16), -128, np.int8)
    b[::3, ::2] = 127
    result = weft.compile(schedule.finish())(a, b, np.zeros((3, 16), np.int32))
    np.testing.assert_array_equal(result, a.astype(np.int32) @ b)
    source = tmp_path / "f.weft"
    source.write_text(str(schedule.finish()))
    command = [sys.executable, "-m", "weft", "compile", str(source), "--cpu", cpu, "--emit", "asm"]
    assert name in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("fields", ["b = panels, m_block = 2, k_block = 16", "b = in_place"])
def test_an_edited_plan_is_followed(fields: str) -> None:
    schedule, remarks = weft.Schedule(ir.parse(FIXED_PRODUCT)), []
    lanes = int(re.findall(r"lanes = (\d+)", schedule.automatic_plan())[0])
    plan = f"plan(tile = [3, {lanes}], lanes = {lanes}, {fields})"
    schedule.follow_plan(plan)
    passes.run(schedule.finish(), "default", on_remark=lambda _, text: remarks.append(text))
    assert plan.replace(", b = in_place", "") in remarks
    a, b, c = operands(13, 40, 48)
    np.testing.assert_allclose(weft.compile(schedule.finish())(a, b, c), a @ b, rtol=1e-5)


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ("plan(tile = [0, 16], lanes = 8, b = panels)", "`tile` must have from 1 to 16 rows"),
        ("plan(tile = [4, 12], lanes = 8, b = panels)", "`tile` must be whole vectors"),
        ("plan(tile = [4, 32], lanes = 8)", "must divide the columns"),
        ("plan(tile = [4, 16], lanes = 0, b = panels)", "`lanes` cannot have that value"),
        ("plan(tile = [4, 16], lanes = 8, b = staged)", "`b` cannot have that value"),
        ("plan(tile = [4, 16], lanes = 8, b = panels, dot = vpmaddwd)", "`dot` cannot"),
        ("plan(tile = [4, 16], lanes = 8, b = panels, m_block = 0)", "`m_block` must be from 1"),
        ("plan(winograd = 4)", "`winograd` cannot"),
        ("plan(tiles = 4)", "a plan has no field `tiles`"),
        ("plan(); plan()", "the number of plans is 2"),
    ],
)
def test_a_plan_that_does_not_fit_is_refused_by_name(plan: str, reason: str) -> None:
    with pytest.raises(weft.Error, match=reason):
        weft.Schedule(ir.parse(FIXED_PRODUCT), cpu="haswell").follow_plan(plan)
    written = FIXED_PRODUCT.replace(") {", f') with(plan = "{plan}") {{', 1)
    with pytest.raises(weft.Error, match=f"the plan does not fit @f: .*{reason}"):
        weft.compile(ir.parse(written), cpu="haswell")


def test_strict_floats_drop_the_plan_of_a_written_sum() -> None:
    @passes.register("taller")
    def taller(module: ir.Module, context: passes.Context) -> ir.Module:
        schedule = weft.Schedule(module, "f", context)
        schedule.follow_plan(re.sub(r"tile = \[\d+", "tile = [3", schedule.automatic_plan()))
        return schedule.finish()

    loop = "for k in 0..l { c[i, j] = c[i, j] + a[i, k] * b[k, j] }"
    source, remarks = ir.parse(re.sub(r"c\[i, j\] = reduce.*?}", loop, PRODUCT)), []
    passes.run(
        source, "taller, default", strict_fp=True, on_remark=lambda _, text: remarks.append(text)
    )
    assert any("the given plan is dropped" in text for text in remarks)


def test_a_kernel_of_a_model_stays_as_it_was_scheduled() -> None:
    @passes.register("by-hand")
    def by_hand(module: ir.Module, context: passes.Context) -> ir.Module:
        # `fuse-rows` would merge this one into the rest of the softmax.
        schedule = weft.Schedule(module, "sub_min_exp", context)
        schedule.split("i1", 5, "mine", "lane")
        schedule.vectorize("lane")
        return schedule.finish()

    pipeline = "default(after lower-ops: by-hand)"
    lowered = passes.run(ir.load(DIGITS), pipeline)
    assert "mine" in str(lowered["sub_min_exp"])
    image = np.load("examples/digits/seven.npy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = weft.compile(DIGITS, passes=pipeline)(image)
    np.testing.assert_allclose(result, weft.compile(DIGITS)(image), rtol=1e-4, atol=1e-9)


def test_validation_checks_a_schedule() -> None:
    @passes.register("forged")
    def forged(module: ir.Module, context: passes.Context) -> ir.Module:
        schedule = weft.Schedule(module, "f", context)
        schedule.apply(TILES)
        return ir.parse(str(schedule.finish()).replace("0..40", "0..39"))

    source = ir.parse(FIXED_PRODUCT)
    inputs = operands(13, 40, 48)
    assert passes.validate(
        source, f'apply-schedule(steps="{TILES}"), schedule', inputs=inputs
    ).compared
    with pytest.raises(weft.ValidationError, match="forged"):
        passes.validate(source, "forged", inputs=inputs)
