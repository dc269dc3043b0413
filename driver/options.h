// How a module is to be compiled.

#ifndef WEFT_DRIVER_OPTIONS_H_
#define WEFT_DRIVER_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/options.h"
#include "driver/pipeline.h"
#include "interp/options.h"
#include "transforms/graph/narrow/weight_format.h"
#include "transforms/pass_manager.h"

namespace weft {

struct CompileOptions {
  Target target = Target::kCpu;
  // For running, and for compiling.
  int threads = 1;
  // LLVM's name of the processor. Empty for the host.
  std::string cpu;
  bool strict_fp = false;
  bool optimize = true;
  bool elide_constants = false;
  PipelineOptions pipeline;
  std::function<void(Span, std::string_view)> on_remark;
  std::function<void(std::string_view)> on_report = nullptr;
  // For Target::kInterp.
  InterpreterOptions interpreter = {};
  OpenClOptions opencl = {};
  // Where compiled models and built OpenCL programs are kept. Empty for
  // nowhere.
  std::string cache_folder = {};
  // The most that the compiled models there may take.
  uint64_t cache_bytes = uint64_t{4} << 30;
  // Any other format changes the results.
  WeightFormat weights = WeightFormat::kAsStored;
  // Such as "mine, default" or "default(after fuse-ops: mine, skip cse)".
  std::string passes = "default";
  // What `passes` may name beside the registered passes.
  std::vector<Pass> own_passes = {};
  // Told when a pass undoes what the user asked for. It may be absent.
  std::function<void(std::string_view)> on_warning = nullptr;
};

}  // namespace weft

#endif  // WEFT_DRIVER_OPTIONS_H_
