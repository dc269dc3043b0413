// Pipelines: reading one from text, and running it over a module.

#ifndef WEFT_TRANSFORMS_PASS_MANAGER_H_
#define WEFT_TRANSFORMS_PASS_MANAGER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

struct PipelineStep {
  Pass pass;
  PassOptions options;
};
using Pipeline = std::vector<PipelineStep>;

struct PipelineOptions {
  // Verifies the module after each pass, and names the pass that broke it.
  bool verify_each = false;
  // Either may be absent.
  std::function<void(std::string_view pass)> before_pass = nullptr;
  std::function<void(std::string_view pass, const Module&, double seconds)>
      after_pass = nullptr;
};

// Reads a list such as "tile(sizes=[2, 2]), simplify", which may be empty. The
// error for an unknown pass suggests a near name. If `defaults` is given, the
// list may name it, and edit it:
//
//   mine, default(skip cse, after fuse-ops: other, replace schedule: third)
absl::StatusOr<Pipeline> ParsePipeline(std::string_view text, List<Pass> known,
                                       const Pipeline* defaults = nullptr);

// As `ParsePipeline` reads it.
std::string PrintPipeline(const Pipeline& pipeline);

// After an error, `module` is unusable.
absl::Status RunPipeline(const Pipeline& pipeline, Module& module,
                         const PassContext& context,
                         const PipelineOptions& options = {});

}  // namespace weft

#endif  // WEFT_TRANSFORMS_PASS_MANAGER_H_
