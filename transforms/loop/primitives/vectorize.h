// Runs all the iterations of a loop at once, one in each lane of a vector.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_VECTORIZE_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_VECTORIZE_H_

#include <optional>

#include "ir/nodes.h"

namespace weft {

// Whether that is legal is for the caller to know. Branches that depend on the
// lane become masks, and the body's own buffers get a last dimension for the
// lanes. Returns nothing if the trip count is not a number of lanes, or if the
// body has what lanes cannot share: a call, vectors, or an inner loop whose
// bounds differ.
std::optional<Stmt> Vectorize(const For& loop);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_VECTORIZE_H_
