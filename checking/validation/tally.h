// Counts what was compared of one function and what was not, and says so.

#ifndef WEFT_CHECKING_VALIDATION_TALLY_H_
#define WEFT_CHECKING_VALIDATION_TALLY_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "checking/validation/options.h"
#include "checking/validation/reference.h"

namespace weft::validation {

class Tally {
 public:
  // `options` must outlive this.
  Tally(std::string entry, const ValidationOptions& options, bool is_relaxed);

  // A call that showed no fault.
  struct Call {
    // Null for the given inputs.
    const TrialRecipe* recipe;
    bool is_large;
    bool is_empty;
    bool is_vacuous;
    int kernel_calls;
  };
  void AddCall(const Call& call);
  void AddSamples(const SampledRun& run);
  // Errors of the program itself, before any pass.
  void AddFailure(const absl::Status& error);
  void AddRace(const absl::Status& error);
  void LeaveOut(const std::string& reason) { ++left_out_[reason]; }
  void LeaveOut(const absl::Status& reason);

  // Empty unless the interpreter saw one.
  const std::string& race() const { return race_; }
  // Whether results were compared on the given inputs or on ordinary data.
  // Empty ones count only if nothing was left out.
  bool shows_something() const;
  std::string WhyNothingShows() const;

  void Describe(std::vector<std::string>& compared,
                std::vector<std::string>& not_compared) const;

 private:
  std::string Inputs(int count) const;
  std::string Closeness() const;

  std::string entry_;
  const ValidationOptions& options_;
  bool is_relaxed_;
  int small_ = 0;
  int large_ = 0;
  int telling_ = 0;
  int kernel_calls_ = 0;
  SampledRun samples_;
  std::set<int64_t> sizes_;
  std::set<TrialData> data_;
  std::map<std::string, int> left_out_;
  std::string first_failure_;
  std::string race_;
};

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_TALLY_H_
