#include "backends/opencl/emit.h"

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/source.h"
#include "backends/opencl/stages.h"

namespace weft::opencl {
namespace {

DeviceKernel Describe(const Function& kernel, const Source& source) {
  DeviceKernel described;
  for (const List<Var> vars : {kernel.symbols().vars(), kernel.params()}) {
    for (const Var& var : vars)
      described.slots.push_back(
          {var.dtype(), var.type().Is<TensorType>(), var.is_mutable()});
  }
  for (const PartType& part : PartTypesOf(kernel.result()))
    described.results.push_back(part.dtype);
  if (described.results.size() > kMaxResultWords)
    source.Refuse(absl::StrCat("a kernel can return at most ", kMaxResultWords,
                               " values"));
  return described;
}

}  // namespace

absl::StatusOr<DeviceCode> Emit(const Module& module, List<std::string> kernels,
                                const Device& device, bool strict_fp) {
  Source source(device, strict_fp);
  Callees callees = {module};
  DeviceCode code;
  size_t count = 0;
  try {
    if (strict_fp && !device.has_subnormals)
      source.Refuse(absl::StrCat(
          device.name,
          " flushes subnormal floats, so it cannot keep floats strict"));
    for (const std::string& name : kernels) {
      const Function& kernel = *module.Find(name);
      source.set_span(kernel.span());
      std::vector<Stage> stages;
      for (const StagePlan& plan : PlanStages(kernel, device)) {
        stages.push_back(FunctionWriter(source, callees, kernel)
                             .WriteStage(Identifier(name, count++), plan));
      }
      code.kernels.emplace_back(Describe(kernel, source)).stages =
          std::move(stages);
    }
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
  code.source = source.text();
  code.needs_subnormals = strict_fp;
  code.messages = source.messages();
  return code;
}

}  // namespace weft::opencl
