// The reference for a program that is too large to interpret: its unoptimised
// build, with the interpreter checking each kernel on that kernel's real
// inputs.

#ifndef WEFT_CHECKING_VALIDATION_REFERENCE_H_
#define WEFT_CHECKING_VALIDATION_REFERENCE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "checking/validation/kernel_runner.h"

namespace weft::validation {

struct SampledRun {
  absl::StatusOr<Value> result;
  // Calls of kernels, by how they were checked.
  int sampled = 0;
  int whole = 0;
  int unchecked = 0;
  int64_t elements = 0;
  // The first kernel whose compiled code is wrong, if any, and how.
  std::string wrong_kernel = "";
  std::string difference = "";
};

// `runner` has unoptimised code. A kernel that stores one element in each
// iteration is sampled, at its corners, borders and tails among other places.
// Any other is interpreted if `max_steps` allow.
SampledRun RunSampled(KernelRunner& runner, std::string_view entry,
                      List<Value> args, int samples, int64_t max_steps);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_REFERENCE_H_
