// Says what a sum of products is, from its loops and not from an op's name:
//
//   for n, i, j {
//     out[n, i, j] = relu(reduce(k) { x[n, i, k] * f32(w[n, k, j]) * 2.0 })
//   }
//
//   batch n, rows i, columns j, reduction k
//   a = x[n, i, k]    b = f32(w[n, k, j])    scales: * 2.0
//
// The answer does not depend on the order, the grouping or the signs of the
// factors. Register tiles, Winograd's method, row fusion and GPU grids all
// start from it.

#ifndef WEFT_ANALYSIS_LOOPS_CONTRACTION_H_
#define WEFT_ANALYSIS_LOOPS_CONTRACTION_H_

#include <optional>
#include <vector>

#include "analysis/loops/loop.h"
#include "ir/nodes.h"

namespace weft {

struct Contraction {
  // The A or the B of a matrix product.
  struct Operand {
    // What is multiplied: the stored element, decoded.
    Expr value;
    // The load in it that moves with the reduction. Null if it has none, or
    // makes it only under a condition.
    Load stored;
    // The factors whose product is `value`, but for its sign.
    std::vector<Expr> factors;
  };

  // A product with, or a division by, what the reduction does not change.
  struct Scale {
    BinaryOp op;
    Expr value;
  };

  // What a sum of blocks adds for each block, in terms of that block's `dot`.
  struct BlockTerm {
    Var dot;
    Expr value;
  };

  // `loops` stand around `reduce`, outermost first.
  static std::optional<Contraction> Of(List<Loop> loops, const Reduce& reduce);
  // For a sum whose every term holds a short product of integers:
  //
  //   reduce(b) {
  //     f32(reduce(k) { i32(x[i, b, k]) * i32(w[j, b, k]) }) * s[j, b]
  //   }
  //
  // The reduction is then [b, k], and the rest describes the inner product.
  static std::optional<Contraction> OfBlocks(List<Loop> loops,
                                             const Reduce& reduce);

  // `value`, with the scales applied.
  Expr Scaled(Expr value) const;

  // B varies along the columns, and not along the rows. Both operands vary
  // along the batch. The innermost loop that any factor uses is never a row.
  std::vector<Loop> batch;
  std::vector<Loop> rows;
  std::vector<Loop> columns;
  std::vector<Loop> reduction;
  Operand a;
  Operand b;
  // Each term is `Scaled(a.value * b.value)`.
  std::vector<Scale> scales;
  DType accumulator = DType::kF32;
  // The source groups the factors in another way, so with floats it rounds and
  // overflows elsewhere. Without this, the terms have the source's bits.
  bool is_regrouped = false;
  // Only a sum of blocks has one.
  std::optional<BlockTerm> block_term;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_CONTRACTION_H_
