// Passes written in Python, and what runs passes: pipelines, validation and the
// `weft` command.

#include <pybind11/stl.h>

#include <deque>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "checking/validation/validate.h"
#include "driver/compile.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "driver/symbol_bindings.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/gil.h"
#include "python/native/node_object.h"
#include "runtime/system/thread_pool.h"
#include "runtime/value_text.h"
#include "tools/weft_main.h"
#include "transforms/registry.h"

namespace weft::python {
namespace {

using Remarks = std::vector<std::pair<Span, std::string>>;

// Who looks for faults in what a pass returns.
enum class Checker : uint8_t { kPass, kValidator };

class PythonPass {
 public:
  // From a `weft.passes._Pass`.
  PythonPass(py::handle described, Checker checker)
      : name_(described.attr("name").cast<std::string>()),
        summary_(described.attr("summary").cast<std::string>()),
        options_(described.attr("options").cast<std::vector<std::string>>()),
        run_(described.attr("run")),
        checker_(checker) {}

  // It borrows from this.
  Pass AsPass() const {
    return {name_,
            summary_,
            std::bind_front(&PythonPass::Run, this),
            {options_.begin(), options_.end()}};
  }

 private:
  absl::Status Run(Module& module, const PassContext& context,
                   const PassOptions& given) const {
    Remarks remarks;
    {
      const py::gil_scoped_acquire acquired;
      std::tie(module, remarks) = run_(module, context.strict_fp, given)
                                      .cast<std::pair<Module, Remarks>>();
    }
    for (const auto& [span, text] : remarks) context.Remark(span, text);
    // The passes that follow take this on trust.
    const absl::Status status =
        checker_ == Checker::kPass ? Verify(module) : absl::OkStatus();
    if (status.ok()) return CheckExpandedSize(module);
    return absl::InternalError(absl::StrCat(
        "the pass `", name_, "` broke the module: ", status.message()));
  }

  std::string name_;
  std::string summary_;
  std::vector<std::string> options_;
  py::object run_;
  Checker checker_;
};

// Keeps Python's passes out of the registry, which other threads may be
// reading.
class MixedPipeline {
 public:
  MixedPipeline(std::string_view text, const py::list& in_python,
                Checker checker) {
    std::vector<Pass> known;
    for (const py::handle pass : in_python)
      known.push_back(in_python_.emplace_back(pass, checker).AsPass());
    known.insert(known.end(), AllPasses().begin(), AllPasses().end());
    steps_ = ValueOrRaise(ParsePipeline(text, known));
  }

  const Pipeline& steps() const { return steps_; }

 private:
  std::deque<PythonPass> in_python_;
  Pipeline steps_;
};

CompileOptions OptionsForPasses(bool strict_fp) {
  CompileOptions options;
  options.threads = DefaultThreadCount();
  options.strict_fp = strict_fp;
  return options;
}

std::pair<Module, Remarks> RunNamedPasses(Module module,
                                          std::string_view passes,
                                          const py::list& in_python,
                                          bool strict_fp) {
  const MixedPipeline pipeline(passes, in_python, Checker::kPass);
  const WithoutGil released;
  RequireValid(module);
  Remarks remarks;
  CompileOptions options = OptionsForPasses(strict_fp);
  options.on_remark = [&](Span span, std::string_view text) {
    remarks.emplace_back(span, text);
  };
  options.on_report = [&](std::string_view text) {
    remarks.emplace_back(Span(), text);
  };
  RaiseIfError(RunPipeline(pipeline.steps(), module,
                           ValueOrRaise(MakePassContext(options))));
  return {std::move(module), std::move(remarks)};
}

// `inputs` is a list with an item for each parameter, or a dict by their names.
std::vector<Value> ArgumentsOf(const py::object& inputs, List<Var> params) {
  if (py::len(inputs) != params.size()) {
    const auto append = [](std::string* out, const Var& param) {
      *out += param.name();
    };
    Raise(ErrorAt(Span(), "the entry takes ", params.size(), " inputs (",
                  absl::StrJoin(params, ", ", append), "), but got ",
                  py::len(inputs)));
  }
  const bool is_named = py::isinstance<py::dict>(inputs);
  std::vector<Value> args;
  SymbolBindings symbols;
  for (const Var& param : params) {
    if (is_named && !inputs.contains(param.name()))
      Raise(ErrorAt(Span(), "the input `", param.name(), "` is missing"));
    const py::object given = is_named
                                 ? py::object(inputs[py::str(param.name())])
                                 : inputs[py::int_(args.size())];
    const Type& type = param.type();
    const bool has_dtype =
        type.Is<ScalarType>() ||
        (type.Is<TensorType>() && type.As<TensorType>().has_dtype());
    BorrowedTensor borrowed;
    const Tensor view =
        borrowed.Read(given, param.name(),
                      has_dtype ? std::optional(type.dtype()) : std::nullopt);
    args.push_back(AdaptTensor(ValueOrRaise(view.Clone()), type));
    if (!symbols.Accept(args.back(), param)) {
      Raise(ErrorAt(Span(), "the input `", param.name(), "` must be ",
                    symbols.Describe(type), ", but is ",
                    FormatValueType(args.back())));
    }
  }
  return args;
}

// `asked` is a `weft.passes._Validation`.
py::tuple ValidatePasses(Module module, std::string_view passes,
                         const py::list& in_python, py::handle asked) {
  const MixedPipeline pipeline(passes, in_python, Checker::kValidator);
  RequireValid(module);
  ValidationOptions options = {
      .pipeline = pipeline.steps(),
      .compile = OptionsForPasses(asked.attr("strict_fp").cast<bool>())};
  if (const py::object given = asked.attr("tolerance"); !given.is_none()) {
    const auto [rtol, atol] = given.cast<std::pair<double, double>>();
    options.tolerance = {.rtol = rtol, .atol = atol};
  }
  const auto entry = asked.attr("entry").cast<std::string>();
  const auto dims = asked.attr("dims").cast<DimValues>();
  const py::object inputs = asked.attr("inputs");
  if (!entry.empty() || !dims.empty() || !inputs.is_none())
    options.entries = {ValueOrRaise(ChooseEntry(module, entry))};
  if (!dims.empty())
    RaiseIfError(BindSymbols(module, options.entries[0], dims));
  if (!inputs.is_none())
    options.args =
        ArgumentsOf(inputs, module.Find(options.entries[0])->params());
  const ValidationReport report = [&] {
    const WithoutGil released;
    return ValueOrRaise(Validate(module, options));
  }();
  if (const std::optional<Mismatch>& mismatch = report.mismatch) {
    const py::object type =
        py::module_::import("weft._errors").attr("ValidationError");
    PyErr_SetObject(
        type.ptr(),
        type(Explain(*mismatch), mismatch->pass, Reproducer(*mismatch)).ptr());
    throw py::error_already_set();
  }
  return py::make_tuple(report.stages.back(), report.compared,
                        report.not_compared, report.inconclusive);
}

// For the command, which knows only the registry.
void RegisterForGood(py::handle described) {
  static auto* const kept = new std::deque<PythonPass>;
  RaiseIfError(
      RegisterPass(kept->emplace_back(described, Checker::kPass).AsPass()));
}

std::vector<std::pair<std::string_view, std::string_view>> RegisteredPasses() {
  std::vector<std::pair<std::string_view, std::string_view>> summaries;
  for (const Pass& pass : AllPasses())
    summaries.emplace_back(pass.name, pass.summary);
  return summaries;
}

int RunCommandLine(const std::vector<std::string>& arguments) {
  std::vector<const char*> argv = {"weft"};
  for (const std::string& argument : arguments)
    argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  const WithoutGil released;
  return WeftMain(static_cast<int>(argv.size()) - 1, argv.data());
}

}  // namespace

void BindPipelines(py::module_& module) {
  module.def("register_pass", &RegisterForGood);
  module.def("registered_passes", &RegisteredPasses);
  module.def("run_passes", &RunNamedPasses);
  module.def("validate", &ValidatePasses);
  module.def("main", &RunCommandLine);
}

}  // namespace weft::python
