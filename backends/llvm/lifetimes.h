// A flat CFG has no scopes to end its buffers' lives. This finds where they
// end, so that later allocations can reuse the memory.

#ifndef WEFT_BACKENDS_LLVM_LIFETIMES_H_
#define WEFT_BACKENDS_LLVM_LIFETIMES_H_

#include <deque>

#include "backends/llvm/buffers.h"
#include "backends/llvm/function_builder.h"

namespace weft::llvm_backend {

// Releases each of `buffers` that has a scratch site in the first blocks from
// which no use of it can be reached. The function's body must be complete.
void ReleaseAfterLastUses(FunctionBuilder& b,
                          const std::deque<Buffer>& buffers);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_LIFETIMES_H_
