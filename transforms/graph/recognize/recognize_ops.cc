#include "transforms/graph/recognize/recognize_ops.h"

#include <utility>

#include "transforms/graph/recognize/patterns.h"
#include "transforms/rewrite/greedy.h"

namespace weft {

absl::StatusOr<Function> RecognizeOps(Function function,
                                      const PassContext& context) {
  static const auto* const rewrite = [] {
    Patterns patterns = NormPatterns();
    patterns.push_back(AttentionPattern());
    patterns.push_back(SharedHeadsPattern());
    patterns.push_back(RotaryPattern());
    return new GreedyRewrite(std::move(patterns));
  }();
  return (*rewrite)(std::move(function), context);
}

}  // namespace weft
