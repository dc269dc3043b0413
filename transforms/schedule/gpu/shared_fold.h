// Builds the GPU schedule of a reduction whose work-items share each result: a
// statistic of a row, or a product with a single row.
//
//   for j { y[j] = reduce(k) { x[k] * w[k, j] } }
//   =>
//   for block group_x {
//     for item item_x { partials[part, j] = the sum of every so-manyth k }
//     for item item_x { y[j] = reduce(part) { partials[part, j] } }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_SHARED_FOLD_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_SHARED_FOLD_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/gpu/grid_plan.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {

// A reduction whose terms may be folded in any order.
struct GridFold {
  static std::optional<GridFold> Of(const ReductionNest& nest,
                                    Scheduler& scheduler);

  DType dtype() const { return nest.reduce.dtype(); }
  // Applies the epilogue, given the fold of all the terms.
  Stmt Finish(const Expr& folded) const;

  ReductionNest nest;
  BinaryOp op;
  FusedLoops steps;
  Expr term;
};

// The partial results of a work-group, in local memory.
class Partials {
 public:
  // A warp stores to `spread` parts at once.
  Partials(const GridFold& fold, ResultBlock results, int64_t parts,
           int64_t spread);

  const Var& buffer() const { return buffer_; }
  Stmt Set(const Expr& part, const Expr& place, Expr value) const;
  // Folds the parts of each result, and runs `finish` on that.
  Stmt Combine(const Var& item,
               absl::FunctionRef<Stmt(const Expr&)> finish) const;

 private:
  const GridFold& fold_;
  ResultBlock results_;
  int64_t parts_;
  int64_t pitch_;
  Var buffer_;
};

// What a work-group takes of local memory.
int64_t LocalBytes(const FoldPlan& plan, DType dtype);

// The statements of a work-group that computes `results` whole.
Stmt FoldInGroup(const GridFold& fold, const FoldPlan& plan,
                 const ResultBlock& results, const Var& item);

Stmt BuildFold(const GridFold& fold, const FoldPlan& plan,
               Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_SHARED_FOLD_H_
