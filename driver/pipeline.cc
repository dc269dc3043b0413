#include "driver/pipeline.h"

#include "absl/strings/str_cat.h"

namespace weft {

// Large constants are folded last, so that scaling and packing a weight is one
// evaluation, and what lies between them is never held for all weights at once.
std::string PassesTo(Stage stage, bool optimize,
                     std::optional<GroupLimits> groups) {
  std::string passes =
      optimize ? "widen-floats, use-integers, recognize-ops, decompose-ops"
               : "widen-floats, decompose-ops";
  if (optimize)
    passes +=
        ", canonicalize-graph, cse, hoist-slices, fold-small-constants, "
        "fold-scales, "
        "choose-layout, canonicalize-graph, dce, fold-small-constants, "
        "fuse-ops";
  if (stage == Stage::kGraph) return passes;

  const std::string gpu_limits =
      groups && groups->items > 1
          ? absl::StrCat("(items=", groups->items,
                         ", local=", groups->local_bytes, ")")
          : "";
  passes += ", lower-vector-transfers, lower-dma, check-parallel";
  // The kernels that are added from here on are independent by construction.
  if (optimize && !gpu_limits.empty())
    passes += ", parallelize-ops" + gpu_limits;
  passes += optimize ? ", use-aliases, lower-ops" : ", lower-ops";
  if (optimize && !groups) passes += ", fuse-rows";
  if (optimize) {
    if (!gpu_limits.empty()) passes += ", fuse-rows(whole=1)";
    const std::string schedule =
        gpu_limits.empty() ? "schedule" : "schedule-grid" + gpu_limits;
    absl::StrAppend(&passes, ", apply-schedule, raise-loops, check-bounds, ",
                    groups ? "" : "fuse-layers, ", schedule,
                    ", split-constant-stages, fold-constants, dce");
  } else {
    passes += ", check-bounds";
  }
  if (groups)
    absl::StrAppend(&passes, ", bind-to-grid(items=", groups->items, ")");
  passes += ", plan-memory";
  if (stage != Stage::kLoops && !groups)
    passes += optimize ? ", size-tasks, mark-signs, convert-to-cfg"
                       : ", convert-to-cfg";
  return passes;
}

}  // namespace weft
