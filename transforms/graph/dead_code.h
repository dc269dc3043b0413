// Removes bindings whose values nobody needs, and private functions that nobody
// calls:
//
//   let unused = exp(x)  =>  return relu(x)
//   return relu(x)

#ifndef WEFT_TRANSFORMS_GRAPH_DEAD_CODE_H_
#define WEFT_TRANSFORMS_GRAPH_DEAD_CODE_H_

#include "ir/module.h"

namespace weft {

// Impure calls stay, as do a kernel's calls, which may write to its buffers.
// Returns whether anything was removed.
bool RemoveDeadBindings(Function& function);

void RemoveDeadCode(Module& module);

// Keeps only the functions that one picked by `is_root` can reach.
void KeepReachable(Module& module,
                   absl::FunctionRef<bool(const Module::Entry&)> is_root);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_DEAD_CODE_H_
