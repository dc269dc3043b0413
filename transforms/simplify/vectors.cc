#include "transforms/simplify/vectors.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <vector>

#include "ir/arithmetic.h"
#include "transforms/simplify/overflow.h"

namespace weft {
namespace {

// The value of every lane, or null.
Expr Uniform(const Expr& expr) {
  if (expr.lanes() == 1) return expr;
  return expr.Is<Broadcast>() ? expr.As<Broadcast>().value() : Expr();
}

Expr OnBroadcasts(const Expr& expr, Rewriter& /*rewriter*/) {
  if (expr.lanes() == 1) return {};
  std::vector<Node> scalars;
  for (const Node& operand : expr.children()) {
    scalars.push_back(Uniform(operand.As<Expr>()));
    if (!scalars.back()) return {};
  }
  return Broadcast(expr.WithChildren(scalars).As<Expr>(), expr.lanes());
}

Expr OnRamps(const Binary& binary, Rewriter& rewriter) {
  if (binary.lanes() == 1 || rewriter.MayCall(binary)) return {};
  const Expr result = RampArithmetic(binary.op(), binary.lhs(), binary.rhs());
  if (!result) return {};
  // The lanes may fit though the step between them does not.
  const auto* stride = result.As<Ramp>().stride().TryAs<Binary>();
  return stride == nullptr || binary.dtype() != DType::kIndex ||
                 SurelyFits(stride->op(), stride->lhs(), stride->rhs(),
                            rewriter.facts())
             ? result
             : Expr();
}

Expr DividedRamp(const Binary& binary, Rewriter& rewriter) {
  const auto* ramp = binary.lhs().TryAs<Ramp>();
  const bool is_quotient = binary.op() == BinaryOp::kFloorDiv;
  if (ramp == nullptr || binary.dtype() != DType::kIndex ||
      (!is_quotient && binary.op() != BinaryOp::kFloorMod)) {
    return {};
  }
  const int64_t divisor = AsInt(Uniform(binary.rhs())).value_or(0);
  const int64_t stride = AsInt(ramp->stride()).value_or(-1);
  if (divisor <= 0 || stride < 0) return {};
  const Expr first = Binary(binary.op(), ramp->base(), Index(divisor));
  const int lanes = binary.lanes();
  if (stride % divisor == 0) {
    return is_quotient ? Expr(Ramp(first, Index(stride / divisor), lanes))
                       : Broadcast(first, lanes);
  }
  // All the lanes may lie between two multiples of the divisor.
  const Residue residue = rewriter.facts().ResidueOf(ramp->base());
  const int64_t block = std::gcd(residue.modulus, divisor);
  const int64_t offset = *AsInt(FloorMod(Index(residue.remainder), block));
  if (stride > (block - 1 - offset) / (lanes - 1)) return {};
  return is_quotient ? Expr(Broadcast(first, lanes))
                     : Ramp(first, ramp->stride(), lanes);
}

Expr FlatRamp(const Ramp& ramp, Rewriter& /*rewriter*/) {
  return AsInt(ramp.stride()) == 0 ? Broadcast(ramp.base(), ramp.lanes())
                                   : Expr();
}

Expr NeedlessShuffle(const Shuffle& shuffle, Rewriter& /*rewriter*/) {
  if (shuffle.vectors().size() != 1) return {};
  const Expr& vector = shuffle.vectors()[0];
  if (const Expr value = Uniform(vector)) {
    return WithLanes(value, shuffle.lanes());
  }
  const std::vector<int64_t> picks = *shuffle.picks().As<Shape>().constants();
  return std::ranges::equal(picks, std::views::iota(0, vector.lanes()))
             ? vector
             : Expr();
}

}  // namespace

Expr RampArithmetic(BinaryOp op, const Expr& a, const Expr& b) {
  const auto* left = a.TryAs<Ramp>();
  const auto* right = b.TryAs<Ramp>();
  const Expr first = left != nullptr ? left->base() : Uniform(a);
  const Expr second = right != nullptr ? right->base() : Uniform(b);
  if (op > BinaryOp::kMul || !first || !second ||
      (left == nullptr && right == nullptr)) {
    return {};
  }
  Expr stride;
  if (op != BinaryOp::kMul) {
    const Expr zero = Number(first.type(), 0);
    stride = Arithmetic(op, left != nullptr ? left->stride() : zero,
                        right != nullptr ? right->stride() : zero);
  } else if (left == nullptr || right == nullptr) {
    stride =
        left != nullptr ? left->stride() * second : right->stride() * first;
  } else {
    return {};
  }
  return Ramp(Arithmetic(op, first, second), stride,
              std::max(a.lanes(), b.lanes()));
}

Patterns VectorPatterns() {
  return {
      MakePattern<Unary, Binary, Compare, Cast, Select>("on-broadcasts",
                                                        OnBroadcasts),
      MakePattern("on-ramps", OnRamps),
      MakePattern("divided-ramp", DividedRamp),
      MakePattern("flat-ramp", FlatRamp),
      MakePattern("needless-shuffle", NeedlessShuffle),
  };
}

}  // namespace weft
