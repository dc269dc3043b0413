#include "analysis/loops/contraction.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int kMostTermNodes = 1024;
// A schedule may write out all the products of a block.
constexpr int64_t kMostStepsInBlock = 64;

bool UsesAny(const Node& code, List<Loop> loops) {
  return std::ranges::any_of(
      loops, [&](const Loop& loop) { return Uses(code, loop.var); });
}

bool IsSmall(const Expr& expr) {
  int nodes = 0;
  return Walk(expr, [&](const Expr& /*part*/) {
    return ++nodes > kMostTermNodes ? WalkStep::kStop : WalkStep::kContinue;
  });
}

// Written loops often name their products. Null if the result is not small.
Expr WithLetsInlined(Expr term) {
  while (IsSmall(term) && term.Is<Block>() && !Contains<Checked>(term)) {
    const Block block = term.As<Block>();
    term = block.result();
    for (const Stmt& let : std::views::reverse(StatementsOf(block.body()))) {
      term = Substitute(std::move(term), let.As<Let>().var(),
                        let.As<Let>().value());
      if (!IsSmall(term)) return {};
    }
  }
  return IsSmall(term) ? term : Expr();
}

// A sign moves through a product or a quotient with no rounding.
Expr WithoutSigns(const Expr& term, bool& is_negated) {
  if (const auto* unary = term.TryAs<Unary>();
      unary != nullptr && unary->op() == UnaryOp::kNeg) {
    is_negated = !is_negated;
    return WithoutSigns(unary->value(), is_negated);
  }
  const auto* binary = term.TryAs<Binary>();
  if (binary == nullptr ||
      (!term.Is<Mul>() &&
       (binary->op() != BinaryOp::kDiv || !IsFloat(term.dtype()))))
    return term;
  const Expr lhs = WithoutSigns(binary->lhs(), is_negated);
  return Binary(binary->op(), lhs, WithoutSigns(binary->rhs(), is_negated));
}

// Takes out of a product each divisor that `must_leave` picks, and makes it a
// scale.
Expr WithoutDivisors(const Expr& term,
                     absl::FunctionRef<bool(const Binary&)> must_leave,
                     Contraction& contraction) {
  const auto* binary = term.TryAs<Binary>();
  if (binary != nullptr && binary->op() == BinaryOp::kDiv &&
      IsFloat(term.dtype()) && must_leave(*binary)) {
    contraction.scales.push_back({BinaryOp::kDiv, binary->rhs()});
    return WithoutDivisors(binary->lhs(), must_leave, contraction);
  }
  if (!term.Is<Mul>()) return term;
  const Expr lhs = WithoutDivisors(binary->lhs(), must_leave, contraction);
  const Expr rhs = WithoutDivisors(binary->rhs(), must_leave, contraction);
  return lhs == binary->lhs() && rhs == binary->rhs() ? term : Mul(lhs, rhs);
}

void CollectFactors(const Expr& term, std::vector<Expr>& factors) {
  if (!term.Is<Mul>()) return factors.push_back(term);
  CollectFactors(term.As<Mul>().lhs(), factors);
  CollectFactors(term.As<Mul>().rhs(), factors);
}

std::vector<Expr> FactorsOf(const Expr& term) {
  std::vector<Expr> factors;
  CollectFactors(term, factors);
  return factors;
}

// Takes the scales off the outside of `term`, for as long as a product of two
// factors that move with the reduction is left. Gives that product, or null.
Expr UnderScales(const Expr& term, Contraction& contraction) {
  const auto* binary = term.TryAs<Binary>();
  const bool divides = binary != nullptr && binary->op() == BinaryOp::kDiv &&
                       IsFloat(term.dtype());
  if (!divides && !term.Is<Mul>()) return {};
  Expr rest = binary->lhs();
  Expr scale = binary->rhs();
  if (!divides && UsesAny(scale, contraction.reduction)) std::swap(rest, scale);
  if (UsesAny(scale, contraction.reduction)) return divides ? Expr() : term;
  const Expr product = UnderScales(rest, contraction);
  if (product) contraction.scales.push_back({binary->op(), scale});
  return product;
}

Contraction::Operand OperandOf(Expr value, List<Loop> reduction) {
  Contraction::Operand operand = {value, Load(), FactorsOf(value)};
  Walk(value, [&](const Expr& part) {
    if (part.Is<Load>() &&
        (!operand.stored || !UsesAny(operand.stored, reduction)))
      operand.stored = part.As<Load>();
    return part.Is<Load>() || part.Is<Conditional>() ? WalkStep::kSkip
                                                     : WalkStep::kContinue;
  });
  return operand;
}

// Sorts the factors of a product into the two operands.
class Sorter {
 public:
  Sorter(const Expr& product, List<Loop> loops, const Var& column,
         List<Loop> reduction)
      : factors_(FactorsOf(product)) {
    std::vector<Expr> moving;
    std::ranges::copy_if(
        factors_, std::back_inserter(moving),
        [&](const Expr& factor) { return UsesAny(factor, reduction); });
    const auto has_columns = [&](const Expr& factor) {
      return Uses(factor, column);
    };
    if (std::ranges::any_of(moving, has_columns) &&
        !std::ranges::all_of(moving, has_columns)) {
      std::ranges::copy_if(factors_, std::back_inserter(in_b_), has_columns);
      std::erase_if(moving, std::not_fn(has_columns));
    } else {
      // As in a depthwise convolution, B is the factor with the fewest loops.
      const auto rank = [&](const Expr& factor) {
        return std::pair(!has_columns(factor),
                         std::ranges::count_if(loops, [&](const Loop& loop) {
                           return Uses(factor, loop.var);
                         }));
      };
      const bool any_moves = moving.size() > 1 && has_columns(moving[0]);
      moving = in_b_ = {std::ranges::min(
          std::views::reverse(any_moves ? moving : factors_), {}, rank)};
    }
    std::ranges::copy_if(
        loops, std::back_inserter(rows_),
        [&](const Loop& loop) { return !Uses(Tuple(moving), loop.var); });
  }

  // Gives A and B as `product` has them, if it keeps them apart.
  std::optional<std::pair<Expr, Expr>> AsWritten(const Mul& product) const {
    for (const auto& [a, b] : {std::pair{product.lhs(), product.rhs()},
                               {product.rhs(), product.lhs()}}) {
      const auto belongs_in_b = [&](const Expr& factor) {
        return BelongsInB(factor);
      };
      const bool is_square = a == b;
      if (!UsesAny(b, rows_) &&
          (is_square || std::ranges::none_of(FactorsOf(a), belongs_in_b)))
        return {{a, b}};
    }
    return std::nullopt;
  }

  // A factor that could go either way joins B, which is packed anyway.
  std::pair<Expr, Expr> Regrouped() const {
    const bool has_rows = UsesAny(Tuple(factors_), rows_);
    Expr a;
    Expr b;
    for (const Expr& factor : factors_) {
      Expr& operand =
          (has_rows ? UsesAny(factor, rows_) : !BelongsInB(factor)) ? a : b;
      operand = operand ? Mul(operand, factor) : factor;
    }
    return {a, b};
  }

 private:
  bool BelongsInB(const Expr& factor) const {
    return std::ranges::count(in_b_, factor) > 0 && !UsesAny(factor, rows_);
  }

  std::vector<Expr> factors_;
  std::vector<Expr> in_b_;
  std::vector<Loop> rows_;
};

}  // namespace

std::optional<Contraction> Contraction::Of(List<Loop> loops,
                                           const Reduce& reduce) {
  // Regrouping `index` arithmetic could make it overflow.
  if (reduce.combiner().AsOperator() != BinaryOp::kAdd || reduce.condition() ||
      reduce.axes().empty() || reduce.dtype() == DType::kIndex)
    return std::nullopt;
  Contraction contraction;
  contraction.accumulator = reduce.dtype();
  Expr term = reduce.source();
  for (const Axis& axis : reduce.axes()) {
    if (!IsDimension(axis.begin()) || !IsDimension(axis.end()) ||
        UsesAny(axis, loops) || UsesAny(axis, contraction.reduction))
      return std::nullopt;
    contraction.reduction.push_back(
        {axis.var(), ExtentOf(axis.begin(), axis.end(), Index(1))});
    if (AsInt(axis.begin()) != 0)
      term = Substitute(std::move(term), axis.var(), axis.begin() + axis.var());
  }
  if (!(term = WithLetsInlined(std::move(term)))) return std::nullopt;

  bool is_negated = false;
  term = WithoutSigns(term, is_negated);
  Expr exact = UnderScales(term, contraction);
  if (!exact) exact = term;
  // A quotient that spans all the loops can be neither operand. One whose
  // divisor moves with the reduction stays, since `b / d` may round where `a *
  // b / d` does not.
  const Expr product = WithoutDivisors(
      exact,
      [&](const Binary& quotient) {
        return !UsesAny(quotient.rhs(), contraction.reduction) &&
               std::ranges::all_of(loops, [&](const Loop& loop) {
                 return Uses(quotient, loop.var) || !Uses(exact, loop.var);
               });
      },
      contraction);
  const auto innermost =
      std::find_if(loops.rbegin(), loops.rend(),
                   [&](const Loop& loop) { return Uses(product, loop.var); });
  if (!product.Is<Mul>() || innermost == loops.rend()) return std::nullopt;

  const Sorter sorter(product, loops, innermost->var, contraction.reduction);
  const auto written = sorter.AsWritten(product.As<Mul>());
  const auto [a, b] = written ? *written : sorter.Regrouped();
  if (!a || !b) return std::nullopt;
  contraction.is_regrouped = !written || product != exact;
  contraction.a = OperandOf(a, contraction.reduction);
  contraction.b = OperandOf(b, contraction.reduction);
  if (is_negated) contraction.b.value = Unary(UnaryOp::kNeg, b);
  for (const Loop& loop : loops) {
    (!Uses(b, loop.var)  ? contraction.rows
     : Uses(a, loop.var) ? contraction.batch
                         : contraction.columns)
        .push_back(loop);
  }
  return contraction;
}

std::optional<Contraction> Contraction::OfBlocks(List<Loop> loops,
                                                 const Reduce& reduce) {
  const auto is_plain_sum = [](const Reduce& sum) {
    return sum.combiner().AsOperator() == BinaryOp::kAdd && !sum.condition() &&
           sum.axes().size() == 1 && AsInt(sum.axes()[0].begin()) == 0;
  };
  const Expr& term = reduce.source();
  if (!is_plain_sum(reduce) || !IsSmall(term) ||
      Any(term, [](const Expr& part) {
        return part.Is<Conditional>() || part.Is<Logical>() ||
               part.Is<Block>() || part.Is<Checked>();
      }))
    return std::nullopt;

  std::vector<Reduce> inner;
  Walk(term, [&](const Reduce& each) { inner.push_back(each); });
  if (inner.size() != 1 || !is_plain_sum(inner[0]) ||
      inner[0].type() != ScalarType(DType::kI32) || AsInt(inner[0].init()) != 0)
    return std::nullopt;
  const Axis& step = inner[0].axes()[0];
  const int64_t steps = AsInt(step.end()).value_or(0);
  std::optional<Contraction> product =
      Of(loops, Reduce(inner[0].init(), inner[0].combiner(),
                       {reduce.axes()[0], step}, inner[0].source()));
  if (steps < 1 || steps > kMostStepsInBlock || !product ||
      product->is_regrouped || !product->scales.empty())
    return std::nullopt;
  const Var dot("dot", inner[0].type());
  product->block_term = {
      dot, Rewrite(term, Before{[&](const Reduce& /*sum*/) { return dot; }})};
  return product;
}

Expr Contraction::Scaled(Expr value) const {
  for (const Scale& scale : scales)
    value = Binary(scale.op, std::move(value), scale.value);
  return value;
}

}  // namespace weft
