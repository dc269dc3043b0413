#include "driver/pipeline.h"

#include <array>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"

namespace weft {
namespace {

// The passes that lead to one stage from the stage before it.
struct Phase {
  Stage reaches;
  std::string_view optimized;
  std::string_view plain;
};

// Large constants are folded last, so that scaling and packing a weight is one
// evaluation, and what lies between them is never held for all weights at once.
constexpr std::array kPhases = {
    Phase{Stage::kGraph,
          "decompose-ops, canonicalize-graph, cse, fold-scales, choose-layout, "
          "dce, "
          "fold-small-constants, fuse-ops",
          "decompose-ops"},
    Phase{Stage::kLoops,
          "lower-ops, lower-vector-transfers, lower-dma, raise-loops, "
          "check-bounds, schedule, split-constant-stages, "
          "fold-constants, dce, "
          "plan-memory",
          "lower-ops, lower-vector-transfers, lower-dma, check-bounds, "
          "plan-memory"},
    Phase{Stage::kCfg, "convert-to-cfg", "convert-to-cfg"},
};

}  // namespace

std::string PassesTo(Stage stage, bool optimize) {
  std::vector<std::string_view> lists;
  for (const Phase& phase : kPhases) {
    if (phase.reaches <= stage) {
      lists.push_back(optimize ? phase.optimized : phase.plain);
    }
  }
  return absl::StrJoin(lists, ", ");
}

}  // namespace weft
