// `weft run` and `weft bench`.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "analysis/expanded_size.h"
#include "checking/warps/count_warps.h"
#include "checking/warps/report.h"
#include "driver/backends.h"
#include "driver/interface.h"
#include "driver/kernel_origins.h"
#include "driver/load.h"
#include "driver/model.h"
#include "driver/model_format.h"
#include "driver/results.h"
#include "driver/target_names.h"
#include "driver/variants/call_shapes.h"
#include "runtime/machine/image.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "tools/commands.h"
#include "tools/profile.h"
#include "tools/scaling.h"
#include "tools/validating.h"

namespace weft {
namespace {

constexpr double kMaxWarmUpSeconds = 0.25;
// Faster calls are timed in batches, so that reading the clock does not count.
constexpr double kMinSampleSeconds = 50e-6;

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct PreparedCall {
  std::shared_ptr<const Model> model;
  std::unique_ptr<Context> context;
  std::vector<Value> args;
  double compile_seconds = 0;  // With loading, but without the inputs.
  std::optional<KernelOrigins> origins;
  std::optional<std::vector<warps::KernelCounts>> warp_counts;
};

CompileOptions ProgressOptions(const Invocation& invocation, Console& console) {
  CompileOptions options = invocation.options;
  if (invocation.traces) {
    options.interpreter.on_trace = [&](std::string_view line) {
      console.Note(absl::StrCat(line, "\n"));
    };
  }
  if (options.passes != "default") {
    options.on_warning = [&](std::string_view warning) {
      console.Note(absl::StrCat("warning: ", warning, "\n"));
    };
  }
  options.pipeline.before_pass = [&](std::string_view pass) {
    console.SetActivity(absl::StrCat("compiling: ", pass));
  };
  return options;
}

// A library reports two sizes of one name itself, with the remedy.
absl::StatusOr<std::vector<Value>> ArgumentsFor(const Interface& interface,
                                                const Invocation& invocation,
                                                MissingInputs missing) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<Var> params, ParametersOf(interface));
  WEFT_ASSIGN_OR_RETURN(const ModelFormat format,
                        FormatOfModel(invocation.source.path));
  return BuildArguments(
      params, invocation.inputs, missing,
      format == ModelFormat::kText ? Names::kBind : Names::kMayDiffer);
}

// The source, in which each input that is given is a parameter.
absl::StatusOr<ModelSource> SourceOf(const Invocation& invocation) {
  ModelSource source = invocation.source;
  WEFT_ASSIGN_OR_RETURN(source.fed, NamesIn(invocation.inputs));
  return source;
}

// The one compilation of an ONNX model that serves the call, which is then what
// is validated or timed.
absl::Status LoadAgainFor(List<Value> args, ModelSource source,
                          const Interface& interface, LoadedEntry& loaded) {
  const std::vector<Tensor> inputs =
      TensorsIn(TupleValue{{args.begin(), args.end()}});
  WEFT_ASSIGN_OR_RETURN(source.shapes, ShapesFor(interface, inputs));
  if (loaded.needs_call.ok() && !interface.may_refuse &&
      source.shapes == ShapesOf(interface))
    return absl::OkStatus();
  loaded = {};
  source.dims.clear();
  WEFT_RETURN_IF_ERROR(AssumeAsIn(interface, inputs, source));
  WEFT_ASSIGN_OR_RETURN(loaded, LoadEntryOrSignature(source));
  if (loaded.needs_call.ok()) return absl::OkStatus();
  source.shapes = ExactShapes(interface, inputs);
  WEFT_ASSIGN_OR_RETURN(loaded, LoadEntry(source));
  return absl::OkStatus();
}

bool HasGpuSchedules(const CompileOptions& options) {
  return BackendFor(options)
             ->Groups()
             .value_or(std::nullopt)
             .value_or(GroupLimits())
             .items > 1;
}

absl::StatusOr<PreparedCall> PrepareFromSource(const Invocation& invocation,
                                               MissingInputs missing,
                                               Console& console) {
  PreparedCall call;
  WEFT_ASSIGN_OR_RETURN(const ModelSource source, SourceOf(invocation));
  const Stopwatch loading;
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded, LoadEntryOrSignature(source));
  Module& module = loaded.module;
  const std::string entry = loaded.entry;
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  call.compile_seconds = loading.seconds();

  console.SetActivity("reading the inputs");
  const Interface interface = DescribeInterface(*module.Find(entry));
  WEFT_ASSIGN_OR_RETURN(call.args,
                        ArgumentsFor(interface, invocation, missing));
  if (!loaded.declaration.empty())
    WEFT_RETURN_IF_ERROR(LoadAgainFor(call.args, source, interface, loaded));
  if (invocation.validates) {
    ValidationOptions validation =
        ValidationOfCompiling(invocation, Stage::kCfg);
    validation.entries = {entry};
    WEFT_ASSIGN_OR_RETURN(
        validation.args,
        ArgumentsToValidateOn(*module.Find(entry), invocation));
    internal::KeepOnlyEntry(module, entry);
    WEFT_RETURN_IF_ERROR(
        ValidateAndReport(module, std::move(validation), invocation, console));
  }

  CompileOptions options = ProgressOptions(invocation, console);
  if (invocation.only_counts_warps ||
      (invocation.profiles && HasGpuSchedules(options))) {
    console.SetActivity("counting warps");
    absl::StatusOr<std::vector<warps::KernelCounts>> counts =
        warps::CountWarps(module, entry, call.args, invocation.options,
                          invocation.sampled_groups);
    if (counts.ok()) {
      call.warp_counts = *std::move(counts);
    } else if (invocation.only_counts_warps) {
      return counts.status();
    } else {
      console.Note(absl::StrCat(
          "warning: no warps were counted: ", counts.status().message(), "\n"));
    }
    if (invocation.only_counts_warps) return call;
  }
  if (invocation.profiles) {
    call.origins.emplace(entry);
    options.pipeline.after_pass = [&](std::string_view pass, const Module& now,
                                      double) {
      call.origins->AfterPass(pass, now);
    };
  }
  const Stopwatch compiling;
  WEFT_ASSIGN_OR_RETURN(call.model,
                        CompileModel(std::move(module), entry, options));
  call.compile_seconds += compiling.seconds();
  return call;
}

absl::StatusOr<PreparedCall> PrepareFromFile(const Invocation& invocation,
                                             MissingInputs missing,
                                             Console& console) {
  PreparedCall call;
  WEFT_ASSIGN_OR_RETURN(const ModelSource source, SourceOf(invocation));
  const Stopwatch opening;
  WEFT_ASSIGN_OR_RETURN(
      OpenedModel opened,
      OpenModel(source, ProgressOptions(invocation, console)));
  call.model = std::move(opened.model);
  call.compile_seconds = opening.seconds();
  console.SetActivity("reading the inputs");
  WEFT_ASSIGN_OR_RETURN(
      call.args, ArgumentsFor(call.model->interface, invocation, missing));
  return call;
}

absl::StatusOr<PreparedCall> Prepare(const Invocation& invocation,
                                     MissingInputs missing, Console& console) {
  console.SetActivity(absl::StrCat("loading ", invocation.source.path));
  const bool only_runs =
      invocation.command == Command::kRun && !invocation.validates;
  WEFT_ASSIGN_OR_RETURN(PreparedCall call,
                        only_runs || IsLibraryPath(invocation.source.path)
                            ? PrepareFromFile(invocation, missing, console)
                            : PrepareFromSource(invocation, missing, console));
  call.context = call.model->new_context(invocation.options.threads);
  call.context->SetSeed(invocation.random_seed);
  return call;
}

// The seconds that a call took in each batch. There is one at least.
absl::StatusOr<std::vector<double>> Sample(const PreparedCall& call, int batch,
                                           double seconds) {
  std::vector<double> samples;
  const Stopwatch total;
  do {
    const Stopwatch one;
    for (int i = 0; i < batch; ++i) {
      WEFT_RETURN_IF_ERROR(call.context->Run(call.args).status());
    }
    samples.push_back(one.seconds() / batch);
  } while (total.seconds() < seconds);
  return samples;
}

// Warms up, and finds how many calls make a sample.
absl::StatusOr<int> WarmUp(const PreparedCall& call, double seconds) {
  int batch = 1;
  const Stopwatch total;
  while (true) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<double> time,
                          Sample(call, batch, 0));
    if (time[0] * batch < kMinSampleSeconds) {
      batch *= 2;
    } else if (total.seconds() >= seconds) {
      return batch;
    }
  }
}

// `ru_maxrss` will not do: it starts at the peak of the process that forked
// this one.
double MegabytesOf(std::string_view field) {
  const std::string status = ReadFile("/proc/self/status").value_or("");
  const size_t at = status.find(field);
  return at == std::string::npos
             ? 0
             : std::strtod(&status[at + field.size()], nullptr) / 1024;
}

absl::StatusOr<std::string> ReportProfile(const PreparedCall& call,
                                          const Invocation& invocation) {
  WEFT_ASSIGN_OR_RETURN(
      Profile profile, TakeProfile(*call.context, call.args, invocation.seconds,
                                   call.model->image->program, *call.origins));
  if (invocation.options.target == Target::kCpu) {
    WEFT_ASSIGN_OR_RETURN(Scaling scaling,
                          PredictScaling(*call.model->new_context(1), call.args,
                                         invocation.seconds));
    AddScaling(std::move(scaling), profile);
  }
  if (invocation.chrome_trace) {
    WEFT_RETURN_IF_ERROR(WriteFilesAtomically(
        {{*invocation.chrome_trace, {ChromeTrace(profile)}}}));
  }
  if (invocation.json) {
    return absl::StrCat(
        ", ", ProfileJson(profile),
        call.warp_counts ? R"(, "warps": )" + warps::WarpJson(*call.warp_counts)
                         : "");
  }
  return absl::StrCat(
      "\n", ProfileTable(profile),
      call.warp_counts ? "\n" + warps::WarpTable(*call.warp_counts) : "");
}

absl::StatusOr<std::string> Measure(const PreparedCall& call, int batch,
                                    double megabytes_before_loading,
                                    const Invocation& invocation,
                                    Console& console) {
  console.SetActivity("timing");
  WEFT_ASSIGN_OR_RETURN(std::vector<double> samples,
                        Sample(call, batch, invocation.seconds));
  std::ranges::sort(samples);
  const size_t count = samples.size();
  const double median_ms =
      (samples[(count - 1) / 2] + samples[count / 2]) / 2 * 1e3;
  const double min_ms = samples.front() * 1e3;
  // A library does not say what it was compiled for.
  const std::string target(IsLibraryPath(invocation.source.path)
                               ? "library"
                               : TargetName(invocation.options.target));
  const int threads = invocation.options.threads;
  const double peak = MegabytesOf("VmHWM:");
  const double loaded = MegabytesOf("VmRSS:") - megabytes_before_loading;
  std::string kernels;
  if (call.origins) {
    console.SetActivity("profiling");
    WEFT_ASSIGN_OR_RETURN(kernels, ReportProfile(call, invocation));
  }
  return invocation.json
             ? absl::StrFormat(
                   R"({"compile_s": %.6g, "median_ms": %.6g, "min_ms": %.6g, )"
                   R"("peak_rss_mb": %.1f, "loaded_mb": %.1f, "calls": %d, "target": "%s", "threads": %d%s})"
                   "\n",
                   call.compile_seconds, median_ms, min_ms, peak, loaded,
                   count * batch, target, threads, kernels)
             : absl::StrFormat(
                   "compile      %.3g s\n"
                   "median       %.4g ms\n"
                   "min          %.4g ms\n"
                   "peak memory  %.0f MB\n"
                   "calls        %d, on %s with %d thread%s\n%s",
                   call.compile_seconds, median_ms, min_ms, peak, count * batch,
                   target, threads, threads == 1 ? "" : "s", kernels);
}

absl::Status ReportWarps(const Invocation& invocation, Console& console) {
  WEFT_ASSIGN_OR_RETURN(
      const PreparedCall call,
      PrepareFromSource(invocation, MissingInputs::kSeed, console));
  console.Print(invocation.json
                    ? absl::StrCat(R"({"warps": )",
                                   warps::WarpJson(*call.warp_counts), "}\n")
                    : warps::WarpTable(*call.warp_counts));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCommand(const Invocation& invocation, Console& console) {
  WEFT_ASSIGN_OR_RETURN(const PreparedCall call,
                        Prepare(invocation, MissingInputs::kRefuse, console));
  console.SetActivity("running");
  WEFT_ASSIGN_OR_RETURN(const Value value, call.context->Run(call.args));
  const std::vector<NamedResult> results =
      NameResults(value, call.model->interface);
  if (invocation.output_dir) {
    console.SetActivity("writing the results");
    WEFT_RETURN_IF_ERROR(WriteResults(results, *invocation.output_dir));
  }
  for (const NamedResult& result : results) console.Print(Summarize(result));
  if (results.empty()) console.Note("The function ran, and has no results.\n");
  return absl::OkStatus();
}

absl::Status BenchCommand(const Invocation& invocation, Console& console) {
  if (invocation.only_counts_warps) return ReportWarps(invocation, console);
  const double before_loading = MegabytesOf("VmRSS:");
  WEFT_ASSIGN_OR_RETURN(const PreparedCall call,
                        Prepare(invocation, MissingInputs::kSeed, console));
  console.SetActivity("warming up");
  WEFT_ASSIGN_OR_RETURN(
      const int batch,
      WarmUp(call, std::min(invocation.seconds, kMaxWarmUpSeconds)));
  std::string line;
  do {
    WEFT_ASSIGN_OR_RETURN(
        const std::string report,
        Measure(call, batch, before_loading, invocation, console));
    console.Print(report);
  } while (invocation.takes_turns && std::getline(std::cin, line));
  return absl::OkStatus();
}

}  // namespace weft
