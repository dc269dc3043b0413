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
// So if it is the only such power it stays out of the sum, and a probability
// near 1 keeps its logarithm.
Array LogSoftmax(const Arguments& call) {
  const Array x = call[0].OfFloats().Widened();
  const Ints axis = {call.Int("axis")};
  const Array greatest = x.Reduce("max", axis);
  const Array powers = Minimum(x - greatest, 1).Map("exp");
  const Array all = powers.Reduce("sum", axis);
  const Array small = Where(Equal(powers, 1), 0, powers).Reduce("sum", axis);
  const Array of_greatest = 0 - Where(all < 2, small, all - 1).Map("log1p");
  // Subtracting again is quicker than storing the first differences.
  return (of_greatest - (greatest - x)).Cast(call.dtype(0));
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
