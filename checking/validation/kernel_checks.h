// Checks each kernel alone, on the operands that a real call gives it. A wrong
// element in an early layer may never show in a network's results: a pool
// dilutes it, or an outlier or a NaN covers it. Passes that leave the funcs as
// they are must keep what each kernel computes, so for them it need not show.

#ifndef WEFT_CHECKING_VALIDATION_KERNEL_CHECKS_H_
#define WEFT_CHECKING_VALIDATION_KERNEL_CHECKS_H_

#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/validation/bounds.h"

namespace weft::validation {

struct WrongKernel {
  // The first stage that has it wrong.
  size_t stage;
  Verdict verdict;
  std::string name;
  std::vector<Value> args;
  Value expected;
  // Whether that kernel of another module gets the call right.
  std::function<absl::Status(const Module&)> check;
};

class KernelChecks {
 public:
  // `stages` must outlive this.
  KernelChecks(List<Module> stages, std::string entry, CompileOptions options);

  // Adds the number of kernel calls that it compared to `calls`.
  absl::StatusOr<std::optional<WrongKernel>> Check(List<Value> args,
                                                   int& calls);

 private:
  // Stages in a row that have the same funcs.
  struct Stretch {
    size_t first;
    size_t last;
    std::set<std::string, std::less<>> changed;
    Bounds before;
    KernelRunner after;
  };

  void AddStretch(size_t first, size_t last);
  WrongKernel Blame(const Stretch& stretch, std::string_view name,
                    List<Value> args, const BoundedValue& expected,
                    Verdict verdict) const;

  List<Module> stages_;
  std::string entry_;
  CompileOptions options_;
  std::list<Stretch> stretches_;
};

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_KERNEL_CHECKS_H_
