// Turns the vector accesses of a vectorised band into transfers.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_RAISE_TRANSFERS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_RAISE_TRANSFERS_H_

#include "transforms/loop/primitives/site.h"

namespace weft {

// The lanes of each vector in `body` run over `shape`, in row-major order. Its
// subscripts are in range unless they are `checked`. An access whose lanes make
// no box stays as it is.
Stmt RaiseTransfers(Stmt body, List<int64_t> shape, const Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_RAISE_TRANSFERS_H_
