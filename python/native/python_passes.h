// The passes that `weft.passes.register` made.

#ifndef WEFT_PYTHON_NATIVE_PYTHON_PASSES_H_
#define WEFT_PYTHON_NATIVE_PYTHON_PASSES_H_

#include <cstdint>
#include <vector>

#include "python/native/errors.h"
#include "transforms/pass.h"

namespace weft::python {

// Who looks for faults in what a pass returns.
enum class Checker : uint8_t { kPass, kCaller };

// From a `weft.passes._Pass`. The result needs no GIL, even to be destroyed.
Pass FromPython(py::handle described, Checker checker);

// They stay out of the registry, which other threads may be reading.
std::vector<Pass> AllPythonPasses(Checker checker);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_PYTHON_PASSES_H_
