"""`weft.export_onnx` and `weft opt -o`: ports, weights, control flow, checks and refusals."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

import weft
from tests.differential.generate import random_graph
from tests.differential.judge import judge
from tests.export import cases, peer
from tests.export.cases import Verdict
from weft import ir, ops

X = np.arange(6, dtype=np.float32).reshape(3, 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.onnx"


@pytest.fixture
def dense(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]>
        dense (float[batch, 2] x) => (float[batch, 300] y, float[rows, 2] twice) {
          offset = Constant<value = float[2] {1, 2}>()
          shifted = Add(x, offset)
          y = Gemm(shifted, w, b)
          twice = Concat<axis = 0>(x, x)
        }""")
    model.graph.node[2].input[1:] = ["fc/weight:0", "fc.bias"]
    for name, shape in (("fc/weight:0", (2, 300)), ("fc.bias", (300,))):
        values = np.random.default_rng(0).standard_normal(shape, np.float32)
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    onnx.save(model, tmp_path / "dense.onnx")
    return tmp_path / "dense.onnx"


def dims_of(ports):
    return {
        port.name: [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]
        for port in ports
    }


def test_a_sample_of_the_node_cases(tmp_path):
    verdicts = {folder.name: cases.judge(folder, tmp_path) for folder in cases.all_cases()[::23]}
    assert not {name: why for name, (verdict, why) in verdicts.items() if verdict is Verdict.FAILED}
    assert sum(verdict is Verdict.EXPECTED for verdict, _ in verdicts.values()) > 70


def test_random_graphs_keep_their_results(path):
    def engine(model, inputs):
        onnx.save(model, path)
        return peer.run(peer.exported(ir.load(path), path), inputs)

    # In the last two, ONNX Runtime moves a DequantizeLinear of signed bytes.
    seeds = [*range(60), 598, 849]
    verdicts = {seed: judge(random_graph(seed), engine) for seed in seeds}
    assert not {seed: each.fault for seed, each in verdicts.items() if each.fault}
    assert sum(each.is_refused for each in verdicts.values()) < 6


def test_names_last_through_text_and_passes(dense, path):
    text = ir.load(dense).text()
    assert "const $`fc/weight:0`: f32[2, 300]" in text
    assert ir.parse(text).text() == text
    model = peer.exported(weft.passes.run(ir.parse(text), "canonicalize, cse, dce"), path)
    assert {each.name for each in model.graph.initializer} == {"fc/weight:0", "fc.bias", "offset"}
    assert dims_of(model.graph.input) == {"x": ["batch", 2]}
    assert dims_of(model.graph.output) == {"y": ["batch", 300], "twice": ["batch * 2", 2]}
    for got, want in zip(*(peer.run(m, {"x": X}) for m in (model, onnx.load(dense))), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-5)


def test_large_weights_go_to_a_file_of_their_own(dense, path):
    inline = peer.exported(ir.load(dense), path)
    assert not path.with_name("out.onnx.data").exists()
    external = peer.exported(ir.load(dense), path, max_inline_bytes=1000)
    assert path.stat().st_size < 1000 < path.with_name("out.onnx.data").stat().st_size
    want = peer.run(inline, {"x": X})[0]
    np.testing.assert_array_equal(peer.run(external, {"x": X})[0], want)
    np.testing.assert_allclose(weft.compile(path, target="interp")(X)[0], want, atol=1e-5)


def test_the_command_writes_onnx_or_text(dense, path):
    def opt(*words):
        with pytest.raises(SystemExit) as stop:
            weft.main(["opt", *map(str, words)])
        return stop.value.code

    text = path.with_suffix(".weft")
    assert opt(dense, "--dim", "batch=3", "-o", text) == 0
    assert opt(text, "--passes", "cse", "-o", path) == 0
    assert dims_of(onnx.load(path).graph.input) == {"x": [3, 2]}
    assert opt(dense, "-o", path.with_suffix(".so")) == 2
    assert opt(dense, "-o", path / "missing.onnx") == 1


def test_own_ops_go_out_by_their_definitions(path):
    @ops.formula
    def cubed(x):
        return x * x * x

    @ops.element
    def pair_sums(x):
        rows, width = x.shape
        return ops.compute(
            [rows - 1, width], lambda i, j: ops.reduce("sum", 2, lambda k: x[i + k, j])
        )

    @ops.external
    def opaque(x):
        return x

    def module(result):
        return ir.parse(f"func @main(x: f32[n, 2]) -> f32[?, 2] {{ return {result} }}")

    (got,) = peer.run(peer.exported(module("pair_sums(cubed(x))"), path), {"x": X})
    np.testing.assert_array_equal(got, X[:-1] ** 3 + X[1:] ** 3)
    with pytest.raises(weft.UnsupportedError, match=r"cannot export .*opaque"):
        weft.export_onnx(module("opaque(x)"), path)


def test_calls_branches_and_loops(path):
    module = ir.parse("""
        func @grow(x: f32[n, 2], times: index) -> f32[?, 2] {
          let step = func(i: index, held: f32[k, 2]) -> (bool, index, f32[?, 2]) {
            assert k < 10, "too many rows"
            return (i + 1 < times, i + 1, concat(held, x + x))
          }
          return loop(step, times > 0, 0, x).2
        }
        func @run(x: f32[n, 2], times: i64[]) -> (f32[?, 2], f32[n, 2]) {
          if times[] < 0 { return (neg(x), x) }
          return (@grow(x, index(times[])), x)
        }""")
    model = peer.exported(module, path, entry="run")
    for times, want in ((-1, -X), (0, X), (2, np.vstack([X, 2 * X, 2 * X]))):
        grown, same = peer.run(model, {"x": X, "times": np.array(times)})
        np.testing.assert_array_equal(grown, want)
        np.testing.assert_array_equal(same, X)
    with pytest.raises(peer.PeerError, match="too many rows"):
        peer.run(model, {"x": X, "times": np.array(9)})
    with pytest.raises(weft.Error, match="choose the entry from: grow, run"):
        weft.export_onnx(module, path)


@pytest.mark.parametrize(
    ("body", "at", "message"),
    [
        ('assert at[0] < 2, "too far"; return x', [2, 0, 0], "too far"),
        ('if at[0] > 0 { assert n > 9, "too few" }; return x', [1, 0, 0], "too few"),
        ("return gather(x, at)", [0, -1, 0], "out of data bounds"),
        ("return gather(x, wrap_index([n], at))", [0, -4, 0], "out of range"),
        ("return x", [0], "`at` must be i64"),
    ],
)
def test_what_fails_in_weft_fails_in_the_file(path, body, at, message):
    module = ir.parse(f"func @main(x: f32[n, 2], at: i64[n]) -> f32[n, 2] {{ {body} }}")
    model = peer.exported(module, path)
    interpreter = weft.compile(module, target="interp")
    good = {"x": X, "at": np.zeros(3, np.int64)}
    np.testing.assert_array_equal(peer.run(model, good), interpreter.run(good))
    bad = {"x": X, "at": np.array(at)}
    with pytest.raises((weft.Error, ValueError)):
        interpreter.run(bad)
    with pytest.raises(peer.PeerError, match=message):
        peer.run(model, bad)


@pytest.mark.parametrize(
    ("result", "body", "name"),
    [
        ("f32[2]", "return @fill(empty(f32[2]))", "the kernel @fill"),
        ("f32[2]", "return @main(x)", "a function that calls itself"),
        ("f32[2]", "return alias(x, 0, f32[2])", "the op `alias`"),
        ("f32[..]", "return x", r"the port `output_0` of type f32\[\.\.\]"),
        ("object", "return x", "a value of type object"),
    ],
)
def test_a_refusal_has_a_name_and_a_place_and_changes_no_file(path, result, body, name):
    text = f"""func @main(x: f32[2]) -> {result} {{ {body} }}
        kernel @fill(y: mut f32[2]) {{ y[0] = 1; y[1] = 2 }}"""
    path.write_text("before")
    with pytest.raises(weft.UnsupportedError, match=f"mine.weft:1:.*cannot export {name}"):
        weft.export_onnx(ir.parse(text, "mine.weft"), path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["before"]


def test_a_negative_dimension_stays_an_error(path):
    module = ir.parse("func @main(x: f32[n]) -> i64[?] { return iota([n - 2]) }")
    exported = peer.exported(module, path)
    assert peer.run(exported, {"x": np.ones(3, np.float32)})[0].tolist() == [0]
    with pytest.raises(Exception, match="is negative"):
        peer.run(exported, {"x": np.ones(1, np.float32)})
