// The pipeline that a user chose, with `default` written out.

#ifndef WEFT_DRIVER_CHOSEN_PASSES_H_
#define WEFT_DRIVER_CHOSEN_PASSES_H_

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "driver/options.h"

namespace weft {

class ChosenPasses {
 public:
  // `groups` is as for `PassesTo`.
  static absl::StatusOr<ChosenPasses> Parse(std::string_view text,
                                            const CompileOptions& options,
                                            std::optional<GroupLimits> groups);

  const Pipeline& steps() const { return steps_; }

  // Those steps that lead to `stage`. It is an error to lack one that `-O0`
  // runs, since those make the code safe and fit for the back end.
  absl::StatusOr<Pipeline> To(Stage stage) const;

  // Whether the default pipeline lacks it.
  bool IsAdded(std::string_view pass) const;

 private:
  Pipeline DefaultTo(Stage stage, bool optimize) const;

  std::optional<GroupLimits> groups_;
  bool optimize_ = true;
  Pipeline defaults_;
  Pipeline steps_;
};

}  // namespace weft

#endif  // WEFT_DRIVER_CHOSEN_PASSES_H_
