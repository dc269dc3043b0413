// Shrinks a program for as long as it stays valid and still shows a fault.

#ifndef WEFT_CHECKING_REDUCE_REDUCE_H_
#define WEFT_CHECKING_REDUCE_REDUCE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "ir/module.h"

namespace weft {

// `still_fails` holds for `module`, and is asked only of modules that verify
// and that have `entry`. No single edit of the result is both smaller and still
// failing.
Module Shrink(Module module, const std::string& entry,
              absl::FunctionRef<bool(const Module&)> still_fails);

}  // namespace weft

#endif  // WEFT_CHECKING_REDUCE_REDUCE_H_
