// Proofs take `index` arithmetic on shapes and loop variables to be exact. This
// makes that true, by checking at run time the steps that it cannot bound.

#ifndef WEFT_TRANSFORMS_LOWER_CHECK_OVERFLOWS_H_
#define WEFT_TRANSFORMS_LOWER_CHECK_OVERFLOWS_H_

#include "ir/nodes.h"

namespace weft {

// Gives the body of `kernel` with those checks.
Stmt CheckOverflows(const Function& kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_CHECK_OVERFLOWS_H_
