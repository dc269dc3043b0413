// Schedules one kernel by hand. Each step is checked, so no schedule changes a
// result. docs/schedules.md describes the steps.
//
//   WEFT_ASSIGN_OR_RETURN(Schedule s, Schedule::Of(module, "blur", context));
//   WEFT_RETURN_IF_ERROR(s.Split("y", 32, "strip", "row").status());
//   WEFT_RETURN_IF_ERROR(s.Apply("compute_at(rows, strip); parallel(strip)"));
//   WEFT_ASSIGN_OR_RETURN(module, s.Finish());

#ifndef WEFT_TRANSFORMS_HAND_SCHEDULE_H_
#define WEFT_TRANSFORMS_HAND_SCHEDULE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/status_macros.h"
#include "transforms/pass.h"

namespace weft {

// A value. A step that is refused says why, and leaves the schedule as it was.
class Schedule {
 public:
  // `kernel` may be empty if the module has only one. Its loops start serial,
  // unless it is scheduled already.
  static absl::StatusOr<Schedule> Of(Module module,
                                     std::string_view kernel = "",
                                     const PassContext& context = {});

  // The names of the loops and of the axes of reductions, in the text's order.
  std::vector<std::string> Loops() const;
  // The loops, buffers and stores as they now stand, a line for each.
  std::string Outline() const;
  // The steps so far, as `Apply` reads them.
  std::string Steps() const;

  struct Parts {
    std::string outer;
    std::string inner;
  };
  // Unless they are named, the parts of `i` are `io` and `ii`.
  absl::StatusOr<Parts> Split(std::string_view loop, int64_t factor,
                              std::string outer = "", std::string inner = "");
  // Outermost first. A loop between them stays outside the one that it
  // encloses.
  absl::Status Reorder(const std::vector<std::string>& loops);
  // Makes one loop of directly nested ones, and gives its name.
  absl::StatusOr<std::string> Fuse(const std::vector<std::string>& loops);
  // With a number, these split the loop and mark the inner part. The outer part
  // keeps the name.
  absl::Status Unroll(std::string_view loop,
                      std::optional<int64_t> factor = std::nullopt);
  absl::Status Vectorize(std::string_view loop,
                         std::optional<int64_t> lanes = std::nullopt);
  absl::Status Parallel(std::string_view loop);
  // Gives each iteration of `loop` a local copy of what it touches in `buffer`,
  // and gives the copy's name. Its loop along axis N has that name and `_N`.
  absl::StatusOr<std::string> Stage(std::string_view buffer,
                                    std::string_view loop,
                                    int64_t interleave = 1);
  // Computes in each iteration of `loop` the part of `buffer` that it reads.
  absl::Status ComputeAt(std::string_view buffer, std::string_view loop);
  // Folds the last axis of a `reduce` in a vector of partial results.
  absl::Status RFactor(std::string_view axis, int64_t lanes);
  // Adds the products of `loop` in groups, by a dot instruction of the target.
  absl::Status UseInstruction(std::string_view loop,
                              std::string_view instruction);

  // The plans that Weft would choose, a line for each reduction.
  absl::StatusOr<std::string> AutomaticPlan() const;
  // Has the pass `schedule` follow these instead. It goes with no other step.
  absl::Status FollowPlan(std::string_view plan);

  // Takes steps such as "split(i, 8); vectorize(ii)", all of them or none.
  absl::Status Apply(std::string_view steps);

  // The module with the scheduled kernel. If floats are strict and a step would
  // change their rounding, it is the module as it was, and a remark says so.
  absl::StatusOr<Module> Finish() const;

 private:
  struct State;

  explicit Schedule(std::shared_ptr<const State> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_HAND_SCHEDULE_H_
