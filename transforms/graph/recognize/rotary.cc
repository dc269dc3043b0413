// Recognises `x * cosines + concat(-second_half, first_half) * sines` as
// `rotary`.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/op.h"
#include "ops/primitive/slice_range.h"
#include "transforms/graph/recognize/patterns.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft {
namespace {

using match::CallOf;
using match::Commuted;

// Whether `slice` takes the first or the second half of its operand's last
// axis.
bool IsHalf(const Expr& slice, int which) {
  const OpCall call(slice.As<Call>());
  const List<Expr> dims = call.dims(0);
  const std::vector<int64_t> axes = call.Ints("axes");
  if (axes.size() != 1 || (axes[0] != -1 && axes[0] != std::ssize(dims) - 1) ||
      std::ranges::any_of(call.Ints("steps"),
                          [](int64_t step) { return step != 1; }))
    return false;
  const SliceRange range = ResolveSlice(dims.back(), call.Ints("starts")[0],
                                        call.Ints("ends")[0], 1);
  const int64_t half = AsInt(range.count).value_or(0);
  return half > 0 && AsInt(dims.back()) == 2 * half &&
         AsInt(range.first) == which * half;
}

GraphPattern Half(int which) {
  return CallOf("slice", {match::Any("x")})
      .Where([which](const Expr& slice, const Captures& /*found*/) {
        return IsHalf(slice, which);
      });
}

Expr BuildRotary(const Captures& found, Rewriter& /*rewriter*/) {
  const Expr x = found["x"];
  const auto is_full = [&](const Expr& tensor) {
    return !DimsOf(tensor).empty() &&
           AsInt(DimsOf(tensor).back()) == AsInt(DimsOf(x).back());
  };
  if (!HoldsWideFloats(x) || !is_full(found["turned"]) ||
      !is_full(found["cosines"]) || !is_full(found["sines"]))
    return {};
  return CallIfValid("rotary", {x, found["cosines"], found["sines"]});
}

}  // namespace

Pattern RotaryPattern() {
  const GraphPattern turned =
      CallOf("concat", {CallOf("neg", {Half(1)}), Half(0)}).As("turned");
  return MakeGraphPattern(
      "rotary",
      Commuted("add", Commuted("mul", turned, match::Any("sines")),
               Commuted("mul", match::Any("x"), match::Any("cosines"))),
      BuildRotary);
}

}  // namespace weft
