// Run-time checks for the subscripts that are not proved in range. A pass that
// moves accesses to another buffer adds them first, to keep the errors.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_SUBSCRIPT_CHECKS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_SUBSCRIPT_CHECKS_H_

#include "absl/functional/function_ref.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// Wraps such subscripts in `checked`, for the buffers that `wants` picks. With
// `explains`, each access gets a remark.
Stmt CheckSubscripts(Stmt stmt, Site& site,
                     absl::FunctionRef<bool(const Var&)> wants,
                     bool explains = false);

// Replaces each check that every iteration makes, on a subscript that moves in
// equal steps, by asserts before the loop on its first and last values.
Stmt HoistChecks(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_SUBSCRIPT_CHECKS_H_
