#include "tests/validation/broken_passes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "driver/compile.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/vectorize.h"
#include "transforms/registry.h"
#include "transforms/simplify/simplify.h"

namespace weft {
namespace {

constexpr std::string_view kNetwork = R"(
  func @main(x: f32[n, 2, 3, 3], w: f32[2, 2, 3, 3], square: f32[3, 3]) -> (f32[n, 4, 3, 3], f32[n, 2, 3, 3]) {
    let features = conv(x, w, pads = [1, 1, 1, 1])
    let pooled = max_pool(features, kernel = [3, 3], pads = [1, 1, 1, 1])
    let mixed = matmul(sub(features, relu(x)), transpose(square, order = [1, 0]))
    let scaled = add(mul(x, const f32[3] [1, 2, 3]), const f32[3] [1, 2, 4])
    return (concat(pooled, mixed, axis = 1), neg(max_pool(neg(op abs(scaled)), kernel = [1, 3], pads = [0, 1, 0, 1])))
  })";

constexpr std::string_view kChain = R"(
  func @main(x: f32[n, 19], w: f32[19, 19]) -> f32[n, 19] {
    let a = matmul(x, w)
    let b = matmul(a, w)
    let c = matmul(b, w)
    return matmul(add(a, c), w)
  })";

constexpr std::string_view kScalars = R"(
  kernel @main(a: i32[n], f: f32[n], out: mut i32[n, 8], real: mut f32[n, 2]) {
    for i in 0..n {
      out[i, 0] = a[i] / 3
      out[i, 1] = floormod(a[i], 4)
      out[i, 2] = i32(a[i] + 1 > a[i])
      out[i, 3] = i32(i8(a[i]))
      out[i, 4] = select(a[i] < 2, 5, 7)
      out[i, 5] = i32(i + 1 != n && a[i + 1] == 0)
      if !(f[i] >= 0.5) { out[i, 6] = 1 } else { out[i, 6] = 2 }
      real[i, 0] = f[i] * 0.0
      real[i, 1] = round(f[i])
    }
  })";

constexpr std::string_view kLoops = R"(
  kernel @main(a: mut i32[n, n], b: mut i32[n]) {
    for i in 1..n {
      for j in 0..n - 1 { a[i, j] = a[i - 1, j + 1] + 1 }
    }
    for k in 0..n { b[k] = b[0] + b[k] + 1 }
    if n > 4 {
      for lane in 0..4 { b[lane + 1] = b[lane] * 3 + 1 }
    }
  })";

template <class F>
Pass Rewriting(std::string_view name, F rule) {
  return {name, "", OnFunctions(std::nullopt, [rule](Function function) {
            return Rewrite(std::move(function), rule).template As<Function>();
          })};
}

template <class F>
Pass OnCalls(std::string_view name, std::string_view op, F replace) {
  return Rewriting(name, [op, replace](Call call) -> Expr {
    return AsCallOf(call, op) != nullptr ? Expr(replace(call))
                                         : std::move(call);
  });
}

Pass Replacing(std::string_view name, BinaryOp from, BinaryOp to) {
  return Rewriting(name, [=](Binary binary) {
    return binary.op() == from
               ? WithSpan(Binary(to, binary.lhs(), binary.rhs()), binary.span())
               : std::move(binary);
  });
}

Call Reversed(const Call& call) {
  return {call.type(),
          call.callee(),
          {call.args()[1], call.args()[0]},
          call.attributes()};
}

std::vector<BrokenPass> OnGraphs() {
  constexpr std::string_view kEarly = "decompose-ops";
  return {
      {OnCalls("swapped-operands", "sub", Reversed), kNetwork, kEarly},
      {OnCalls("swapped-pieces", "concat", Reversed), kNetwork, kEarly},
      {OnCalls("relu-as-abs", "relu",
               [](const Call& call) { return CallOp("abs", call.args()); }),
       kNetwork, kEarly},
      {OnCalls("square-is-symmetric", "transpose",
               [](const Call& call) { return call.args()[0]; }),
       kNetwork, kEarly},
      {OnCalls("lopsided-padding", "conv",
               [](const Call& call) {
                 return CallOp("conv", call.args(),
                               {Attribute("pads", Shape::Of({0, 1, 2, 1}))});
               }),
       kNetwork, kEarly},
      {{"constants-of-one-shape", "",
        OnFunctions(Level::kGraph,
                    [](Function function) {
                      Expr first;
                      return Rewrite(std::move(function),
                                     [&](Constant constant) {
                                       return first = first
                                                          ? first
                                                          : std::move(constant);
                                     })
                          .As<Function>();
                    })},
       kNetwork,
       kEarly},
      {Rewriting("zero-padding-for-max",
                 [](FloatConst number) {
                   return std::isinf(number.value())
                              ? FloatConst(number.dtype(), 0)
                              : std::move(number);
                 }),
       kNetwork, "lower-ops"},
      {Rewriting("short-reduction",
                 [](Axis axis) {
                   if (AsInt(axis.end()) == 19) axis.set_end(Index(18));
                   return axis;
                 }),
       kChain, "lower-ops"},
      {Rewriting("dropped-tail",
                 [](If tail) -> Stmt {
                   return Any(tail.then_body(),
                              [](const Store& store) {
                                return !!store.predicate();
                              })
                              ? Nop()
                              : std::move(tail);
                 }),
       kChain, "schedule"},
      {Rewriting("dropped-mask",
                 [](Store store) {
                   store.set_predicate(Expr());
                   return store;
                 }),
       kChain, "schedule"},
      {OnCalls("early-reuse", "place",
               [](const Call& call) {
                 return CallOp("place",
                               {call.args()[0], Index(0), call.args()[2]});
               }),
       kChain, "plan-memory"},
      {Rewriting("lost-binding",
                 [](Let let) -> Stmt {
                   return let.var().name() == "b" ? Nop() : std::move(let);
                 }),
       kChain, kEarly},
  };
}

std::vector<BrokenPass> OnScalars() {
  constexpr std::string_view kAfter = "lower-ops";
  const Pattern division_rounds_down = MakePattern(
      "division-rounds-down", [](const Binary& binary, Rewriter& /*rewriter*/) {
        return binary.op() == BinaryOp::kDiv
                   ? Binary(BinaryOp::kFloorDiv, binary.lhs(), binary.rhs())
                   : Expr();
      });
  return {
      {{"wrong-rule", "",
        SimplifyWith(Joined({LogicPatterns(), {division_rounds_down}}))},
       kScalars,
       kAfter},
      {Replacing("remainder-truncates", BinaryOp::kFloorMod, BinaryOp::kMod),
       kScalars, kAfter},
      {Rewriting("sums-never-wrap",
                 [](Compare test) -> Expr {
                   return test.op() == CompareOp::kGt ? Expr(Bool(true))
                                                      : std::move(test);
                 }),
       kScalars, kAfter},
      {Rewriting("needless-narrowing",
                 [](Cast cast) -> Expr {
                   return cast.value().Is<Cast>()
                              ? cast.value().As<Cast>().value()
                              : cast;
                 }),
       kScalars, kAfter},
      {Rewriting("off-by-one",
                 [](Compare test) {
                   return test.op() == CompareOp::kLt
                              ? Compare(CompareOp::kLe, test.lhs(), test.rhs())
                              : std::move(test);
                 }),
       kScalars, kAfter},
      {Rewriting("eager-and",
                 [](const Logical& both) -> Expr {
                   return Select(both.lhs(), both.rhs(), Bool(false));
                 }),
       kScalars, kAfter},
      {Rewriting("lost-else",
                 [](const If& branch) {
                   return If(branch.condition(), branch.then_body());
                 }),
       kScalars, kAfter},
      {Rewriting("floats-are-ordered",
                 [](Unary negation) -> Expr {
                   const auto* test = negation.value().TryAs<Compare>();
                   return test != nullptr ? Lt(test->lhs(), test->rhs())
                                          : std::move(negation);
                 }),
       kScalars, kAfter},
      {Rewriting("times-zero",
                 [](Mul product) -> Expr {
                   return product.rhs().Is<FloatConst>() ? product.rhs()
                                                         : product;
                 }),
       kScalars, kAfter},
      {Rewriting("round-half-up",
                 [](Unary unary) {
                   return unary.op() == UnaryOp::kRound
                              ? Unary(UnaryOp::kFloor, unary.value() + 0.5)
                              : std::move(unary);
                 }),
       kScalars, kAfter},
  };
}

std::vector<BrokenPass> OnLoops() {
  constexpr std::string_view kAfter = "lower-ops";
  return {
      {Rewriting("interchange-regardless",
                 [](For loop) -> Stmt {
                   if (!loop.body().Is<For>()) return loop;
                   LoopNest nest = LoopNest::Of(loop);
                   nest.MoveInnermost({loop.var()});
                   return nest.Build();
                 }),
       kLoops, kAfter},
      {Rewriting("all-parallel",
                 [](For loop) {
                   loop.set_for_kind(ForKind::kParallel);
                   return loop;
                 }),
       kLoops, kAfter},
      {Rewriting(
           "vectorize-regardless",
           [](const For& loop) { return Vectorize(loop).value_or(loop); }),
       kLoops, kAfter},
      {Rewriting("runs-at-least-once",
                 [](For loop) {
                   if (loop.var().name() == "k")
                     loop.set_end(Max(loop.end(), 1));
                   return loop;
                 }),
       kLoops, kAfter},
  };
}

}  // namespace

const std::vector<BrokenPass>& BrokenPasses() {
  static const auto* const passes = [] {
    auto* const all = new std::vector<BrokenPass>;
    for (const auto& group : {OnGraphs(), OnScalars(), OnLoops()})
      all->insert(all->end(), group.begin(), group.end());
    return all;
  }();
  return *passes;
}

Pipeline PipelineWith(const BrokenPass& broken) {
  Pipeline pipeline =
      *ParsePipeline(PassesTo(Stage::kCfg, /*optimize=*/true), AllPasses());
  const auto at = std::ranges::find_if(pipeline, [&](const PipelineStep& step) {
    return step.pass.name == broken.after;
  });
  pipeline.insert(at + 1, {broken.pass, {}});
  return pipeline;
}

}  // namespace weft
