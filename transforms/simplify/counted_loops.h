// Turns a general loop that moves in equal steps into a counted one:
//
//   for i = 0; 2 * i < n && i + 1 < m; i + 1 { ... }
//   =>
//   for i in 0..min(ceildiv(n, 2), m - 1) { ... }

#ifndef WEFT_TRANSFORMS_SIMPLIFY_COUNTED_LOOPS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_COUNTED_LOOPS_H_

#include "analysis/facts.h"
#include "ir/nodes.h"

namespace weft {

// Null unless the condition is comparisons joined by `&&`, each linear in the
// variable, that read no memory and cannot fail. Also null if a sized integer
// may wrap on the way, or the new bounds may overflow where the source does
// not.
Stmt AsCountedLoop(const While& loop, Facts& facts);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_COUNTED_LOOPS_H_
