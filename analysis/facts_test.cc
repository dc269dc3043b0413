#include "analysis/facts.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "analysis/interval.h"
#include "gtest/gtest.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/text/printer.h"
#include "runtime/numbers/arithmetic.h"

namespace weft {
namespace {

constexpr BinaryOp kOperators[] = {BinaryOp::kAdd,      BinaryOp::kSub,
                                   BinaryOp::kMul,      BinaryOp::kDiv,
                                   BinaryOp::kMod,      BinaryOp::kFloorDiv,
                                   BinaryOp::kFloorMod, BinaryOp::kCeilDiv,
                                   BinaryOp::kMin,      BinaryOp::kMax};

int64_t Apply(BinaryOp op, int64_t a, int64_t b) {
  return Arithmetic(op, Index(a), Index(b)).As<IntConst>().value();
}

TEST(IntervalTest, HoldsEveryResultOfSmallOperands) {
  std::vector<Interval> all;
  for (int64_t low = -5; low <= 5; ++low) {
    for (int64_t high = low; high <= 5; ++high) all.push_back({low, high});
  }
  for (const BinaryOp op : kOperators) {
    for (const Interval& a : all) {
      for (const Interval& b : all) {
        const Interval result = ApplyToIntervals(op, a, b).interval;
        for (int64_t x = a.min; x <= a.max; ++x) {
          for (int64_t y = b.min; y <= b.max; ++y) {
            const int64_t value = Apply(op, x, y);
            ASSERT_TRUE(result.min <= value && value <= result.max)
                << Print(Binary(op, Index(x), Index(y)));
          }
        }
      }
    }
  }
}

// Every value of each operand, under intervals with each sign at each end.
TEST(SummaryTest, IntervalsAndResiduesHoldExhaustivelyAtEightBits) {
  for (const DType dtype : {DType::kI8, DType::kU8}) {
    const Interval all = Interval::Of(dtype);
    const Var x("x", ScalarType(dtype));
    const Var y = x.Fresh();
    struct Known {
      Interval interval;
      Residue residue;
    };
    std::vector<Known> cases;
    const int64_t ends[] = {
        all.min, all.min + 1, std::max<int64_t>(all.min, -3), 0, 1, 4,
        12,      all.max};
    for (const int64_t low : ends) {
      for (const int64_t high : ends) {
        if (low <= high) cases.push_back({{low, high}, {}});
      }
    }
    for (const Residue residue :
         {Residue{2, 1}, {3, 0}, {4, 2}, {12, 5}, {64, 0}}) {
      cases.push_back({all, residue});
      cases.push_back({{0, 40}, residue});
    }
    const auto fits = [](int64_t value, const Known& known) {
      return known.interval.min <= value && value <= known.interval.max &&
             known.residue.Meets(Residue::Exactly(value));
    };
    const auto assume = [](Facts& facts, const Var& var, const Known& known) {
      facts.Assume(
          And(Ge(var, known.interval.min), Le(var, known.interval.max)));
      facts.Assume(
          Eq(FloorMod(var, known.residue.modulus), known.residue.remainder));
      std::vector<int64_t> values;
      for (int64_t v = known.interval.min; v <= known.interval.max; ++v) {
        if (known.residue.Meets(Residue::Exactly(v))) values.push_back(v);
      }
      return values;
    };
    for (const Known& a : cases) {
      Facts facts;
      const std::vector<int64_t> xs = assume(facts, x, a);
      const auto known_of = [&](const Expr& e) {
        return Known{facts.Bounds(e), facts.ResidueOf(e)};
      };
      for (const int64_t u : xs) {
        for (const UnaryOp op : {UnaryOp::kNeg, UnaryOp::kAbs}) {
          ASSERT_TRUE(
              fits(ApplyUnary(op, dtype, {.i = u}).i, known_of(Unary(op, x))));
        }
        for (const DType to :
             {DType::kBool, DType::kI8, DType::kU8, DType::kIndex}) {
          ASSERT_TRUE(
              fits(ApplyCast(dtype, to, {.i = u}).i, known_of(Cast(to, x))));
        }
      }
      for (const Known& b : cases) {
        const Facts::Scope scope(facts);
        const std::vector<int64_t> ys = assume(facts, y, b);
        for (const BinaryOp op : kOperators) {
          const Expr rhs =
              ys.size() == 1 ? Expr(IntConst(dtype, ys[0])) : Expr(y);
          const Known result = known_of(Binary(op, x, rhs));
          if (result.interval == all && result.residue == Residue()) continue;
          for (const int64_t u : xs) {
            for (const int64_t v : ys) {
              if (fits(ApplyBinary(op, dtype, {.i = u}, {.i = v}).i, result)) {
                continue;
              }
              FAIL() << Print(
                  Binary(op, IntConst(dtype, u), IntConst(dtype, v)));
            }
          }
        }
      }
    }
  }
}

class FactsTest : public testing::Test {
 protected:
  FactsTest() { facts.LearnShapes(TensorType(DType::kF32, {n, m})); }

  Expr RandomExpression(int depth) {
    if (depth == 0 || random() % 4 == 0) {
      const Expr leaves[] = {n, m, i, j,
                             Index(static_cast<int64_t>(random() % 7) - 2)};
      return leaves[random() % std::size(leaves)];
    }
    const BinaryOp op = kOperators[random() % std::size(kOperators)];
    Expr lhs = RandomExpression(depth - 1);
    return Binary(op, std::move(lhs), RandomExpression(depth - 1));
  }

  int64_t ValueAt(const Expr& expr, List<int64_t> values) const {
    if (const auto* binary = expr.TryAs<Binary>()) {
      return Apply(binary->op(), ValueAt(binary->lhs(), values),
                   ValueAt(binary->rhs(), values));
    }
    return AsInt(expr).value_or(values[expr == n   ? 0
                                       : expr == m ? 1
                                       : expr == i ? 2
                                                   : 3]);
  }

  const Var n = IndexVar("n");
  const Var m = IndexVar("m");
  const Var i = IndexVar("i");
  const Var j = IndexVar("j");
  Facts facts;
  std::mt19937 random{1};
};

TEST_F(FactsTest, ProvesTheSubscriptsOfSplitAndFusedLoops) {
  facts.LearnRange(i, Index(0), n * m);
  EXPECT_TRUE(facts.ProveInRange(FloorDiv(i, m), n));
  EXPECT_TRUE(facts.ProveInRange(FloorMod(i, m), m));
  EXPECT_FALSE(facts.ProveInRange(i, n));
  facts.LearnRange(j, Index(0), FloorDiv(n, 4));
  EXPECT_TRUE(facts.ProveInRange(Ramp(j * 4, Index(1), 4), n));
  EXPECT_FALSE(facts.ProveInRange(Ramp(j * 4, Index(1), 5), n));
}

TEST_F(FactsTest, ForgetsAConditionWithItsScope) {
  facts.LearnRange(i, Index(0), n);
  {
    const Facts::Scope scope(facts);
    facts.Assume(Eq(i, 0), /*holds=*/false);
    EXPECT_TRUE(facts.ProveInRange(i - 1, n));
  }
  EXPECT_FALSE(facts.ProveInRange(i - 1, n));
}

TEST_F(FactsTest, LearnsResiduesFromStepsAndConditions) {
  facts.LearnRange(i, Index(0), Index(16), Index(4));
  EXPECT_EQ(facts.Bounds(i), (Interval{0, 12}));
  EXPECT_TRUE(facts.CanProve(Ne(i + 1, m * 2)));
  facts.Assume(Eq(FloorMod(n, 8), 3));
  EXPECT_EQ(facts.ResidueOf(FloorMod(n + i, 4)), Residue::Exactly(3));
}

TEST_F(FactsTest, SizedIntegersAreExactOnlyWhereTheyCannotWrap) {
  const Var x("x", ScalarType(DType::kI8));
  EXPECT_EQ(facts.Decide(Gt(x + 1, x)), std::nullopt);
  const Var small("small", BoolType());
  facts.LearnValue(small, Lt(x, 100));
  facts.Assume(small);
  EXPECT_EQ(facts.Decide(Gt(x + 1, x)), true);
  EXPECT_EQ(facts.Decide(Lt(x + 1, x)), false);
}

TEST_F(FactsTest, ArithmeticOnDataMayWrap) {
  const Var data = IndexVar("data");
  EXPECT_TRUE(facts.ProveLess(n, n + 1));
  EXPECT_FALSE(facts.ProveLess(data, data + 1));
  facts.Assume(And(Ge(data, 0), Lt(data + 1, n)));
  EXPECT_FALSE(facts.ProveInRange(data, n));
}

TEST_F(FactsTest, WhatItProvesHoldsAtEveryPoint) {
  facts.LearnRange(i, Index(0), n);
  facts.LearnRange(j, i - 2, m);
  int proofs = 0;
  for (int round = 0; round < 6000; ++round) {
    const Expr assumed = RandomExpression(1);
    const Expr a = RandomExpression(3);
    const Expr b = RandomExpression(2);
    const Facts::Scope scope(facts);
    facts.Assume(Compare(CompareOp::kGe, assumed, Index(1)));
    if (!facts.ProveLessOrEqual(a, b)) continue;
    ++proofs;
    for (int64_t point = 0; point < 5 * 5 * 4 * 6; ++point) {
      const int64_t at[] = {point % 5, point / 5 % 5, point / 25 % 4,
                            (point / 100) - 2};
      if (at[2] >= at[0] || at[3] < at[2] - 2 || at[3] >= at[1] ||
          ValueAt(assumed, at) < 1) {
        continue;
      }
      ASSERT_LE(ValueAt(a, at), ValueAt(b, at))
          << Print(a) << " <= " << Print(b) << " given " << Print(assumed)
          << " >= 1";
    }
  }
  EXPECT_GT(proofs, 300);
}

}  // namespace
}  // namespace weft
