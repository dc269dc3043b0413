#include "checking/validation/kernel_runner.h"

#include <algorithm>
#include <utility>

#include "backends/host/compile_host.h"
#include "driver/symbol_bindings.h"
#include "interp/interpreter.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "runtime/status_macros.h"
#include "transforms/registry.h"

namespace weft::validation {
namespace {

// The interpreter takes about as long for these as LLVM does for a kernel.
constexpr int64_t kStepsWorthCompiling = 100'000;
// Funcs only call kernels, so more than this is a loop that does not end.
constexpr int64_t kMostFuncSteps = 64'000'000;

absl::Status RunNamed(std::string_view passes, Module& module) {
  return RunPipeline(*ParsePipeline(passes, AllPasses()), module,
                     {.strict_fp = true});
}

class StepCounter {
 public:
  StepCounter(const Function& kernel, List<Value> args) {
    for (size_t i = 0; i < args.size(); ++i) {
      symbols_.Accept(args[i], kernel.params()[i]);
      if (const auto* tensor = std::get_if<Tensor>(&args[i])) {
        for (const int64_t extent : tensor->shape())
          longest_ = std::max(longest_, extent);
      }
    }
  }

  double Count(const Node& node) const {
    double steps = node.Is<Stmt>() || node.Is<Reduce>() ? 1 : 0;
    for (const Node& child : node.children()) {
      if (child) steps += WithStack([&] { return Count(child); });
    }
    if (const auto* loop = node.TryAs<For>()) {
      steps *= Length(loop->begin(), loop->end()) /
               std::max(1.0, Length(Index(0), loop->step()));
    } else if (const auto* reduce = node.TryAs<Reduce>()) {
      for (const Axis& axis : reduce->axes())
        steps *= Length(axis.begin(), axis.end());
    }
    return steps;
  }

 private:
  // An extent that the shapes do not give counts as the longest that they do.
  double Length(const Expr& begin, const Expr& end) const {
    return static_cast<double>(std::max<int64_t>(
        symbols_.Evaluate(end - begin).value_or(longest_), 0));
  }

  SymbolBindings symbols_;
  int64_t longest_ = 1;
};

double StepsOf(const Function& kernel, List<Value> args) {
  return StepCounter(kernel, args).Count(kernel.body());
}

}  // namespace

absl::StatusOr<Module> LowerPlainly(Module module, std::string_view entry) {
  internal::KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(
      RunNamed("decompose-ops, lower-ops, lower-vector-transfers, lower-dma, "
               "check-bounds",
               module));
  return module;
}

CompileOptions QuietOptions(CompileOptions options) {
  if (options.target == Target::kInterp) options.target = Target::kCpu;
  options.pipeline = {};
  options.on_remark = nullptr;
  options.on_report = nullptr;
  return options;
}

KernelRunner::KernelRunner(Module module, Code code, CompileOptions options)
    : module_(std::move(module)), code_(code), options_(std::move(options)) {
  if (code == Code::kFinal) return;
  options_.target = Target::kCpu;
  options_.cpu = "";
  options_.strict_fp = true;
}

absl::StatusOr<Value> KernelRunner::Run(std::string_view kernel,
                                        List<Value> args) {
  if (options_.target == Target::kOpenCl) return RunOnDevice(kernel, args);
  if (code_ == Code::kExact && !library_ &&
      StepsOf(*module_.Find(kernel), args) <= kStepsWorthCompiling) {
    absl::StatusOr<Value> result =
        Interpret(module_, kernel, args, {.max_steps = kStepsWorthCompiling});
    if (!absl::IsDeadlineExceeded(result.status())) return result;
  }
  if (!library_) WEFT_RETURN_IF_ERROR(CompileKernels());
  WEFT_ASSIGN_OR_RETURN(
      const std::unique_ptr<Executable> executable,
      CompileHost(compiled_, kernel, *library_, options_.threads));
  return executable->Run(args);
}

absl::StatusOr<Value> KernelRunner::RunOnDevice(std::string_view kernel,
                                                List<Value> args) {
  std::unique_ptr<Executable>& executable = on_device_[std::string(kernel)];
  if (!executable) {
    WEFT_ASSIGN_OR_RETURN(executable,
                          internal::Link(module_, kernel, options_));
  }
  return executable->Run(args);
}

absl::Status KernelRunner::CompileKernels() {
  compiled_ = module_;
  compiled_.RemoveIf(
      [](const Module::Entry& entry) { return !entry.function.is_kernel(); });
  if (code_ != Code::kFinal) {
    WEFT_RETURN_IF_ERROR(
        RunNamed(PassesTo(Stage::kCfg, /*optimize=*/false), compiled_));
  }
  WEFT_ASSIGN_OR_RETURN(library_,
                        internal::CompileKernelLibrary(compiled_, options_));
  return absl::OkStatus();
}

absl::StatusOr<Value> RunFuncs(const Module& module, std::string_view entry,
                               List<Value> args, KernelHook run_kernel) {
  return Interpret(
      module, entry, args,
      {.max_steps = kMostFuncSteps, .run_kernel = std::move(run_kernel)});
}

double EstimateSteps(const Module& lowered, std::string_view entry,
                     List<Value> args, double limit) {
  double steps = 0;
  // No kernel is run: each leaves its buffers as they are.
  const auto count = [&](std::string_view name,
                         List<Value> operands) -> absl::StatusOr<Value> {
    const Function& kernel = *lowered.Find(name);
    steps += StepsOf(kernel, operands);
    if (steps > limit || !IsVoid(kernel.result()))
      return absl::CancelledError("");
    TupleValue results;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (kernel.params()[i].is_mutable()) results.items.push_back(operands[i]);
    }
    return results.items.size() == 1 ? results.items[0] : Value(results);
  };
  Interpret(lowered, entry, args,
            {.max_steps = kStepsWorthCompiling, .run_kernel = count})
      .IgnoreError();
  return steps;
}

}  // namespace weft::validation
