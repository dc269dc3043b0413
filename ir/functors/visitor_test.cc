// Walks, visitors and dispatch, on built-in kinds and on one from outside.

#include "ir/visitor.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"

namespace weft {
namespace {

Function Nest() {
  return ParseFunction(R"(kernel @f(a: mut i32[n]) {
    a[0] = 1
    for i in 0..n { if i > 0 { a[i] = 2 } else { a[i] = 3 } }
    cfg {
      ^entry: goto ^next
      ^next: for j in 0..n { a[j] = 4 }
    }
  })");
}

TEST(WalkTest, PostOrderEntersLoopsBranchesAndBlocks) {
  std::string order;
  WalkPostOrder(Nest(), [&](const Stmt& stmt) {
    absl::StrAppend(&order, stmt.info().name, " ");
  });
  EXPECT_EQ(order, "Store Store Store If For Jump Store For Cfg Seq ");
}

TEST(WalkTest, SkipsAndStops) {
  std::string seen;
  EXPECT_FALSE(Walk(Nest(), [&](const Stmt& stmt) {
    absl::StrAppend(&seen, stmt.info().name, " ");
    return stmt.Is<Jump>()  ? WalkStep::kStop
           : stmt.Is<For>() ? WalkStep::kSkip
                            : WalkStep::kContinue;
  }));
  EXPECT_EQ(seen, "Seq Store For Cfg Jump ");
}

TEST(WalkTest, SeesASharedNodeOnceOrOnEachPath) {
  const Expr shared = Add(IndexVar("x"), Index(1));
  const Expr root = Mul(shared, shared);
  int once = 0;
  WalkPostOrder<Sharing::kDag>(root, [&](const Add& /*add*/) { ++once; });
  EXPECT_EQ(once, 1);
  EXPECT_EQ(Count<Add>(root), 2);
}

TEST(WalkTest, ReachesTheExpressionsInsideTypes) {
  EXPECT_EQ(
      Count<Mul>(ParseFunction("func @f(x: f32[n], y: (f32[2 * n],)) {}")), 1);
}

struct StoreCounter : Visitor<StoreCounter> {
  void Visit(const Store& /*store*/) { ++stores; }
  int stores = 0;
};

TEST(VisitorTest, ACopyCallsItself) {
  StoreCounter original;
  StoreCounter copy = original;
  copy.Traverse(Nest());
  EXPECT_EQ(original.stores, 0);
  EXPECT_EQ(copy.stores, 4);
}

TEST(VisitorTest, HasHooksForDefinitionsBindingsBlocksAndSpans) {
  struct Logger : Visitor<Logger> {
    void VisitDefinition(const Var& var) {
      absl::StrAppend(&log, "def ", var.name(), "; ");
    }
    void VisitBinding(const Var& var, const Call& /*call*/) {
      absl::StrAppend(&log, "call ", var.name(), "; ");
    }
    void Visit(const Dataflow& block) {
      log += "dataflow; ";
      TraverseChildren(block);
    }
    void Visit(const ScalarArithmetic& /*arithmetic*/) { log += "scalar; "; }
    void VisitSpan(Span /*span*/) { ++spans; }
    std::string log;
    int spans = 0;
  } logger;
  logger.Traverse(
      ParseFunction("func @f(x: f32[n]) { let k = (n + 1) * 2; dataflow { "
                    "output y = relu(x) } }"));
  EXPECT_EQ(logger.log, "def n; def x; scalar; def k; dataflow; call y; ");
  EXPECT_GT(logger.spans, 4);
}

TEST(MatchTest, PicksTheBestOverloadAndPassesArguments) {
  const auto scaled = internal::Overloaded{
      [](const IntConst& c, int64_t by) { return c.value() * by; },
      [](const Expr& /*other*/, int64_t by) { return -by; }};
  EXPECT_EQ(Dispatch(Expr(Index(4)), scaled, 3), 12);
  EXPECT_EQ(Dispatch(Expr(IndexVar("x")), scaled, 3), -3);
}

TEST(MatchTest, AnOperatorMayHaveAnOverloadOfItsOwn) {
  const Var x = IndexVar("x");
  const auto is_add = [](const Expr& expr) {
    return Match(
        expr, [](const Add&) { return true; },
        [](const Expr&) { return false; });
  };
  EXPECT_TRUE(is_add(Add(x, x)));
  EXPECT_FALSE(is_add(Sub(x, x)));

  HandlerTable<bool(const Node&)> table([](const Node&) { return false; });
  table.Set<Add>([](const Add&) { return true; });
  EXPECT_TRUE(table(Add(x, x)));
  EXPECT_FALSE(table(Sub(x, x)));

  struct Others : Visitor<Others> {
    void Visit(const Add& /*add*/) {}
    void Visit(const ScalarArithmetic& /*arithmetic*/) { ++count; }
    int count = 0;
  } others;
  others.Traverse(Tuple({Add(x, x), Sub(x, x)}));
  EXPECT_EQ(others.count, 1);
}

TEST(MatchTest, NeedsNoDefaultWhenItIsExhaustive) {
  const auto rank = [](const Type& type) {
    return Match(
        type, [](const ScalarType&) { return 0; },
        [](const TensorType& t) { return static_cast<int>(t.rank()); },
        [](const ShapeType&) { return 1; }, [](const TupleType&) { return -1; },
        [](const FunctionType&) { return -1; },
        [](const OpaqueType&) { return -1; });
  };
  EXPECT_EQ(rank(TensorType::Static(DType::kF32, {2, 3})), 2);
  EXPECT_EQ(rank(VoidType()), -1);
}

TEST(MatchTest, ATableIsFilledAtRunTime) {
  HandlerTable<std::string(const Node&, int)> table(
      [](const Node&, int) { return "other"; });
  table.Set<Var>(
      [](const Var& var, int n) { return absl::StrCat(var.name(), n); });
  EXPECT_EQ(table(IndexVar("x"), 2), "x2");
  EXPECT_EQ(table(Index(1), 2), "other");
}

// The sum of `term` for each `var` below `count`.
class Series : public Expr {
 public:
  WEFT_CUSTOM_NODE(Series, (Expr, count, kUse), (Var, var, kDefinition),
                   (Expr, term, kRegion))
  Series(Var var, Expr count, Expr term) {
    InitDerived<Series>(0, std::move(count), std::move(var), std::move(term));
  }
  Type DeriveType() const { return term().type(); }
};

Series SeriesUpTo(const Expr& count) {
  const Var i = IndexVar("i");
  return {i, count, Mul(i, count)};
}

TEST(CustomKindTest, EveryGenericOperationHandlesIt) {
  const Var n = IndexVar("n");
  const Expr series = SeriesUpTo(n);
  EXPECT_EQ(Count<Series>(series), 1);
  EXPECT_EQ(FreeVariables(series), std::vector{n});
  EXPECT_TRUE(StructuralEqual(series, SeriesUpTo(n)));
  EXPECT_EQ(StructuralHash(series), StructuralHash(SeriesUpTo(n)));
  EXPECT_TRUE(
      StructuralEqual(Substitute(series, n, Index(3)), SeriesUpTo(Index(3))));
  EXPECT_EQ(Rewrite(series, [](const Series& s) { return s.count(); }), n);
  EXPECT_EQ(Print(series),
            "node Series(count = n, var = i: index, term = i * n)");
  const Function parsed = ParseFunction(
      absl::StrCat("kernel @f(n: index) { ", Print(series), " }"));
  EXPECT_TRUE(
      StructuralEqual(parsed.body(), Evaluate(SeriesUpTo(parsed.params()[0]))));
}

TEST(CustomKindTest, GetsItsOwnHookOrItsCategorys) {
  struct Own : Mutator<Own> {
    using CustomKinds = KindList<Series>;
    static Expr Leave(const Series& series) { return series.count(); }
  };
  EXPECT_EQ(AsInt(Own().Mutate(SeriesUpTo(Index(3)))), 3);
  const Expr series = SeriesUpTo(Index(3));
  const auto is_series = [](const Series&) { return true; };
  const auto is_other = [](const Expr&) { return false; };
  EXPECT_TRUE(Match<Series>(series, is_series, is_other));
  EXPECT_FALSE(Match(series, is_series, is_other));
}

TEST(MatchTest, AVisitOfAnyExpressionLeavesArithmeticToItsOwn) {
  struct Counter : Visitor<Counter> {
    void Visit(const Expr& expr) { TraverseChildren(expr); }
    void Visit(const ScalarArithmetic& /*arithmetic*/) { ++count; }
    int count = 0;
  } counter;
  const Var x = IndexVar("x");
  counter.Traverse(Tuple({Add(Add(x, x), x), x}));
  EXPECT_EQ(counter.count, 1);
}

}  // namespace
}  // namespace weft
