// Buffers in generated code: allocation, views, accesses and their checks.

#ifndef WEFT_BACKENDS_LLVM_BUFFERS_H_
#define WEFT_BACKENDS_LLVM_BUFFERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "backends/llvm/function_builder.h"
#include "runtime/dtype.h"

namespace weft::llvm_backend {

// The value of an expression. A vector of evenly spaced `index` values is kept
// as its first lane and its stride, so that an access can tell it is
// contiguous.
struct Emitted {
  llvm::Value* value = nullptr;
  llvm::Value* stride = nullptr;  // Null if `value` is the whole value.
  int lanes = 1;                  // Goes with `stride`.
};

llvm::Value* Materialize(FunctionBuilder& b, const Emitted& operand);
bool IsConstant(const llvm::Value* value, int64_t expected);

struct Buffer {
  DType dtype = DType::kF32;
  LlvmValues dims = {};
  llvm::Value* data = nullptr;
  // Shared by a parameter or an allocation and its views. Accesses with
  // different tags never conflict, which LLVM learns by taking each tag for a
  // type. That is as strong as `noalias`, and also holds for pointers that were
  // loaded.
  llvm::MDNode* alias_tag = nullptr;
  // For a conditional allocation: whether it has its elements.
  llvm::Value* condition = nullptr;
  llvm::Value* scratch_site = nullptr;
  bool on_stack = false;
};

// Tags with different numbers are different.
llvm::MDNode* AliasTag(FunctionBuilder& b, int number);

// Gives `buffer` its `data`.
void Allocate(FunctionBuilder& b, Buffer& buffer,
              std::optional<std::string_view> allocator);
void Release(FunctionBuilder& b, const Buffer& buffer);
Buffer MakeView(FunctionBuilder& b, const Buffer& source, llvm::Value* offset,
                LlvmValues dims);
Buffer MakeFlatView(FunctionBuilder& b, const Buffer& source);
// Writes `dims` at `address`, as an array.
void StoreDims(FunctionBuilder& b, const LlvmValues& dims,
               llvm::Value* address);
llvm::Value* Overlap(FunctionBuilder& b, const Buffer& x, const Buffer& y);

// The elements that a load or a store touches.
struct Access {
  const Buffer& buffer;
  llvm::SmallVector<Emitted, 4> subscripts;
  int lanes = 1;
  llvm::Value* predicate = nullptr;  // Null if every lane is active.
  // False if the caller freezes what it computes from the load.
  bool freezes = true;
};

llvm::Value* EmitLoad(FunctionBuilder& b, const Access& access);
void EmitStore(FunctionBuilder& b, const Access& access, llvm::Value* value);
void EmitPrefetch(FunctionBuilder& b, const Access& access);
// The check of a `Checked` node. `predicate` may be null.
void EmitRangeCheck(FunctionBuilder& b, const Emitted& index,
                    llvm::Value* extent, llvm::Value* predicate);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_BUFFERS_H_
