#include "tools/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "checking/warps/count_warps.h"
#include "driver/file_extension.h"
#include "driver/model.h"
#include "driver/target_names.h"
#include "runtime/c_function.h"
#include "runtime/opencl/devices.h"
#include "runtime/system/thread_pool.h"
#include "tools/version.h"
#include "transforms/registry.h"

namespace weft {
namespace {

constexpr int kMaxThreads = 1024;
// About a minute of the interpreter.
constexpr int64_t kDefaultMaxSteps = 500'000'000;

constexpr char kInputToValidateOn[] =
    "An input to validate on, in place of made-up ones";

constexpr char kOverview[] = R"(Examples:
  weft run examples/digits/digits.onnx --input image=examples/digits/seven.npy
  weft bench model.onnx --dim batch=1 --threads 2
  weft opt program.weft --passes fuse-ops,dce
  weft compile model.onnx --emit loops --elide-constants
  weft check tests/files

`weft COMMAND --help` lists a command's flags. The exit status is 0 for success,
1 for a fault in the input or a failed check, and 2 for wrong usage.)";

std::pair<std::string, std::string> SplitAtEquals(const std::string& flag,
                                                  const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw CLI::ValidationError(flag, "expected NAME=VALUE, but got " + text);
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

template <class T>
T ValueOrThrow(const std::string& flag, absl::StatusOr<T> value) {
  if (value.ok()) return *std::move(value);
  throw CLI::ValidationError(flag, std::string(value.status().message()));
}

void AddExternalFunction(const std::string& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0) {
    throw CLI::ValidationError("--extern",
                               "expected LIBRARY:PROTOTYPE, as in 'libm.so.6: "
                               "double cbrt(double)', but got " +
                                   text);
  }
  const absl::Status status =
      LoadCFunction(text.substr(0, colon), text.substr(colon + 1));
  if (!status.ok())
    throw CLI::ValidationError("--extern", std::string(status.message()));
}

class ArgumentParser {
 public:
  ArgumentParser() {
    app_.footer(kOverview);
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "weft " WEFT_VERSION "\n",
                          "Print the version and exit");
    out_.options.threads = DefaultThreadCount();
    out_.options.interpreter.max_steps = kDefaultMaxSteps;
    AddRun();
    AddOpt();
    AddCheck();
    AddCompile();
    AddBench();
    AddReduce();
    AddFuzz();
    Add(Command::kPasses, "passes", "List the passes, or write a pipeline out",
        "  weft passes\n"
        "  weft passes default --target opencl\n"
        "  weft passes 'default(skip cse, after lower-ops: simplify)'");
    Once("LIST", "", "A list of passes, in which `default` may stand",
         [this](const std::string& list) { passes_ = list; });
    AddCompilerFlags();
    Add(Command::kDevices, "devices",
        "List the OpenCL devices, or describe one",
        "  weft devices\n"
        "  weft devices 0 > gpu.json\n"
        "  weft devices generic-mali");
    Once("DEVICE", "", "What --device takes. Its description is printed",
         [this](const std::string& choice) {
           out_.options.opencl.device = choice;
         });
    Add(Command::kOps, "ops", "List the tensor ops", "  weft ops");
    command_->add_flag("--onnx", out_.lists_onnx,
                       "List the ONNX ops that can be imported");
  }

  std::variant<Invocation, HelpText, UsageError> Parse(
      int argc, const char* const* argv) && {
    try {
      app_.parse(argc, argv);
      if (out_.targets.empty() && out_.stage == Stage::kOpenCl)
        out_.options.target = Target::kOpenCl;
      if (passes_) ReadPasses(*passes_);
    } catch (const CLI::CallForHelp&) {
      return HelpText{app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return HelpText{version.what()};
    } catch (const CLI::ParseError& error) {
      const std::vector<CLI::App*> chosen = app_.get_subcommands();
      if (chosen.empty() && argc > 1 && argv[1][0] != '-') {
        return UsageError{absl::StrCat("error: there is no command `", argv[1],
                                       "`\nTry `weft --help`.\n")};
      }
      return UsageError{absl::StrCat(
          "error: ", error.what(), "\nTry `weft ",
          chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`.\n")};
    }
    if (app_.get_subcommands().empty()) return UsageError{app_.help()};
    if (out_.traces || out_.options.interpreter.stops_at_nan) {
      if (!out_.targets.empty() && out_.options.target != Target::kInterp) {
        return UsageError{
            "error: --trace and --stop-at-nan need --target interp\n"};
      }
      out_.options.target = Target::kInterp;
    }
    if (out_.command == Command::kCheck && out_.targets.empty()) {
      out_.targets = {Target::kInterp, Target::kCpu};
      if (opencl::FindDevice("").ok()) out_.targets.push_back(Target::kOpenCl);
    } else if (names_device_ && out_.options.target != Target::kOpenCl &&
               !IsLibraryPath(out_.source.path) &&
               std::ranges::count(out_.targets, Target::kOpenCl) == 0) {
      return UsageError{
          "error: --device and --gpu-schedule need --target opencl\n"};
    }
    if (IsLibraryPath(out_.source.path) &&
        (out_.validates || out_.profiles || out_.only_counts_warps ||
         out_.options.target == Target::kInterp ||
         (out_.command != Command::kRun && out_.command != Command::kBench))) {
      return UsageError{
          "error: a compiled library can only be run or timed; give the model "
          "that it was made from\n"};
    }
    if (out_.only_counts_warps && out_.options.target != Target::kOpenCl)
      return UsageError{"error: --warps is about --target opencl\n"};
    if (out_.profiles && out_.options.target == Target::kInterp)
      return UsageError{"error: --profile needs --target cpu or opencl\n"};
    // `bench` times compiling, and tests and the fuzzer would only fill it.
    if (uses_cache_ && out_.command == Command::kRun)
      out_.options.cache_folder = DefaultCacheFolder();
    return std::move(out_);
  }

 private:
  using Action = std::function<void(const std::string&)>;

  // Starts a command, which the flags that follow belong to.
  void Add(Command command, const char* name, const char* summary,
           const char* examples) {
    command_ = app_.add_subcommand(name, summary);
    command_->footer(absl::StrCat("Examples:\n", examples));
    command_->callback([this, command] { out_.command = command; });
  }

  CLI::Option* Once(const char* flag, const char* value, const char* help,
                    const Action& action) {
    return command_->add_option_function<std::string>(flag, action, help)
        ->type_name(value);
  }

  CLI::Option* Repeated(const char* flag, const char* value, const char* help,
                        const Action& action) {
    const auto for_each = [action](const CLI::results_t& all) {
      std::ranges::for_each(all, action);
      return true;
    };
    return command_->add_option(flag, CLI::callback_t(for_each), help)
        ->type_name(value)
        ->take_all();
  }

  CLI::Option* Number(const char* flag, const char* help,
                      const std::function<void(double)>& take) {
    return Once(flag, "X", help, [flag, take](const std::string& text) {
      double number = 0;
      if (!absl::SimpleAtod(text, &number) || !std::isfinite(number) ||
          number < 0) {
        throw CLI::ValidationError(
            flag, "expected a number of 0 or more, but got " + text);
      }
      take(number);
    });
  }

  void Number(const char* flag, const char* help, double& number) {
    Number(flag, help, [&number](double given) { number = given; });
  }

  CLI::Option* Count(const char* flag, const char* help, int64_t least,
                     const std::function<void(int64_t)>& take) {
    return Once(flag, "N", help, [=](const std::string& text) {
      int64_t count = 0;
      if (!absl::SimpleAtoi(text, &count) || count < least) {
        throw CLI::ValidationError(
            flag, absl::StrCat("expected a whole number of ", least,
                               " or more, but got ", text));
      }
      take(count);
    });
  }

  void AddValidation() {
    command_->add_flag(
        "--validate", out_.validates,
        "Check each pass, and the compiled code, against the interpreter");
    Once("--reproducer", "FILE",
         "Where --validate writes a failing test (default: "
         "weft-reproducer.weft)",
         [this](const std::string& path) { out_.reproducer = path; });
    for (CLI::Option* option : AddLossyTolerance()) option->needs("--validate");
  }

  std::array<CLI::Option*, 2> AddLossyTolerance() {
    const auto setting = [this](double Tolerance::* part) {
      return [this, part](double given) {
        Tolerance tolerance = out_.lossy_tolerance.value_or(Tolerance());
        tolerance.*part = given;
        out_.lossy_tolerance = tolerance;
      };
    };
    return {Number("--rtol",
                   "The relative error that validation allows a lossy pass",
                   setting(&Tolerance::rtol)),
            Number("--atol",
                   "The absolute error that validation allows a lossy pass",
                   setting(&Tolerance::atol))};
  }

  void AddPasses(
      const char* help =
          "The pipeline, such as 'mine, default' or 'default(skip cse)'") {
    Once("--passes", "LIST", help,
         [this](const std::string& list) { passes_ = list; });
  }

  // What `default` means depends on the other flags.
  void ReadPasses(const std::string& list) {
    out_.passes = ValueOrThrow("--passes", ParsePipeline(list, out_.options));
    if (out_.command != Command::kRun && out_.command != Command::kBench &&
        out_.command != Command::kCompile)
      return;
    out_.options.passes = list;
    const bool stops_early = out_.command == Command::kCompile && !out_.library;
    ValueOrThrow("--passes", PassesTo(stops_early ? out_.stage : Stage::kCfg,
                                      out_.options));
  }

  void AddFile() {
    Once("FILE", "",
         "An ONNX model, a .weft file, - for text on standard input, or for "
         "run and bench a .so",
         [this](const std::string& path) { out_.source.path = path; })
        ->required();
    Once("--entry", "NAME",
         "The function to call (default: main, or the only one)",
         [this](const std::string& name) { out_.source.entry = name; });
    Repeated("--dim", "NAME=N", "Fix a symbolic dimension of the entry",
             [this](const std::string& text) { AddDim(text); });
    Repeated("--shape", "INPUT=D,D,...",
             "Declare the shape of an ONNX input anew; each D is a size, a "
             "name or ?",
             [this](const std::string& text) { AddShape(text); });
    Repeated("--assume", "ID=true|false",
             "Settle a condition that decides a rank; the error gives its ID",
             [this](const std::string& text) { AddAssumption(text); });
  }

  void AddPorts() {
    Repeated("--state", "INPUT=OUTPUT",
             "Keep that output inside a context, as that input of its next "
             "call; * stands for any text",
             [this](const std::string& text) {
               const auto [input, output] = SplitAtEquals("--state", text);
               out_.source.state.emplace_back(input, output);
             });
    Repeated("--last-row", "OUTPUT", "Compute only the last row of that output",
             [this](const std::string& name) {
               out_.source.last_rows.push_back(name);
             });
  }

  void AddShape(const std::string& text) {
    const auto [name, list] = SplitAtEquals("--shape", text);
    const auto [shape, is_new] = out_.source.shapes.try_emplace(name);
    if (!is_new)
      throw CLI::ValidationError("--shape", name + " is given twice");
    for (const std::string& word : std::vector<std::string>(absl::StrSplit(
             list, absl::ByAnyChar("[, ]"), absl::SkipEmpty()))) {
      int64_t size = 0;
      if (!absl::SimpleAtoi(word, &size)) {
        shape->second.emplace_back(word == "?" ? "" : word);
      } else {
        // Exporters write -1 for a size that is open.
        shape->second.push_back(size >= 0 ? DeclaredSize(size) : "");
      }
    }
  }

  void AddAssumption(const std::string& text) {
    const auto [id, outcome] = SplitAtEquals("--assume", text);
    if (!absl::SimpleAtob(outcome, &out_.source.assumed[id]))
      throw CLI::ValidationError("--assume",
                                 "expected true or false, but got " + text);
  }

  void AddSeed() {
    Count("--seed",
          "Seed the model's random ops (default: a new seed for each call)", 0,
          [this](int64_t seed) { out_.random_seed = seed; });
  }

  void AddDim(const std::string& text) {
    const auto [name, digits] = SplitAtEquals("--dim", text);
    int64_t extent = 0;
    if (!absl::SimpleAtoi(digits, &extent) || extent < 0) {
      throw CLI::ValidationError(
          "--dim", "expected a size of 0 or more, but got " + text);
    }
    if (!out_.source.dims.emplace(name, extent).second) {
      throw CLI::ValidationError("--dim", name + " is given twice");
    }
  }

  void AddTarget(const std::string& name) {
    const auto* found = std::ranges::find(kTargets, name, &NamedTarget::name);
    if (found == kTargets.end()) {
      throw CLI::ValidationError(
          "--target", "expected interp, cpu or opencl, but got " + name);
    }
    out_.options.target = found->target;
    if (std::ranges::count(out_.targets, found->target) == 0) {
      out_.targets.push_back(found->target);
    }
  }

  void AddCompilerFlags(bool many_targets = false) {
    CompileOptions& options = out_.options;
    const Action add_target = [this](const std::string& name) {
      AddTarget(name);
    };
    if (many_targets) {
      Repeated("--target", "interp|cpu|opencl",
               "A target to check (default: all present)", add_target)
          ->delimiter(',');
    } else {
      Once("--target", "interp|cpu|opencl", "Where to run (default: cpu)",
           add_target);
    }
    Once("--threads", "N", "Threads to use (default: the CPUs available)",
         [&options](const std::string& text) {
           if (!absl::SimpleAtoi(text, &options.threads) ||
               options.threads < 1 || options.threads > kMaxThreads) {
             throw CLI::ValidationError(
                 "--threads", absl::StrCat("expected 1 to ", kMaxThreads,
                                           ", but got ", text));
           }
         });
    Once("--cpu", "NAME", "LLVM's name of the processor (default: this one)",
         [&options](const std::string& name) { options.cpu = name; });
    command_->add_flag("--strict-fp", options.strict_fp,
                       "Keep every float operation as it is written");
    Once("-O", "0", "-O0 turns optimisation off",
         [&options](const std::string& level) {
           if (level != "0") {
             throw CLI::ValidationError("-O", "the only level is -O0");
           }
           options.optimize = false;
         });
    Count("--max-steps",
          "Stop the interpreter after this many steps (default: 500000000)", 1,
          [&options](int64_t steps) { options.interpreter.max_steps = steps; });
    Once("--device", "N|NAME|FILE.json",
         "The OpenCL device, which `weft devices` lists; or a description of "
         "one, such as generic-nvidia",
         [this](const std::string& choice) {
           out_.options.opencl.device = choice;
           names_device_ = true;
         });
    command_->add_flag_callback(
        "--gpu-schedule",
        [this] {
          out_.options.opencl.forces_gpu_schedule = names_device_ = true;
        },
        "Schedule for a GPU, whatever the OpenCL device is");
    command_->add_flag_callback(
        "--no-cache", [this] { uses_cache_ = false; },
        "Neither read nor write the compile cache");
    Repeated("--extern", "LIBRARY:PROTOTYPE",
             "An external function, as in 'libm.so.6: double cbrt(double)'",
             AddExternalFunction);
  }

  void AddWeights() {
    Once("--weights", "f16|bf16|int8|int4",
         "Store f32 weights in fewer bits, which changes the results",
         [this](const std::string& name) {
           const std::optional<WeightFormat> format = WeightFormatNamed(name);
           if (!format) {
             throw CLI::ValidationError(
                 "--weights",
                 "expected f16, bf16, int8 or int4, but got " + name);
           }
           out_.options.weights = *format;
         });
  }

  CLI::Option* AddInputs(const char* help) {
    return Repeated(
        "--input", "NAME=V|ALL.npz", help, [this](const std::string& text) {
          // A file's name may have an equals sign in it too.
          std::error_code absent;
          if (HasExtension(text, ".npz") &&
              (!absl::StrContains(text, '=') ||
               std::filesystem::exists(text, absent))) {
            out_.inputs.push_back({"", text});
            return;
          }
          auto [name, source] = SplitAtEquals("--input", text);
          out_.inputs.push_back({std::move(name), std::move(source)});
        });
  }

  void AddPassReports() {
    command_->add_flag("--elide-constants", out_.options.elide_constants,
                       "Leave out the data of large constants");
    command_->add_flag("--remarks", out_.remarks,
                       "Say what each pass did, or why it declined");
    Repeated("--print-after", "PASS|all",
             "Print the IR to standard error after a pass",
             [this](const std::string& name) {
               if (name != "all")
                 ValueOrThrow("--print-after",
                              ParsePipeline(name, AllPasses()));
               out_.print_after.push_back(name);
             })
        ->delimiter(',');
    command_->add_flag("--time-passes", out_.time_passes,
                       "Report the time that each pass takes");
  }

  void AddRun() {
    Add(Command::kRun, "run", "Compile a model and run it once",
        "  weft run model.onnx --input image=cat.npy --output-dir results\n"
        "  weft run sum.weft --input 'a=[1, 2, 3]' --target interp");
    AddFile();
    AddInputs(
        "An input, as a .npy file, a .pb file or a literal; or a .npz file of "
        "them all");
    AddSeed();
    Once("--output-dir", "DIR", "Write each result to DIR/NAME.npy",
         [this](const std::string& folder) { out_.output_dir = folder; });
    AddValidation();
    Count("--cache-megabytes",
          "The most that the compile cache may take (default: 4096)", 0,
          [this](int64_t megabytes) {
            out_.options.cache_bytes = std::min<uint64_t>(megabytes, UINT32_MAX)
                                       << 20;
          })
        ->envname("WEFT_CACHE_MEGABYTES");
    command_->add_flag(
        "--trace", out_.traces,
        "Interpret, and print each value that is bound or stored");
    command_->add_flag("--stop-at-nan", out_.options.interpreter.stops_at_nan,
                       "Interpret, and stop where the first NaN is made");
    AddPasses();
    AddWeights();
    AddCompilerFlags();
  }

  void AddOpt() {
    Add(Command::kOpt, "opt",
        "Run passes, and print the IR or write it as ONNX",
        "  weft opt program.weft --passes fuse-ops,dce --remarks\n"
        "  weft opt model.onnx --passes recognize-ops -o fused.onnx\n"
        "  weft opt model.onnx --elide-constants");
    AddFile();
    AddPasses("Passes to run, in order; `weft passes` lists them");
    Once("--emit", "text|dot",
         "What to print: the IR (default), or a drawing for Graphviz",
         [this](const std::string& form) {
           if (form != "text" && form != "dot")
             throw CLI::ValidationError(
                 "--emit", "expected text or dot, but got " + form);
           out_.draws = form == "dot";
         });
    Once("-o,--output", "OUT.onnx|OUT.weft",
         "The file to write in place of printing: an ONNX model, or text",
         [this](const std::string& path) {
           if (!HasExtension(path, ".onnx") && !HasExtension(path, ".weft"))
             throw CLI::ValidationError(
                 "-o", "expected a name that ends in .onnx or .weft, but got " +
                           path);
           out_.output = path;
         })
        ->excludes("--emit");
    AddValidation();
    AddInputs(kInputToValidateOn)->needs("--validate");
    AddPassReports();
    AddCompilerFlags();
  }

  void AddCheck() {
    Add(Command::kCheck, "check", "Run file tests and ONNX test folders",
        "  weft check tests/files\n"
        "  weft check onnx-cases/node --target cpu --rtol 1e-2");
    Repeated("PATH", "",
             "A .weft file, an ONNX test folder, or a folder of either",
             [this](const std::string& path) { out_.paths.push_back(path); })
        ->expected(-1)
        ->required();
    Number("--rtol", "Relative tolerance for ONNX outputs (default: 1e-3)",
           out_.tolerance.rtol);
    Number("--atol", "Absolute tolerance for ONNX outputs (default: 1e-7)",
           out_.tolerance.atol);
    AddCompilerFlags(/*many_targets=*/true);
  }

  void AddCompile() {
    Add(Command::kCompile, "compile",
        "Write a library and its C header, or print a stage of compilation",
        "  weft compile model.onnx -o model.so --cpu x86-64-v3\n"
        "  weft compile model.onnx --emit loops --elide-constants\n"
        "  weft compile matmul.weft --emit asm --cpu znver3");
    AddFile();
    AddPorts();
    Once("--emit", "graph|loops|cfg|llvm|asm|opencl", "The stage to print",
         [this](const std::string& name) {
           const std::map<std::string, Stage> stages = {
               {"graph", Stage::kGraph}, {"loops", Stage::kLoops},
               {"cfg", Stage::kCfg},     {"llvm", Stage::kLlvm},
               {"asm", Stage::kAsm},     {"opencl", Stage::kOpenCl}};
           if (!stages.contains(name)) {
             throw CLI::ValidationError(
                 "--emit",
                 "expected graph, loops, cfg, llvm, asm or opencl, but got " +
                     name);
           }
           out_.stage = stages.at(name);
         });
    Once("-o,--output", "OUT.so|OUT.a",
         "The library to write; OUT.h goes beside it",
         [this](const std::string& path) { out_.library = path; })
        ->excludes("--emit");
    Once("--name", "NAME",
         "The library's function is NAME_library (default: from its file's "
         "name)",
         [this](const std::string& name) { out_.library_name = name; })
        ->needs("-o");
    command_->parse_complete_callback([command = command_] {
      if (command->count("-o") + command->count("--emit") == 0)
        throw CLI::RequiredError("-o or --emit");
    });
    AddValidation();
    AddInputs(kInputToValidateOn)->needs("--validate");
    AddPasses();
    AddPassReports();
    AddWeights();
    AddCompilerFlags();
  }

  void AddBench() {
    Add(Command::kBench, "bench", "Time a model on seeded inputs",
        "  weft bench model.onnx --dim batch=1 --threads 1\n"
        "  weft bench model.onnx --json --seconds 5");
    AddFile();
    AddInputs("An input to use in place of a seeded one");
    Number("--seconds", "How long to measure (default: 1)", out_.seconds);
    command_->add_flag("--json", out_.json, "Print the figures as JSON");
    command_->add_flag("--turns", out_.takes_turns,
                       "Measure again for each line of standard input");
    command_->add_flag("--profile", out_.profiles,
                       "Also give each kernel's time, speed, tasks and source");
    Once("--chrome-trace", "FILE",
         "Profile, and write a trace for Perfetto or Chrome",
         [this](const std::string& path) {
           out_.chrome_trace = path;
           out_.profiles = true;
         });
    // `--device` is read later, so it replaces the default.
    command_
        ->add_flag_callback(
            "--warps",
            [this] {
              out_.only_counts_warps = out_.options.opencl.forces_gpu_schedule =
                  true;
              AddTarget("opencl");
              out_.options.opencl.device = warps::kDefaultDevice;
            },
            "Time nothing, but count a GPU's bank conflicts and memory "
            "transactions in the interpreter")
        ->excludes("--profile", "--chrome-trace", "--turns");
    Count("--sample-groups",
          "The work-groups of a launch whose warps are counted, or 0 for all "
          "(default: 4)",
          0, [this](int64_t count) { out_.sampled_groups = count; });
    AddPasses();
    AddWeights();
    AddCompilerFlags();
  }

  void AddReduce() {
    Add(Command::kReduce, "reduce",
        "Shrink a program that fails validation or a command",
        "  weft reduce model.onnx > small.weft\n"
        "  weft reduce big.weft --passes 'tile(sizes=[4, 4])'\n"
        "  weft reduce big.weft --test 'weft opt --passes cse' --match CHECK");
    AddFile();
    AddPasses("The passes to validate (default: all of compiling)");
    AddInputs(kInputToValidateOn);
    AddLossyTolerance();
    Once("--test", "COMMAND",
         "A shell command that fails on the program, whose path is $1",
         [this](const std::string& command) { out_.test = command; });
    Once("--match", "TEXT", "What that command must also print",
         [this](const std::string& text) { out_.match = text; })
        ->needs("--test");
    AddCompilerFlags();
  }

  void AddFuzz() {
    Add(Command::kFuzz, "fuzz", "Validate random pipelines on random programs",
        "  weft fuzz --seed 1 --seconds 60\n"
        "  weft fuzz --programs 100000 --output-dir findings");
    Count("--seed", "The first program's seed (default: 0)", 0,
          [this](int64_t seed) { out_.seed = seed; });
    Count("--seconds", "How long to go on (default: 10)", 0,
          [this](int64_t seconds) { out_.fuzz_seconds = seconds; });
    Count("--programs", "How many to try", 1,
          [this](int64_t count) { out_.programs = count; });
    Count("--compile-every", "Compile one program in this many (default: 8)", 1,
          [this](int64_t count) {
            out_.compile_every =
                static_cast<int>(std::min<int64_t>(count, INT32_MAX));
          });
    command_->add_flag("--rules", out_.lists_rules,
                       "List how often each rule fired");
    Once("--output-dir", "DIR", "Where to write what is found",
         [this](const std::string& folder) { out_.output_dir = folder; });
    AddCompilerFlags();
  }

  CLI::App app_{"Weft compiles tensor programs to native code.", "weft"};
  CLI::App* command_ = nullptr;
  Invocation out_;
  std::optional<std::string> passes_;
  bool names_device_ = false;
  bool uses_cache_ = true;
};

}  // namespace

std::variant<Invocation, HelpText, UsageError> ParseArguments(
    int argc, const char* const* argv) {
  return ArgumentParser().Parse(argc, argv);
}

}  // namespace weft
