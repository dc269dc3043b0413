#include "transforms/simplify/shapes.h"

#include <cstddef>

#include "ir/algebra/polynomial.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "transforms/simplify/overflow.h"
#include "transforms/simplify/weight.h"

namespace weft {
namespace {

// `holder` is a shape or a tensor's type. A dimension stays the same
// polynomial, so the types that were inferred from it stay right.
Node WithCollectedDims(Node holder, const Facts& facts) {
  for (size_t i = 0; i < holder.children().size(); ++i) {
    const auto* dim = holder.children()[i].TryAs<Binary>();
    if (dim == nullptr || !IsStable(*dim) || !IsDimension(*dim)) continue;
    const Expr collected = CanonicalDimension(*dim);
    // The verifier refuses some numbers, even in code that never runs.
    const bool may_be_refused =
        collected.Is<IntConst>() && (holder.Is<Type>() || AsInt(collected) < 0);
    if (Weight(collected) < Weight(*dim) && !may_be_refused &&
        !MayOverflowSooner(collected, *dim, facts)) {
      holder.set_child(i, collected);
    }
  }
  return holder;
}

Expr CollectedShapes(const Call& call, Rewriter& rewriter) {
  if (call.op() == nullptr) return {};
  Call edited = call;
  for (size_t i = 0; i < call.args().size(); ++i) {
    Node arg = call.args()[i];
    if (arg.Is<Shape>()) {
      arg = WithCollectedDims(arg, rewriter.facts());
    } else if (const auto* type = arg.TryAs<TypeValue>()) {
      arg.set_child(TypeValue::value_slot,
                    WithCollectedDims(type->value(), rewriter.facts()));
    }
    edited.set_child(Call::args_slot + i, arg);
  }
  if (edited == call) return {};
  const absl::StatusOr<Call> inferred =
      MakeCall(Level::kGraph, call.callee(), edited.args(), call.attributes());
  return inferred.ok() ? *inferred : Call();
}

}  // namespace

Patterns ShapePatterns() {
  return {MakePattern("collected-shapes", CollectedShapes)};
}

}  // namespace weft
