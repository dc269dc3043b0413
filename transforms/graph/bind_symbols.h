// Fixes shape symbols of an entry, so that its kernels get static shapes:
//
//   func @f(x: f32[batch, 8])  =>  func @f(x: f32[1, 8])

#ifndef WEFT_TRANSFORMS_GRAPH_BIND_SYMBOLS_H_
#define WEFT_TRANSFORMS_GRAPH_BIND_SYMBOLS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

using DimValues = std::map<std::string, int64_t>;

// Each name must be a symbol of `entry`. Calls of `entry` within the module go
// to a private copy that stays general. The result is verified.
absl::Status BindSymbols(Module& module, const std::string& entry,
                         const DimValues& dims);

// `bind-symbols(batch=1)`, for every public function that has such a symbol.
absl::Status BindSymbolsPass(Module& module, const PassContext& context,
                             const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_BIND_SYMBOLS_H_
