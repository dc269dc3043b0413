// From an entry to what callers see of it, and back to its parameters.

#ifndef WEFT_DRIVER_INTERFACE_H_
#define WEFT_DRIVER_INTERFACE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/interface.h"

namespace weft {

Interface DescribeInterface(const Function& entry);

absl::StatusOr<std::vector<Var>> ParametersOf(const Interface& interface);

}  // namespace weft

#endif  // WEFT_DRIVER_INTERFACE_H_
