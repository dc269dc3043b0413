// Fixes shape symbols of an entry, so that its kernels get static shapes.

#ifndef WEFT_DRIVER_SPECIALIZE_H_
#define WEFT_DRIVER_SPECIALIZE_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

using DimValues = std::map<std::string, int64_t>;

// Each name must be a symbol of `entry`. Calls of `entry` within the module go
// to a private copy that stays general. The result is verified.
absl::Status SpecializeDims(Module& module, const std::string& entry,
                            const DimValues& dims);

}  // namespace weft

#endif  // WEFT_DRIVER_SPECIALIZE_H_
