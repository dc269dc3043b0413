// Replaces a loop by copies of its body.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_UNROLL_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_UNROLL_H_

#include <cstdint>
#include <optional>

#include "ir/nodes.h"

namespace weft {

// The number of iterations, if the bounds and the step are numbers.
std::optional<int64_t> TripCount(const For& loop);

// Leaves alone a loop whose trip count is unknown.
Stmt Unroll(For loop);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_UNROLL_H_
