// The radius of a sum of floats, from the sizes and the radii of its own terms.

#ifndef WEFT_CHECKING_VALIDATION_BOUNDED_SUM_H_
#define WEFT_CHECKING_VALIDATION_BOUNDED_SUM_H_

#include "checking/validation/ball.h"

namespace weft::validation {

// A `reduce` that adds floats. Its `source` is the product of `factors`, of
// which there are one or two, and which `term_code` computes.
Bounded BoundSum(const Reduce& sum, const Bounded& init,
                 const Bindings& term_code, List<Bounded> factors,
                 Bindings& code);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BOUNDED_SUM_H_
