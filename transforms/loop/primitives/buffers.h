// Changes to where a loop nest keeps its data: packed copies, local copies and
// flat views.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_BUFFERS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_BUFFERS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {

// Whether every use of `buffer` is a load or a store.
bool IsOnlyAccessed(const Stmt& stmt, const Var& buffer);
bool StoresTo(const Stmt& stmt, const Var& buffer);

// Makes the loads, stores and prefetches of `from` go to `to`, at the
// subscripts that `map` gives.
Stmt RedirectAccesses(Stmt stmt, const Var& from, const Var& to,
                      absl::FunctionRef<std::vector<Expr>(List<Expr>)> map);

// Makes them go to `to`, whose first element is the one at `corner` in `from`.
// A `leading` subscript goes in front.
Stmt Shifted(Stmt stmt, const Var& from, const Var& to, List<Expr> corner,
             const Expr& leading = Expr());

struct Packing {
  Alloc storage;
  // Fills the buffer, with the loops' own variables. Its iterations are
  // independent.
  LoopNest fill;
  // Reads the value back, inside the original loops.
  Load element;
};
// Computes `value` ahead of time for every iteration of `loops`, into a buffer
// laid out in their order.
Packing Pack(const Expr& value, List<Loop> loops, std::string name);

// Runs `stmt` on a local copy of all of `buffer`, which is then copied back. A
// small copy lives in registers, wherever the original does.
Scope WithLocalCopy(Stmt stmt, const Var& buffer, std::string name);

// Makes `stmt` access `buffers` through one-dimensional views, so that a
// subscript is a single sum in which fused loop variables can recombine.
// That sum has the dimensions as `spell` writes them.
Stmt WithFlatViews(
    Stmt stmt, List<Var> buffers,
    absl::FunctionRef<Expr(const Expr&)> spell = std::identity());

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_BUFFERS_H_
