#include "transforms/hand/passes.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "transforms/hand/schedule.h"
#include "transforms/schedule/attributes.h"

namespace weft {
namespace {

absl::Status ApplySteps(Module& module, std::string_view kernel,
                        std::string_view steps, const PassContext& context) {
  WEFT_ASSIGN_OR_RETURN(Schedule schedule,
                        Schedule::Of(module, kernel, context));
  WEFT_RETURN_IF_ERROR(schedule.Apply(steps));
  WEFT_ASSIGN_OR_RETURN(module, schedule.Finish());
  return absl::OkStatus();
}

// Takes the attribute off the function at `index`, and gives its value or null.
Expr TakeSteps(Module& module, size_t index) {
  Function& function = module.function(index);
  Expr steps = function.attributes().Find(kStepsAttribute);
  if (steps)
    function.set_attributes(
        function.attributes().With(std::string(kStepsAttribute), Expr()));
  return steps;
}

}  // namespace

absl::Status ApplySchedules(Module& module, const PassContext& context,
                            const PassOptions& options) {
  const auto kernel = options.strings.find("kernel");
  const bool is_named = kernel != options.strings.end();
  if (const auto steps = options.strings.find("steps");
      steps != options.strings.end())
    return ApplySteps(module, is_named ? kernel->second : "", steps->second,
                      context);
  if (is_named)
    return ErrorAt(Span(), "`apply-schedule` needs `steps` with `kernel`");

  for (size_t i = 0; i < module.size(); ++i) {
    const Expr steps = TakeSteps(module, i);
    if (!steps) continue;
    const auto [name, function] = module.entries()[i];
    if (!steps.Is<String>() || !function.is_kernel())
      return ErrorAt(function.span(), "the attribute `schedule` of @", name,
                     " must be a string, on a kernel");
    WEFT_RETURN_IF_ERROR(
        Locate(ApplySteps(module, name, steps.As<String>().value(), context),
               function.span()));
  }
  return absl::OkStatus();
}

void ListLoops(Module& module, const PassContext& context) {
  if (!context.on_report) return;
  for (const auto& [name, function] : module.entries()) {
    if (!function.is_kernel()) continue;
    const absl::StatusOr<Schedule> schedule =
        Schedule::Of(module, name, context);
    context.on_report(
        schedule.ok()
            ? absl::StrCat("@", name, "\n", schedule->Outline(),
                           schedule->AutomaticPlan().value_or("no plan"))
            : std::string(schedule.status().message()));
  }
}

}  // namespace weft
