"""The GPU schedules, at random sizes and limits, give what the unscheduled program does.

The interpreter runs both, so it also finds races, unwritten elements and stray subscripts.
`WEFT_GPU_SEEDS` says how many times to draw each case.
"""

import os
import re
from typing import NamedTuple

import numpy as np
import pytest

import weft
from weft import ir, passes

SEEDS = int(os.environ.get("WEFT_GPU_SEEDS", "3"))
DTYPES = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "u8": np.uint8,
    "bool": np.bool_,
}
# A large GPU's, and two that force smaller blocks.
LIMITS = ["items=256, local=32768", "items=128, local=16384", "items=24, local=1024"]


class Case(NamedTuple):
    """A capital letter is a size, and an operand that starts with `w` is a constant."""

    operands: str
    result: str
    body: str
    # The first draw takes the first of each, keeps them fixed, and must show `schedule`.
    sizes: dict
    schedule: str


SIDE = [36, 1, 7, 8, 19, 68]
DEPTH = [40, 0, 3, 8, 21, 64]
PRODUCT = {"M": SIDE, "K": DEPTH, "N": SIDE}
ONE_ROW = {"M": [1, 3], "K": [72, 64, 131], "N": [40, 8, 19, 64]}
# Smaller weights would be widened at compile time.
WEIGHTS = {"K": [72, 67], "N": [72, 68, 75]}
ROWS = {"M": [5, 1, 11], "N": [72, 1, 17, 260, 1100]}
ATTENTION = {"M": [19, 1, 16, 35], "N": [70, 1, 8, 64], "D": [8, 10, 20], "E": [12, 8, 33]}
Q_K_V = "q: f32[M, D], k: f32[N, D], v: f32[N, E]"
QUANTIZED = "quantized_matmul(a, w_codes, w_scales, const u8[] 8)"

CASES = {
    "product": Case("a: f32[M, K], b: f32[K, N]", "f32[M, N]", "matmul(a, b)", PRODUCT, "grid("),
    "transposed": Case(
        "a: f32[K, M], b: f32[N, K], c: f32[N]",
        "f32[M, N]",
        "relu(matmul(transpose(a, order = [1, 0]), transpose(b, order = [1, 0])) + c)",
        PRODUCT,
        "grid(",
    ),
    "batch": Case(
        "a: f64[2, M, K], b: f64[2, K, N]",
        "f64[2, M, N]",
        "matmul(a, b)",
        {"M": [9, 2], "K": DEPTH, "N": [12, 9]},
        "grid(",
    ),
    "long product": Case(
        "a: f32[M, K], b: f32[K, N]",
        "f32[M, N]",
        "matmul(a, b)",
        {"M": [8, 9], "K": [530, 257, 505], "N": [8, 10]},
        "k_part",
    ),
    "narrow weights": Case(
        "a: f32[M, K], w: f16[K, N]",
        "f32[M, N]",
        "matmul(a, cast(w, to = f32))",
        WEIGHTS | {"M": [9, 2]},
        "panels: f16",
    ),
    "integers": Case(
        "a: u8[M, K], w: i8[K, N]",
        "i32[M, N]",
        "matmul(cast(a, to = i32), cast(w, to = i32))",
        WEIGHTS | {"M": [9, 2]},
        "panels: i8",
    ),
    "blocks": Case(
        "a: f32[M, 64], w_codes: u8[N, 2, 32], w_scales: f32[N, 2]",
        "f32[M, N]",
        QUANTIZED,
        {"M": [9, 8], "N": [12, 9]},
        "dots",
    ),
    "one row": Case("a: f32[M, K], b: f32[K, N]", "f32[M, N]", "matmul(a, b)", ONE_ROW, "fold("),
    "one row of bytes": Case(
        "a: f32[M, K], w: i8[K, N], w_scales: f32[N]",
        "f32[M, N]",
        "matmul(a, cast(w, to = f32) * w_scales)",
        WEIGHTS | {"M": [1, 3]},
        "lanes = 8",
    ),
    "one row of blocks": Case(
        "a: f32[M, 96], w_codes: u8[N, 3, 32], w_scales: f32[N, 3]",
        "f32[M, N]",
        QUANTIZED,
        {"M": [1, 2], "N": [40, 9]},
        "results = 32",
    ),
    "convolution": Case(
        "x: f32[1, C, H, W], w: f32[N, C, 3, 3]",
        "f32[1, N, H, W]",
        "conv(x, w, pads = [1, 1, 1, 1])",
        {"C": [4, 3], "H": [5, 1, 3], "W": [6, 7], "N": [12, 9]},
        "grid(",
    ),
    "depthwise": Case(
        "x: f32[1, 12, H, W], w: f32[12, 1, 3, 3]",
        "f32[1, 12, H, W]",
        "conv(x, w, groups = 12, pads = [1, 1, 1, 1])",
        {"H": [5, 1], "W": [6, 19]},
        "panels",
    ),
    "transpose": Case(
        "x: f32[2, M, N], y: f32[2, N, M]",
        "f32[2, N, M]",
        "transpose(x, order = [0, 2, 1]) + y",
        {"M": [40, 3, 6, 33, 200], "N": [37, 4, 14, 300]},
        "turned",
    ),
    "columns": Case(
        "x: f32[K, N]", "f32[N]", "reduce_max(x, axes = [0])", ONE_ROW | {"M": [1]}, "fold("
    ),
    "long sum": Case(
        "x: f32[M, N]", "f32[]", "reduce_sum(x)", {"M": [260, 2], "N": [256]}, "chunks"
    ),
    "softmax": Case("x: f32[M, N]", "f32[M, N]", "softmax(x)", ROWS, "in one launch"),
    "log_softmax": Case("x: f16[M, N]", "f16[M, N]", "log_softmax(x)", ROWS, "in one launch"),
    "layer_norm": Case(
        "x: f32[M, N], y: f32[M, N], s: f32[N]",
        "f32[M, N]",
        "layer_norm(x + y, s, s)",
        ROWS,
        "in one launch",
    ),
    "attention": Case(Q_K_V, "f32[M, E]", "attention(q, k, v)", ATTENTION, "a_block"),
    "masked attention": Case(
        Q_K_V + ", mask: bool[M, N]",
        "f32[M, E]",
        "attention(q, k, v, mask, causal = true, softcap = 3.0)",
        ATTENTION,
        "a_block",
    ),
    "shared heads": Case(
        "q: f32[4, M, 8], k: f32[2, N, 8], v: f32[2, N, 8], bias: f32[N]",
        "f32[4, M, 8]",
        "attention(q, k, v, bias)",
        {"M": [9, 1], "N": [12, 65]},
        "a_block",
    ),
}


def draw(case, seed):
    """Gives a module and its inputs. Floats are small multiples of 1/8, so that sums are exact."""
    random = np.random.default_rng(seed)
    sizes = {name: random.choice(all) if seed else all[0] for name, all in case.sizes.items()}
    operands = re.findall(r"(\w+): (\w+)\[(.*?)\]", case.operands)
    in_weights = "".join(dims for name, _, dims in operands if name.startswith("w"))
    symbols = {name for name in sizes if seed and name not in in_weights and random.random() < 0.5}

    def spell(text):
        return re.sub(r"\b[A-Z]\b", lambda m: m[0] if m[0] in symbols else str(sizes[m[0]]), text)

    params, lets, inputs = [], [], []
    for name, dtype, dims in operands:
        shape = [int(sizes.get(dim, dim)) for dim in dims.split(", ")]
        numbers = random.integers(0, 16, shape)
        value = (
            numbers > 4 if dtype == "bool" else (numbers - 8) / 8 if dtype[0] == "f" else numbers
        ).astype(DTYPES[dtype])
        if name.startswith("w"):
            flat = f"const {dtype}[{value.size}] {value.ravel().tolist()}"
            lets.append(f"let {name} = reshape({flat}, {shape})")
        else:
            params.append(f"{name}: {dtype}[{spell(dims)}]")
            inputs.append(value)
    lines = "\n".join([*lets, f"return {case.body}"])
    return ir.parse(
        f"func @main({', '.join(params)}) -> {spell(case.result)} {{ {lines} }}"
    ), inputs


def schedule(module, limits=LIMITS[0], strict_fp=False):
    """Gives the scheduled module, and its text with the remarks."""
    remarks = []
    pipeline = passes.expand(target="opencl", device="generic-nvidia")
    pipeline = re.sub(r"schedule-grid\(.*?\)", f"schedule-grid({limits})", pipeline)
    scheduled = passes.run(
        module, pipeline, strict_fp=strict_fp, on_remark=lambda _, text: remarks.append(text)
    )
    return scheduled, "\n".join([str(scheduled), *remarks])


def interpret(module, inputs, strict_fp=False):
    return weft.compile(module, target="interp", strict_fp=strict_fp)(*inputs)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("name", CASES)
def test_a_schedule_keeps_the_result(name, seed):
    case = CASES[name]
    module, inputs = draw(case, seed and (seed, *name.encode()))
    scheduled, text = schedule(module, LIMITS[seed and (seed + len(name)) % len(LIMITS)])
    assert seed or case.schedule in text
    expected = interpret(module, inputs)
    tolerance = 32 * np.finfo(np.float32).eps + (expected.dtype == np.float16) * 2**-10
    np.testing.assert_allclose(interpret(scheduled, inputs), expected, tolerance, tolerance)


@pytest.mark.parametrize("name", ["long product", "blocks", "softmax", "attention"])
def test_strict_floats_keep_every_bit(name):
    module, inputs = draw(CASES[name], 0)
    inputs = [x * np.float32(1.1) ** np.arange(x.shape[-1], dtype=np.float32) % 3 for x in inputs]
    scheduled, _ = schedule(module, strict_fp=True)
    expected = interpret(module, inputs, strict_fp=True)
    assert interpret(scheduled, inputs, strict_fp=True).tobytes() == expected.tobytes()


def test_attention_has_nans_and_infinities_where_the_formula_does():
    module, (q, k, v, mask) = draw(CASES["masked attention"], 0)
    q[3, 0] = np.nan
    mask[5] = False
    v[:, 1] = 3e38
    v[2, 2] = np.inf
    expected = interpret(module, [q, k, v, mask])
    assert np.isnan(expected).any() and np.isinf(expected).any() and not expected[5].any()
    np.testing.assert_allclose(
        interpret(schedule(module)[0], [q, k, v, mask]), expected, 1e-5, 1e-6
    )


def planned(plan):
    return ir.parse(f"""
    kernel @main(a: f32[20, 24], b: f32[24, 40], c: mut f32[20, 40]) with(plan = "{plan}") {{
      for i in 0..20 parallel {{ for j in 0..40 parallel {{
        c[i, j] = reduce(k in 0..24, init = 0.0) {{ a[i, k] * b[k, j] * -2.0 }}
      }} }}
    }}""")


ACCESSES = "a_along = steps, a_lanes = 4, b_lanes = 4, lanes = 4"


@pytest.mark.parametrize(
    "block",
    [
        "items = [16, 16], tile = [8, 8], k_block = 8, buffers = 2",
        "items = [1, 2], tile = [4, 16], k_block = 4",
        "items = [4, 1], tile = [8, 4], k_block = 64, buffers = 2",
    ],
)
def test_a_given_plan_is_followed(block):
    plan = f"grid({block}, {ACCESSES})"
    scheduled, text = schedule(planned(plan))
    assert plan in text
    a, b = (np.arange(24 * n, dtype=np.float32).reshape(-1, 24) % 7 for n in (20, 40))
    actual = interpret(scheduled, [a, b.T.copy(), np.zeros((20, 40), np.float32)])
    np.testing.assert_array_equal(actual, a @ b.T * -2)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (f"grid(items = [8, 8], tile = [4, 6], k_block = 8, {ACCESSES})", "`tile` takes powers"),
        (f"grid(items = [32, 16], tile = [4, 4], k_block = 8, {ACCESSES})", "from 2 to 256"),
        (f"grid(items = [16, 16], tile = [8, 8], k_block = 64, {ACCESSES})", "local memory"),
        ("grid(items = [8, 8], tile = [4, 4], k_block = 8)", "`a_along` cannot"),
        (f"grid(items = [8, 8], tile = [4, 4], k_block = 8, k_part = 9, {ACCESSES})", "multiples"),
        (f"grid(items = [8, 8], tile = [4, 4], k_block = 8, k_part = 131072, {ACCESSES})", "up to"),
        ("grid() grid()", "the number of plans is 2"),
        ("plan(threads = true)", "for a processor"),
    ],
)
def test_a_plan_that_does_not_fit_is_refused(plan, cause):
    with pytest.raises(weft.Error, match=cause):
        schedule(planned(plan))
