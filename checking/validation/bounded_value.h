// A result with a radius for each element, and the comparison against it.

#ifndef WEFT_CHECKING_VALIDATION_BOUNDED_VALUE_H_
#define WEFT_CHECKING_VALIDATION_BOUNDED_VALUE_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "runtime/numbers/compare.h"
#include "runtime/value.h"

namespace weft::validation {

struct BoundedTensor {
  Tensor centre;
  // Floats of the same shape, or undefined if every element is exact. An
  // infinite radius allows anything, NaN included.
  Tensor radii = {};

  double RadiusAt(int64_t position) const;
  // Whether most radii are over a tenth of both their element and the mean.
  bool SaysLittle() const;
};

struct BoundedValue {
  Value centre;
  // One for each of `TensorsIn(centre)`.
  std::vector<BoundedTensor> tensors;
};

// How far apart two elements are: 0 for two NaNs, and infinite for one.
double Distance(DType dtype, Scalar a, Scalar b);

struct Verdict {
  // The first element that is out of its bounds, or another difference.
  absl::Status difference = {};
  // Unless equality was required: a tolerance for a file test, which the
  // difference exceeds.
  std::optional<Tolerance> tolerance = std::nullopt;
  // Nothing differs, but the bounds are so wide that this shows little.
  bool is_vacuous = false;
  // More than a few elements are out of bounds: too many for chance.
  bool is_widespread = false;
};

// For a call that gave `error` in place of its result.
Verdict NowFails(const absl::Status& error, bool is_relaxed);

// Floats may be off by `extra` beyond their radii.
Verdict CompareWithin(const Value& actual, const BoundedValue& expected,
                      Tolerance extra);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BOUNDED_VALUE_H_
