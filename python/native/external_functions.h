// Python's callables, and those of ctypes, as external functions.

#ifndef WEFT_PYTHON_NATIVE_EXTERNAL_FUNCTIONS_H_
#define WEFT_PYTHON_NATIVE_EXTERNAL_FUNCTIONS_H_

#include "python/native/errors.h"

namespace weft::python {

void BindExternalFunctions(py::module_& module);

// Whether Python has registered any. A call of a model may then have side
// effects. It needs the GIL.
bool HasExternalFunctions();

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_EXTERNAL_FUNCTIONS_H_
