"""Products whose factors are regrouped for speed keep the source's NaNs and infinities."""

import numpy as np
import pytest

import weft
from weft import ir

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TERMS = {
    "a[i, k] * b[k, j] * s[0]": lambda a, b, s: a * b * s[0],
    "s[i] * (a[i, k] * b[k, j])": lambda a, b, s: s[:, None, None] * (a * b),
    "-(a[i, k] * b[k, j]) / s[j]": lambda a, b, s: -(a * b) / s,
    "a[i, k] * b[k, j] * s[k]": lambda a, b, s: a * b * s[:, None],
    "a[i, k] * b[k, j] / s[k]": lambda a, b, s: a * b / s[:, None],
    "a[i, k] * (b[k, j] / s[i])": lambda a, b, s: a * (b / s[:, None, None]),
    "s[i] * b[k, j] * a[i, k]": lambda a, b, s: s[:, None, None] * b * a,
}
# The sizes of a, b and s. With most of them, one grouping overflows or underflows and another not.
SIZES = [
    (1, 1, 1),
    (1e19, 1e19, 1e-10),
    (1e30, 1e-30, 1e-20),
    (1e-30, 1e30, 1e20),
    (1e-15, 1e-15, 1e15),
    (1e18, 1e-25, 1e-25),
    (1, 1, 0),
    (1, 1, np.inf),
    (0, 1, np.inf),
    (1, np.nan, 0),
]


@pytest.mark.parametrize("term", TERMS)
def test_each_result_is_the_sum_of_the_written_terms(term):
    model = weft.compile(
        ir.parse(f"""kernel @main(a: f32[n, n], b: f32[n, n], s: f32[n], c: mut f32[n, n]) {{
          for i in 0..n {{ for j in 0..n {{ for k in 0..n {{ c[i, j] = c[i, j] + {term} }} }} }}
        }}""")
    )
    random = np.random.default_rng(0)
    for sizes in SIZES:
        a, b, s = (
            (random.uniform(0.5, 1, shape) * size).astype(np.float32)
            for shape, size in zip([(37, 37), (37, 37), 37], sizes, strict=True)
        )
        terms = TERMS[term](a[:, :, None], b[None], s)
        expected = terms.sum(axis=1, dtype=np.float64).astype(np.float32)
        actual = model(a, b, s, np.zeros((37, 37), np.float32))
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-37, err_msg=str(sizes))


@pytest.mark.parametrize("divisor", ["d[i]", "d[k]"])
def test_exact_quotients_stay_exact(divisor):
    model = weft.compile(
        ir.parse(f"""kernel @main(a: f32[n, n], b: f32[n, n], d: f32[n], c: mut f32[n, n]) {{
          for i in 0..n {{ for j in 0..n {{ for k in 0..n {{
            c[i, j] = c[i, j] + a[i, k] * b[k, j] / {divisor}
          }} }} }}
        }}""")
    )
    ones = np.ones((16, 16), np.float32)
    np.testing.assert_array_equal(model(41 * ones, ones, 41 * ones[0], 0 * ones), 16 * ones)


def test_the_named_ops_can_be_called():
    x = ir.Var("x", ir.TensorType("f32", [2, 4]))
    y = ir.call("layer_norm", ir.call("attention", x, x, x, causal=True), epsilon=0.0)
    model = weft.compile(ir.Module({"main": ir.BlockBuilder().finish([x], y)}))
    rows = np.float32([[1, 1, 3, 3], [1, 1, 3, 3]])
    np.testing.assert_allclose(model(rows), rows - 2, rtol=1e-6)
