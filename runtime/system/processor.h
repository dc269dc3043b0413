// The instruction sets that generated code may need, and which of them this
// machine has.

#ifndef WEFT_RUNTIME_SYSTEM_PROCESSOR_H_
#define WEFT_RUNTIME_SYSTEM_PROCESSOR_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace weft {

// Generated code uses an architecture's base and these extensions only, so this
// is all that a machine has to be asked. The names are LLVM's.
// clang-format off
#define WEFT_X86_EXTENSIONS(X)                                                \
  X("sse3") X("ssse3") X("sse4.1") X("sse4.2") X("popcnt") X("avx") X("avx2") \
  X("fma") X("fma4") X("f16c") X("bmi") X("bmi2") X("lzcnt") X("movbe")       \
  X("avx512f") X("avx512cd") X("avx512dq") X("avx512bw") X("avx512vl")        \
  X("avx512vbmi") X("avx512vbmi2") X("avx512vnni")
// clang-format on
#define WEFT_AARCH64_EXTENSIONS(X) X("fullfp16") X("dotprod")

struct InstructionSet {
  std::string architecture;  // "x86_64" or "aarch64".
  std::vector<std::string> extensions;
};

InstructionSet HostInstructionSet();

// The error says what is missing.
absl::Status CheckHostRuns(const InstructionSet& wanted);

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_PROCESSOR_H_
