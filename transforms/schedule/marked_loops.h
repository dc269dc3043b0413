// Carries out what the loops of a scheduled kernel are marked for: `vectorized`
// ones become vectors, and `unrolled` ones copies. Where a test guards the end
// of a split, whole tiles get a version without it:
//
//   for io { for ii in 0..4 unrolled { if io * 4 + ii < n { f(io * 4 + ii) } } }
//   =>
//   for io {
//     if io * 4 + 3 < n { f(io * 4); f(io * 4 + 1); f(io * 4 + 2); f(io * 4 + 3) }
//     else { the copies with their tests }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_MARKED_LOOPS_H_
#define WEFT_TRANSFORMS_SCHEDULE_MARKED_LOOPS_H_

#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// Why `loop` cannot be what its kind says, or nothing. Whether its iterations
// are independent is for `AgainstPromise` to say.
Obstacle AgainstMark(const For& loop, Site& site);

// A loop that cannot be what it is marked for runs in order, with a remark.
Function CarryOutMarks(Function kernel, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_MARKED_LOOPS_H_
