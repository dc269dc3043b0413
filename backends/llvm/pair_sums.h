// `vpmaddubsw` gives sums of pairs in 16 bits, which a second instruction
// widens. Where its operands are small, several such sums can be added before
// that:
//
//   widen(pairs(a, x)) + widen(pairs(b, y))   =>   widen(pairs(a, x) + pairs(b, y))

#ifndef WEFT_BACKENDS_LLVM_PAIR_SUMS_H_
#define WEFT_BACKENDS_LLVM_PAIR_SUMS_H_

#include "llvm/IR/Function.h"

namespace weft::llvm_backend {

// Each new addition stands where the old one did, so interleaved chains stay
// so.
void MergePairSums(llvm::Function& function);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_PAIR_SUMS_H_
