// Passes written in Python, and what runs passes: pipelines, validation and the
// `weft` command.

#include <pybind11/stl.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "checking/validation/validate.h"
#include "driver/compile.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "driver/symbol_bindings.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/gil.h"
#include "python/native/node_object.h"
#include "python/native/python_passes.h"
#include "runtime/system/thread_pool.h"
#include "runtime/value_text.h"
#include "tools/weft_main.h"
#include "transforms/registry.h"

namespace weft::python {
namespace {

using Remarks = std::vector<std::pair<Span, std::string>>;

CompileOptions OptionsForPasses(bool strict_fp, Checker checker) {
  CompileOptions options;
  options.threads = DefaultThreadCount();
  options.strict_fp = strict_fp;
  options.own_passes = AllPythonPasses(checker);
  return options;
}

std::pair<Module, Remarks> RunNamedPasses(Module module,
                                          std::string_view passes,
                                          bool strict_fp) {
  CompileOptions options = OptionsForPasses(strict_fp, Checker::kPass);
  const Pipeline pipeline = ValueOrRaise(ParsePipeline(passes, options));
  const WithoutGil released;
  RequireValid(module);
  Remarks remarks;
  options.on_remark = [&](Span span, std::string_view text) {
    remarks.emplace_back(span, text);
  };
  options.on_report = [&](std::string_view text) {
    remarks.emplace_back(Span(), text);
  };
  RaiseIfError(
      RunPipeline(pipeline, module, ValueOrRaise(MakePassContext(options))));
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
                         py::handle asked) {
  const CompileOptions compile =
      OptionsForPasses(asked.attr("strict_fp").cast<bool>(), Checker::kCaller);
  ValidationOptions options = {
      .pipeline = ValueOrRaise(ParsePipeline(passes, compile)),
      .compile = compile};
  RequireValid(module);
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
  RaiseIfError(RegisterPass(FromPython(described, Checker::kPass)));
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
