#include "backends/opencl/emit.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/parameters.h"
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

// PoCL takes a branch to be the same for all work-items if it ends where paths
// from different barriers meet. An opaque statement gives it an end of its own.
//
// Intel's compiler for processors deals a loop's sum or product out to lanes,
// though no option allows it. That changes strict sums, and makes new NaNs.
constexpr std::string_view kWorkarounds = R"c(#ifdef POCL_DEVICE_ADDRESS_BITS
#define WEFT_REJOIN __asm__ volatile("");
#else
#define WEFT_REJOIN
#endif
#ifdef __INTEL_LLVM_COMPILER
#define for _Pragma("clang loop vectorize(disable)") for
#endif
)c";

DeviceKernel Describe(const Function& kernel, const Source& source) {
  DeviceKernel described;
  for (const List<Var> vars : {kernel.symbols().vars(), kernel.params()}) {
    for (const Var& var : vars)
      described.slots.push_back(
          {var.dtype(), var.type().Is<TensorType>(), var.is_mutable()});
  }
  for (const auto [dtype, width] : PartTypesOf(kernel.result()))
    described.results.insert(described.results.end(), width, dtype);
  if (described.results.size() > kMaxResultWords)
    source.Refuse(absl::StrCat("a kernel can return at most ", kMaxResultWords,
                               " values"));
  return described;
}

bool AssumesAnything(const Stage& stage) {
  const auto is_aligned = [](const Argument& argument) {
    return argument.alignment > 1;
  };
  return std::ranges::any_of(stage.arguments, is_aligned) ||
         std::ranges::any_of(stage.table, is_aligned) ||
         std::ranges::any_of(stage.terms, [](const Term& term) {
           return term.assumption != Term::Assumption::kNone;
         });
}

}  // namespace

absl::StatusOr<DeviceCode> Emit(const Module& module, List<std::string> kernels,
                                const Device& device, bool strict_fp) {
  Source source(device, strict_fp);
  Callees callees = {module};
  DeviceCode code;
  size_t count = 0;
  std::string functions;
  const auto write = [&](const Function& kernel, const std::string& name,
                         const StagePlan& plan, bool may_assume) {
    auto [stage, text] = FunctionWriter(source, callees, kernel)
                             .WriteStage(name, plan, may_assume);
    functions += text;
    code.parameter_bytes = std::max(
        code.parameter_bytes, kArgumentBytes * std::ssize(stage.arguments));
    return std::move(stage);
  };
  // The stages that assume something, in the order of `general_stages`.
  std::vector<std::tuple<const Function*, std::string, StagePlan>> assuming;
  try {
    for (const std::string& name : kernels) {
      const Function& kernel = *module.Find(name);
      source.set_span(kernel.span());
      std::vector<Stage> stages;
      for (StagePlan& plan : PlanStages(kernel, device)) {
        Stage stage =
            write(kernel, Identifier(name, count++), plan, /*may_assume=*/true);
        if (AssumesAnything(stage)) {
          stage.general = static_cast<int32_t>(assuming.size());
          assuming.emplace_back(&kernel, stage.name, std::move(plan));
        }
        stages.push_back(std::move(stage));
      }
      code.kernels.emplace_back(Describe(kernel, source)).stages =
          std::move(stages);
    }
    code.source = absl::StrCat(kWorkarounds, kOneTurn, source.text(),
                               std::exchange(functions, ""));
    for (const auto& [kernel, name, plan] : assuming) {
      source.set_span(kernel->span());
      code.general_stages.push_back(
          write(*kernel, "general_" + name, plan, /*may_assume=*/false));
    }
    if (!assuming.empty())
      code.general_source =
          absl::StrCat(kWorkarounds, kOneTurn, source.text(), functions);
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
  code.needs_subnormals =
      (strict_fp && device.has_subnormals) || source.uses_subnormals();
  code.needs_f64 = source.uses_f64();
  code.needs_exact_division = source.uses_exact_division();
  code.messages = source.messages();
  return code;
}

}  // namespace weft::opencl
