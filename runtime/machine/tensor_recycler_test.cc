#include "runtime/machine/tensor_recycler.h"

#include <gtest/gtest.h>

#include <optional>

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

}  // namespace

}  // namespace weft
