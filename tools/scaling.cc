#include "tools/scaling.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <utility>

#include "runtime/status_macros.h"

namespace weft {
namespace {

using Clock = Context::Clock;

constexpr std::array kThreadCounts = {1, 2, 16, 64};
constexpr int kMostRounds = 25;
// What starting and joining a loop costs for each doubling of the threads.
constexpr double kSecondsPerDoubling = 1e-6;

double Seconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

struct RehearsedStep {
  double predicted_seconds = 0;
  TaskSplit split;
};

// The first step stands for what the call does between its kernels.
absl::StatusOr<std::vector<RehearsedStep>> RehearseCall(
    Context& context, absl::Span<const Value> args, int threads) {
  std::vector<RehearsedStep> steps(1);
  RehearsedStep step;
  double in_loops = 0;
  double longest = 0;
  double in_kernels = 0;
  const Rehearsal rehearsal = {
      threads, [&](int64_t tasks, double seconds) {
        const auto count = static_cast<double>(tasks);
        step.predicted_seconds +=
            (seconds * std::ceil(count / threads) / count) +
            (kSecondsPerDoubling * std::log2(threads));
        in_loops += seconds;
        if (seconds > longest) step.split.tasks = tasks;
        longest = std::max(longest, seconds);
      }};
  context.Rehearse(&rehearsal);
  context.Observe([&](uint32_t /*kernel*/, uint32_t /*place*/,
                      Clock::time_point begin, Clock::time_point end) {
    const double seconds = Seconds(end - begin);
    const double serial = seconds - std::exchange(in_loops, 0);
    in_kernels += seconds;
    step.predicted_seconds += serial;
    if (std::exchange(longest, 0) > 0)
      step.split.serial_share = serial / seconds;
    steps.push_back(std::exchange(step, {}));
  });
  const Clock::time_point begin = Clock::now();
  const absl::Status status = context.Run(args).status();
  steps[0].predicted_seconds = Seconds(Clock::now() - begin) - in_kernels;
  context.Observe(nullptr);
  context.Rehearse(nullptr);
  WEFT_RETURN_IF_ERROR(status);
  return steps;
}

}  // namespace

absl::StatusOr<Scaling> PredictScaling(Context& context,
                                       absl::Span<const Value> args,
                                       double seconds) {
  // Other processes only ever add to a step's time, so the least is kept.
  std::array<std::vector<RehearsedStep>, kThreadCounts.size()> fastest;
  // The first call also finds the context its memory.
  WEFT_RETURN_IF_ERROR(context.Run(args).status());
  const Clock::time_point start = Clock::now();
  for (int round = 0; round < kMostRounds; ++round) {
    for (size_t i = 0; i < kThreadCounts.size(); ++i) {
      WEFT_ASSIGN_OR_RETURN(const std::vector<RehearsedStep> steps,
                            RehearseCall(context, args, kThreadCounts[i]));
      if (round == 0) fastest[i] = steps;
      // Random numbers or a state may change which kernels run.
      if (steps.size() != fastest[i].size()) continue;
      for (size_t s = 0; s < steps.size(); ++s) {
        if (steps[s].predicted_seconds < fastest[i][s].predicted_seconds)
          fastest[i][s] = steps[s];
      }
    }
    if (round > 0 && Seconds(Clock::now() - start) >= seconds) break;
  }
  const auto total = [&](size_t i) {
    double sum = 0;
    for (const RehearsedStep& step : fastest[i]) sum += step.predicted_seconds;
    return sum;
  };
  Scaling scaling;
  for (size_t i = 1; i < kThreadCounts.size(); ++i)
    scaling.speed_ups.push_back({kThreadCounts[i], total(0) / total(i)});
  for (size_t s = 1; s < fastest.back().size(); ++s)
    scaling.steps.push_back(fastest.back()[s].split);
  return scaling;
}

}  // namespace weft
