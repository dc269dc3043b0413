#include "transforms/rewrite/greedy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "analysis/use_def.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft {
namespace {

using testing::HasSubstr;

constexpr char kSum[] = "kernel @f(x: i32, y: i32) -> i32 { return x + y }";

Pattern Becomes(std::string name, BinaryOp from, BinaryOp to, int benefit = 1) {
  return MakePattern(
      std::move(name),
      [=](const Binary& binary, Rewriter& /*rewriter*/) {
        return binary.op() == from ? Binary(to, binary.lhs(), binary.rhs())
                                   : Expr();
      },
      benefit);
}

std::string Rewritten(Patterns patterns, std::string_view text,
                      const PassContext& context = {}) {
  const absl::StatusOr<Function> result =
      GreedyRewrite(std::move(patterns))(ParseFunction(text), context);
  return result.ok() ? Print(*result) : std::string(result.status().message());
}

TEST(GreedyTest, TakesTheHighestBenefit) {
  using enum BinaryOp;
  EXPECT_THAT(
      Rewritten({Becomes("low", kAdd, kSub), Becomes("high", kAdd, kMul, 2)},
                kSum),
      HasSubstr("x * y"));
}

TEST(GreedyTest, RevisitsWhatAPatternMakes) {
  const Pattern nests =
      MakePattern("nests", [](const Add& add, Rewriter& /*rewriter*/) {
        return Sub(add.lhs(), Mul(add.rhs(), Sub(Number(add.type(), 5),
                                                 Number(add.type(), 2))));
      });
  EXPECT_THAT(
      Rewritten({nests, Becomes("next", BinaryOp::kMul, BinaryOp::kMin)}, kSum),
      HasSubstr("x - min(y, 3)"));
}

TEST(GreedyTest, FoldsForwardsAndRemovesDeadCode) {
  const std::string text = Rewritten({}, R"(kernel @f(x: i32) -> i32 {
    let two = i32(1) + 1
    let same = x
    let unused = x * x
    return same * (two + 1) })");
  EXPECT_THAT(text, HasSubstr("return x * 3"));
  EXPECT_THAT(text, testing::Not(HasSubstr("let")));
}

TEST(GreedyTest, NamesThePatternThatLoops) {
  using enum BinaryOp;
  const Pattern swaps =
      MakePattern("swaps", [](const Mul& mul, Rewriter& /*rewriter*/) {
        return Mul(mul.rhs(), mul.lhs());
      });
  EXPECT_THAT(Rewritten({Becomes("once", kAdd, kMul), swaps}, kSum),
              HasSubstr("does not end: the pattern `swaps`"));
  const Pattern grows =
      MakePattern("grows", [](const Add& add, Rewriter& /*rewriter*/) {
        return Sub(Add(add.lhs(), add.rhs()), add.rhs());
      });
  EXPECT_THAT(Rewritten({grows}, kSum), HasSubstr("the pattern `grows`"));
}

TEST(GreedyTest, IgnoresAResultOfAnotherType) {
  const Pattern wrong = MakePattern(
      "wrong",
      [](const Add& /*add*/, Rewriter& /*rewriter*/) { return Index(0); });
  EXPECT_THAT(Rewritten({wrong}, kSum), HasSubstr("x + y"));
}

TEST(GreedyTest, TheContextMayVetoARewrite) {
  PassContext context;
  context.on_rewrite = [](std::string_view pattern, std::string_view /*rule*/) {
    return pattern != "vetoed";
  };
  EXPECT_THAT(Rewritten({Becomes("vetoed", BinaryOp::kAdd, BinaryOp::kSub)},
                        kSum, context),
              HasSubstr("x + y"));
}

// Marks x * y + y with an op that the inputs lack.
Pattern Factoring() {
  const GraphPattern y = match::Any("y");
  return MakeGraphPattern(
      "factor",
      match::Commuted(
          "add", match::OneUse(match::Commuted("mul", match::Any("x"), y)), y),
      [](const Captures& found, Rewriter& /*rewriter*/) {
        return CallOp("prelu", {found["x"], found["y"]});
      });
}

std::string Graph(std::string_view body) {
  return Rewritten(
      {Factoring()},
      absl::StrCat("func @f(a: f32[n], b: f32[n]) -> f32[n] {\n", body, "\n}"));
}

TEST(GraphPatternTest, BacktracksOverCommutedOperands) {
  EXPECT_THAT(Graph("let t = mul(a, b); return add(t, b)"),
              HasSubstr("return prelu(a, b)"));
  EXPECT_THAT(Graph("let t = mul(a, b); return add(a, t)"),
              HasSubstr("return prelu(b, a)"));
  EXPECT_THAT(Graph("let t = mul(a, a); return add(t, b)"),
              testing::Not(HasSubstr("prelu")));
}

TEST(GraphPatternTest, CountsUsesAgainOnceDeadCodeIsGone) {
  EXPECT_THAT(Graph("let t = mul(a, b); return sub(add(t, b), t)"),
              testing::Not(HasSubstr("prelu")));
  EXPECT_THAT(Graph("let t = mul(a, b); let u = t; return sub(add(u, b), u)"),
              testing::Not(HasSubstr("prelu")));
  EXPECT_THAT(Graph("let t = mul(a, b); let dead = exp(t); return add(t, b)"),
              HasSubstr("prelu"));
}

TEST(GraphPatternTest, DoesNotReachIntoAFinishedDataflowBlock) {
  EXPECT_THAT(Graph("dataflow { let e = exp(a); output t = mul(e, b) }\nreturn "
                    "add(t, b)"),
              testing::Not(HasSubstr("prelu")));
  EXPECT_THAT(Graph("dataflow { output t = mul(a, b) }\nreturn add(t, b)"),
              HasSubstr("prelu"));
}

TEST(UseDefTest, FindsDefinitionsAndUsers) {
  const Function function = ParseFunction(R"(kernel @f(a: mut i32[n]) {
    let k = n - 1
    alloc t: i32[k]
    for i in 0..k { a[i] = a[k] + a[k] } })");
  const UseDef use_def(function);
  const List<Stmt> stmts = StatementsOf(function.body());
  const Let& let = stmts[0].As<Let>();
  const For& loop = stmts[2].As<For>();
  EXPECT_EQ(use_def.ValueOf(let.var()), let.value());
  EXPECT_EQ(use_def.DefinitionOf(loop.var()), loop);
  EXPECT_EQ(use_def.DefinitionOf(function.params()[0]), function);
  EXPECT_FALSE(use_def.ValueOf(loop.var()));
  EXPECT_THAT(use_def.UsersOf(let.var()),
              testing::ElementsAre(stmts[1], loop, loop.body()));
  EXPECT_FALSE(UseDef(loop).DefinitionOf(let.var()));
}

}  // namespace

}  // namespace weft
