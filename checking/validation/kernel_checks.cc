#include "checking/validation/kernel_checks.h"

#include <algorithm>
#include <utility>

#include "checking/validation/narrow.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft::validation {
namespace {

// A func names each kernel with its signature, so those are the same too.
bool KeepsFuncs(const Module& before, const Module& after) {
  return std::ranges::all_of(before.entries(), [&](const Module::Entry& entry) {
    const Function* const made = after.Find(entry.name);
    return made != nullptr && (entry.function.is_kernel() ||
                               StructuralEqual(entry.function, *made));
  });
}

// The bounds of scheduled code would be those of its method, not of its
// meaning.
bool IsScheduled(const Function& kernel) {
  return Any(kernel, [](const Expr& expr) {
    return expr.type().Is<ScalarType>() && expr.lanes() > 1;
  });
}

Verdict Judge(const absl::StatusOr<Value>& result,
              const BoundedValue& expected) {
  return result.ok() ? CompareWithin(*result, expected, {})
                     : NowFails(result.status(), /*is_relaxed=*/true);
}

}  // namespace

KernelChecks::KernelChecks(List<Module> stages, std::string entry,
                           CompileOptions options)
    : stages_(stages), entry_(std::move(entry)), options_(std::move(options)) {
  if (stages[0].Find(entry_)->is_kernel()) return;
  for (size_t first = 0, last = 0; first < stages.size(); first = ++last) {
    while (last + 1 < stages.size() &&
           KeepsFuncs(stages[last], stages[last + 1]))
      ++last;
    AddStretch(first, last);
  }
}

void KernelChecks::AddStretch(size_t first, size_t last) {
  std::set<std::string, std::less<>> changed;
  for (const auto& [name, function] : stages_[first].entries()) {
    if (!function.is_kernel()) continue;
    if (IsScheduled(function) && IsGenerated(function)) return;
    if (!StructuralEqual(function, *stages_[last].Find(name)))
      changed.insert(name);
  }
  if (changed.empty() || stages_[first].Find(entry_) == nullptr) return;
  const absl::StatusOr<Module> before = LowerPlainly(stages_[first], entry_);
  const absl::StatusOr<Module> after = LowerPlainly(stages_[last], entry_);
  if (!before.ok() || !after.ok()) return;
  stretches_.push_back(
      {first, last, std::move(changed), Bounds(*before, options_),
       KernelRunner(*after, KernelRunner::Code::kExact, options_)});
}

absl::StatusOr<std::optional<WrongKernel>> KernelChecks::Check(List<Value> args,
                                                               int& calls) {
  for (Stretch& stretch : stretches_) {
    std::optional<WrongKernel> wrong;
    const auto check = [&](std::string_view name,
                           List<Value> operands) -> absl::StatusOr<Value> {
      absl::StatusOr<Value> result = stretch.after.Run(name, operands);
      if (!stretch.changed.contains(name)) return result;
      WEFT_ASSIGN_OR_RETURN(const BoundedValue expected,
                            stretch.before.OfKernel(name, operands));
      const Verdict verdict = Judge(result, expected);
      calls += verdict.is_vacuous ? 0 : 1;
      if (verdict.difference.ok()) return result;
      wrong = Blame(stretch, name, operands, expected, verdict);
      return verdict.difference;
    };
    const absl::Status status =
        RunFuncs(stretch.after.module(), entry_, args, check).status();
    if (wrong) return wrong;
    if (absl::IsInternal(status)) return status;
  }
  return std::nullopt;
}

WrongKernel KernelChecks::Blame(const Stretch& stretch, std::string_view name,
                                List<Value> args, const BoundedValue& expected,
                                Verdict verdict) const {
  const std::vector<Value> kept(args.begin(), args.end());
  const auto judge = [name = std::string(name), kept, expected,
                      options = options_](const Module& module) {
    const absl::StatusOr<Module> lowered = LowerPlainly(module, name);
    return Judge(
        lowered.ok()
            ? KernelRunner(*lowered, KernelRunner::Code::kExact, options)
                  .Run(name, kept)
            : lowered.status(),
        expected);
  };
  const size_t stage = Bisect(stretch.first, stretch.last, [&](size_t middle) {
    const Verdict own = judge(stages_[middle]);
    if (!own.difference.ok()) verdict = own;
    return !own.difference.ok();
  });
  return {stage,
          verdict,
          std::string(name),
          kept,
          expected.centre,
          [judge](const Module& module) { return judge(module).difference; }};
}

}  // namespace weft::validation
