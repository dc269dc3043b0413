// Offers an ordinary C function, such as `double cbrt(double)`, as the external
// function of its name. See docs/own-ops.md.
//
// Each scalar is converted to the type that the prototype states. A tensor is
// a pointer to its elements, and a shape a pointer to `int64_t`. If the C
// function has more parameters than a call has arguments, the rest get the
// dimensions of the call's tensors, in order.

#ifndef WEFT_RUNTIME_C_FUNCTION_H_
#define WEFT_RUNTIME_C_FUNCTION_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace weft {

// The function may take 8 floats, and 6 integers or pointers. Nothing can check
// that `prototype` is its own.
absl::Status RegisterCFunction(std::string_view prototype, void* address);

// The same for a function of a shared library, which stays loaded.
absl::Status LoadCFunction(const std::string& library,
                           std::string_view prototype);

}  // namespace weft

#endif  // WEFT_RUNTIME_C_FUNCTION_H_
