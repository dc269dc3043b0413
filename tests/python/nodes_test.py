"""Parsing, printing, building and inspecting IR."""

import ast
import contextlib
import copy
import html
import inspect
import pickle
import random
import re
from pathlib import Path
from typing import Any, get_args
from xml.etree import ElementTree

import numpy as np
import pytest
import write_kind_stubs

import weft
from weft import _native, ir
from weft.ir import _kinds

INDEX, F32 = ir.ScalarType("index"), ir.ScalarType("f32")
N = ir.Var("n", INDEX)
PACKAGE = Path("python/weft")
EVERY_KIND = """
extern kernel @open(x: f32) -> handle

func @graph(x: f32[n, 2], s: shape[2], o: object) -> (f32[n, ?], index) {
  dataflow {
    let t = transpose(x, order = [1, 0])
    output y = add(const f32[2] [1, 2], empty(f32[2]))
  }
  match_cast z: f32[n, m] = x
  let pair = (z, n)
  let closure = func(p: f32[k]) -> f32[k] { return p }
  let r = if n > 1 { let u = relu(z); u } else { z }
  return (x, pair.1)
}

kernel @loops(a: mut f32[n], flag: bool) -> f32 {
  assert n > 4 && !flag, "short"
  alloc t: f32[8]
  view v: f32[4] = t at 4
  realize w: f32[2] at [1]
  with(produce = t) { t[ramp(0, 1, 2)] = shuffle([1, 0], broadcast(1.5, 2)) }
  for i in 0..n { if flag { prefetch a[checked(i, n)] } }
  while a[0] > 0 { a[0] = select(flag, 0.0, f32(n)) }
  { @open(a[0]); @blocks(n) }
  free t
  return reduce(j in 0..n, init = 0.0) { a[j] }
}

kernel @blocks(n: index) {
  cfg {
    ^entry:
      goto ^head(0)
    ^head(i: index):
      branch i < n, ^head(i + 1), ^done
    ^done:
      return
  }
}
"""


def test_the_stubs_follow_the_kind_table() -> None:
    assert (PACKAGE / "ir/_kind_stubs.pyi").read_text() == write_kind_stubs.stubs(), (
        "run: ./dev python tests/python/write_kind_stubs.py > python/weft/ir/_kind_stubs.pyi"
    )


def test_the_stub_of_the_native_module_names_what_it_has() -> None:
    def declared(node: Any) -> dict[str, Any]:
        return {each.name: each for each in node.body if hasattr(each, "name")}

    def public(names: Any) -> set[str]:
        return {name for name in names if not name.startswith("_")}

    stubs = declared(ast.parse((PACKAGE / "_native.pyi").read_text()))
    assert set(stubs) == public(vars(_native))
    for name, stub in stubs.items():
        if isinstance(stub, ast.ClassDef):
            assert public(declared(stub)) == public(vars(getattr(_native, name))), name


def test_every_kind_is_public() -> None:
    names = {kind.__name__ for kind in _kinds.KINDS} | set(_native.describe_enumerations())
    assert names <= set(ir.__all__)
    for module in (weft, weft.passes, ir, ir.patterns):
        assert all(hasattr(module, name) for name in module.__all__)
    assert "f32" in get_args(ir.DType)


def nodes_of_every_kind() -> list[ir.Node]:
    nodes = ir.walk(ir.parse(EVERY_KIND))
    return [*nodes, *(node.type for node in nodes if isinstance(node, ir.Expr))]


def test_each_kind_is_rebuilt_from_its_attributes() -> None:
    nodes = nodes_of_every_kind()
    assert {type(node) for node in nodes} == set(_kinds.KINDS)
    for node in nodes:
        rebuilt = node.replace()
        assert type(rebuilt) is type(node)
        assert str(rebuilt) == str(node)
        assert rebuilt.children == node.children
        assert isinstance(node, ir.Var) or ir.structural_equal(rebuilt, node)


def test_each_kind_has_a_docstring_and_a_signature() -> None:
    for kind in _kinds.KINDS:
        assert tuple(inspect.signature(kind).parameters) == kind.__match_args__
        assert all(f"`{name}: " in kind.__doc__ for name in kind.__match_args__)
    assert str(inspect.signature(ir.Load)) == (
        "(buffer: ExprLike, indices: Iterable[ExprLike], predicate: ExprLike | None = None)"
    )
    assert "definition" in ir.For.var.__doc__


MARKUP = ir.parse(r"""
func @`<b>&amp;`(`<img src="x">`: f32[2], n: index) -> f32[2] {
  assert n < 2 && n > 0, "</pre><i>\" &lt;"
  return relu(`<img src="x">`)
}""")


@pytest.mark.parametrize("module", [MARKUP, ir.parse(EVERY_KIND)])
def test_a_notebook_shows_the_text_with_no_markup_but_colors(module: ir.Module) -> None:
    shown = ElementTree.fromstring(module._repr_html_())
    assert "".join(shown.itertext()) == str(module).rstrip()
    assert {each.tag for each in shown.iter()} == {"pre", "span"}
    assert {"func", "f32", "return"} <= {each.text for each in shown}


def test_a_notebook_shows_the_graph(monkeypatch: pytest.MonkeyPatch) -> None:
    drawn = MARKUP.draw()._repr_mimebundle_()["image/svg+xml"]
    assert not re.search("<(b|i|img)[ >]", drawn)
    assert 'relu(`<img src="x">`)' in html.unescape(drawn)
    monkeypatch.setenv("PATH", "")
    assert "install Graphviz" in MARKUP.draw()._repr_mimebundle_()["text/plain"]


def test_a_notebook_shows_only_the_start_of_a_large_module() -> None:
    x, builder = ir.Var("x", ir.TensorType("f32", [100_000])), ir.BlockBuilder()
    y = builder.emit(x + np.ones(100_000, np.float32))
    for _ in range(5000):
        y = builder.emit(-y)
    module = ir.Module({"main": builder.finish([x], y)})
    assert re.search(r"and 3,0\d\d more lines", module._repr_html_())
    assert len(module._repr_html_()) < 500_000
    assert "too large" in module.draw()._repr_mimebundle_()["text/plain"]
    assert module.draw().dot.count("neg(") + module.draw().dot.count('"-') == 5000


def test_text_and_pickles_round_trip() -> None:
    module = ir.parse(EVERY_KIND)
    assert list(module) == ["graph", "loops", "blocks"]
    assert ir.structural_equal(ir.parse(str(module)), module)
    assert ir.structural_equal(pickle.loads(pickle.dumps(module)), module)
    assert not ir.structural_equal(module, module | {"loops": module["blocks"]})
    assert copy.deepcopy([N]) == [N]


def test_errors_and_spans_give_the_place() -> None:
    with pytest.raises(weft.Error, match=r"bad\.weft:1:29: .*`y`"):
        ir.parse("func @f(x: f32[2]) { return y }", "bad.weft")
    (result,) = ir.walk(ir.parse("kernel @f() {\n  return\n}", "f.weft"), ir.Return)
    assert (result.span.location, result.replace().span) == ("f.weft:2:3", result.span)
    assert "return" in result.span.excerpt
    assert not N.span
    assert str((N + 1).with_span(ir.Span("here")).span) == "here"


def test_a_node_has_one_object_and_cannot_be_changed() -> None:
    total = N + N
    assert total.lhs is total.rhs is N
    assert total is not N + N
    assert ir.structural_hash(total) == ir.structural_hash(N + N)
    with pytest.raises(AttributeError):
        total.lhs = N


def test_structural_patterns() -> None:
    match N * 2 + 1:
        case ir.Binary("add", ir.Binary("mul", var, ir.IntConst(value=2)), _):
            assert var is N
        case other:
            pytest.fail(repr(other))


def test_operators_give_a_number_its_partners_type() -> None:
    x = ir.Var("x", F32)
    assert [str(e) for e in (1 - x / 2, N // 2 % 3, N + 0)] == [
        "1.0 - x / 2.0",
        "floormod(floordiv(n, 2), 3)",
        "n",
    ]
    assert ir.IntConst("u64", 2**64 - 1).value == 2**64 - 1


def test_a_constant_is_a_read_only_copy() -> None:
    array = np.arange(4, dtype=np.int32).reshape(2, 2)
    constant = ir.Constant(array)
    array[0, 0] = 9
    assert (str(constant.type), constant.tensor.tolist()) == ("i32[2, 2]", [[0, 1], [2, 3]])
    with pytest.raises(ValueError, match="WRITEABLE"):
        constant.tensor.flags.writeable = True


def test_queries() -> None:
    i = ir.Var("i", INDEX)
    loop = ir.For(i, 0, N, 1, ir.Evaluate(i + N))
    assert ir.free_variables(loop) == [N]
    captured = ir.substitute(loop, {N: i})
    assert (captured.end, ir.free_variables(captured)) == (i, [i])
    assert ir.instantiate(loop).var is not i
    doubled = N
    for _ in range(60):
        doubled = doubled + doubled
    assert len(ir.walk(doubled, ir.Binary, dag=True)) == 60


def test_builds_a_kernel_and_its_caller() -> None:
    i, a = ir.Var("i", INDEX), ir.Var("a", ir.TensorType("f32", [N]), "mut")
    body = ir.For(i, 0, N, 1, ir.Store(a, [i], ir.Load(a, [i]) * 2))
    module = ir.Module({"double": ir.function("kernel", [a], body)})
    x, builder = ir.Var("x", ir.TensorType("f32", [2])), ir.BlockBuilder()
    with builder.dataflow():
        y = builder.emit_output(ir.call("add", ir.call("relu", x), np.ones(2, np.float32)))
    module |= {"main": builder.finish([x], ir.call(module.reference("double"), y))}
    assert weft.compile(module)([-1, 2]).tolist() == [2, 6]
    assert len(ir.walk(module["main"], ir.Dataflow)) == 1


def test_a_builder_keeps_scopes_apart() -> None:
    x, builder = ir.Var("x", ir.TensorType("f32", [N])), ir.BlockBuilder()
    with builder.scope([x]) as scope:
        y = builder.emit(ir.call("relu", x))
        assert builder.lookup(y).args == (x,)
        assert builder.is_non_negative(N)
        with pytest.raises(weft.Error, match="inside a scope"):
            builder.finish([x], y)
    assert scope.body.var is y
    assert not builder.is_non_negative(N)
    m = ir.Var("m", INDEX)
    cast = builder.emit_match_cast(x, ir.TensorType("f32", [m]), [m])
    module = ir.Module({"main": builder.finish([x], ir.call("relu", cast))})
    assert weft.compile(module)([-1, 2]).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: ir.Let(N + 1, N), TypeError, "Let.var holds Var, but got Binary"),
        (lambda: ir.Evaluate(ir.Seq([])), TypeError, "Evaluate.value holds Expr, but got Seq"),
        (lambda: ir.Evaluate(None), TypeError, "but got None"),
        (lambda: ir.Scope([N]), TypeError, "statements cannot hold Var"),
        (lambda: ir.Tuple(3), TypeError, "not iterable"),
        (lambda: ir.Let(N), TypeError, r"Let\(var, value\) needs `value`"),
        (lambda: ir.Let(N, N, N), TypeError, "got 3 arguments"),
        (lambda: ir.Let(N, N, var=N), TypeError, "unknown or repeated"),
        (lambda: ir.Binary("plus", N, N), ValueError, "`plus` is no BinaryOp; choose from add"),
        (lambda: ir.IntConst("i8", 128), ValueError, "128 does not fit i8"),
        (lambda: ir.IntConst("f32", 1), ValueError, "cannot hold f32"),
        (lambda: ir.Broadcast(N, 0), ValueError, "expected 1 to 256"),
        (lambda: ir.TensorType("f32", [N], has_rank=False), ValueError, "only with a rank"),
        (lambda: ir.Var("x", "f32"), TypeError, "expected Type, but got str"),
        (lambda: ir.Expr(), TypeError, "not the class of one kind"),
        (lambda: N + 0.5, TypeError, "integer"),
        (lambda: N + ir.Var("x", F32), TypeError, "index and f32"),
        (lambda: N.with_span(ir.Span("here")), TypeError, "another one"),
        (lambda: ir.call("rleu", N), weft.Error, "no op named rleu"),
        (lambda: ir.call("matmul", N), weft.Error, "matmul"),
        (lambda: ir.call("relu", None), TypeError, "NoneType cannot be an operand"),
        (lambda: ir.Module({"f": N}), TypeError, "not str to Var"),
        (lambda: ir.walk(N, int), TypeError, "a class of nodes"),
        (lambda: ir.walk(None), TypeError, "expected Node, but got None"),
        (lambda: ir.substitute(N, {N + 1: N}), TypeError, "expected Var"),
    ],
)
def test_refuses_to_build(build: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        build()


def test_nonsense_prints_and_is_refused_by_the_verifier() -> None:
    """Swaps one child of a valid module for any node that its slot takes."""
    module, pool, chance = ir.parse(EVERY_KIND), nodes_of_every_kind(), random.Random(0)
    nodes, refused = ir.walk(module), 0
    for _ in range(20_000):
        node, other = chance.choice(nodes), chance.choice(pool)
        with contextlib.suppress(TypeError, ValueError, weft.Error):
            name = chance.choice(node.__match_args__)
            value = [other] if isinstance(getattr(node, name), tuple) else other
            swap = {node: node.replace(**{name: value})}
            broken = ir.rewrite(module, type(node), lambda each, swap=swap: swap.get(each, each))
            str(broken)
            refused += 1
            broken.verify()
            refused -= 1
    assert refused > 500


def test_depth_is_no_limit() -> None:
    deep = N
    for _ in range(200_000):
        deep = deep + 1
    module = ir.Module({"f": ir.function("kernel", [N], ir.Return(deep), INDEX)})
    assert ir.structural_equal(ir.parse(str(module)), module)
    assert len(ir.walk(deep, ir.Binary)) == 200_000
