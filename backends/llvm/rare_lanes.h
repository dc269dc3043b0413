// A function whose straight-line form fails on a few rare operands. Those lanes
// are left to the C library.

#ifndef WEFT_BACKENDS_LLVM_RARE_LANES_H_
#define WEFT_BACKENDS_LLVM_RARE_LANES_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "llvm/IR/IRBuilder.h"

namespace weft::llvm_backend {

using Operands = llvm::ArrayRef<llvm::Value*>;

struct Approximation {
  llvm::Value* value;
  // The lanes in which it is of no use.
  llvm::Value* is_rare;
};

using EmitApproximately =
    absl::FunctionRef<Approximation(llvm::IRBuilderBase&, Operands)>;
using EmitExactly =
    absl::FunctionRef<llvm::Value*(llvm::IRBuilderBase&, Operands)>;

// Since it branches, it calls a function of the module's own, which `name`
// tells from others. The operands and the result have one type.
llvm::Value* WithRareLanes(llvm::IRBuilderBase& caller, std::string_view name,
                           Operands operands, EmitApproximately approximately,
                           EmitExactly exactly);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_RARE_LANES_H_
