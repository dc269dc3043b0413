// Stores that fold one more term into an element.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_ACCUMULATION_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_ACCUMULATION_H_

#include <optional>

#include "ir/nodes.h"

namespace weft {

// `x[i] = x[i] op term`, in either order. A difference adds the negated term.
struct Accumulation {
  BinaryOp op;
  Load running;
  Expr term;
};
std::optional<Accumulation> AsAccumulation(const Stmt& stmt);

// Whether the terms may be folded in any order. Partial results of `index`
// arithmetic could overflow, and so could partial products of floats, whose
// infinities and zeros would then meet as NaN.
bool MayReorder(BinaryOp op, DType dtype, bool strict_fp);

// For a sum, a product, a minimum or a maximum.
Expr IdentityOf(BinaryOp op, DType dtype);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_ACCUMULATION_H_
