// The verifier's first step, after which typed accessors can be trusted.

#ifndef WEFT_ANALYSIS_VERIFY_SLOTS_H_
#define WEFT_ANALYSIS_VERIFY_SLOTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "ir/nodes.h"

namespace weft::verify {

// Limits on a type, counted as a tree of types. They bound the work of every
// operation on types, and the depth of a value.
inline constexpr int kMaxTypeDepth = 256;
inline constexpr int64_t kMaxTypeSize = int64_t{1} << 17;

// Checks that each slot holds what it accepts, that each expression has a type,
// and that types are within the limits.
absl::Status CheckSlots(const Function& function);

}  // namespace weft::verify

#endif  // WEFT_ANALYSIS_VERIFY_SLOTS_H_
