// Decides whether a computed tensor matches an expected one.

#ifndef WEFT_RUNTIME_NUMBERS_COMPARE_H_
#define WEFT_RUNTIME_NUMBERS_COMPARE_H_

#include "absl/status/status.h"
#include "runtime/tensor.h"
#include "runtime/value.h"

namespace weft {

// Finite floats match when |actual - expected| <= atol + rtol * |expected|.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

// Types and shapes must be equal. NaN matches NaN, and the two zeros match.
// Infinities, integers and bools match only exactly. The error gives the first
// element that differs, and how many do.
absl::Status CompareTensors(const Tensor& actual, const Tensor& expected,
                            Tolerance tolerance);

// The same for any values, tuples item by item. The error also names the item.
absl::Status CompareValues(const Value& actual, const Value& expected,
                           Tolerance tolerance);

}  // namespace weft

#endif  // WEFT_RUNTIME_NUMBERS_COMPARE_H_
