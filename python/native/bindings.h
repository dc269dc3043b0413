// The parts of the module `weft._native`. python/weft/_native.pyi has their
// signatures.

#ifndef WEFT_PYTHON_NATIVE_BINDINGS_H_
#define WEFT_PYTHON_NATIVE_BINDINGS_H_

#include "python/native/errors.h"

namespace weft::python {

void BindNodeClasses(py::module_& module);
void BindIrFunctions(py::module_& module);
void BindGraphTools(py::module_& module);
void BindTraversals(py::module_& module);
void BindPipelines(py::module_& module);
void BindArrays(py::module_& module);
void BindModels(py::module_& module);
void BindAnalyses(py::module_& module);
void BindSchedules(py::module_& module);
void BindOps(py::module_& module);
void BindExport(py::module_& module);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_BINDINGS_H_
