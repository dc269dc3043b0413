"""Visitors, mutators and patterns."""

import concurrent.futures
import sys
import threading
import traceback
from typing import Any

import numpy as np
import pytest

import weft
from weft import ir
from weft.ir import patterns as p

N = ir.Var("n", ir.ScalarType("index"))
LOOPS = ir.parse("""
kernel @main(a: mut index[n]) {
  let two = 2
  for i in 0..n {
    let scaled = i * two
    for j in 0..2 { a[i] = a[i] + scaled }
  }
}""")
GRAPH = ir.parse("""
func @main(x: f32[2, 3]) -> f32[3, 2] {
  dataflow {
    let t = transpose(x, order = [1, 0])
    output y = relu(t)
  }
  return y
}""")
X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


def ops(module: ir.Module) -> list[str]:
    return [op.name for op in ir.walk(module, ir.Op)]


def chain(depth: int) -> ir.Expr:
    deep: ir.Expr = N
    for _ in range(depth):
        deep = deep + 1
    return deep


def test_a_visitor_has_every_sort_of_hook() -> None:
    seen: list[str] = []
    lines: set[str] = set()

    class Trace(ir.Visitor):
        def visit_for(self, loop: ir.For) -> None:
            seen.append("for")
            self.traverse_definition(loop.var)
            self.traverse(loop.body)

        def visit_binding_int_const(self, let: ir.Let, value: ir.IntConst) -> None:
            seen.append(f"{let.var.name} is {value.value}")

        def visit_let(self, let: ir.Let) -> None:
            seen.append("let")
            self.traverse_children(let)

        def visit_scalar_arithmetic(self, expr: ir.Expr) -> None:
            seen.append(str(expr))

        def visit_definition(self, var: ir.Var) -> None:
            seen.append(var.name)

        def visit_span(self, span: ir.Span) -> None:
            lines.add(span.location.split(":")[1])

    Trace().traverse(LOOPS)
    assert ", ".join(seen) == "n, a, two is 2, for, i, let, i * two, scaled, for, j, a[i] + scaled"
    assert lines == set("23456")


def test_the_narrowest_hook_is_called() -> None:
    seen = []

    class Base(ir.Visitor):
        def visit_node(self, node: ir.Node) -> None:
            seen.append("node")
            self.traverse_children(node)

        def visit_var(self, var: ir.Var) -> None:
            seen.append("var")

    class Derived(Base):
        def visit_expr(self, expr: ir.Expr) -> None:
            seen.append("expr")
            self.traverse_children(expr)

    Derived().traverse(ir.Evaluate(N + 1))
    assert seen == ["node", "expr", "var", "expr"]


def test_kinds_without_a_hook_do_not_enter_python() -> None:
    class Loops(ir.Mutator):
        def leave_for(self, loop: ir.For) -> ir.Stmt:
            return loop

    def python_calls(root: ir.Node) -> int:
        calls = []
        sys.setprofile(lambda *event: calls.append(event[1] == "call"))
        result = Loops().mutate(root)
        sys.setprofile(None)
        assert result is root
        return sum(calls)

    python_calls(N)
    assert python_calls(chain(10_000)) == python_calls(chain(1))


def test_a_binding_is_inlined() -> None:
    class Inline(ir.Mutator):
        def visit_binding_int_const(self, let: ir.Let, value: ir.IntConst) -> list[ir.Stmt]:
            self.remap(let.var, value)
            return []

    result = Inline().mutate(LOOPS)
    assert [str(let.value) for let in ir.walk(result, ir.Let)] == ["i * 2"]
    assert weft.compile(result)([0, 0, 0]).tolist() == [0, 4, 8]


def test_uses_follow_a_new_definition_and_spans_change() -> None:
    class Rename(ir.Mutator):
        def visit_definition(self, var: ir.Var) -> ir.Var:
            return var.replace(name=var.name.upper())

        def visit_span(self, span: ir.Span) -> ir.Span:
            return ir.Span("moved")

    result = Rename().mutate(LOOPS)
    assert ir.structural_equal(result, LOOPS)
    (store,) = ir.walk(result, ir.Store)
    assert (str(store.value), str(store.span)) == ("A[I] + SCALED", "moved")


def test_slots_are_rewritten_one_by_one() -> None:
    class OnlyEnds(ir.Mutator):
        def visit_for(self, loop: ir.For) -> ir.Stmt:
            with pytest.raises(ValueError, match="For has no slot `nope`"):
                self.mutate_slot(loop, "nope")
            assert self.mutate_definition(loop.var) is loop.var
            return self.mutate_slot(self.mutate_slot(loop, "end"), "body")

        def leave_int_const(self, constant: ir.IntConst) -> ir.Expr:
            return constant + 1

    loops = ir.walk(OnlyEnds().mutate(LOOPS), ir.For)
    assert [(str(each.begin), str(each.end)) for each in loops] == [("0", "n"), ("0", "3")]


def test_a_node_that_python_holds_is_never_edited() -> None:
    held = {}

    class Twice(ir.Mutator):
        def visit_binary(self, binary: ir.Binary) -> ir.Expr:
            # These are fresh, so only Python owns them, and only they own their children.
            once = self.mutate_children(binary)
            held[once] = str(once)
            twice = self.mutate_children(once)
            held[twice] = str(twice)
            return twice

        def leave_int_const(self, constant: ir.IntConst) -> ir.Expr:
            return constant + 1

    source = ir.Evaluate((N + 1) * 2).with_span(ir.Span("source"))
    assert str(Twice().mutate(source).value) == "(n + 5) * 4"
    assert str(source.value) == "(n + 1) * 2"
    assert all(str(node) == text for node, text in held.items())

    replacement = N + 7
    ir.rewrite(LOOPS, ir.Load, lambda load: replacement)
    assert not replacement.span


def test_passes_in_cpp_leave_their_input_alone() -> None:
    module = ir.parse("kernel @main(n: index) -> index { return (n + 1) - 1 }")
    before = str(module)
    assert str(weft.passes.run(module, "simplify")) != before
    weft.compile(module)
    assert str(module) == before


@pytest.mark.parametrize(("is_dag", "expected"), [(False, 7), (True, 3)])
def test_trees_and_dags(is_dag: bool, expected: int) -> None:
    calls = []

    class Count(ir.Visitor):
        dag = is_dag

        def visit_binary(self, binary: ir.Binary) -> None:
            calls.append("visit")
            self.traverse_children(binary)

    class Swap(ir.Mutator):
        dag = is_dag

        def leave_binary(self, binary: ir.Binary) -> ir.Expr:
            calls.append("leave")
            return binary.replace(op="mul")

    shared: ir.Expr = N
    for _ in range(3):
        shared = shared + shared
    Count().traverse(shared)
    result = Swap().mutate(shared)
    assert (calls.count("visit"), calls.count("leave")) == (expected, expected)
    assert (result.lhs is result.rhs) == is_dag


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), StopIteration(3)])
@pytest.mark.parametrize("base", [ir.Visitor, ir.Mutator, ir.GraphMutator])
def test_an_exception_passes_through_intact(base: Any, error: BaseException) -> None:
    class Failing(base):
        fails = True

        def visit_op(self, op: ir.Op) -> ir.Expr:
            if self.fails:
                raise error
            return op

    functor = Failing()
    start = functor.traverse if base is ir.Visitor else functor.mutate
    before = str(GRAPH)
    with pytest.raises(type(error)) as raised:
        start(GRAPH)
    assert raised.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "visit_op"
    assert str(GRAPH) == before
    functor.fails = False
    assert start(GRAPH) in (None, GRAPH)


@pytest.mark.parametrize(
    ("hook", "result", "error", "message"),
    [
        ("leave_for", None, TypeError, "must return Stmt, but returned None"),
        ("visit_for", N, TypeError, "must return Stmt, but returned Var"),
        ("leave_load", ir.Seq([]), TypeError, "must return Expr, but returned Seq"),
        ("leave_load", 3, TypeError, "must return Expr, but returned int"),
        ("visit_binding_expr", [N], TypeError, "cannot hold Var"),
        ("leave_definitions", N, TypeError, "must return Definitions"),
        ("visit_definition", N + 1, TypeError, "must return Var, but returned Binary"),
        ("visit_span", "here", TypeError, "must return Span, but returned str"),
        ("leave_var", N + 1, weft.Error, "does not fit Store::buffer"),
        ("leave_function", N, TypeError, "maps str to Function"),
    ],
)
def test_refuses_a_hooks_result(hook: str, result: Any, error: type, message: str) -> None:
    wrong = type("Wrong", (ir.Mutator,), {hook: lambda *_: result})
    with pytest.raises(error, match=message):
        wrong().mutate(LOOPS)


def test_refuses_misuse() -> None:
    with pytest.raises(TypeError, match="visit_fro is no hook; did you mean `visit_for`"):
        type("Typo", (ir.Mutator,), {"visit_fro": print})
    with pytest.raises(TypeError, match="leave_for is no hook"):
        type("Leaves", (ir.Visitor,), {"leave_for": print})
    with pytest.raises(weft.Error, match="only inside a hook"):
        ir.Mutator().remap(N, 1)
    with pytest.raises(weft.Error, match="only inside a hook"):
        ir.GraphMutator().lookup(N)
    with pytest.raises(TypeError, match="starts on a Module"):
        ir.GraphMutator().mutate(N)
    with pytest.raises(TypeError, match="expected Node, but got int"):
        ir.Visitor().traverse(3)


def test_a_running_mutator_refuses_another_thread() -> None:
    class Delegating(ir.Mutator):
        def visit_binary(self, binary: ir.Binary) -> ir.Expr:
            with concurrent.futures.ThreadPoolExecutor(1) as pool:
                return pool.submit(self.mutate_children, binary).result()

    with pytest.raises(weft.Error, match="another thread"):
        Delegating().mutate(N + 1)


def test_deep_ir_on_a_small_stack() -> None:
    class Recursive(ir.Mutator):
        def visit_binary(self, binary: ir.Binary) -> ir.Expr:
            return self.mutate_children(binary).replace(op="sub")

    def check() -> None:
        deep = chain(50_000)
        flat = ir.rewrite(deep, ir.Binary, lambda binary: binary.replace(op="sub"))
        with pytest.raises(RecursionError):
            Recursive().mutate(deep)
        sys.setrecursionlimit(1_000_000)
        assert ir.structural_equal(Recursive().mutate(deep), flat)

    limit, size = sys.getrecursionlimit(), threading.stack_size(256 << 10)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(check).result()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)


def test_a_graph_mutator_binds_nested_calls() -> None:
    pattern = p.call("relu", p.one_use(p.call("transpose", p.anything("x"))))

    class Sink(ir.GraphMutator):
        def leave_call(self, call: ir.Call) -> ir.Expr:
            if (found := self.match(pattern, call)) is None:
                return call
            return self.lookup(call.args[0]).replace(args=[ir.call("relu", found["x"])])

    result = weft.passes.run(Sink().mutate(GRAPH), "dce")
    assert ops(result) == ["relu", "transpose"]
    np.testing.assert_array_equal(weft.compile(result)(X), np.maximum(X, 0).T)


def test_a_graph_mutator_emits_outlines_and_retypes() -> None:
    class Outline(ir.GraphMutator):
        def visit_binding_call(self, let: ir.Let, call: ir.Call) -> ir.Stmt:
            let = self.mutate_children(let)
            if call.callee.name != "relu":
                return let
            x = ir.Var("x", call.type)
            flat = ir.BlockBuilder().finish([x], ir.call("reshape", x, [6]))
            helper = self.add_function("main", flat)
            assert helper.name in self.module
            return let.replace(value=ir.call(helper, self.builder.emit(let.value, "kept")))

    result = Outline().mutate(GRAPH)
    assert (len(result), str(result["main"].result)) == (2, "f32[6]")
    np.testing.assert_array_equal(weft.compile(result)(X), np.maximum(X, 0).T.ravel())


def test_a_graph_mutator_sees_blocks() -> None:
    class Emptied(ir.GraphMutator):
        def visit_dataflow(self, block: ir.Dataflow) -> ir.Stmt:
            *_, last = block.body.stmts
            return ir.Let(last.var, ir.Constant(np.ones((3, 2), np.float32)))

    assert ops(Emptied().mutate(GRAPH)) == []


def test_a_graph_mutator_refuses_a_broken_result() -> None:
    class Unbound(ir.GraphMutator):
        def leave_call(self, call: ir.Call) -> ir.Expr:
            return ir.Var("stray", call.type)

    class IllTyped(ir.GraphMutator):
        def leave_call(self, call: ir.Call) -> ir.Expr:
            return call.replace(args=[])

    with pytest.raises(weft.Error, match="stray"):
        Unbound().mutate(GRAPH)
    with pytest.raises(weft.Error, match="transpose"):
        IllTyped().mutate(GRAPH)


RULES_INPUT = ir.parse("""
func @main(x: f32[2], y: f32[2]) -> (f32[2], f32[2], f32[2]) {
  let pair = (x, y)
  let a = mul(const f32[2] [1, 1], tanh(x))
  let b = max(y, y)
  let c = max(x, y)
  return (a, b, c)
}""")


def test_rules_apply_until_none_fits() -> None:
    x = p.anything("x")
    result = p.apply(
        RULES_INPUT,
        (p.commuted("mul", x, p.splat(1)), lambda found: ir.call("max", found["x"], found["x"])),
        (p.call("max", x, x) | p.call("min", x, x), lambda found: found["x"]),
    )
    assert ops(result) == ["tanh", "max"]


def test_patterns_capture_and_test() -> None:
    seen = []

    def note(found: p.Captures) -> None:
        seen.append((str(found["k"].type), "x" in found, found.get("nope")))

    is_call = p.anything("x").where(lambda value, found: isinstance(value, ir.Call))
    p.apply(RULES_INPUT, (p.call("mul", p.known("k"), is_call), note))
    assert set(seen) == {("f32[2]", True, None)}
    seen.clear()
    p.apply(RULES_INPUT, (p.call("mul", p.anything(), p.known("k")), note))
    assert not seen

    module = ir.parse("func @main(t: (f32[2], f32[2])) -> f32[2] { return relu(t.1) }")
    first = (p.item(p.anything("t"), 1), lambda found: ir.TupleItem(found["t"], 0))
    assert [item.index for item in ir.walk(p.apply(module, first), ir.TupleItem)] == [0]


def test_refuses_bad_rules() -> None:
    tanh = p.call("tanh", p.anything("x"))
    with pytest.raises(weft.Error, match="no op named tnah"):
        p.call("tnah")
    with pytest.raises(TypeError, match="expected Pattern, but got str"):
        p.call("tanh", "x")
    with pytest.raises(KeyError, match="y"):
        p.apply(RULES_INPUT, (tanh, lambda found: found["y"]))
    with pytest.raises(TypeError, match="must return Expr or None, but returned int"):
        p.apply(RULES_INPUT, (tanh, lambda found: 1))

    def endless(found: p.Captures) -> ir.Expr:
        return ir.call("tanh", ir.call("tanh", found["x"]))

    with pytest.raises(weft.Error, match="endless"):
        p.apply(RULES_INPUT, (tanh, endless))
