// The operations on types that nodes need in order to derive their own.

#ifndef WEFT_IR_TYPE_LATTICE_H_
#define WEFT_IR_TYPE_LATTICE_H_

#include "absl/functional/function_ref.h"
#include "ir/nodes/types.h"

namespace weft {

// Whether `expr` may be a dimension: arithmetic on `index` variables and
// numbers.
bool IsDimension(const Expr& expr);

// `tensor` with the dimensions that `shape` lists, or with no rank.
TensorType WithDimsOf(const TensorType& tensor, const ShapeType& shape);
// `f32[..s]` as `f32[n, ?]`, if `s` is a `shape[n, ?]`. Any other type as it
// is.
TensorType WithListedDims(const TensorType& tensor);

// Calls `visit` for the dimensions, which may be null, at the same places in
// two types. A pair of shared tuples is entered once.
void ForEachDimensionPair(
    const Type& a, const Type& b,
    absl::FunctionRef<void(const Expr&, const Expr&)> visit);

// The least type of which both are subtypes. `object` is the greatest. That of
// two functions takes only what both take, and is `object` if no type says so.
Type CommonSupertype(const Type& a, const Type& b);

// The least supertype of `type` that mentions no variable that `is_gone` picks.
Type EraseVariables(const Type& type,
                    absl::FunctionRef<bool(const Var&)> is_gone);
// The same for the variables that `body` defines.
Type EraseDefinitions(const Type& type, const Stmt& body);

}  // namespace weft

#endif  // WEFT_IR_TYPE_LATTICE_H_
