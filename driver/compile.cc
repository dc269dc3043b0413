#include "driver/compile.h"

#include <utility>
#include <vector>

#include "backends/host/compile_host.h"
#include "backends/host/program_compiler.h"
#include "backends/llvm/jit.h"
#include "driver/interface.h"
#include "driver/opencl_target.h"
#include "interp/interpreter.h"
#include "ir/text/printer.h"
#include "runtime/machine/context_pool.h"
#include "runtime/machine/gather_weights.h"
#include "runtime/opencl/launcher.h"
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
  WEFT_ASSIGN_OR_RETURN(const std::string passes, PassesTo(stage, options));
  return RunPasses(passes, module, options);
}

absl::Status CheckHasEntry(const Module& module, std::string_view entry) {
  return module.Find(entry) != nullptr
             ? absl::OkStatus()
             : ErrorAt(Span(), "there is no function @", entry);
}

// `module` has been through all the passes. The interface is left empty.
absl::StatusOr<Image> GenerateImage(const Module& module,
                                    std::string_view entry,
                                    const CompileOptions& options) {
  if (options.pipeline.before_pass)
    options.pipeline.before_pass("code generation");
  Image image;
  WEFT_ASSIGN_OR_RETURN(image.program, host::CompileProgram(module, entry));
  std::vector<std::string> kernels;
  for (const Program::Kernel& kernel : image.program.kernels)
    kernels.push_back(kernel.name);
  if (options.target == Target::kOpenCl) {
    WEFT_ASSIGN_OR_RETURN(image.device_code,
                          GenerateDeviceCode(module, kernels, options));
    // Only the runtime runs on the processor.
    WEFT_ASSIGN_OR_RETURN(image.machine_code,
                          GenerateMachineCode(Module(), {}, ForLlvm(options)));
  } else {
    WEFT_ASSIGN_OR_RETURN(
        image.machine_code,
        GenerateMachineCode(module, kernels, ForLlvm(options)));
  }
  return image;
}

absl::StatusOr<std::unique_ptr<Executable>> Pooled(absl::StatusOr<Model> model,
                                                   int threads) {
  if (!model.ok()) return model.status();
  return MakeContextPool([make = std::move(model->new_context), threads] {
    return make(threads);
  });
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

absl::StatusOr<std::string> PassesTo(Stage stage,
                                     const CompileOptions& options) {
  if (options.target != Target::kOpenCl)
    return PassesTo(stage, options.optimize);
  WEFT_ASSIGN_OR_RETURN(const GroupLimits groups, GroupLimitsFor(options));
  return PassesTo(stage, options.optimize, groups);
}

absl::StatusOr<PassContext> MakePassContext(const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(TargetDescription target, DescribeCpu(options.cpu));
  if (options.target == Target::kOpenCl) {
    WEFT_ASSIGN_OR_RETURN(target, DescribeDevice(target, options));
  }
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
  if (options.target == Target::kInterp) {
    WEFT_RETURN_IF_ERROR(CheckHasEntry(module, entry));
    return MakeInterpreter(std::move(module), std::string(entry),
                           options.interpreter);
  }
  return Pooled(internal::CompileAndLoad(std::move(module), entry, options),
                options.threads);
}

absl::StatusOr<std::string> EmitStage(Module module, Stage stage,
                                      const CompileOptions& options) {
  const bool is_opencl = options.target == Target::kOpenCl;
  if (stage > Stage::kLoops && is_opencl != (stage == Stage::kOpenCl)) {
    return absl::InvalidArgumentError(
        "the OpenCL target has the stages graph, loops and opencl, and only it "
        "has the last");
  }
  WEFT_RETURN_IF_ERROR(LowerTo(stage, module, options));
  if (is_opencl && stage == Stage::kOpenCl) return EmitOpenCl(module, options);
  if (stage == Stage::kLlvm) return EmitLlvmIr(module, ForLlvm(options));
  if (stage == Stage::kAsm) return EmitAssembly(module, ForLlvm(options));
  return Print(module, {.elide_constants = options.elide_constants});
}

namespace internal {

absl::StatusOr<Image> CompileToImage(Module module, std::string_view entry,
                                     const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckHasEntry(module, entry));
  KeepOnlyEntry(module, entry);
  Interface interface = DescribeInterface(*module.Find(entry));
  WEFT_RETURN_IF_ERROR(LowerTo(Stage::kCfg, module, options));
  WEFT_ASSIGN_OR_RETURN(Image image, GenerateImage(module, entry, options));
  image.interface = std::move(interface);
  return image;
}

absl::StatusOr<Model> LoadImage(Image image, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(
      LinkedKernels kernels,
      image.device_code
          ? LoadDeviceCode(*image.device_code, image.program, options)
          : LoadMachineCode(image.machine_code));
  return MakeModel(std::make_shared<const Image>(std::move(image)),
                   std::move(kernels));
}

absl::StatusOr<Model> CompileAndLoad(Module module, std::string_view entry,
                                     const CompileOptions& options) {
  // Only a built kernel shows how many work-items its registers leave room for.
  const Module original = options.target == Target::kOpenCl ? module : Module();
  WEFT_ASSIGN_OR_RETURN(Image image,
                        CompileToImage(std::move(module), entry, options));
  GatherWeights(image);
  absl::StatusOr<Model> loaded = LoadImage(std::move(image), options);
  if (!opencl::NeedsSmallerGroups(loaded.status()) ||
      options.opencl.most_items == 1)
    return loaded;
  CompileOptions smaller = options;
  WEFT_ASSIGN_OR_RETURN(const GroupLimits groups, GroupLimitsFor(options));
  smaller.opencl.most_items = std::max<int64_t>(groups.items / 2, 1);
  return CompileAndLoad(original, entry, smaller);
}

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
  WEFT_ASSIGN_OR_RETURN(Image image, GenerateImage(module, entry, options));
  // While the module holds the weights, gathering them would only add a copy.
  return Pooled(LoadImage(std::move(image), options), options.threads);
}

absl::StatusOr<std::unique_ptr<Executable>> CompileWithPlainPasses(
    Module module, std::string_view entry, const CompileOptions& options) {
  CompileOptions on_cpu = options;
  on_cpu.target = Target::kCpu;
  KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(
      RunPasses(PassesTo(Stage::kCfg, /*optimize=*/false), module, on_cpu));
  return Link(module, entry, on_cpu);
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
