#include "transforms/pass_manager.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "analysis/verifier.h"
#include "runtime/status_macros.h"

namespace weft {

absl::Status RunPipeline(const Pipeline& pipeline, Module& module,
                         const PassContext& context,
                         const PipelineOptions& options) {
  using Clock = std::chrono::steady_clock;
  for (const auto& [pass, pass_options] : pipeline) {
    if (options.before_pass) options.before_pass(pass.name);
    const Clock::time_point start = Clock::now();
    WEFT_RETURN_IF_ERROR(pass.run(module, context, pass_options));
    const std::chrono::duration<double> time = Clock::now() - start;
    // First, so that `--print-after` can show a module that does not verify.
    if (options.after_pass) options.after_pass(pass.name, module, time.count());
    if (!options.verify_each) continue;
    if (const absl::Status status = Verify(module); !status.ok()) {
      return absl::InternalError(absl::StrCat(
          "the pass `", pass.name, "` broke the module: ", status.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
