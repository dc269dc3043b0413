// Closed intervals of `index` values, and what arithmetic does to them.

#ifndef WEFT_ANALYSIS_INTERVAL_H_
#define WEFT_ANALYSIS_INTERVAL_H_

#include <cstdint>
#include <limits>

#include "runtime/dtype.h"
#include "runtime/numbers/operators.h"

namespace weft {

struct Interval {
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();

  // The values that a cast from `dtype` to `index` can give.
  static Interval Of(DType dtype);
  Interval Hull(const Interval& other) const;
  Interval Intersection(const Interval& other) const;

  friend bool operator==(const Interval&, const Interval&) = default;
};

struct IntervalResult {
  // Holds every result that does not overflow.
  Interval interval;
  bool may_overflow = false;
};

IntervalResult ApplyToIntervals(BinaryOp op, const Interval& a,
                                const Interval& b);

}  // namespace weft

#endif  // WEFT_ANALYSIS_INTERVAL_H_
