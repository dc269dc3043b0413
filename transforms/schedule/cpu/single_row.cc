#include "transforms/schedule/cpu/single_row.h"

#include <algorithm>
#include <cstdint>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {
namespace {

// A smaller matrix is copied in less time than a kernel takes to start.
constexpr int64_t kLeastElements = 1 << 12;

// The right operand, if `reduce` sums the products of two loads.
const Load* RightOperand(const Reduce& reduce) {
  const auto* term = reduce.source().TryAs<BinaryOf<BinaryOp::kMul>>();
  return term != nullptr && term->lhs().Is<Load>() && reduce.axes().size() == 1
             ? term->rhs().TryAs<Load>()
             : nullptr;
}

}  // namespace

Var RowsWorthOwnVersion(const Function& kernel, const Scheduler& scheduler) {
  const List<Var> params = kernel.params();
  const auto* result = std::ranges::find_if(params, &Var::is_mutable);
  // `fuse-rows` makes versions of its own.
  if (!scheduler.is_generated() || result == params.end() ||
      kernel.body().Is<If>())
    return {};
  const List<Expr> dims = DimsOf(*result);
  if (dims.size() < 2 || !dims[dims.size() - 2].Is<Var>()) return {};
  const Var& rows = dims[dims.size() - 2].As<Var>();
  bool has_weights = false;
  bool has_large_operand = false;
  Walk(kernel.body(), [&](const Reduce& reduce) {
    const Load* const right = RightOperand(reduce);
    if (right == nullptr || DimsOf(right->buffer()).size() < 2) return;
    const Expr elements =
        Substitute(Product(DimsOf(right->buffer()).last(2)), rows, Index(1));
    has_weights |= scheduler.IsConstant(right->buffer());
    has_large_operand |=
        AsInt(CanonicalDimension(elements)).value_or(kLeastElements) >=
        kLeastElements;
  });
  // Each version would hold the weights in panels of its own.
  return has_large_operand && !has_weights ? rows : Var();
}

}  // namespace weft
