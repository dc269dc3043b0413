// The passes that replace a loop by copies of its body:
//
//   for i in 0..2 { y[i] = 0 }  =>  y[0] = 0
//                                   y[1] = 0

#ifndef WEFT_TRANSFORMS_LOOP_UNROLL_PASSES_H_
#define WEFT_TRANSFORMS_LOOP_UNROLL_PASSES_H_

#include "absl/status/statusor.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// `unroll(factor=4)` takes the innermost loops, and leaves a loop for the
// remainder. With no factor, it unrolls in full each loop with a constant
// count.
absl::StatusOr<Stmt> UnrollLoops(const Stmt& body, Site& site,
                                 const PassOptions& options);

// `unroll-and-jam(factor=4)` unrolls the outermost loops that it may, and
// merges the copies of their inner loops.
absl::StatusOr<Stmt> UnrollAndJamLoops(const Stmt& body, Site& site,
                                       const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_UNROLL_PASSES_H_
