// Every function outside itself that generated code may call.

#ifndef WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_
#define WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_

#include <vector>

namespace weft::llvm_backend {

// The most calls between kernels that may be in progress at once.
inline constexpr int kMaxCallDepth = 20'000;

struct RuntimeCall {
  const char* name;
  void* address;
};

// Weft's own, whose names start with `weft_`, and some of the C library's.
std::vector<RuntimeCall> RuntimeCalls();

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_RUNTIME_CALLS_H_
