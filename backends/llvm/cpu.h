// The processor that code is generated for.

#ifndef WEFT_BACKENDS_LLVM_CPU_H_
#define WEFT_BACKENDS_LLVM_CPU_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "transforms/schedule/target.h"

namespace weft::llvm_backend {

// The first three are in LLVM's notation.
struct Cpu {
  std::string triple;
  std::string name;
  std::string features;
  TargetDescription description;
};

enum class CodeUse : bool { kInspect, kRun };

// `name` is one of LLVM's for the host's architecture, or empty or "native" for
// the host. Code that is to run must use no instruction that the host lacks.
absl::StatusOr<Cpu> FindCpu(std::string_view name, CodeUse use);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_CPU_H_
