// Weft's operators and casts as LLVM instructions, on scalars and vectors
// alike. They give what runtime/numbers/arithmetic.h gives.

#ifndef WEFT_BACKENDS_LLVM_OPERATORS_H_
#define WEFT_BACKENDS_LLVM_OPERATORS_H_

#include "runtime/dtype.h"
#include "runtime/numbers/operators.h"

namespace llvm {
class IRBuilderBase;
class Module;
class Type;
class Value;
}  // namespace llvm

namespace weft::llvm_backend {

// Says that the processor converts between `f16` and `f32`.
void ConvertF16InHardware(llvm::Module& module);

// In a register, `bool` is one bit, and `f16` and `bf16` are the `float` of the
// same value. In memory they are a byte and their 16 bits.
llvm::Type* RegisterType(llvm::IRBuilderBase& b, DType dtype, int lanes = 1);
llvm::Type* MemoryType(llvm::IRBuilderBase& b, DType dtype, int lanes = 1);
llvm::Value* FromMemory(llvm::IRBuilderBase& b, DType dtype,
                        llvm::Value* stored);
llvm::Value* ToMemory(llvm::IRBuilderBase& b, DType dtype, llvm::Value* value);

llvm::Value* EmitUnary(llvm::IRBuilderBase& b, UnaryOp op, DType dtype,
                       llvm::Value* x, bool strict_fp);
llvm::Value* EmitBinary(llvm::IRBuilderBase& b, BinaryOp op, DType dtype,
                        llvm::Value* x, llvm::Value* y, bool strict_fp);
llvm::Value* EmitCompare(llvm::IRBuilderBase& b, CompareOp op, DType dtype,
                         llvm::Value* x, llvm::Value* y);
llvm::Value* EmitCast(llvm::IRBuilderBase& b, DType from, DType to,
                      llvm::Value* x);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_OPERATORS_H_
