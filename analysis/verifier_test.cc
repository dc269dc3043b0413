#include "analysis/verifier.h"

#include <string>
#include <string_view>
#include <utility>

#include "analysis/expanded_size.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/op.h"
#include "ir/text/parser.h"
#include "ir/type_inference.h"

namespace weft {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Refusal {
  std::string_view text;
  std::string_view message;
};

// The parser needs types too, so it finds a few of these faults first.
void ExpectRefused(std::string_view before, List<Refusal> cases,
                   std::string_view after) {
  for (const auto& [text, message] : cases) {
    const auto module =
        ParseModule(absl::StrCat(before, text, after), "t.weft");
    const std::string error(
        (module.ok() ? Verify(*module) : module.status()).message());
    EXPECT_THAT(error, StartsWith("t.weft:")) << text;
    EXPECT_THAT(error.substr(0, error.find('\n')),
                HasSubstr(std::string(message)))
        << text;
  }
}

void ExpectRefusedInKernel(List<Refusal> cases) {
  ExpectRefused(
      "kernel @g(p: mut f32[k]) {}\n"
      "func @h() {}\n"
      "extern impure kernel @effect()\n"
      "kernel @f(a: f32[n], b: mut f32[n, 4], x: f32, i: i32, c: bool) {\n",
      cases, "\n}");
}

void ExpectRefusedInFunc(List<Refusal> cases) {
  ExpectRefused(
      "kernel @g() -> f32x2 { return f32x2(0) }\n"
      "extern impure func @effect() -> f32\n"
      "impure func @f(t: f32[n], u: f32[..], bytes: u8[8], c: bool) {\n",
      cases, "\n}");
}

TEST(Verifier, AttributesThatWeftReads) {
  ExpectRefused(
      "kernel @f(a: f32[n]) with(",
      {
          {"scheduled = \"yes\"",
           "`scheduled` must be `true` or `false`, but is \"yes\""},
          {"inline = 0.0", "`inline` must be `true` or `false`"},
          {"private = 2", "`private` must be `true` or `false`"},
          {"takes_seed = false", "`takes_seed` must be `true`, or left out"},
          {"plan = 8", "`plan` must be a string"},
          {"outputs = \"y\"", "`outputs` must be a tuple of strings"},
          {"constants = true", "`constants` must be a list of integers"},
          {"state = (1,)", "`state` must be a tuple of lists of integers"},
      },
      ") {}");
  EXPECT_EQ(Verify(*ParseModule(
                "kernel @f(state: f32) with(state = 0.5, mine = \"yes\") {}",
                "t.weft")),
            absl::OkStatus());
}

TEST(Verifier, ScalarAndVectorTypes) {
  ExpectRefusedInKernel({
      {"x + i", "f32 and i32"},
      {"x < i", "f32 and i32"},
      {"c + c", "add is not defined on bool"},
      {"floordiv(x, x)", "floordiv is not defined on f32"},
      {"sqrt(i)", "sqrt is not defined on i32"},
      {"!x", "not is not defined on f32"},
      {"i && i", "&& is not defined on i32"},
      {"i32((x, x))", "(f32, f32)"},
      {"select(i, x, x)", "a condition must be bool, but is i32"},
      {"select(c, x, i)", "f32 and i32"},
      {"select(broadcast(c, 2), broadcast(x, 4), broadcast(x, 4))", "boolx2"},
      {"let y = if c { x } else { i }", "f32 and i32"},
      {"ramp(x, x, 4)", "ramp is not defined on f32"},
      {"broadcast(broadcast(x, 2), 2)", "must be a scalar, but is f32x2"},
      {"shuffle([2], broadcast(x, 2))", "picks lane 2, but there are 2"},
      {"shuffle([0], x, i)", "must be f32, but is i32"},
      {"checked(i, n)", "must be index, but is i32"},
      {"(x, x).2", "has no item 2"},
      {"let y: i32 = x", "must be i32, but is f32"},
      {"reduce(k in 0..i, init = x) { x }", "must be index, but is i32"},
      {"reduce(k in 0..n, init = x) { i }", "must be f32, but is i32"},
      {"reduce(k in 0..n, init = x, with = |p, q| p < q) { x }",
       "must be f32, but is bool"},
  });
}

TEST(Verifier, Buffers) {
  ExpectRefusedInKernel({
      {"b[0]", "f32[n, 4] takes 2 subscripts, but got 1"},
      {"a[i]", "a subscript must be index, but is i32"},
      {"b[ramp(0, 1, 2), ramp(0, 1, 4)]", "must be indexx4, but is indexx2"},
      {"a[0 where i]", "the predicate must be bool, but is i32"},
      {"a[0] = x", "cannot store to `a`, which is not `mut`"},
      {"b[0, 0] = i", "must be f32, but is i32"},
      {"alloc t: f32[?]", "all its dimensions"},
      {"alloc t: f32[-1]", "negative"},
      {"alloc t: f32[n, 4611686018427387904, 4]", "too large"},
      {"alloc t: f32[i]", "dimension"},
      {"realize t: f32[2, 2] at [0]", "an origin for each dimension"},
      {"view v: i32[1] = a", "i32[1] of f32[n]"},
      {"let alias = a", "a kernel's values are"},
      {"@g(a)", "must be a mutable buffer"},
      {"free b", "only an allocation can be freed"},
      {"alloc t: f32[1]; if c { free t }", "in the sequence that allocates it"},
      {"alloc t: f32[1]; free t; t[0] = x", "`t` is used after it is freed"},
      {"alloc t: f32[1]; view v: f32[1] = t; free t; v[0] = x",
       "`t`, which it views"},
      {"alloc t: f32[1]; #1 = t[0] = x; free t; #1", "after it is freed"},
      {"alloc t: f32[1]; #1 = free t; #1", "after it is freed"},
  });
}

TEST(Verifier, ControlFlow) {
  ExpectRefusedInKernel({
      {"if i { }", "a condition must be bool, but is i32"},
      {"while x { }", "a condition must be bool, but is f32"},
      {"assert i, \"m\"", "a condition must be bool"},
      {"for k in 0..i { }", "a loop's bound must be index, but is i32"},
      {"for k = 0; k < 4; i { }", "the next value must be index, but is i32"},
      {"for k in 0..n parallel { if c { return } }",
       "a loop that is not serial"},
      {"return x", "the result must be (), but is f32"},
      {"cfg { ^a: goto ^a }", "cannot jump to the entry block"},
      {"cfg { ^a(p: i32): return }", "the entry block cannot have parameters"},
      {"cfg { ^a: goto ^b(x)\n ^b(p: i32): return }",
       "must be i32, but is f32"},
      {"cfg { ^a: goto ^b\n ^b(p: i32): return }", "takes 1 argument"},
      {"cfg { ^a: if c { goto ^b }\n ^b: return }",
       "the last statement of a block"},
      {"cfg { ^a: goto ^b; return\n ^b: return }",
       "expected the next block after a jump"},
      {"cfg { ^a: branch c, ^b, ^d\n ^b: let y = x; goto ^d\n ^d: b[0, 0] = y "
       "}",
       "`y` is defined in block `b`, which does not dominate this use"},
  });
  ExpectRefused(
      "kernel @f(c: bool) -> i32 {\n",
      {{"if c { return 1 }", "some path reaches its end"},
       {"for i in 0..4 { return 1 }", "some path reaches its end"},
       {"cfg { ^a: branch c, ^b, ^d\n ^b: return 1\n ^d: }", "some path"},
       {"return", "the result must be i32"}},
      "\n}");
}

TEST(Verifier, LevelsAndPurity) {
  ExpectRefusedInKernel({
      {"@h()", "a kernel calls only kernels"},
      {"@effect()", "only an impure function"},
      {"let s = \"text\"", "a kernel's values are"},
      {"match_cast y: f32 = x", "a kernel cannot hold this MatchCast"},
      {"let y = { b[0, 0] = x; x }", "a block expression in a kernel"},
  });
  ExpectRefusedInFunc({
      {"for i in 0..n { }", "a func cannot hold this For"},
      {"broadcast(c, 2)", "no vectors"},
      {"reduce(i in 0..n, init = 0) { i }", "a func cannot hold this Reduce"},
      {"u[0]", "known dtype and rank"},
      {"@g()", "returns f32x2"},
      {"let k = @g", "can only be called"},
      {"let y: mut f32[n] = t", "cannot be `mut`"},
      {"let y = { return; t }", "inside a block expression"},
      {"place(bytes, 0, f32[1])", "must come straight from empty"},
      {"dataflow { let y = @effect() }",
       "a dataflow block cannot call an impure"},
      {"dataflow { if c { } }", "a dataflow block cannot hold this If"},
      {"let y: dataflow f32[n] = t", "directly in a dataflow block"},
      {"dataflow { let y = t; output g = func() -> f32[n] { return y } }",
       "cannot capture"},
      {"dataflow { let k = n; output y = empty(f32[k]) }",
       "local to its dataflow block"},
  });
  ExpectRefused(
      "",
      {{"kernel @f(a: f32[?]) {}", "a kernel's parameter is"},
       {"kernel @f(a: f32[2]) -> f32[2] { return a }", "a kernel's values are"},
       {"func @f(a: mut f32[2]) {}", "cannot be `mut`"},
       {"extern func @e(p: (i32, i32))\nfunc @f() { @e((1, 2)) }",
        "cannot take"}},
      "");
}

// The rest needs IR that no text gives.

Module ModuleOf(Stmt body, List<Var> params = {},
                Level level = Level::kKernel) {
  Module module;
  module.Set("f",
             Function(Signature(level, params, VoidType()), std::move(body)));
  return module;
}

std::string ErrorOf(const Module& module) {
  return std::string(Verify(module).message());
}

TEST(Verifier, Slots) {
  EXPECT_THAT(ErrorOf(ModuleOf(Evaluate(Expr()))),
              HasSubstr("cannot hold nothing"));
  Evaluate holder(Index(0));
  holder.set_child(0, Nop());
  EXPECT_THAT(ErrorOf(ModuleOf(holder)), HasSubstr("cannot hold a Seq"));
  EXPECT_THAT(ErrorOf(ModuleOf(
                  While(IndexVar("i"), Index(0), Bool(false), Expr(), Nop()))),
              HasSubstr("or none of them"));
}

TEST(Verifier, Scopes) {
  const Var x = IndexVar("x");
  const Let define(x, Index(1));
  const Evaluate use(Add(x, x));
  EXPECT_EQ(ErrorOf(ModuleOf(use)), "in @f: `x` is not in scope here");
  const Scope both(Sequence({define, use}));
  EXPECT_EQ(ErrorOf(ModuleOf(Sequence({both, both}))), "");
  // In these, the shared node is right where it first stands.
  EXPECT_THAT(ErrorOf(ModuleOf(Sequence({both, use}))),
              HasSubstr("not in scope"));
  EXPECT_THAT(ErrorOf(ModuleOf(Sequence({both, define, both}))),
              HasSubstr("defined again"));
  const Alloc alloc(Var("t", TensorType(DType::kF32, {x}), VarKind::kMutable));
  EXPECT_THAT(
      ErrorOf(ModuleOf(Sequence({Scope(Sequence({define, alloc})), alloc}))),
      HasSubstr("`x` is not in scope"));
}

TEST(Verifier, ACombinerNeitherSeesNorRedefinesAnAxis) {
  const Var i = IndexVar("i");
  const Var a = IndexVar("a");
  const auto with = [&](Combiner combiner) {
    return ErrorOf(ModuleOf(Evaluate(Reduce(
        Index(0), std::move(combiner), {Axis(i, Index(0), Index(4))}, i))));
  };
  EXPECT_THAT(with(Combiner({a, IndexVar("b")}, i)), HasSubstr("not in scope"));
  EXPECT_THAT(with(Combiner({a, i}, a)), HasSubstr("defined again"));
}

TEST(Verifier, Symbols) {
  const Var n = IndexVar("n");
  const Var m = IndexVar("m");
  const auto with = [](List<Var> symbols, List<Expr> dims) {
    Module module;
    module.Set(
        "f",
        Function(
            FunctionType(Level::kGraph, Purity::kPure, Definitions(symbols),
                         {Var("x", TensorType(DType::kF32, dims))}, VoidType()),
            Nop()));
    return ErrorOf(module);
  };
  EXPECT_EQ(with({n, m}, {n, m}), "");
  EXPECT_THAT(with({m, n}, {n, m}), HasSubstr("in the order"));
  EXPECT_THAT(with({n}, {n, m}), HasSubstr("`m` is not in scope"));
  EXPECT_THAT(with({n}, {Add(n, n)}), HasSubstr("nowhere a whole dimension"));
  EXPECT_THAT(with({}, std::vector<Expr>(kMaxRank + 1, Index(1))),
              HasSubstr("at most 32"));
}

TEST(Verifier, CallsAndGlobals) {
  const auto calling = [](std::string name, const Type& declared, Type marked) {
    const Global callee(std::move(name),
                        Signature(Level::kKernel, {}, declared));
    return ErrorOf(ModuleOf(Evaluate(Call(std::move(marked), callee, {}))));
  };
  EXPECT_EQ(calling("f", VoidType(), VoidType()), "");
  EXPECT_THAT(calling("g", VoidType(), VoidType()),
              HasSubstr("no function @g"));
  EXPECT_THAT(calling("f", BoolType(), BoolType()), HasSubstr("@f is used as"));
  EXPECT_THAT(calling("f", VoidType(), BoolType()),
              HasSubstr("marked as bool, but gives ()"));
  EXPECT_THAT(
      ErrorOf(ModuleOf(Evaluate(Op(*FindOp("relu"))), {}, Level::kGraph)),
      HasSubstr("can only be called"));
}

TEST(Verifier, AJumpStaysInItsGraph) {
  const auto label = [](std::string name) {
    return Var(std::move(name), OpaqueType(Opaque::kLabel));
  };
  const Var exit = label("exit");
  const Cfg inner({BasicBlock(label("inner"), {}, Jump(exit, {}))});
  const Cfg outer(
      {BasicBlock(label("entry"), {}, inner), BasicBlock(exit, {}, Nop())});
  EXPECT_THAT(ErrorOf(ModuleOf(outer)),
              HasSubstr("no block of the innermost graph"));
  EXPECT_THAT(ErrorOf(ModuleOf(Cfg(List<BasicBlock>()))),
              HasSubstr("needs an entry block"));
}

TEST(Verifier, TakesLinearTimeOnSharedNodes) {
  const Var c("c", BoolType());
  Expr sum = Index(1);
  Stmt branches = Nop();
  Stmt loops = Nop();
  Expr blocks = Index(1);
  for (int i = 0; i < 60; ++i) {
    sum = Add(sum, sum);
    branches = Sequence({Evaluate(c), If(c, branches, branches)});
    const Var x = IndexVar("x");
    const Stmt body = Sequence({Evaluate(x), loops});
    loops = Sequence({For(x, Index(1), body), For(x, Index(2), body)});
    const Let let(x, blocks);
    blocks = Add(Block(let, x), Block(let, Index(0)));
  }
  for (const Stmt& body :
       std::vector<Stmt>{Evaluate(sum), branches, loops, Evaluate(blocks)}) {
    const Module module = ModuleOf(body, {c});
    EXPECT_EQ(ErrorOf(module), "");
    EXPECT_THAT(std::string(CheckExpandedSize(module).message()),
                HasSubstr("too large"));
  }
}

TEST(Verifier, RefusesAHugeType) {
  Expr wide = Index(1);
  for (int i = 0; i < 60; ++i) wide = Tuple({wide, wide});
  EXPECT_THAT(ErrorOf(ModuleOf(Evaluate(wide))),
              HasSubstr("this type is too large"));
  Expr deep = Index(1);
  for (int i = 0; i < 1000; ++i) deep = Tuple({deep});
  EXPECT_THAT(ErrorOf(ModuleOf(Evaluate(deep))),
              HasSubstr("this type is too large"));
}

TEST(Verifier, TakesNestsAMillionDeep) {
  constexpr int kDepth = 1'000'000;
  Expr sum = Index(0);
  Stmt loops = Nop();
  for (int i = 0; i < kDepth; ++i) {
    sum = Add(std::move(sum), Index(1));
    loops = For(IndexVar("i"), Index(1), std::move(loops));
  }
  const Module module = ModuleOf(Sequence({Evaluate(sum), loops}));
  EXPECT_EQ(ErrorOf(module), "");
  EXPECT_TRUE(CheckExpandedSize(module).ok());
}

}  // namespace
}  // namespace weft
