// A library of OpenCL C, for what a device lacks or does inexactly. The `.cl`
// files beside this one hold it. Each of their paragraphs defines one routine,
// type or constant, so that a program can take only those that it needs.

#ifndef WEFT_BACKENDS_OPENCL_ROUTINES_ROUTINES_H_
#define WEFT_BACKENDS_OPENCL_ROUTINES_ROUTINES_H_

#include <string>
#include <string_view>
#include <vector>

namespace weft::opencl {

struct Routine {
  std::string definition;
  // The others that it names, which must come before it.
  std::vector<std::string> needs;
};

// Null if there is none of that name.
const Routine* FindRoutine(std::string_view name);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_ROUTINES_ROUTINES_H_
