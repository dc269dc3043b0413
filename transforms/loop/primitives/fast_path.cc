#include "transforms/loop/primitives/fast_path.h"

#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/simplify/vectors.h"

namespace weft {
namespace {

// One lane of evenly spaced indices, if it can be computed ahead. Otherwise
// null.
Expr LaneOf(const Expr& vector, int lane) {
  Expr value;
  if (const auto* same = vector.TryAs<Broadcast>()) value = same->value();
  if (const auto* ramp = vector.TryAs<Ramp>())
    value = ramp->base() + (ramp->stride() * lane);
  return value && IsDimension(value) ? value : Expr();
}

// The test that `binary` leaves its consecutive left operand as it is, or null.
Expr TestOfNoEffect(const Binary& binary) {
  const auto* run = binary.lhs().TryAs<Ramp>();
  const int end = binary.lanes() - 1;
  if (run == nullptr || AsInt(run->stride()) != 1 || !LaneOf(*run, 0) ||
      !LaneOf(binary.rhs(), 0))
    return {};
  // The right operand may stand still or fall, so one end decides.
  if (const auto* other = binary.rhs().TryAs<Ramp>();
      other != nullptr && AsInt(other->stride()) != -1)
    return {};
  switch (binary.op()) {
    case BinaryOp::kMin:
      return Le(LaneOf(*run, end), LaneOf(binary.rhs(), end));
    case BinaryOp::kMax:
      return Ge(LaneOf(*run, 0), LaneOf(binary.rhs(), 0));
    case BinaryOp::kFloorMod:
      return binary.rhs().Is<Broadcast>() &&
                     !LaneOf(binary.rhs(), 0).Is<IntConst>()
                 ? And(Ge(run->base(), 0),
                       Lt(LaneOf(*run, end), LaneOf(binary.rhs(), 0)))
                 : Expr();
    default:
      return {};
  }
}

}  // namespace

Stmt WithFastPathInside(Store store) {
  Expr is_inside = Bool(true);
  const Stmt direct = Rewrite(
      store,
      [&](Binary binary) -> Expr {
        if (binary.lanes() == 1 || binary.dtype() != DType::kIndex)
          return binary;
        if (Expr test = TestOfNoEffect(binary)) {
          is_inside = And(std::move(is_inside), std::move(test));
          return binary.lhs();
        }
        const Expr folded =
            RampArithmetic(binary.op(), binary.lhs(), binary.rhs());
        return folded ? folded : binary;
      },
      [](const Conditional& choice) -> Expr {
        return choice.if_true().Is<Ramp>() &&
                       IsDimension(choice.if_true().As<Ramp>().base()) &&
                       !Contains<Load>(choice.condition()) &&
                       StructuralEqual(choice.if_true(), choice.if_false())
                   ? choice.if_true()
                   : choice;
      });
  if (is_inside.Is<IntConst>() || Contains<Let>(store)) return store;
  return If(is_inside, direct, std::move(store));
}

}  // namespace weft
