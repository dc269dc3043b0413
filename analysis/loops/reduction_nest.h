// A nest of independent loops around one reduction, taken apart:
//
//   for loops { let result = reduce; epilogue }

#ifndef WEFT_ANALYSIS_LOOPS_REDUCTION_NEST_H_
#define WEFT_ANALYSIS_LOOPS_REDUCTION_NEST_H_

#include <optional>
#include <vector>

#include "analysis/loops/contraction.h"
#include "analysis/loops/loop.h"
#include "ir/nodes.h"

namespace weft {

struct ReductionNest {
  // Nothing unless `body` has exactly one reduction, of one scalar, which it
  // always evaluates and which needs nothing that `body` defines. `body` must
  // not call anything, nor store to what the reduction reads.
  static std::optional<ReductionNest> Of(std::vector<Loop> loops,
                                         const Stmt& body);

  // The same for a body with two reductions that make a sum of blocks.
  static std::optional<ReductionNest> OfBlocks(std::vector<Loop> loops,
                                               const Stmt& body);

  ReductionNest(std::vector<Loop> loops, Var result, Reduce reduce,
                Stmt epilogue);

  Let Binding() const { return {result, reduce}; }
  // The place of the statement that stores the result.
  Span span() const { return StatementsOf(epilogue).back().span(); }
  Stmt Body() const { return Sequence({Binding(), epilogue}); }

  std::vector<Loop> loops;
  Var result;
  Reduce reduce;
  Stmt epilogue;
  // What the reduction is, if it is a sum of products.
  std::optional<Contraction> contraction;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_REDUCTION_NEST_H_
