// Moves a loop inwards, past the loops and branches of its body. Unrolling the
// result is unroll-and-jam.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_JAM_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_JAM_H_

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"

namespace weft {

// Whether that is legal is for the caller to know. The loop must run from 0, in
// steps of 1, between one and `capacity` times. It is distributed over its
// body, and goes inside each loop, branch and scope that it does not affect and
// that `enter` accepts. Buffers that it passes get a leading dimension of
// `capacity`. It passes no load, unless that is of `steady`, which it must not
// change.
Stmt Jam(const For& loop, const Expr& capacity,
         absl::FunctionRef<bool(const Stmt&)> enter, const Var& steady = Var());

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_JAM_H_
