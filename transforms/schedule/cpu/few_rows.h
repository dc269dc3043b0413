// Products of a few rows with a long matrix that is no constant, as in the
// attention of a decoder's step. They are bound by memory, so each reads the
// matrix once, in place, and on all threads.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_FEW_ROWS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_FEW_ROWS_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// A plan with `dot_columns` or `k_part`, if the nest is such a product.
std::optional<Plan> ChooseFewRowsPlan(const ReductionNest& nest,
                                      Scheduler& scheduler);

// For many short sums along the matrix's rows:
//
//   for i, j { s[i, j] = reduce(k in 0..64) { q[i, k] * keys[j, k] } }
//   =>
//   for j step 8 parallel, i {
//     for c in 0..8, k step 8 { partials[c, ..] += q[i, k..] * keys[j + c, k..] }
//     s[i, j..] = the sum of each of the 8 vectors
//   }
Stmt BuildDots(const ReductionNest& nest, const Plan& plan,
               Scheduler& scheduler);

// For a few long sums down its columns:
//
//   for i, j in 0..64 { y[i, j] = reduce(k in 0..n) { p[i, k] * values[k, j] } }
//   =>
//   for part parallel { for i, j { parts[part, i, j] = reduce(k in part) { ... } } }
//   for i, j { y[i, j] = reduce(part) { parts[part, i, j] } }
//
// `follow` builds each of the two nests.
Stmt BuildParts(
    const ReductionNest& nest, const Plan& plan, Scheduler& scheduler,
    absl::FunctionRef<Stmt(const ReductionNest&, const Plan&)> follow);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_FEW_ROWS_H_
