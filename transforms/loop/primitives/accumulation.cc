#include "transforms/loop/primitives/accumulation.h"

#include <algorithm>

#include "analysis/facts.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {

std::optional<Accumulation> AsAccumulation(const Stmt& stmt) {
  const auto* store = stmt.TryAs<Store>();
  const auto* fold =
      store != nullptr ? store->value().TryAs<Binary>() : nullptr;
  if (fold == nullptr || store->predicate() || fold->lanes() > 1 ||
      !std::ranges::all_of(store->indices(), IsStable)) {
    return std::nullopt;
  }
  const BinaryOp op = fold->op();
  const bool subtracts = op == BinaryOp::kSub && fold->dtype() != DType::kIndex;
  if (!subtracts && op != BinaryOp::kAdd && op != BinaryOp::kMul &&
      op != BinaryOp::kMin && op != BinaryOp::kMax) {
    return std::nullopt;
  }
  const Load element(store->buffer(), store->indices());
  const auto is_running = [&](const Expr& expr) {
    return StructuralEqual(expr, element);
  };
  const bool is_left = is_running(fold->lhs());
  if (!is_left && (subtracts || !is_running(fold->rhs()))) return std::nullopt;
  const Expr& term = is_left ? fold->rhs() : fold->lhs();
  if (Any(term, [&](const Load& load) { return is_running(load); }))
    return std::nullopt;
  return Accumulation{subtracts ? BinaryOp::kAdd : op,
                      (is_left ? fold->lhs() : fold->rhs()).As<Load>(),
                      subtracts ? Unary(UnaryOp::kNeg, term) : term};
}

bool MayReorder(BinaryOp op, DType dtype, bool strict_fp) {
  if (op == BinaryOp::kMin || op == BinaryOp::kMax) return true;
  if (IsFloat(dtype)) return op == BinaryOp::kAdd && !strict_fp;
  return (op == BinaryOp::kAdd || op == BinaryOp::kMul) &&
         dtype != DType::kIndex;
}

Expr IdentityOf(BinaryOp op, DType dtype) {
  if (op == BinaryOp::kAdd) return Number(ScalarType(dtype), -0.0);
  if (op == BinaryOp::kMul) return Number(ScalarType(dtype), 1);
  return op == BinaryOp::kMax ? Lowest(dtype) : Highest(dtype);
}

}  // namespace weft
