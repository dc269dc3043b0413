#include "driver/compile.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "backends/host/compile_host.h"
#include "backends/host/program_compiler.h"
#include "backends/llvm/jit.h"
#include "driver/backends.h"
#include "driver/chosen_passes.h"
#include "driver/interface.h"
#include "driver/undone_work.h"
#include "interp/interpreter.h"
#include "ir/structural.h"
#include "ir/text/printer.h"
#include "runtime/machine/context_pool.h"
#include "runtime/machine/gather_weights.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/narrow/narrow_weights.h"
#include "transforms/graph/narrow/widen_floats.h"
#include "transforms/registry.h"

namespace weft {
namespace {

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

absl::StatusOr<PassContext> ContextFor(const Backend& backend,
                                       const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(TargetDescription target, backend.Describe());
  return PassContext{
      .strict_fp = options.strict_fp,
      .target = std::make_shared<const TargetDescription>(std::move(target)),
      .threads = options.threads,
      .compiled_evaluator =
          [threads = options.threads](const Module& module,
                                      std::string_view entry) {
            return EvaluateOnHost(module, entry, threads);
          },
      .on_remark = options.on_remark,
      .on_report = options.on_report};
}

absl::StatusOr<ChosenPasses> Choose(std::string_view passes,
                                    const Backend& backend,
                                    const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const std::optional<GroupLimits> groups,
                        backend.Groups());
  return ChosenPasses::Parse(passes, options, groups);
}

absl::Status CheckHasEntry(const Module& module, std::string_view entry) {
  return module.Find(entry) != nullptr
             ? absl::OkStatus()
             : ErrorAt(Span(), "there is no function @", entry);
}

// `after_added_pass` follows each pass that the default pipeline lacks.
absl::Status LowerTo(
    Stage stage, Module& module, const Backend& backend,
    const CompileOptions& options,
    absl::FunctionRef<absl::Status()> after_added_pass = absl::OkStatus) {
  WEFT_ASSIGN_OR_RETURN(const ChosenPasses chosen,
                        Choose(options.passes, backend, options));
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline, chosen.To(stage));
  WEFT_ASSIGN_OR_RETURN(const PassContext context,
                        ContextFor(backend, options));
  WEFT_RETURN_IF_ERROR(NarrowWeights(module, options.weights));
  std::optional<UndoneWork> undone;
  if (options.on_warning) undone.emplace(module, options.passes != "default");
  for (const PipelineStep& step : pipeline) {
    const std::string_view name = step.pass.name;
    WEFT_RETURN_IF_ERROR(
        RunPipeline({step}, module, context, options.pipeline));
    if (chosen.IsAdded(name)) {
      // The passes that follow take its result on trust.
      absl::Status status = Verify(module);
      if (status.ok()) status = after_added_pass();
      if (!status.ok()) {
        return absl::InternalError(absl::StrCat(
            "the pass `", name, "` broke the module: ", status.message()));
      }
      WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
    }
    if (undone) {
      std::ranges::for_each(
          undone->AfterPass(name, chosen.IsAdded(name), module),
          options.on_warning);
    }
  }
  return absl::OkStatus();
}

// `module` has been through all the passes. The interface is left empty.
absl::StatusOr<Image> GenerateImage(const Module& module,
                                    std::string_view entry,
                                    const Backend& backend,
                                    const CompileOptions& options) {
  if (options.pipeline.before_pass)
    options.pipeline.before_pass("code generation");
  Image image;
  WEFT_ASSIGN_OR_RETURN(image.program, host::CompileProgram(module, entry));
  WEFT_RETURN_IF_ERROR(backend.Generate(module, image));
  return image;
}

absl::StatusOr<Image> CompileWith(const Backend& backend, Module module,
                                  std::string_view entry,
                                  const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckHasEntry(module, entry));
  internal::KeepOnlyEntry(module, entry);
  Interface interface = DescribeInterface(*module.Find(entry));
  Type signature = module.Find(entry)->type();
  WEFT_RETURN_IF_ERROR(LowerTo(Stage::kCfg, module, backend, options, [&] {
    WEFT_RETURN_IF_ERROR(CheckHasEntry(module, entry));
    // A pass such as `bind-symbols` changes what the entry takes.
    const Function& now = *module.Find(entry);
    if (!StructuralEqual(std::exchange(signature, now.type()), now.type()))
      interface = DescribeInterface(now);
    return absl::OkStatus();
  }));
  absl::StatusOr<Image> image = GenerateImage(module, entry, backend, options);
  if (image.ok()) {
    image->interface = std::move(interface);
  } else if (options.passes != "default") {
    return absl::Status(
        image.status().code(),
        absl::StrCat(
            image.status().message(),
            "\nif a pass that you added made this, run it ahead of the "
            "pass that lowers it; `weft passes default` gives the order"));
  }
  return image;
}

absl::StatusOr<Model> LoadWith(const Backend& backend, Image image) {
  WEFT_ASSIGN_OR_RETURN(LinkedKernels kernels, backend.Load(image));
  return MakeModel(std::make_shared<const Image>(std::move(image)),
                   std::move(kernels));
}

absl::StatusOr<Image> CompileToFit(Backend& backend, Module module,
                                   std::string_view entry,
                                   const CompileOptions& options) {
  // A copy of the module keeps the unpacked weights alive, so it is made only
  // where the work-groups may turn out too large.
  WEFT_ASSIGN_OR_RETURN(const std::optional<GroupLimits> groups,
                        backend.Groups());
  if (!groups) return CompileWith(backend, std::move(module), entry, options);
  while (true) {
    WEFT_ASSIGN_OR_RETURN(Image image,
                          CompileWith(backend, module, entry, options));
    WEFT_ASSIGN_OR_RETURN(const bool is_tighter, backend.Tighten(image));
    if (!is_tighter) return image;
  }
}

absl::StatusOr<std::unique_ptr<Executable>> Pooled(absl::StatusOr<Model> model,
                                                   int threads) {
  if (!model.ok()) return model.status();
  return MakeContextPool([make = std::move(model->new_context), threads] {
    return make(threads);
  });
}

}  // namespace

absl::StatusOr<std::string> PassesTo(Stage stage,
                                     const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ChosenPasses chosen,
                        Choose(options.passes, *BackendFor(options), options));
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline, chosen.To(stage));
  return PrintPipeline(pipeline);
}

absl::StatusOr<Pipeline> ParsePipeline(std::string_view text,
                                       const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ChosenPasses chosen,
                        Choose(text, *BackendFor(options), options));
  return chosen.steps();
}

absl::StatusOr<PassContext> MakePassContext(const CompileOptions& options) {
  return ContextFor(*BackendFor(options), options);
}

absl::StatusOr<std::unique_ptr<Executable>> Compile(
    Module module, std::string_view entry, const CompileOptions& options) {
  if (options.target == Target::kInterp) {
    WEFT_RETURN_IF_ERROR(internal::PrepareToInterpret(module, entry, options));
    return MakeInterpreter(std::move(module), std::string(entry),
                           options.interpreter);
  }
  return Pooled(internal::CompileAndLoad(std::move(module), entry, options),
                options.threads);
}

absl::StatusOr<std::string> EmitStage(Module module, Stage stage,
                                      const CompileOptions& options) {
  const std::unique_ptr<Backend> backend = BackendFor(options);
  if (stage > Stage::kLoops && !backend->HasStage(stage)) {
    return absl::InvalidArgumentError(
        "the OpenCL target has the stages graph, loops and opencl, and only it "
        "has the last");
  }
  WEFT_RETURN_IF_ERROR(LowerTo(stage, module, *backend, options));
  if (stage > Stage::kCfg) return backend->Print(module, stage);
  return Print(module, {.elide_constants = options.elide_constants});
}

namespace internal {

absl::Status PrepareToInterpret(Module& module, std::string_view entry,
                                const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckHasEntry(module, entry));
  if (options.passes != "default") {
    WEFT_RETURN_IF_ERROR(
        LowerTo(Stage::kCfg, module, *BackendFor(options), options));
    return CheckHasEntry(module, entry);
  }
  WEFT_RETURN_IF_ERROR(NarrowWeights(module, options.weights));
  return WidenFloats(module, {.strict_fp = options.strict_fp});
}

absl::StatusOr<Image> CompileToImage(Module module, std::string_view entry,
                                     const CompileOptions& options) {
  return CompileToFit(*BackendFor(options), std::move(module), entry, options);
}

absl::StatusOr<Model> LoadImage(Image image, const CompileOptions& options) {
  const std::unique_ptr<Backend> backend = BackendFor(image, options);
  return LoadWith(*backend, std::move(image));
}

absl::StatusOr<Model> CompileAndLoad(Module module, std::string_view entry,
                                     const CompileOptions& options) {
  const std::unique_ptr<Backend> backend = BackendFor(options);
  WEFT_ASSIGN_OR_RETURN(
      Image image, CompileToFit(*backend, std::move(module), entry, options));
  GatherWeights(image);
  return LoadWith(*backend, std::move(image));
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

absl::StatusOr<std::unique_ptr<Context>> Link(const Module& module,
                                              std::string_view entry,
                                              const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(
      Image image, GenerateImage(module, entry, *BackendFor(options), options));
  // While the module holds the weights, gathering them would only add a copy.
  WEFT_ASSIGN_OR_RETURN(const Model model,
                        LoadImage(std::move(image), options));
  return model.new_context(options.threads);
}

absl::StatusOr<std::unique_ptr<Context>> CompileWithPlainPasses(
    Module module, std::string_view entry, const CompileOptions& options) {
  CompileOptions on_cpu = options;
  on_cpu.target = Target::kCpu;
  KeepOnlyEntry(module, entry);
  WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(on_cpu));
  WEFT_RETURN_IF_ERROR(RunPipeline(
      *ParsePipeline(PassesTo(Stage::kCfg, /*optimize=*/false), AllPasses()),
      module, context, on_cpu.pipeline));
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
