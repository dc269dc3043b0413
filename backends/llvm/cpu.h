// The processor that code is generated for.

#ifndef WEFT_BACKENDS_LLVM_CPU_H_
#define WEFT_BACKENDS_LLVM_CPU_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/system/processor.h"
#include "target/target.h"

namespace weft::llvm_backend {

struct Cpu {
  InstructionSet instructions;
  // LLVM's name of the processor, which decides only how code is scheduled.
  std::string tuning;
  TargetDescription description;
};

// `name` is one of LLVM's for x86-64 or AArch64, an architecture's for its
// base, or empty or "native" for the host.
absl::StatusOr<Cpu> FindCpu(std::string_view name);

// `FindCpu` calls it too.
void InitializeTargets();

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_CPU_H_
