// Times lowering and code generation for each back end, on one model:
//
//   bazel run //benchmarks/micro:back_ends_benchmark -- /path/to/model.onnx
//
// For OpenCL, generation ends with the source. The driver's build is not timed.

#include <iostream>
#include <string>

#include "benchmark/benchmark.h"
#include "driver/backends.h"
#include "driver/compile.h"
#include "driver/load.h"
#include "runtime/status_macros.h"
#include "transforms/registry.h"

namespace weft {
namespace {

absl::Status Lower(Module& module, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const std::string passes,
                        PassesTo(Stage::kCfg, options));
  WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(options));
  return RunPipeline(*ParsePipeline(passes, AllPasses()), module, context);
}

absl::Status Generate(const Module& lowered, const CompileOptions& options) {
  return options.target == Target::kOpenCl
             ? BackendFor(options)->Print(lowered, Stage::kOpenCl).status()
             : internal::CompileKernelLibrary(lowered, options).status();
}

void Time(benchmark::State& state, const Module& source,
          const CompileOptions& options, bool generates) {
  Module start = source;
  absl::Status status = generates ? Lower(start, options) : absl::OkStatus();
  for ([[maybe_unused]] const auto round : state) {
    Module module = start;
    if (status.ok())
      status = generates ? Generate(module, options) : Lower(module, options);
  }
  if (!status.ok()) state.SkipWithError(std::string(status.message()).c_str());
}

void AddBenchmarks(const std::string& name, const Module& module, Target target,
                   bool forces_gpu_schedule) {
  CompileOptions options;
  options.target = target;
  options.opencl.forces_gpu_schedule = forces_gpu_schedule;
  for (const bool generates : {false, true}) {
    benchmark::RegisterBenchmark(
        (name + (generates ? "/generate" : "/lower")).c_str(), Time, module,
        options, generates)
        ->Unit(benchmark::kMillisecond)
        ->UseRealTime();
  }
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const absl::StatusOr<weft::Module> module =
      weft::LoadModule(argc > 1 ? argv[1] : "examples/digits/digits.onnx");
  if (!module.ok()) {
    std::cerr << module.status().message() << "\n";
    return 1;
  }
  weft::AddBenchmarks("cpu", *module, weft::Target::kCpu, false);
  weft::AddBenchmarks("opencl", *module, weft::Target::kOpenCl, false);
  weft::AddBenchmarks("opencl-gpu-schedule", *module, weft::Target::kOpenCl,
                      true);
  benchmark::RunSpecifiedBenchmarks();
}
