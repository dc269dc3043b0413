// The GPU schedule of attention: a product, statistics of its rows, and a
// second product, in one launch that stores no score. A work-group takes a
// block of rows, and sweeps the columns once for each statistic and once for
// the result:
//
//   for block group_x {
//     for keys { tile = q * k;  m = max(m, tile) }
//     for keys { tile = q * k;  s += exp(tile - m) }
//     for keys { tile = q * k;  out += (exp(tile - m) / s) * v }
//   }
//
// Computing the scores again, where other engines rescale a running sum, keeps
// every term as it was written. So NaNs and overflows stay where they were,
// with any mask and any function of the scores.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ATTENTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ATTENTION_H_

#include <optional>

#include "target/group_limits.h"
#include "transforms/schedule/gpu/row_chain.h"

namespace weft {

// With fewer rows, a block is mostly padding, and there are too few blocks.
inline constexpr int64_t kLeastRowsOfAttention = 16;

struct FusedAttention {
  Stmt launch;
  // How many rows share their keys and values.
  Expr rows;
};

// For the stages from `first` to `last`, which are the only products among
// them.
std::optional<FusedAttention> FuseAttention(const RowChain& chain, size_t first,
                                            size_t last,
                                            const GroupLimits& limits,
                                            Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ATTENTION_H_
