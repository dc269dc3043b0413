#include "backends/opencl/emit.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/source.h"
#include "backends/opencl/stages.h"

namespace weft::opencl {
namespace {

// As device_code.h has them, unless the runtime has defined them otherwise.
constexpr std::string_view kOneTurn = R"(#ifndef WEFT_TURNS
#define WEFT_TURNS(items) 1
#define WEFT_TURN 0
#define WEFT_EACH_TURN(items)
#endif
)";

// No less than the arguments of any of the kernel's stages take.
int64_t ParameterBytes(const DeviceKernel& kernel) {
  constexpr int64_t kWordsBeforeSlots = 4;
  return 8 * (kWordsBeforeSlots + std::ssize(kernel.slots) +
              std::ranges::count_if(kernel.slots, &Slot::is_buffer));
}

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
  code.source = absl::StrCat(kOneTurn, source.text());
  code.needs_subnormals = strict_fp || source.uses_subnormals();
  code.needs_f64 = source.uses_f64();
  code.needs_exact_division = source.uses_exact_division();
  for (const DeviceKernel& kernel : code.kernels)
    code.parameter_bytes =
        std::clamp(ParameterBytes(kernel), code.parameter_bytes,
                   device.max_parameter_bytes);
  code.messages = source.messages();
  return code;
}

}  // namespace weft::opencl
