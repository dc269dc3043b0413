// Applies patterns until none fits, at any level of the IR.
//
// A sweep goes through the code in order, children first, so a value is final
// before its uses are seen. It folds constants, and forwards variables that
// only rename something. After a rewrite, the worklist is the nodes that the
// pattern has just made. Dead bindings go after each sweep, and another sweep
// follows only if something may have been enabled further back.
//
// The dimensions of a kernel's own buffers are rewritten too. Other types,
// attributes, and the `index` values that a call's type depends on are left as
// written.

#ifndef WEFT_TRANSFORMS_REWRITE_GREEDY_H_
#define WEFT_TRANSFORMS_REWRITE_GREEDY_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "analysis/facts.h"
#include "transforms/pass.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

struct GreedyOptions {
  // Tells patterns what loops, branches, asserts and lets guarantee.
  bool learn_facts = false;
  // Rewrites allowed for each node. Past that, the error names the pattern that
  // was applied most.
  int64_t fuel_per_node = 32;
};

// Build it once: it holds no state, and threads may share it.
class GreedyRewrite {
 public:
  explicit GreedyRewrite(Patterns patterns, GreedyOptions options = {});

  absl::StatusOr<Function> operator()(Function function,
                                      const PassContext& context) const;
  // For an expression or a statement of a kernel, at a place where `facts`
  // hold. No binding is removed.
  absl::StatusOr<Node> operator()(Node code, Facts& facts,
                                  const PassContext& context) const;

 private:
  class Driver;

  // By falling benefit.
  Patterns patterns_;
  std::array<std::vector<size_t>, kMaxKinds> by_root_;
  GreedyOptions options_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_GREEDY_H_
