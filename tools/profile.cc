#include "tools/profile.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

// A loop in the model can run kernels without number.
constexpr size_t kMaxSteps = 100'000;
constexpr size_t kMaxCalls = 100;

Json Details(const Profile::Step& step) {
  Json details = {{"kernel", step.kernel},
                  {"ms", step.seconds * 1e3},
                  {"sources", step.origin.sources}};
  if (step.origin.flops)
    details["gflops"] = *step.origin.flops / step.seconds / 1e9;
  if (step.split) {
    details["tasks"] = step.split->tasks;
    details["serial_share"] = step.split->serial_share;
  }
  return details;
}

// A model's names need not be UTF-8.
std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

absl::StatusOr<Profile> TakeProfile(Context& context,
                                    absl::Span<const Value> args,
                                    double seconds, const Program& program,
                                    const KernelOrigins& origins) {
  using Clock = Context::Clock;
  using Seconds = std::chrono::duration<double>;
  struct Samples {
    uint32_t kernel;
    uint32_t place;
    std::vector<double> seconds;
  };
  std::vector<Samples> steps;
  size_t next = 0;
  context.Observe([&](uint32_t kernel, uint32_t place, Clock::time_point begin,
                      Clock::time_point end) {
    if (next == steps.size() && next < kMaxSteps)
      steps.push_back({kernel, place, {}});
    if (next < steps.size())
      steps[next].seconds.push_back(Seconds(end - begin).count());
    ++next;
  });
  const Clock::time_point start = Clock::now();
  absl::Status status;
  for (size_t calls = 0;
       calls == 0 || (status.ok() && calls < kMaxCalls &&
                      Seconds(Clock::now() - start).count() < seconds);
       ++calls) {
    next = 0;
    status = context.Run(args).status();
  }
  context.Observe(nullptr);
  WEFT_RETURN_IF_ERROR(status);
  if (next > kMaxSteps) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a call runs ", next,
                     " kernels, but a profile holds at most ", kMaxSteps));
  }
  Profile profile;
  for (Samples& step : steps) {
    std::ranges::sort(step.seconds);
    const std::string& kernel = program.kernels[step.kernel].name;
    profile.steps.push_back(
        {kernel, origins.Of(kernel, program.places[step.place].location, args),
         step.seconds[step.seconds.size() / 2]});
  }
  return profile;
}

void AddScaling(Scaling scaling, Profile& profile) {
  profile.speed_ups = std::move(scaling.speed_ups);
  if (scaling.steps.size() != profile.steps.size()) return;
  for (size_t i = 0; i < scaling.steps.size(); ++i)
    profile.steps[i].split = scaling.steps[i];
}

std::string ProfileTable(const Profile& profile) {
  struct Row {
    Profile::Step sum;
    int runs = 0;
  };
  std::map<std::string, Row> by_kernel;
  double total = 0;
  for (const Profile::Step& step : profile.steps) {
    total += step.seconds;
    Row& row = by_kernel[step.kernel];
    if (row.runs++ == 0) {
      row.sum = step;
      continue;
    }
    if (row.sum.split && step.split) {
      TaskSplit& split = *row.sum.split;
      split.tasks = std::min(split.tasks, step.split->tasks);
      split.serial_share =
          std::lerp(split.serial_share, step.split->serial_share,
                    step.seconds / (row.sum.seconds + step.seconds));
    }
    row.sum.seconds += step.seconds;
    std::optional<double>& flops = row.sum.origin.flops;
    flops = flops && step.origin.flops
                ? std::optional(*flops + *step.origin.flops)
                : std::nullopt;
  }
  std::vector<Row> rows;
  rows.reserve(by_kernel.size());
  for (auto& [kernel, row] : by_kernel) rows.push_back(std::move(row));
  std::ranges::sort(rows, std::greater(),
                    [](const Row& row) { return row.sum.seconds; });
  std::string table = absl::StrFormat(
      "%10s %6s %8s %6s %6s %5s  %-32s %s\n", "ms", "share", "GFLOP/s", "tasks",
      "serial", "runs", "kernel", "covers, in its first run");
  for (const auto& [sum, runs] : rows) {
    absl::StrAppendFormat(
        &table, "%10.4f %5.1f%% %8s %6s %6s %5d  %-32s %s\n", sum.seconds * 1e3,
        sum.seconds / total * 100,
        sum.origin.flops
            ? absl::StrFormat("%.1f", *sum.origin.flops / sum.seconds / 1e9)
            : "-",
        sum.split ? absl::StrCat(sum.split->tasks) : "-",
        sum.split ? absl::StrFormat("%.0f%%", sum.split->serial_share * 100)
                  : "-",
        runs, sum.kernel, absl::StrJoin(sum.origin.sources, "; "));
  }
  if (!profile.speed_ups.empty()) table += "\n";
  for (const auto& [threads, factor] : profile.speed_ups)
    absl::StrAppendFormat(&table, "predicted speed-up on %d threads: %.2f\n",
                          threads, factor);
  return table;
}

std::string ProfileJson(const Profile& profile) {
  Json steps = Json::array();
  for (const Profile::Step& step : profile.steps)
    steps.push_back(Details(step));
  Json speed_ups = Json::object();
  for (const auto& [threads, factor] : profile.speed_ups)
    speed_ups[absl::StrCat(threads)] = factor;
  return absl::StrCat(R"("kernels": )", Dump(steps), R"(, "speed_ups": )",
                      Dump(speed_ups));
}

std::string ChromeTrace(const Profile& profile) {
  Json events = Json::array();
  double microseconds = 0;
  for (const Profile::Step& step : profile.steps) {
    events.push_back({{"name", step.kernel},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", 0},
                      {"ts", microseconds},
                      {"dur", step.seconds * 1e6},
                      {"args", Details(step)}});
    microseconds += step.seconds * 1e6;
  }
  return Dump({{"traceEvents", events}}) + "\n";
}

}  // namespace weft
