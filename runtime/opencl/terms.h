// What the host works out before a launch: the ranges of a stage's terms, and
// the reciprocals of its divisors.

#ifndef WEFT_RUNTIME_OPENCL_TERMS_H_
#define WEFT_RUNTIME_OPENCL_TERMS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "runtime/machine/kernel_context.h"
#include "runtime/opencl/device_code.h"

namespace weft::opencl {

// Both ends belong to it.
struct TermRange {
  int64_t least = INT64_MIN;
  int64_t greatest = INT64_MAX;
};

// Of a term of the form kOperator or kBetween, given those of its operands.
TermRange RangeOf(const Term& term, TermRange first, TermRange second);
std::vector<TermRange> RangesOf(absl::Span<const Term> terms,
                                absl::Span<const KernelSlot> slots);

// INT32_MIN does not count as fitting, so an `int` can be negated or divided.
bool Holds(Term::Assumption assumption, TermRange range);

// For each `int` x that is not negative, the quotient of x by the divisor is
// `mul_hi(2 * x, multiplier) >> shift`. A kernel takes it as a `uint2`.
struct Reciprocal {
  uint32_t multiplier = 0;
  uint32_t shift = 0;
};
// It is meaningless unless `divisor` is a positive `int`.
Reciprocal ReciprocalOf(int64_t divisor);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_TERMS_H_
