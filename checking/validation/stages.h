// A program after each pass of a pipeline, and the search for the first of
// those stages that gets a call wrong.

#ifndef WEFT_CHECKING_VALIDATION_STAGES_H_
#define WEFT_CHECKING_VALIDATION_STAGES_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/validation/bounds.h"
#include "checking/validation/kernel_checks.h"
#include "checking/validation/mismatch.h"
#include "checking/validation/options.h"

namespace weft::validation {

// One call, and what the interpreter gives for it.
struct Trial {
  std::string entry;
  std::vector<Value> args;
  Value expected = {};
  // A large call runs as compiled code at every stage.
  bool is_large = false;
};

struct Fault {
  // It counts from the source, and one past the last stage is the back end.
  size_t stage = 0;
  Verdict verdict;
  // The call that shows it, which may be of one kernel. It has no entry if the
  // stage does not verify.
  Trial trial = {};
  // Whether another module gets that call right.
  std::function<absl::Status(const Module&)> check = nullptr;
};

struct Outcome {
  std::optional<Fault> fault = std::nullopt;
  // Nothing was found, but the bounds were too wide to find much.
  bool is_vacuous = false;
  int kernel_calls = 0;
};

class Stages {
 public:
  // `options` must outlive this.
  Stages(const ValidationOptions& options, PassContext context);
  ~Stages();

  // Runs the passes, up to the first whose result does not verify.
  absl::StatusOr<std::optional<Fault>> Make(const Module& source);
  const std::vector<Module>& modules() const { return modules_; }

  // With no `bounds`, which are the source's, the results must be equal.
  absl::StatusOr<Outcome> Check(const Trial& trial, Bounds* bounds);

  // Narrows the fault, if the options say so.
  Mismatch Accuse(const Fault& fault) const;

 private:
  class Build;

  Build& BuildOf(size_t stage, const std::string& entry);
  Verdict Judge(Build& build, const absl::StatusOr<Value>& result,
                const Trial& trial, Bounds* bounds);
  Fault FaultAt(size_t stage, Verdict verdict, const Trial& trial,
                Bounds* bounds);
  Outcome CheckInOrder(const Trial& trial, Bounds* bounds);
  Outcome CheckByBisection(const Trial& trial, Bounds* bounds);

  const ValidationOptions& options_;
  PassContext context_;
  CompileOptions compile_;
  std::vector<Module> modules_;
  // These two are of the entry that was last called.
  std::string entry_;
  std::map<size_t, std::unique_ptr<Build>> builds_;
  std::optional<KernelChecks> kernel_checks_;
  // The first thing that went wrong with validation itself.
  absl::Status error_;
};

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_STAGES_H_
