// The operations on types that nodes need in order to derive their own.

#ifndef WEFT_IR_TYPE_LATTICE_H_
#define WEFT_IR_TYPE_LATTICE_H_

#include "absl/functional/function_ref.h"
#include "ir/categories.h"

namespace weft {

// Whether `expr` may be a dimension: arithmetic on `index` variables and
// numbers.
bool IsDimension(const Expr& expr);

// The least type of which both are subtypes. `object` is the greatest.
Type CommonSupertype(const Type& a, const Type& b);

// The least supertype of `type` that mentions no variable that `is_gone` picks.
Type EraseVariables(const Type& type,
                    absl::FunctionRef<bool(const Var&)> is_gone);
// The same for the variables that `body` defines.
Type EraseDefinitions(const Type& type, const Stmt& body);

}  // namespace weft

#endif  // WEFT_IR_TYPE_LATTICE_H_
