// Writes a polynomial as a short expression. The result does not depend on the
// order of its terms, unless two of its variables have the same name.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_WRITE_SUM_H_
#define WEFT_TRANSFORMS_SIMPLIFY_WRITE_SUM_H_

#include "ir/algebra/polynomial.h"
#include "ir/nodes.h"

namespace weft {

// Atoms and coefficients that several terms share are factored out. `type` is a
// scalar integer type, to which the coefficients wrap.
Expr WriteSum(const Polynomial& sum, const Type& type);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_WRITE_SUM_H_
