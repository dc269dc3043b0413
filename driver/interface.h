// From an entry to what callers see of it, and back to its parameters.

#ifndef WEFT_DRIVER_INTERFACE_H_
#define WEFT_DRIVER_INTERFACE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/interface.h"

namespace weft {

// Absent if a value of this type cannot pass as a tensor.
std::optional<Port> DescribePort(const std::string& name, const Type& type);

Interface DescribeInterface(const Function& entry);
// Completes the interface of a library from its signature.
absl::Status RestoreGroups(Interface& interface);

absl::StatusOr<std::vector<Var>> ParametersOf(const Interface& interface);

}  // namespace weft

#endif  // WEFT_DRIVER_INTERFACE_H_
