// Predicts a model's speed-up on many threads, from rehearsals on one.
//
// A parallel loop of `tasks` equal tasks takes ceil(tasks / threads) of them in
// a row, plus the time to start and join the threads. All else stays as long as
// it is. Cores are taken to be alike, and never short of bandwidth.

#ifndef WEFT_TOOLS_SCALING_H_
#define WEFT_TOOLS_SCALING_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/context.h"

namespace weft {

// How one run of a kernel is cut up for the most threads that are rehearsed.
struct TaskSplit {
  // Those of the parallel loop that takes longest, or 1 if there is none.
  int64_t tasks = 1;
  // The part of the time that is outside such loops.
  double serial_share = 1;
};

struct SpeedUp {
  int threads;
  double factor;
};

struct Scaling {
  // In the order of a call.
  std::vector<TaskSplit> steps;
  // For 2, 16 and 64 threads.
  std::vector<SpeedUp> speed_ups;
};

// Calls the model for about `seconds`, and at least twice for each count.
// `context` has one thread.
absl::StatusOr<Scaling> PredictScaling(Context& context,
                                       absl::Span<const Value> args,
                                       double seconds);

}  // namespace weft

#endif  // WEFT_TOOLS_SCALING_H_
