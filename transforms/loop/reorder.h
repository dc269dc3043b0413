// The passes that run the iterations of a band in another order:
//
//   for i in 0..64 {              =>  for io in 0..16, jo in 0..8 {
//     for j in 0..64 { f(i, j) }        for i in 0..4, j in 0..8 {
//   }                                     f(io * 4 + i, jo * 8 + j)
//                                       }
//                                     }

#ifndef WEFT_TRANSFORMS_LOOP_REORDER_H_
#define WEFT_TRANSFORMS_LOOP_REORDER_H_

#include "absl/status/statusor.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// `tile(sizes=[4, 8])` tiles the outermost loops for which that is legal. With
// no sizes, a tile's data fits in the first-level cache.
absl::StatusOr<Stmt> TileLoops(const Stmt& body, Site& site,
                               const PassOptions& options);

// `interchange(order=[1, 0])` lists the old positions in their new order. With
// no order, the loop with the most consecutive accesses goes innermost.
absl::StatusOr<Stmt> InterchangeLoops(const Stmt& body, Site& site,
                                      const PassOptions& options);

// Marks each serial loop whose iterations are independent as `parallel`.
Stmt MarkParallel(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_REORDER_H_
