// Fuses loops that touch the same data:
//
//   for i in 0..n { a[i] = x[i] + 1 }  =>  for i in 0..n {
//   for i in 0..n { b[i] = a[i] * 2 }        a[i] = x[i] + 1
//                                            b[i] = a[i] * 2
//                                          }

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_LOOPS_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_LOOPS_H_

#include "transforms/loop/primitives/site.h"

namespace weft {

// The producer of a local buffer moves into its consumer, as fuse_slices.h
// says. Failing that, two loops that share a buffer run in step, the second a
// few iterations behind if it has to.
Stmt FuseLoops(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_LOOPS_H_
