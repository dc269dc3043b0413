#include "driver/compile.h"

#include <utility>
#include <vector>

#include "backends/host/compile_host.h"
#include "backends/llvm/jit.h"
#include "interp/interpreter.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dead_code.h"
#include "transforms/registry.h"

namespace weft {
namespace {

LlvmOptions ForLlvm(const CompileOptions& options) {
  return {.cpu = options.cpu,
          .strict_fp = options.strict_fp,
          .optimize = options.optimize,
          .threads = options.threads};
}

absl::Status RunPasses(std::string_view passes, Module& module,
                       const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(options));
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline,
                        ParsePipeline(passes, AllPasses()));
  return RunPipeline(pipeline, module, context, options.pipeline);
}

absl::Status LowerTo(Stage stage, Module& module,
                     const CompileOptions& options) {
  return RunPasses(PassesTo(stage, options.optimize), module, options);
}

// Constants are computed here and now, whatever processor the model is for.
absl::StatusOr<Value> EvaluateOnHost(Module module, std::string_view entry,
                                     int threads) {
  const CompileOptions options = {.threads = threads,
                                  .cpu = "",
                                  .strict_fp = true,
                                  .pipeline = {},
                                  .on_remark = nullptr};
  WEFT_ASSIGN_OR_RETURN(
      const std::unique_ptr<Executable> executable,
      internal::CompileWithPlainPasses(std::move(module), entry, options));
  return executable->Run({});
}

}  // namespace

absl::StatusOr<PassContext> MakePassContext(const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const TargetDescription target,
                        DescribeCpu(options.cpu));
  return PassContext{.strict_fp = options.strict_fp,
                     .target = target,
                     .compiled_evaluator =
                         [threads = options.threads](const Module& module,
                                                     std::string_view entry) {
                           return EvaluateOnHost(module, entry, threads);
                         },
                     .on_remark = options.on_remark,
                     .on_report = options.on_report};
}

absl::StatusOr<std::unique_ptr<Executable>> Compile(
    Module module, std::string_view entry, const CompileOptions& options) {
  if (module.Find(entry) == nullptr)
    return ErrorAt(Span(), "there is no function @", entry);
  if (options.target == Target::kInterp) {
    return MakeInterpreter(std::move(module), std::string(entry),
                           options.interpreter);
  }
  internal::KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(LowerTo(Stage::kCfg, module, options));
  return internal::Link(module, entry, options);
}

absl::StatusOr<std::string> EmitStage(Module module, Stage stage,
                                      const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(LowerTo(stage, module, options));
  if (stage == Stage::kLlvm) return EmitLlvmIr(module, ForLlvm(options));
  if (stage == Stage::kAsm) return EmitAssembly(module, ForLlvm(options));
  return Print(module, {.elide_constants = options.elide_constants});
}

namespace internal {

absl::StatusOr<KernelLibrary> CompileKernelLibrary(
    const Module& module, const CompileOptions& options) {
  if (options.pipeline.before_pass)
    options.pipeline.before_pass("code generation");
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<JitKernels> kernels,
                        CompileKernels(module, ForLlvm(options)));
  return KernelLibrary{
      [kernels](std::string_view name) { return kernels->Find(name); },
      kernels};
}

absl::StatusOr<std::unique_ptr<Executable>> Link(
    const Module& module, std::string_view entry,
    const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(KernelLibrary library,
                        CompileKernelLibrary(module, options));
  return CompileHost(module, entry, std::move(library), options.threads);
}

absl::StatusOr<std::unique_ptr<Executable>> CompileWithPlainPasses(
    Module module, std::string_view entry, const CompileOptions& options) {
  KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(
      RunPasses(PassesTo(Stage::kCfg, /*optimize=*/false), module, options));
  return Link(module, entry, options);
}

void KeepOnlyEntry(Module& module, std::string_view entry) {
  Function function = *module.Find(entry);
  function.set_attributes(function.attributes().With("private", Expr()));
  module.Set(entry, std::move(function));
  KeepReachable(module,
                [&](const Module::Entry& each) { return each.name == entry; });
}

}  // namespace internal
}  // namespace weft
