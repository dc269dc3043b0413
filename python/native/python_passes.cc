#include "python/native/python_passes.h"

#include <pybind11/stl.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "python/native/node_object.h"

namespace weft::python {
namespace {

using Names = std::vector<std::string>;

struct PythonPass {
  absl::Status Run(Module& module, const PassContext& context,
                   const PassOptions& given) const {
    using Remarks = std::vector<std::pair<Span, std::string>>;
    Remarks remarks;
    {
      const py::gil_scoped_acquire acquired;
      py::dict options;
      for (const auto& [key, value] : given) options[key.c_str()] = value;
      for (const auto& [key, value] : given.floats)
        options[key.c_str()] = value;
      for (const auto& [key, value] : given.strings)
        options[key.c_str()] = value;
      std::tie(module, remarks) = run(module, context.strict_fp, options)
                                      .cast<std::pair<Module, Remarks>>();
    }
    for (const auto& [span, text] : remarks) context.Remark(span, text);
    // The passes that follow take this on trust.
    const absl::Status status =
        checker == Checker::kPass ? Verify(module) : absl::OkStatus();
    if (status.ok()) return CheckExpandedSize(module);
    return absl::InternalError(absl::StrCat(
        "the pass `", name, "` broke the module: ", status.message()));
  }

  std::string name;
  std::string summary;
  Names integers;
  Names floats;
  Names strings;
  py::object run;
  Checker checker;
};

void DeleteWithGil(const PythonPass* pass) {
  const py::gil_scoped_acquire acquired;
  delete pass;
}

}  // namespace

Pass FromPython(py::handle described, Checker checker) {
  const std::shared_ptr<const PythonPass> pass(
      new PythonPass{described.attr("name").cast<std::string>(),
                     described.attr("summary").cast<std::string>(),
                     described.attr("integers").cast<Names>(),
                     described.attr("floats").cast<Names>(),
                     described.attr("strings").cast<Names>(),
                     described.attr("run"), checker},
      DeleteWithGil);
  return {pass->name,
          pass->summary,
          std::bind_front(&PythonPass::Run, pass),
          {pass->integers.begin(), pass->integers.end()},
          {pass->floats.begin(), pass->floats.end()},
          {pass->strings.begin(), pass->strings.end()}};
}

std::vector<Pass> AllPythonPasses(Checker checker) {
  const py::list described(
      py::module_::import("weft.passes").attr("_in_python").attr("values")());
  std::vector<Pass> passes;
  for (const py::handle each : described)
    passes.push_back(FromPython(each, checker));
  return passes;
}

}  // namespace weft::python
