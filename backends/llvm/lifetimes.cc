#include "backends/llvm/lifetimes.h"

#include <cstddef>

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"

namespace weft::llvm_backend {
namespace {

// The search is quadratic at worst. Buffers past this much work keep their
// memory until the function returns.
constexpr size_t kMaxBlocksVisited = 4'000'000;

using Blocks = llvm::SetVector<llvm::BasicBlock*>;

// The blocks on a path from the definition of `data` to a use of a pointer into
// it.
Blocks LiveBlocks(llvm::Instruction* data) {
  Blocks live;
  live.insert(data->getParent());
  LlvmValues pointers = {data};
  while (!pointers.empty()) {
    for (llvm::User* user : pointers.pop_back_val()->users()) {
      live.insert(llvm::cast<llvm::Instruction>(user)->getParent());
      if (user->getType()->isPtrOrPtrVectorTy()) pointers.push_back(user);
    }
  }
  for (size_t i = 1; i < live.size(); ++i) {
    live.insert_range(llvm::predecessors(live[i]));
  }
  return live;
}

}  // namespace

void ReleaseAfterLastUses(FunctionBuilder& b,
                          const std::deque<Buffer>& buffers) {
  size_t visited = 0;
  for (const Buffer& buffer : buffers) {
    if (buffer.scratch_site == nullptr || visited > kMaxBlocksVisited) continue;
    const Blocks live = LiveBlocks(llvm::cast<llvm::Instruction>(buffer.data));
    visited += live.size();
    Blocks beyond;
    for (llvm::BasicBlock* block : live) {
      beyond.insert_range(llvm::successors(block));
    }
    for (llvm::BasicBlock* block : beyond) {
      if (live.contains(block) || b.IsAboutToExit(block)) continue;
      b.SetInsertPoint(block, block->getFirstInsertionPt());
      Release(b, buffer);
    }
  }
}

}  // namespace weft::llvm_backend
