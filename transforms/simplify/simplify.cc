#include "transforms/simplify/simplify.h"

#include <optional>
#include <utility>

#include "ir/arithmetic.h"
#include "transforms/rewrite/fold.h"
#include "transforms/rewrite/greedy.h"
#include "transforms/simplify/apply_rules.h"
#include "transforms/simplify/casts.h"
#include "transforms/simplify/control_flow.h"
#include "transforms/simplify/loops.h"
#include "transforms/simplify/shapes.h"
#include "transforms/simplify/subscripts.h"
#include "transforms/simplify/vectors.h"

namespace weft {
namespace {

bool IsCondition(const Expr& expr) {
  return expr.type().Is<ScalarType>() && expr.dtype() == DType::kBool;
}

Expr KnownInteger(const Expr& expr, Rewriter& rewriter) {
  // A sum is fixed only if its terms are, or cancel.
  const bool is_sum =
      expr.Is<Binary>() && expr.As<Binary>().op() <= BinaryOp::kMul;
  if (is_sum || !rewriter.learns_facts() || !IsSmallInteger(expr.type())) {
    return {};
  }
  const Interval range = rewriter.facts().Bounds(expr);
  // An end at a limit is open.
  const bool is_fixed =
      range.min == range.max && range.min > -INT64_MAX && range.max < INT64_MAX;
  return is_fixed && rewriter.CanDrop(expr) ? Number(expr.type(), range.min)
                                            : Expr();
}

Expr KnownCondition(const Expr& expr, Rewriter& rewriter) {
  if (!rewriter.learns_facts() || !IsCondition(expr)) return {};
  const std::optional<bool> value = rewriter.facts().Decide(expr);
  return value && rewriter.CanDrop(expr) ? Number(expr.type(), *value ? 1 : 0)
                                         : Expr();
}

Expr NeedlessCheck(const Checked& checked, Rewriter& rewriter) {
  const bool holds =
      rewriter.learns_facts() && rewriter.CanDrop(checked.extent()) &&
      (!checked.predicate() || rewriter.CanDrop(checked.predicate())) &&
      rewriter.facts().ProveInRange(checked.index(), checked.extent());
  return holds ? checked.index() : Expr();
}

Pattern ArithmeticRules() {
  return MakePattern<Unary, Binary, Select>(
      "arithmetic-rules", [](const Expr& expr, Rewriter& rewriter) {
        return IsCondition(expr) ? Expr() : ApplyRules(expr, rewriter);
      });
}

Pattern LogicRules() {
  return MakePattern<Unary, Binary, Compare, Logical, Select>(
      "logic-rules", [](const Expr& expr, Rewriter& rewriter) {
        return IsCondition(expr) ? ApplyRules(expr, rewriter) : Expr();
      });
}

const GreedyRewrite& Simplifier() {
  static const auto* const simplifier = new GreedyRewrite(
      Joined({ArithmeticPatterns(), LogicPatterns(), SubscriptPatterns(),
              CastPatterns(), VectorPatterns(), BranchPatterns(),
              LoopPatterns(), SequencePatterns(), ShapePatterns()}),
      {.learn_facts = true});
  return *simplifier;
}

}  // namespace

Patterns ArithmeticPatterns() {
  return {MakePattern<Var, Binary>("known-integer", KnownInteger, 2),
          ArithmeticRules(), MakePattern("needless-check", NeedlessCheck)};
}

Patterns LogicPatterns() {
  return {
      MakePattern<Var, Compare, Logical>("known-condition", KnownCondition, 2),
      LogicRules()};
}

Patterns RulePatterns() { return {ArithmeticRules(), LogicRules()}; }

absl::StatusOr<Function> Simplify(Function function,
                                  const PassContext& context) {
  return Simplifier()(std::move(function), context);
}

Expr SimplifyExpr(Expr expr, Facts& facts) {
  absl::StatusOr<Node> simpler = Simplifier()(std::move(expr), facts, {});
  WEFT_CHECK(simpler.ok(), simpler.status().message());
  return std::move(*simpler).As<Expr>();
}

Pass::Run SimplifyWith(Patterns patterns) {
  return OnFunctions(std::nullopt,
                     GreedyRewrite(std::move(patterns), {.learn_facts = true}));
}

}  // namespace weft
