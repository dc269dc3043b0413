// Tells the choosers how code moves through global memory from one iteration to
// its neighbour. It sees through the divisions of packed and reshaped operands.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_ACCESS_PROBE_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_ACCESS_PROBE_H_

#include <cstdint>

#include "analysis/facts.h"
#include "analysis/loops/loop.h"
#include "ir/nodes.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {

class AccessProbe {
 public:
  // `loops` are all those that stand around the code.
  AccessProbe(Facts& facts, std::initializer_list<List<Loop>> loops);

  // Along the innermost of `loops`.
  Strides StridesAlong(const Stmt& code, const FusedLoops& loops);
  // `lanes`, if every access that moves along the innermost of `loops` can be
  // an aligned vector of that many. Otherwise 1. Elements of 8 bytes go in
  // pairs, since a GPU would split a longer vector.
  int64_t AlignedLanes(const Stmt& code, const FusedLoops& loops,
                       int64_t lanes = kGridLanes);

 private:
  // `code` for one lane of a vector of iterations.
  Stmt InVector(const Stmt& code, const Loop& loop, int64_t lanes,
                const Var& lane);

  Facts& facts_;
  Facts::Scope scope_;
};

// The size of the narrowest element that `code` loads, and at most 4.
int64_t NarrowestLoad(const Node& code);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_ACCESS_PROBE_H_
