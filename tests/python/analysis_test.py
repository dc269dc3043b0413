"""Proofs, bounds, uses and dependences, asked from Python."""

import itertools
import operator
import random
from typing import Any

import pytest

import weft
from weft import analysis, ir

INDEX = ir.ScalarType("index")
X, Y = ir.Var("x", INDEX), ir.Var("y", INDEX)
MODULE = ir.parse("""
kernel @main(a: mut f32[n, 8], order: i32[n]) {
  for i in 1..n {
    for j in 0..8 {
      let k = j * 2
      if k < 8 { a[i, k] = a[i - 1, k] } else { @touch(k) }
    }
  }
  assert n > 4, "short"
  for p in 0..n { a[index(order[p]), 0] = 1 }
}

kernel @touch(k: index) {}

func @graph(x: f32[m]) -> f32[m] {
  dataflow { let t = relu(x); output y = t + t }
  return @graph(y)
}
""")
MAIN = MODULE["main"]
ROWS, COLUMNS, SCATTER = ir.walk(MAIN, ir.For)
(BRANCH,) = ir.walk(MAIN, ir.If)
(N,), K = MAIN.symbols.vars, BRANCH.condition.lhs


def test_answers_hold_at_every_point_that_the_assumptions_allow() -> None:
    chance, true, proved = random.Random(0), 0, 0

    def formula(depth: int) -> Any:
        if depth == 0:
            return operator.itemgetter(chance.randrange(2))
        a, b, number = formula(depth - 1), formula(depth - 1), chance.randint(1, 5)
        if chance.random() < 0.5:
            op = chance.choice([operator.add, operator.sub, operator.mul])
            return lambda point: op(a(point), b(point))
        op = chance.choice([operator.floordiv, operator.mod, operator.mul, operator.sub])
        return lambda point: op(a(point), number)

    assuming = [X >= -3, Y <= 5, X < Y]
    points = list(itertools.combinations(range(-3, 6), 2))
    for _ in range(100):
        compute, limit = formula(3), chance.randint(-10, 10)
        expr, values = compute((X, Y)), [compute(point) for point in points]
        least, most = analysis.bounds(expr, assuming)
        assert least <= min(values) <= max(values) <= most, expr
        true += max(values) < limit
        if analysis.prove(expr < limit, assuming):
            proved += 1
            assert max(values) < limit, expr
        simpler = analysis.simplify(expr, assuming)
        for (x, y), value in chance.sample(list(zip(points, values, strict=True)), 3):
            fixed = {X: ir.IntConst("index", x), Y: ir.IntConst("index", y)}
            assert analysis.simplify(ir.substitute(simpler, fixed)) == value, expr
    assert proved > true / 2


def test_assumptions() -> None:
    assert analysis.prove(X + 1 > X)
    assert analysis.prove(X == Y, [X <= Y, Y <= X])
    assert analysis.prove(X * 2 != Y * 2 + 1)
    assert not analysis.prove(X < Y)
    assert analysis.bounds(X + 1, X >= 0) == (1, None)
    assert str(analysis.simplify(ir.Binary("min", X, Y), X < Y)) == "x"
    assert not analysis.simplify(X > Y, X < Y)
    small, real = ir.Var("b", ir.ScalarType("u8")), ir.Var("f", ir.ScalarType("f32"))
    assert analysis.bounds(small) == (0, 255)
    assert not analysis.prove(small + 1 > small)
    assert not analysis.prove(real == real)


def test_a_place_in_a_cfg_knows_the_branches_that_lead_there() -> None:
    kernel = ir.parse("""
    kernel @f(a: mut i32[n], i: index) {
      cfg {
        ^entry: branch i < n, ^inside, ^exit
        ^inside:
          a[0] = 1
          goto ^exit
        ^exit:
      }
    }""")["f"]
    is_below = kernel.params[1] < kernel.symbols.vars[0]
    blocks = ir.walk(kernel, ir.BasicBlock)
    assert [analysis.prove(is_below, within=kernel, at=at) for at in blocks] == [False, True, False]
    assert analysis.prove(is_below, within=kernel, at=ir.walk(kernel, ir.Store)[0])


def test_a_place_knows_what_lies_around_it_and_no_more() -> None:
    def bounds(expr: ir.Expr, at: Any) -> analysis.Bounds:
        return analysis.bounds(expr, within=MAIN, at=at)

    assert [bounds(K, at) for at in (BRANCH, BRANCH.then_body, BRANCH.else_body)] == [
        (0, 14),
        (0, 6),
        (8, 14),
    ]
    assert [bounds(N, at) for at in (None, COLUMNS, SCATTER)] == [(0, None), (2, None), (5, None)]
    assert analysis.prove(ROWS.var < N, within=MAIN, at=ROWS.body)
    assert not analysis.prove(ROWS.var < N, within=MAIN, at=ROWS)
    assert analysis.prove(K == 0, COLUMNS.var < 1, within=MAIN, at=BRANCH)
    assert analysis.simplify(K % 2, within=MAIN, at=BRANCH) == 0
    graph = MODULE["graph"]
    assert analysis.prove(graph.symbols.vars[0] >= 0, within=graph, at=graph.body.stmts[-1])


def test_uses_and_definitions() -> None:
    uses = analysis.UseDef(MAIN)
    assert (uses.definition(ROWS.var), uses.definition(X)) == (ROWS, None)
    assert (str(uses.value(K)), uses.value(N)) == ("j * 2", None)
    assert uses.users(K) == [BRANCH, BRANCH.then_body, BRANCH.else_body]


def test_dependences() -> None:
    (flow,) = analysis.dependences(MAIN, at=ROWS)
    store = BRANCH.then_body
    assert flow[:5] == ("flow", MAIN.params[0], store, store.value, ROWS.var)
    assert (flow.loops, flow.distances) == ((ROWS.var, COLUMNS.var), ((1, 1), (0, 0)))
    assert flow.is_certain
    assert "carried by i" in str(flow)
    assert analysis.dependences(MAIN, at=COLUMNS) == []
    (clash,) = analysis.dependences(MAIN, at=SCATTER)
    assert (clash.kind, clash.is_certain) == ("output", False)
    across = {each.kind for each in analysis.dependences(MAIN) if each.carrier is None}
    assert across == {"anti", "output"}


def many_stores() -> ir.Function:
    a = ir.Var("a", ir.TensorType("f32", [600]), "mut")
    return ir.function("kernel", [a], [ir.Store(a, [i], 0.0) for i in range(600)])


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda: analysis.prove(X), TypeError, "a condition is a bool"),
        (lambda: analysis.prove(X < Y, [X]), TypeError, "a condition is a bool"),
        (lambda: analysis.prove(X < Y, at=ROWS), TypeError, "needs `within`"),
        (lambda: analysis.prove(X < Y, within=MODULE), TypeError, "expected a Function"),
        (lambda: analysis.prove(X < Y, within=MAIN, at=X + 1), ValueError, "not in the function"),
        (lambda: analysis.prove(X < Y, within=MAIN, at=K), ValueError, "stands in 4 places"),
        (lambda: analysis.simplify(MAIN.params[0]), TypeError, "a scalar or a vector"),
        (lambda: analysis.simplify(ir.Binary("add", X, 0.5)), weft.Error, "f32"),
        (lambda: analysis.bounds(0.5), TypeError, "not of f32"),
        (lambda: analysis.dependences(MODULE["graph"]), ValueError, "lower-ops"),
        (lambda: analysis.dependences(MAIN.replace(body=COLUMNS)), weft.Error, "not in scope"),
        (lambda: analysis.dependences(many_stores()), weft.UnsupportedError, "too large"),
    ],
)
def test_refuses(ask: Any, error: type, message: str) -> None:
    with pytest.raises(error, match=message):
        ask()
