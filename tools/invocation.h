// What the command line asks for.

#ifndef WEFT_TOOLS_INVOCATION_H_
#define WEFT_TOOLS_INVOCATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/compile.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "runtime/numbers/compare.h"

namespace weft {

enum class Command : uint8_t {
  kRun,
  kOpt,
  kCheck,
  kCompile,
  kBench,
  kReduce,
  kFuzz,
  kPasses,
  kOps,
  kDevices
};

struct Invocation {
  Command command = Command::kRun;
  ModelSource source;
  CompileOptions options;

  // run and bench
  std::vector<NamedInput> inputs;
  std::optional<std::string> output_dir;
  std::optional<uint64_t> random_seed;
  bool json = false;
  double seconds = 1;
  bool takes_turns = false;
  bool profiles = false;
  std::optional<std::string> chrome_trace;
  bool only_counts_warps = false;
  uint64_t sampled_groups = 4;

  // opt and compile
  Pipeline passes;
  bool remarks = false;
  bool time_passes = false;
  std::vector<std::string> print_after;  // Names of passes, or "all".
  bool draws = false;
  std::optional<std::string> output;  // Of opt.
  Stage stage = Stage::kGraph;
  std::optional<std::string> library;
  std::string library_name;

  // run, opt and compile
  bool validates = false;
  std::string reproducer = "weft-reproducer.weft";
  bool traces = false;
  // Also of reduce: what validation allows a pass that is lossy on purpose.
  std::optional<Tolerance> lossy_tolerance;

  // reduce
  std::string test;
  std::string match;

  // fuzz
  uint64_t seed = 0;
  std::optional<double> fuzz_seconds;
  std::optional<uint64_t> programs;
  int compile_every = 8;
  bool lists_rules = false;

  // ops
  bool lists_onnx = false;

  // check
  std::vector<std::string> paths;
  std::vector<Target> targets;
  Tolerance tolerance = {.rtol = 1e-3, .atol = 1e-7};
};

}  // namespace weft

#endif  // WEFT_TOOLS_INVOCATION_H_
