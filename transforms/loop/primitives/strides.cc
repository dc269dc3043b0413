#include "transforms/loop/primitives/strides.h"

#include <optional>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace weft {
namespace {

// The digits of a fused loop then add up to its variable again.
Expr WithoutRemainders(const Expr& position) {
  return Rewrite(position, [](Binary binary) -> Expr {
    if (binary.op() != BinaryOp::kFloorMod || binary.dtype() != DType::kIndex)
      return binary;
    return binary.lhs() - (FloorDiv(binary.lhs(), binary.rhs()) * binary.rhs());
  });
}

}  // namespace

Strides StridesAlong(const Node& code, const Var& var) {
  Strides strides;
  const auto count = [&](const auto* access) {
    if (access == nullptr) return;
    Expr flat = FlatIndex(access->indices(), DimsOf(access->buffer()));
    if (!Uses(flat, var)) return;
    flat = WithoutRemainders(flat);
    const std::optional<Polynomial> rest =
        Polynomial::Of(flat).Plus(Polynomial::Atom(var), -1);
    ++(rest && !Uses(rest->ToExpr(), var) ? strides.consecutive
                                          : strides.scattered);
  };
  Walk<Sharing::kDag>(code, [&](const Node& node) {
    count(node.TryAs<Load>());
    count(node.TryAs<Store>());
  });
  return strides;
}

}  // namespace weft
