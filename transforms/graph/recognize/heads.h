// Finds the queries, keys and values of an attention behind the reshapes,
// transposes and repeats that an exporter put around them.

#ifndef WEFT_TRANSFORMS_GRAPH_RECOGNIZE_HEADS_H_
#define WEFT_TRANSFORMS_GRAPH_RECOGNIZE_HEADS_H_

#include "ir/nodes.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

// All the dimensions but the last two.
List<Expr> BatchOf(const Expr& tensor);

// The operand of a reshape that changes only the batch, or else null.
Expr UnderBatchReshape(const Expr& tensor, const Rewriter& rewriter);

// `tensor`, which broadcasts to the batch `from`, reshaped so that it does the
// same for the batch `to`. Null if no reshape does that.
Expr InBatch(const Expr& tensor, List<Expr> from, List<Expr> to);

// `tensor` with its last two axes swapped.
Expr Untransposed(const Expr& tensor, const Rewriter& rewriter);

// If each head of `tensor` is repeated several times in a row, gives the heads
// once each. Otherwise gives `tensor`.
Expr WithoutRepeatedHeads(const Expr& tensor, const Rewriter& rewriter);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_RECOGNIZE_HEADS_H_
