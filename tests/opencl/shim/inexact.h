// Rewrites OpenCL C so that its `f32` divisions and square roots are as far off
// as the specification allows. It relies on Clang's overloadable functions.

#ifndef WEFT_TESTS_OPENCL_SHIM_INEXACT_H_
#define WEFT_TESTS_OPENCL_SHIM_INEXACT_H_

#include <string>
#include <string_view>

namespace weft::shim {

std::string WithInexactDivision(std::string_view source);

}  // namespace weft::shim

#endif  // WEFT_TESTS_OPENCL_SHIM_INEXACT_H_
