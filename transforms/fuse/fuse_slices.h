// Moves the producer of a local buffer into its consumer, where it computes
// only the slice that is about to be read:
//
//   alloc t: f32[n, m]              =>  for i {
//   for i, j { t[i, j] = f(i, j) }        alloc t: f32[1, m]
//   for i { use(t[i, ..]) }               for j { t[0, j] = f(i, j) }
//                                         use(t[0, ..])
//                                       }

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_SLICES_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_SLICES_H_

#include "absl/status/statusor.h"
#include "analysis/loops/accesses.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// The consumer, with a smaller `buffer` of its own. It takes the deepest level
// at which little is computed twice, or says why there is none.
//
// Only these two use `buffer`. The producer writes nothing else that outlives
// it, and what it reads stays as it is until the consumer ends.
absl::StatusOr<Stmt> FuseSlices(const For& producer, const For& consumer,
                                const Var& buffer, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_SLICES_H_
