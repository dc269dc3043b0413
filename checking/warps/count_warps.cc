#include "checking/warps/count_warps.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "backends/opencl/descriptions.h"
#include "checking/warps/kernel_counter.h"
#include "driver/compile.h"
#include "driver/inputs/inputs.h"
#include "driver/interface.h"
#include "interp/interpreter.h"
#include "runtime/status_macros.h"
#include "runtime/value_text.h"
#include "transforms/graph/narrow/narrow_weights.h"

namespace weft::warps {
namespace {

// A kernel this short is never sampled, so shapes that come from data are
// right.
constexpr int64_t kMostStepsUnsampled = 50'000;

// Later kernels may take these for subscripts, so none can be left out.
bool WritesPositions(const Function& kernel) {
  return std::ranges::any_of(kernel.params(), [](const Var& param) {
    return param.is_mutable() && param.type().Is<TensorType>() &&
           (param.dtype() == DType::kI64 || param.dtype() == DType::kIndex);
  });
}

absl::Status Schedule(Module& module, std::string_view entry,
                      const CompileOptions& options) {
  internal::KeepOnlyEntry(module, entry);
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline,
                        ParsePipeline(options.passes, options));
  WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(options));
  WEFT_RETURN_IF_ERROR(NarrowWeights(module, options.weights));
  return RunPipeline(pipeline, module, context, options.pipeline);
}

class CallCounter {
 public:
  CallCounter(const Module& module, opencl::Device device, uint64_t sample,
              int64_t max_steps)
      : module_(module),
        device_(std::move(device)),
        sample_(sample),
        max_steps_(max_steps) {}

  absl::StatusOr<std::vector<KernelCounts>> Count(std::string_view entry,
                                                  List<Value> args) && {
    const auto run_kernel = [&](std::string_view kernel,
                                List<Value> operands) -> absl::StatusOr<Value> {
      WEFT_ASSIGN_OR_RETURN(CountedRun run, Run(kernel, operands));
      const auto known =
          std::ranges::find(kernels_, kernel, &KernelCounts::name);
      if (known == kernels_.end()) {
        kernels_.push_back(std::move(run.counts));
      } else {
        known->Add(run.counts);
      }
      return std::move(run.result);
    };
    const absl::Status status =
        Interpret(module_, entry, args,
                  {.max_steps = max_steps_, .run_kernel = run_kernel})
            .status();
    if (status.ok()) return std::move(kernels_);
    if (!has_sampled_) return status;
    return absl::Status(
        status.code(),
        absl::StrCat(status.message(),
                     "\nsampling leaves zeros where it skips work, which may "
                     "be the cause; --sample-groups 0 skips none"));
  }

 private:
  absl::StatusOr<CountedRun> Run(std::string_view kernel, List<Value> args) {
    const auto count = [&](uint64_t sample, int64_t max_steps) {
      return CountKernel(module_, kernel, args, device_, sample,
                         {.max_steps = max_steps});
    };
    if (sample_ == 0 || WritesPositions(*module_.Find(kernel)))
      return count(0, max_steps_);
    std::string call(kernel);
    for (const Value& arg : args) {
      absl::StrAppend(&call, " ",
                      std::holds_alternative<Tensor>(arg)
                          ? FormatValueType(arg)
                          : FormatValue(arg, /*max_elements=*/0));
    }
    if (const auto same = sampled_.find(call); same != sampled_.end())
      return same->second;
    absl::StatusOr<CountedRun> run = count(0, kMostStepsUnsampled);
    if (!absl::IsDeadlineExceeded(run.status())) return run;
    has_sampled_ = true;
    run = count(sample_, max_steps_);
    if (run.ok() && run->counts.is_sampled) sampled_.emplace(call, *run);
    return run;
  }

  const Module& module_;
  opencl::Device device_;
  uint64_t sample_;
  int64_t max_steps_;
  bool has_sampled_ = false;
  // One sample stands for all the runs of a kernel on the same shapes.
  std::map<std::string, CountedRun> sampled_;
  std::vector<KernelCounts> kernels_;
};

}  // namespace

absl::StatusOr<std::vector<KernelCounts>> CountWarps(Module module,
                                                     std::string_view entry,
                                                     List<Value> args,
                                                     CompileOptions options,
                                                     uint64_t sample) {
  options.target = Target::kOpenCl;
  options.opencl.forces_gpu_schedule = true;
  WEFT_ASSIGN_OR_RETURN(opencl::Device device,
                        opencl::DeviceToCompileFor(options.opencl.device));
  device.max_items = std::min(device.max_items, options.opencl.most_items);
  const Function& function = *module.Find(entry);
  std::vector<Value> all(args.begin(), args.end());
  if (DescribeInterface(function).takes_seed) {
    const List<Var> seed = function.params().last(1);
    WEFT_ASSIGN_OR_RETURN(
        const std::vector<Value> zero,
        BuildArguments(seed, {NamedInput{seed[0].name(), "0"}},
                       MissingInputs::kRefuse));
    all.push_back(zero[0]);
  }
  WEFT_RETURN_IF_ERROR(Schedule(module, entry, options));
  return CallCounter(module, std::move(device), sample,
                     options.interpreter.max_steps)
      .Count(entry, all);
}

}  // namespace weft::warps
