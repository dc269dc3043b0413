#include "transforms/loop/primitives/partition.h"

#include <optional>
#include <set>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {
namespace {

// The first value of `var` at which `compare` differs from what it was before.
std::optional<int64_t> TurningPoint(const Compare& compare, const Var& var) {
  const CompareOp op = compare.op();
  if (!compare.lhs().type().IsScalar(DType::kIndex) || op == CompareOp::kEq ||
      op == CompareOp::kNe)
    return std::nullopt;
  const std::optional<Polynomial> difference =
      Polynomial::Of(compare.lhs()).Plus(Polynomial::Of(compare.rhs()), -1);
  if (!difference || difference->terms().size() != 1 ||
      !std::in_range<int32_t>(difference->constant()))
    return std::nullopt;
  const auto& [sign, atoms] = difference->terms()[0];
  if (atoms.size() != 1 || atoms[0] != var || (sign != 1 && sign != -1))
    return std::nullopt;
  const bool turns_at_zero =
      (op == CompareOp::kLt || op == CompareOp::kGe) == (sign == 1);
  return (-sign * difference->constant()) + (turns_at_zero ? 0 : 1);
}

}  // namespace

LoopNest PieceOf(const LoopNest& nest, const Expr& first, Expr count) {
  std::vector<Loop> loops = nest.loops();
  const Var& var = loops.back().var;
  loops.back().extent = std::move(count);
  return {loops, Substitute(nest.body(), var, var + first)};
}

std::vector<LoopNest> PartitionAtConditions(const LoopNest& nest, size_t most) {
  const Loop& loop = nest.loops().back();
  const int64_t extent = AsInt(loop.extent).value_or(0);
  std::set<int64_t> ends = {extent};
  Walk<Sharing::kDag>(nest.body(), [&](const Conditional& conditional) {
    Walk<Sharing::kDag>(conditional.condition(), [&](const Compare& compare) {
      const int64_t point = TurningPoint(compare, loop.var).value_or(0);
      if (point > 0 && point < extent) ends.insert(point);
    });
  });
  if (ends.size() == 1 || ends.size() > most) return {nest};
  std::vector<LoopNest> pieces;
  int64_t first = 0;
  for (const int64_t end : ends) {
    pieces.push_back(PieceOf(nest, Index(first), Index(end - first)));
    first = end;
  }
  return pieces;
}

std::vector<int64_t> DivisorsOf(const Node& code, const Var& var) {
  std::set<int64_t> divisors;
  Walk<Sharing::kDag>(code, [&](const Binary& binary) {
    const bool divides = binary.op() == BinaryOp::kFloorDiv ||
                         binary.op() == BinaryOp::kFloorMod;
    const int64_t divisor = AsInt(binary.rhs()).value_or(0);
    if (divides && divisor > 1 && Uses(binary.lhs(), var))
      divisors.insert(divisor);
  });
  return {divisors.begin(), divisors.end()};
}

}  // namespace weft
