#include "ops/primitive/slice_range.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "runtime/tensor.h"

namespace weft {
namespace {

// No axis that has elements is this long. Exporters write "to the end" as the
// greatest integer, and a symbolic extent must come through that unchanged.
constexpr int64_t kEndless = kMaxTensorBytes + 1;

// `bound` as a position in [lowest, extent + lowest], where `lowest` is 0 going
// forwards and -1 going backwards.
Expr Position(int64_t bound, const Expr& extent, int64_t lowest) {
  if (bound <= -kEndless || (bound == 0 && lowest == 0)) return Index(lowest);
  if (bound >= kEndless || (bound == -1 && lowest == -1)) {
    return extent + lowest;
  }
  return bound < 0 ? Max(extent + bound, lowest) : Min(extent + lowest, bound);
}

}  // namespace

SliceRange ResolveSlice(const Expr& extent, int64_t start, int64_t end,
                        int64_t step) {
  step = std::clamp(step, -kEndless, kEndless);
  const int64_t lowest = step > 0 ? 0 : -1;
  Expr first = Position(start, extent, lowest);
  // Going backwards, a start before the axis still picks its first element.
  if (step < 0 && start < -1) first = Min(Max(first, 0), extent - 1);
  const Expr limit = Position(end, extent, lowest);
  const Expr& low = step > 0 ? first : limit;
  const Expr& high = step > 0 ? limit : first;
  Expr distance = CanonicalDimension(high - low);
  // The bounds can cross only if neither is an end of the axis.
  if (AsInt(low) != lowest && !SameDimension(high, extent + lowest)) {
    distance = Max(distance, 0);
  }
  return {first, step, CeilDiv(distance, std::abs(step))};
}

}  // namespace weft
