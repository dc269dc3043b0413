// The box of a buffer that a statement touches, as code that can stand before
// it.

#ifndef WEFT_ANALYSIS_LOOPS_REGIONS_H_
#define WEFT_ANALYSIS_LOOPS_REGIONS_H_

#include <optional>
#include <vector>

#include "analysis/loops/accesses.h"

namespace weft {

enum class Toward : uint8_t { kLeast, kGreatest };

// A bound on `expr` as `var` goes from `first` to `last`, or null if `expr` is
// not monotonic enough to tell.
Expr BoundOver(const Expr& expr, const Var& var, const Expr& first,
               const Expr& last, Toward toward);

// One axis of a box. It may reach past the buffer, if some access is
// conditional.
struct AxisRange {
  // Inclusive. Neither can overflow.
  Expr first;
  Expr last;
  // If not, it is the whole axis for want of a better bound.
  bool is_followed;
  // No more of the buffer's own elements than this lie in it.
  std::optional<int64_t> most;
};
using Box = std::vector<AxisRange>;

enum class Touching : uint8_t { kReads, kWrites, kAll };

// `accesses` are those of a statement that `around` is at the start of, and
// `buffer` is defined outside it. Nothing if none of them names the buffer.
std::optional<Box> BoxOf(const Accesses& accesses, const Var& buffer,
                         Touching touching, Surroundings& around);

// The buffers that are defined outside the statement and that it names.
std::vector<Var> OuterBuffers(const Accesses& accesses);

// A bound on the bytes in the box, if there is a number for it.
std::optional<int64_t> MostBytes(const Box& box, DType dtype);
// The same for all of `OuterBuffers`.
std::optional<int64_t> Footprint(const Accesses& accesses,
                                 Surroundings& around);

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_REGIONS_H_
