"""Ops that are defined in Python, and their ONNX bindings."""

import concurrent.futures
import re
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest

import weft
from weft import ir, ops, passes

TARGETS = ["interp", "cpu", "opencl"]
X = np.random.default_rng(0).standard_normal((3, 20), np.float32)


def program(call, params="x: f32[m, n]"):
    return ir.parse(f"func @main({params}) -> f32[..] {{ return {call} }}")


def run(call, *inputs, params="x: f32[m, n]", **options):
    return weft.compile(program(call, params), **options)(*inputs)


def onnx_model(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "my": 1]> {graph}')


@ops.formula
def gated(x, bias=None, *, scale: float = 1):
    half = x.shape[-1] // 2
    y = x[..., :half] * ops.sigmoid(x[..., half : 2 * half] * scale)
    return y if bias is None else y + bias


@ops.elementwise
def bump(x, y, *, height=2.0):
    return ops.where(x < y, height * ops.tanh(x), y)


@ops.element
def window_sums(x, *, width: int):
    m, n = x.shape
    return ops.compute(
        [m, n - width + 1], lambda i, j: ops.reduce("sum", width, lambda k: x[i, j + k])
    )


@ops.element(injective=True)
def shifted(x, *, by=1, guards=True):
    def at(i, j):
        value = x[i, j + by]
        return ops.where((j + by >= 0) & (j + by < x.shape[1]), value, 0) if guards else value

    return ops.compute(x.shape, at)


running_sums = ops.kernel("""
kernel @running_sums(x: f32[m, n], rate: f32, out: mut f32[m, n]) with(rate = 1.0) {
  for i in 0..m parallel {
    for j in 0..n parallel {
      out[i, j] = out[i, j] + x[i, j] + (if j > 0 { rate * out[i, j - 1] } else { 0.0 })
    }
  }
}""")


@ops.external(result=lambda x, *, count, order: (x.dtype, [x.shape[0], count]))
def extremes(x, *, count=2, order="rising"):
    return np.sort(x)[:, :: 1 if order == "rising" else -1][:, :count]


def windows(x, width):
    return np.lib.stride_tricks.sliding_window_view(x, width, axis=1).sum(-1)


def all_forms(x):
    y = x[:, :10] / (1 + np.exp(-2 * x[:, 10:])) + 1
    y = np.where(y < 0.5, 2 * np.tanh(y), 0.5)
    return np.cumsum(windows(np.pad(y[:, 1:], [(0, 0), (0, 1)]), 3), 1)


ALL_FORMS = "running_sums(window_sums(shifted(bump(gated(x, 1.0, scale = 2), 0.5)), width = 3))"


@pytest.mark.parametrize("target", TARGETS)
def test_every_form_runs_on_every_target(target):
    call = f'extremes({ALL_FORMS} * 2.0, count = 3, order = "falling") + 1.0'
    expected = np.sort(2 * all_forms(X))[:, :-4:-1] + 1
    np.testing.assert_allclose(run(call, X, target=target), expected, 1e-5, 1e-5)


def test_every_form_validates():
    report = passes.validate(program(f"extremes({ALL_FORMS})"), "default", inputs=[X])
    assert report.compared


def test_a_library_holds_them_and_refuses_an_external_function(tmp_path, capfd):
    def compile_library(call):
        (tmp_path / "m.weft").write_text(program(call).text())
        with pytest.raises(SystemExit) as status:
            weft.main(["compile", str(tmp_path / "m.weft"), "-o", str(tmp_path / "m.so")])
        return status.value.code

    assert compile_library("extremes(x)") == 1
    assert "write the function as a formula" in capfd.readouterr().err
    assert not (tmp_path / "m.so").exists()
    assert compile_library(ALL_FORMS) == 0
    np.testing.assert_allclose(weft.compile(tmp_path / "m.so")(X), all_forms(X), 1e-5, 1e-5)


def test_elements_fuse_with_their_neighbours():
    for call in ["relu(bump(shifted(exp(x)), 0.5))", "bump(window_sums(x, width = 2), 0.5)"]:
        lowered = passes.run(program(call), "fuse-ops, lower-ops")
        assert sum(function.level == "kernel" for function in lowered.values()) == 1


def test_a_pass_can_build_a_call():
    x = ir.Var("x", ir.TensorType("f32", [3, 20]))
    call = ir.call("window_sums", x, width=4)
    assert str(call.type) == "f32[3, 17]"
    assert ir.structural_equal(call, window_sums(x, width=4))


@pytest.mark.parametrize(
    "key", [np.s_[1], np.s_[:, -1], np.s_[None, 1:, ::3], np.s_[..., ::-1], np.s_[:-1, 2:-3:2]]
)
@pytest.mark.parametrize("params", ["x: f32[m, n]", "x: f32[3, 20]"])
def test_a_formula_slices_as_numpy_does(key, params):
    @ops.formula
    def part(x):
        return x[key]

    np.testing.assert_array_equal(run("part(x)", X, params=params, target="interp"), X[key])


def test_a_shared_value_is_computed_once():
    @ops.element
    def iterated(x):
        def at(i):
            y = ops.reduce("max", x.shape[1], lambda k: x[i, k]) / 100
            for _ in range(40):
                y = y - y * y
            return y

        return ops.compute(x.shape[:1], at)

    expected = X.max(1) / 100
    for _ in range(40):
        expected = expected - expected * expected
    np.testing.assert_allclose(iterated(X), expected, 1e-5)


@pytest.mark.parametrize("target", TARGETS)
def test_a_subscript_out_of_range_is_an_error(target):
    ops.kernel("kernel @past(x: f32[m, n], out: mut f32[n]) { for j in 0..n { out[j] = x[m, j] } }")
    # Once they are fused, the last two operands ignore their subscripts.
    operands = ["x", "broadcast_to(reduce_max(x), [m, n])", "const f32[1, 1] [[1]]"]
    for call in ["past(x)", *(f"x + shifted({x}, guards = false)" for x in operands)]:
        with pytest.raises(weft.Error, match="out of range"):
            run(call, X, target=target)


@pytest.mark.parametrize("target", ["interp", "cpu"])
def test_a_requirement_on_symbols_is_checked_when_the_op_runs(target):
    @ops.element
    def diagonal(x):
        ops.require(x.shape[0] == x.shape[1], "needs a square")
        return ops.compute(x.shape[:1], lambda i: x[i, i])

    model = weft.compile(program("diagonal(x)"), target=target)
    np.testing.assert_array_equal(model(X[:, :3]), X.diagonal())
    with pytest.raises(weft.Error, match="needs a square"):
        model(X)
    with pytest.raises(weft.Error, match="in the op `diagonal`: needs a square"):
        program("diagonal(x)", "x: f32[2, 3]")


KEPT = []


def leak(x):
    KEPT.append(x)
    return x + KEPT[0]


def each(x, at):
    return ops.compute(x.shape, at)


@pytest.mark.parametrize(
    ("define", "body", "error", "message"),
    [
        (ops.formula, lambda x: x + x.astype("i32"), weft.Error, "different dtypes"),
        (ops.formula, lambda x: x.astype("i32") * 0.5, TypeError, "0.5 is no i32"),
        (ops.formula, lambda x: (x, x), TypeError, "must return one Array"),
        (ops.formula, lambda x: x if x > 0 else -x, TypeError, "ops.where"),
        (ops.formula, lambda x: np.sort(x), TypeError, "ops.external"),
        (ops.formula, lambda x: ops.wrong(x), weft.Error, "calls itself"),
        (ops.formula, lambda x: ops.no_such(x), AttributeError, "no op named no_such"),
        (ops.formula, lambda x: x[0, 0, 0], IndexError, "too many subscripts"),
        (ops.formula, leak, weft.Error, "a value from another call"),
        (ops.elementwise, lambda x: None, TypeError, "must be a scalar"),
        (ops.elementwise, lambda x: ops.softmax(x), weft.Error, "only a formula"),
        (ops.elementwise, lambda x: ir.Binary("add", x, 1), weft.Error, "f32 and index"),
        (ops.elementwise, lambda x: x if ops.less(x, 0) else -x, TypeError, "condition"),
        (ops.element, lambda x: each(x, lambda i, j: x[i]), IndexError, "takes 2 subscripts"),
        (ops.element, lambda x: each(x, lambda i, j: x[i, x[i, j]]), TypeError, "an integer"),
        (ops.element, lambda x: ops.exp(x), TypeError, "by its subscripts"),
        (ops.element, lambda x: ops.compute([-1], lambda i: 0.0), weft.Error, "negative"),
        (
            ops.element,
            lambda x: ops.compute([ops.cast(x[0, 0], to="index")], lambda i: 0.0),
            weft.Error,
            "must follow from the operands'",
        ),
    ],
)
def test_a_wrong_definition_is_explained(define, body, error, message):
    def wrong(x):
        return body(x)

    define(wrong)
    with pytest.raises(error, match=re.escape(message)):
        program("wrong(x)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kernel @relu(x: f32[n], y: mut f32[n]) {}", "Weft already has that name"),
        ("kernel @select(x: f32[n], y: mut f32[n]) {}", "Weft already has that name"),
        ("kernel @k(x: f32[n]) {}", "last parameter is the result"),
        ("kernel @k(x: mut f32[n], y: mut f32[n]) {}", "a buffer that is not `mut`"),
        ("kernel @k(x: f32[n], y: mut f32[m]) {}", "no operand has the dimension `m`"),
        ("kernel @k(x: f32[n], y: mut f32[n]) { view v: f32[n] = x }", "cannot have a `view`"),
        ("kernel @k(a: i32, y: mut f32[2]) with(a = 0.5) {}", "must be an integer"),
        ("", "an op is one kernel"),
    ],
)
def test_a_wrong_kernel_is_explained(text, message):
    with pytest.raises(weft.Error, match=message):
        ops.kernel(text)


def test_an_attribute_can_shape_the_result_of_a_kernel():
    repeat = ops.kernel("""
    kernel @repeat_each(x: f32[n], times: index, out: mut f32[n * times]) {
      for i in 0..n { for t in 0..times { out[i * times + t] = x[i] } }
    }""")
    np.testing.assert_array_equal(repeat(X[0], times=3), X[0].repeat(3))
    with pytest.raises(weft.Error, match=r"`x` of @repeat_each is f32\[.*\], but .* f32\[3, 20\]"):
        repeat(X, times=3)


class OwnError(Exception):
    pass


def test_an_exception_in_a_definition_arrives_intact():
    raised = OwnError("no", 42)

    @ops.formula
    def refusing(x):
        raise raised

    ops.bind_onnx("my", "Refusing", refusing)
    model = onnx_model("g (float[2] x) => (float[2] y) { [first] y = my.Refusing (x) }")
    with pytest.raises(OwnError) as caught:
        weft.compile(model)
    assert caught.value is raised
    assert caught.traceback[-1].name == "refusing"
    assert 'node "first"' in raised.__notes__[0]


def test_a_definition_may_refuse_the_dtype_that_a_pass_tries():
    @ops.elementwise
    def halves_only(x):
        if x.type.dtype != "f16":
            raise OwnError
        return x + 1

    np.testing.assert_array_equal(halves_only(np.float16([1, 2])), [2, 3])


@pytest.mark.parametrize("target", ["interp", "cpu"])
def test_an_exception_in_an_external_function_arrives_intact_from_any_thread(target):
    def checked(x):
        if x == 19999:
            raise OwnError("é" * 500)
        return -x

    @ops.elementwise
    def negated(x):
        return ops.call_external("checked", x)

    ops.register_external("checked", checked)
    model = weft.compile(program("negated(x)", "x: f32[n]"), target=target, threads=2)
    x = np.arange(20000, dtype=np.float32)
    with pytest.raises(OwnError) as caught:
        model(x)
    assert caught.value.args == ("é" * 500,)
    np.testing.assert_array_equal(model(x[:-1]), -x[:-1])


def test_threads_compile_and_run_at_once():
    def work(width):
        return run(f"extremes(window_sums(gated(x), width = {width}))", X, threads=2).shape

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 5))) == [(3, 2)] * 4


def test_an_external_function_runs_once_and_may_call_a_model():
    inner = weft.compile(program("x + x"))
    calls = []

    @ops.external
    def slow(x):
        calls.append(x)
        time.sleep(0.2 if len(calls) == 3 else 0)
        return inner(x)

    model = weft.compile(program("slow(slow(x))"))
    for scale in (1, 2):
        np.testing.assert_array_equal(model(scale * X), 4 * scale * X)
    np.testing.assert_array_equal(calls, [X, 2 * X, 2 * X, 4 * X])


def test_the_result_of_an_external_function_is_checked():
    @ops.external
    def widened(x):
        return x.astype(np.float64)

    with pytest.raises(TypeError, match=r"must return float32 of shape .* but returned float64"):
        widened(X)


def test_defining_again_replaces_the_op_but_not_in_what_was_made_with_it():
    def define(step):
        @ops.elementwise
        def stepped(x):
            return x + step

        @ops.external
        def scaled(x):
            return x * step

    define(1)
    module = program("scaled(stepped(x))")
    models = [weft.compile(module, target=target) for target in ("interp", "cpu")]
    define(2)
    np.testing.assert_array_equal(run("scaled(stepped(x))", X), (X + 2) * 2)
    for model in models:
        np.testing.assert_array_equal(model(X), X + 1)
    with pytest.raises(weft.Error, match="was defined again after this call was built"):
        weft.compile(module)


def test_a_node_gives_its_attributes_and_may_have_several_outputs():
    model = onnx_model("""g (float[3, n] x) => (float[3, k] a, float[3, 2] b, float[3, n] c) {
      a, b = my.Both <width = 4, order = "falling"> (x)
      c = my.Soft <axis = 0> (x) }""")
    with pytest.raises(weft.UnsupportedError, match="bind_onnx"):
        weft.compile(model)
    ops.bind_onnx("my", "Both", window_sums, extremes)
    ops.bind_onnx("my", "Soft", "softmax")
    a, b, c = weft.compile(model)(X)
    np.testing.assert_allclose(a, windows(X, 4), 1e-5, 1e-6)
    np.testing.assert_array_equal(b, np.sort(X)[:, :-3:-1])
    np.testing.assert_allclose(c, np.exp(X) / np.exp(X).sum(0), 1e-5)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("my.Gated <shift = 1> (x)", 'with the attribute "shift"'),
        ('my.Gated <scale = "big"> (x)', '"scale" has the wrong type'),
        ("my.Gated (x, x, x)", r"takes \(x, bias\), but got 3"),
        ('my.Gated ("", x)', "input 0 is missing"),
    ],
)
def test_a_node_that_does_not_fit_its_op_is_refused(node, message):
    ops.bind_onnx("my", "Gated", gated)
    with pytest.raises(weft.Error, match=message):
        weft.compile(onnx_model(f"g (float[4] x) => (float[2] y) {{ y = {node} }}"))


@pytest.mark.parametrize(
    ("domain", "name", "op", "message"),
    [
        ("", "Relu", gated, "already imports"),
        ("ai.onnx", "If", gated, "already imports"),
        ("com.microsoft", "Gelu", gated, "already imports"),
        ("my", "Absent", "absent", "there is no op `absent`"),
        ("my", "Reshape", "reshape", "more than tensors"),
    ],
)
def test_a_wrong_binding_is_refused(domain, name, op, message):
    with pytest.raises(weft.Error, match=message):
        ops.bind_onnx(domain, name, op)


def test_the_cache_never_serves_another_definition(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    # The importer folds the op away, so the module shows no sign of it.
    model = onnx_model("""g (float[1] x) => (float[1] y) {
        c = Constant <value = float[1] {1}> ()
        d = my.Cached (c)
        y = Add (x, d) }
      <domain: "my", opset_import: ["": 21]> Cached (a) => (b) { b = Neg (a) }""")
    zero = np.float32([0])
    assert weft.compile(model)(zero) == -1
    for factor in (2, 3):

        @ops.elementwise
        def cached(x, *, factor=factor):
            return x * factor

        ops.bind_onnx("my", "Cached", cached)
        assert weft.compile(model)(zero) == factor
    weft.compile(onnx_model("g (float[1] x) => (float[1] y) { y = Neg (x) }"))
    assert len(list((tmp_path / "weft/compiled").iterdir())) == 2


def test_a_model_never_mixes_definitions_between_its_variants():
    ops.bind_onnx("my", "Varying", "neg")
    model = weft.compile(onnx_model("g (float[] x) => (float[] y) { y = my.Varying (x) }"))
    np.testing.assert_array_equal(model(X), -X)
    ops.bind_onnx("my", "Varying", "abs")
    np.testing.assert_array_equal(model(X), -X)
    with pytest.raises(weft.Error, match="compile the model again"):
        model(X[0])


def test_statistics_pass_over_an_external_function():
    module = ir.parse("func @main(x: f32[2, 3]) -> f32[2, 2] { return extremes(x) }")
    said = []
    weft.passes.run(module, "op-stats", on_remark=lambda span, text: said.append(text))
    assert "extremes" in "".join(said)


@pytest.mark.parametrize(
    "test", [lambda x, i, j: i % 2, lambda x, i, j: i == j, lambda x, i, j: x[i, j] != x[i, j]]
)
def test_a_scalar_cannot_decide_a_branch_of_python(test):
    @ops.element
    def branching(x):
        return ops.compute(x.shape, lambda i, j: -x[i, j] if test(x, i, j) else x[i, j])

    with pytest.raises(TypeError, match=r"ops\.where"):
        branching(X)


@pytest.mark.parametrize("define", [ops.formula, ops.elementwise])
def test_an_interpreted_model_keeps_the_ops_inside_its_ops(define):
    def inner(x):
        return x + 1

    called = define(inner)

    @define
    def outer(x):
        return called(x)

    model = weft.compile(program("outer(x)"), target="interp")

    def inner(x):
        return x + 100

    define(inner)
    np.testing.assert_array_equal(model(X), X + 1)


def test_a_chain_of_choices_stays_small():
    @ops.element
    def walk(x):
        def at(i):
            y = x[i, 0]
            for k in range(40):
                y = ops.where(x[i, k % 20] > 0, y + 1, y / 2)
            return y

        return ops.compute(x.shape[:1], at)

    expected = X[:, 0]
    for k in range(40):
        expected = np.where(X[:, k % 20] > 0, expected + 1, expected / 2)
    np.testing.assert_allclose(walk(X), expected, rtol=1e-6)


def test_a_pickled_model_finds_no_other_external_function(tmp_path):
    script = """if True:
        import pathlib, pickle, sys, numpy, weft
        @weft.ops.external
        def scaled(x):
            return x * int(sys.argv[1])
        saved = pathlib.Path(sys.argv[2])
        if not saved.exists():
            module = weft.ir.parse("func @main(x: f32[1]) -> f32[1] { return scaled(x) }")
            saved.write_bytes(pickle.dumps(weft.compile(module)))
        print(pickle.loads(saved.read_bytes())(numpy.float32([1])))"""
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script, factor, tmp_path / "model"],
            capture_output=True,
            text=True,
            check=False,
        )
        for factor in "23"
    )
    assert (first.stdout, second.stdout) == ("[2.]\n", "")
    assert "scaled#" in second.stderr
