#include "runtime/machine/tensor_recycler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace weft {
namespace {

TEST(TensorRecyclerTest, ReusesOnlyWhatWasDropped) {
  std::optional<TensorRecycler> recycler(std::in_place);
  const auto allocate = [&] {
    return *recycler->Allocate(DType::kF32, {256, 256});
  };
  const Tensor kept = allocate().Reshaped({65536});
  const void* const dropped = allocate().data();
  EXPECT_NE(dropped, kept.data());
  Tensor again = allocate();
  EXPECT_EQ(again.data(), dropped);
  again.Set(7, {.f = 2});
  recycler.reset();
  EXPECT_EQ(again.Get(7).f, 2);
}

TEST(TensorRecyclerTest, ServesManyResultsThatGrowALittle) {
  TensorRecycler recycler;
  const auto call = [&](int64_t rows) {
    recycler.BeginCall();
    std::vector<Tensor> results;
    std::vector<std::weak_ptr<const void>> blocks;
    for (int i = 0; i < 60; ++i) {
      results.push_back(*recycler.Allocate(DType::kF32, {rows, 192}));
      blocks.emplace_back(results.back().owner());
    }
    return blocks;
  };
  const auto count_kept = [](const auto& blocks) {
    return std::ranges::count_if(
        blocks, [](const auto& block) { return !block.expired(); });
  };
  const auto first = call(257);
  call(258);
  EXPECT_EQ(count_kept(first), 60);
  call(1000);
  call(2000);
  EXPECT_LT(count_kept(first), 8);
}

}  // namespace

}  // namespace weft
