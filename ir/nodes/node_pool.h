// The memory that nodes live in: a pool for each size, cached by each thread.

#ifndef WEFT_IR_NODES_NODE_POOL_H_
#define WEFT_IR_NODES_NODE_POOL_H_

#include <cstddef>
#include <cstdint>

namespace weft {

// How many nodes this thread has allocated, for tests and benchmarks.
uint64_t NodeAllocationCount();
// The memory that the pools have taken, which `malloc` does not know of.
size_t NodePoolBytes();

namespace internal {

// `bytes` is a multiple of 8, and at least 24. Any thread may free a block.
void* AllocateNodeMemory(size_t bytes);
void FreeNodeMemory(void* block, size_t bytes);

}  // namespace internal
}  // namespace weft

#endif  // WEFT_IR_NODES_NODE_POOL_H_
