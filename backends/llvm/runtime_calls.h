// Every function outside itself that generated code may call.

#ifndef WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_
#define WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_

#include <vector>

namespace weft::llvm_backend {

struct RuntimeCall {
  const char* name;
  void* address;
};

// Weft's own, whose names start with `weft_`, and some of the C library's.
std::vector<RuntimeCall> RuntimeCalls();

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_
