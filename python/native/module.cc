// The extension module `weft._native`.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "python/native/bindings.h"
#include "python/native/interruption.h"
#include "runtime/check.h"
#include "tools/version.h"

// The linker takes this in place of runtime/check.cc, which would end the
// interpreter. Some checks guard what a hook or a caller has to get right, such
// as that a buffer is replaced by a variable, and here that is a user's code.
void weft::internal::ReportFailedCheck(
    const char* file, int line, const char* condition,
    std::initializer_list<absl::string_view> details) {
  python::Raise(absl::InternalError(
      absl::StrCat(absl::StrJoin(details, ""), details.size() > 0 ? "\n" : "",
                   file, ":", line, ": check failed: ", condition)));
}

PYBIND11_MODULE(_native, module) {
  module.attr("__version__") = WEFT_VERSION;
  weft::python::TranslateOutOfMemory();
  weft::python::FindMainThread();
  weft::python::BindNodeClasses(module);
  weft::python::BindIrFunctions(module);
  weft::python::BindGraphTools(module);
  weft::python::BindAnalyses(module);
  weft::python::BindTraversals(module);
  weft::python::BindPipelines(module);
  weft::python::BindSchedules(module);
  weft::python::BindArrays(module);
  weft::python::BindModels(module);
  weft::python::BindOps(module);
  weft::python::BindExport(module);
}
