// Softmax and its logarithm.

#include <string_view>
#include <utility>

#include "ops/formula.h"
#include "ops/type_rules.h"

namespace weft::formula {
namespace {

Array Softmax(const Arguments& call) {
  const Array x = call[0].OfFloats().Widened();
  const Ints axis = {call.Int("axis")};
  // The clamp changes no result, and makes the exponential cheaper.
  const Array powers = Minimum(x - x.Reduce("max", axis), 1).Map("exp");
  // The sum is at least 1, so its reciprocal is safe, and saves divisions.
  return (powers * powers.Reduce("sum", axis).Map("reciprocal"))
      .Cast(call.dtype(0));
}

// The power of a greatest element is 1, and would round the small ones away.
// So it stays out of the sum, and a probability near 1 keeps its logarithm.
Array LogSoftmax(const Arguments& call) {
  const Array x = call[0].OfFloats().Widened();
  const Ints axis = {call.Int("axis")};
  const Array greatest = x.Reduce("max", axis);
  const Array shifted = x - greatest;
  const Array small =
      Where(Equal(shifted, 0), 0, shifted.Map("exp")).Reduce("sum", axis);
  const Array ties = Equal(x, greatest).Cast(x.dtype()).Reduce("sum", axis);
  return (shifted - (small + (ties - 1)).Map("log1p")).Cast(call.dtype(0));
}

OpDefinition AlongAxis(std::string_view name, std::string_view summary,
                       Formula formula) {
  return Composite({.name = name,
                    .summary = summary,
                    .operands = {{"x"}},
                    .attributes = {{"axis", AttributeKind::kInt, Index(-1)}},
                    .permute = PermuteAxisAttribute},
                   std::move(formula));
}

const bool kRegistered = RegisterOps({
    AlongAxis("softmax", "exp(x) over its sum along an axis.", Softmax),
    AlongAxis("log_softmax", "The logarithm of softmax, without its underflow.",
              LogSoftmax),
});

}  // namespace
}  // namespace weft::formula
