// The ops that only a kernel calls: vector transfers, copies that run beside
// the code, and `thread_count`. The first two are defined by the loads and
// stores that they expand to. Like any callee, they count a buffer's elements
// from zero.

#ifndef WEFT_IR_KERNEL_OPS_H_
#define WEFT_IR_KERNEL_OPS_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"

namespace weft {

// The built-in allocator of the memory that `generate-dma` copies into.
inline constexpr std::string_view kFastMemory = "fast";

// A vector of `shape`, in row-major order. Its dimension k runs along the
// buffer's axis `permutation[k]`, or repeats one element if that is -1.
struct TransferLayout {
  std::vector<int64_t> shape;
  std::vector<int64_t> permutation;
};

// Each lane's position along dimension k of `shape`.
std::vector<int64_t> LanePositions(List<int64_t> shape, size_t k);

// Lanes that are off in `mask`, or outside the buffer, give `padding` to a read
// and are not written. `mask` may be null.
Call TransferRead(const Var& buffer, List<Expr> corner, const Expr& padding,
                  const Expr& mask, const TransferLayout& layout);
Stmt TransferWrite(const Var& buffer, List<Expr> corner, const Expr& value,
                   const Expr& mask, const TransferLayout& layout);

// Where a copy reads or writes: a row-major position, and one stride for each
// of the copy's counts but the last, which is of consecutive elements.
struct DmaEnd {
  Var buffer;
  Expr offset;
  std::vector<Expr> strides;
};
// `tag` is an element of a mutable `i32` buffer of rank 1.
Stmt DmaStart(const DmaEnd& to, const DmaEnd& from, List<Expr> counts,
              const Load& tag);
Stmt DmaWait(const Load& tag);

// How many threads would share a parallel loop here, which is at least 1. It is
// for cutting work into tasks, and no result should depend on it.
Call ThreadCount();

bool IsKernelOp(const OpDefinition& op);
bool IsTransfer(const Call& call);
bool IsDma(const Call& call);
bool IsThreadCount(const Call& call);
// Whether such a call may store to its argument number `arg`.
bool KernelOpWrites(const Call& call, size_t arg);

// A read gives an expression, and a write a statement. No lane is tested
// against an extent where `is_in_range` vouches for its subscript.
Node ExpandTransfer(
    const Call& call,
    absl::FunctionRef<bool(const Expr& index, const Expr& extent)> is_in_range);

struct ExpandedDma {
  // Evaluates the operands, for the other two.
  Stmt operands;
  // Sets the tag for a start, and clears it for a wait.
  Store signal;
  // Null for a wait.
  Stmt copy;
};
ExpandedDma ExpandDma(const Call& call);

}  // namespace weft

#endif  // WEFT_IR_KERNEL_OPS_H_
