// Gives a kernel symbols of its own for the formulas that its dimensions are:
//
//   x: f32[floordiv(h - 1, 2) + 3, 64], out: f32[floordiv(h - 1, 2) + 1, 64]
//   =>
//   x: f32[extent + 2, 64], out: f32[extent, 64]
//
// Such formulas grow with each layer of a network, and every subscript would
// repeat them. Layers that differ only in them become one kernel.

#ifndef WEFT_TRANSFORMS_GRAPH_NAME_DIMENSIONS_H_
#define WEFT_TRANSFORMS_GRAPH_NAME_DIMENSIONS_H_

#include "absl/container/flat_hash_map.h"
#include "ir/nodes.h"

namespace weft {

struct NamedDimensions {
  Stmt code;
  Var out;
  // What each new variable of `code` stands for: a formula, or a tensor.
  absl::flat_hash_map<Var, Expr> originals;
};

// `code` fills `out` from its other free variables.
NamedDimensions NameDimensions(Stmt code, const Var& out);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NAME_DIMENSIONS_H_
