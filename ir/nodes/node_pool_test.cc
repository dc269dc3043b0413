#include "ir/nodes/node_pool.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace weft::internal {
namespace {

std::vector<char*> Allocate(size_t bytes) {
  std::vector<char*> blocks(50'000);
  for (char*& block : blocks) {
    block = static_cast<char*>(AllocateNodeMemory(bytes));
    std::memset(block, 0xFF, bytes);
  }
  return blocks;
}

TEST(NodePoolTest, BlocksFreedAnywhereInAnyOrderComeBackInOrder) {
  for (const size_t bytes : {24, 40, 128}) {
    std::vector<char*> blocks = Allocate(bytes);
    std::ranges::shuffle(blocks, std::mt19937(bytes));
    std::thread([&] {
      for (char* block : blocks) FreeNodeMemory(block, bytes);
    }).join();

    blocks = Allocate(bytes);
    size_t adjacent = 0;
    for (size_t i = 1; i < blocks.size(); ++i) {
      adjacent += blocks[i] == blocks[i - 1] + bytes ? 1 : 0;
    }
    // AddressSanitizer gets no pool.
    if (!__has_feature(address_sanitizer)) {
      EXPECT_GT(adjacent, blocks.size() * 9 / 10);
    }
    std::ranges::sort(blocks);
    for (size_t i = 1; i < blocks.size(); ++i) {
      ASSERT_GE(blocks[i], blocks[i - 1] + bytes);
    }
    for (char* block : blocks) FreeNodeMemory(block, bytes);
  }
}

}  // namespace
}  // namespace weft::internal
