#include "runtime/tensor.h"

#include <sys/resource.h>

#include <cstdlib>
#include <utility>

#include "gtest/gtest.h"

namespace weft {
namespace {

using enum DType;

Tensor Iota(Extents shape) {
  Tensor tensor = *Tensor::Allocate(kI32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, {.i = i});
  return tensor;
}

std::string AllocationError(Extents shape) {
  return std::string(Tensor::Allocate(kF32, shape).status().message());
}

TEST(TensorTest, AllocatesAlignedStorage) {
  EXPECT_FALSE(Tensor().defined());
  const Tensor tensor = Iota({2, 3});
  EXPECT_TRUE(tensor.defined());
  EXPECT_EQ(tensor.rank(), 2);
  EXPECT_EQ(tensor.byte_size(), 24);
  EXPECT_EQ(tensor.data_as<int32_t>()[5], 5);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data()) % kTensorAlignment, 0);
}

TEST(TensorTest, MayBeAScalarOrEmpty) {
  EXPECT_EQ(Iota({}).size(), 1);
  const Tensor empty = Iota({int64_t{1} << 38, 0});
  EXPECT_TRUE(empty.defined());
  EXPECT_EQ(empty.Clone()->size(), 0);
  EXPECT_FALSE(CheckedByteSize(DType::kU8, {int64_t{1} << 38, 0, 2}).ok());
}

TEST(TensorTest, RefusesImpossibleShapes) {
  EXPECT_EQ(AllocationError({0, -1}),
            "the tensor type f32[0, -1] has a negative dimension");
  EXPECT_EQ(AllocationError({1 << 20, 1 << 20}),
            "the tensor type f32[1048576, 1048576] is too large: the limit is "
            "256 GiB");
  EXPECT_NE(AllocationError({int64_t{1} << 62, 4}), "");
  EXPECT_NE(AllocationError({0, INT64_MAX, INT64_MAX}), "");
}

TEST(TensorDeathTest, ReportsExhaustedMemory) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "sanitizers cannot work in a limited address space";
#endif
  const auto allocate_under_limit = [] {
    const rlimit limit = {1 << 30, 1 << 30};
    setrlimit(RLIMIT_AS, &limit);
    std::_Exit(AllocationError({1 << 30}).starts_with("out of memory") ? 0 : 1);
  };
  EXPECT_EXIT(allocate_under_limit(), testing::ExitedWithCode(0), "");
}

TEST(TensorTest, ReshapingSharesAndCloningCopies) {
  Tensor tensor = Iota({2, 3});
  const Tensor reshaped = tensor.Reshaped({6});
  const Tensor clone = *tensor.Clone();
  tensor.Set(4, {.i = -7});
  EXPECT_EQ(reshaped.shape(), std::vector<int64_t>{6});
  EXPECT_EQ(reshaped.Get(4).i, -7);
  EXPECT_EQ(clone.Get(4).i, 4);
}

TEST(TensorTest, KeepsItsOwnerAlive) {
  const auto value = std::make_shared<double>(2.5);
  Tensor tensor = Tensor::Wrap(kF64, {}, value.get(), value).Reshaped({1});
  EXPECT_EQ(tensor.Get(0).f, 2.5);
  EXPECT_EQ(value.use_count(), 2);
  tensor = Tensor();
  EXPECT_EQ(value.use_count(), 1);
}

TEST(TensorTest, FormatsElements) {
  EXPECT_EQ(FormatTensorElements(Iota({}), 0), "0");
  EXPECT_EQ(FormatTensorElements(Iota({2, 1, 2}), 4), "[[[0, 1]], [[2, 3]]]");
  EXPECT_EQ(FormatTensorElements(Iota({0, 2}), 4), "[]");
  EXPECT_EQ(FormatTensorElements(Iota({2, 0, 3}), 4), "[[], []]");
}

TEST(TensorTest, ElidesElementsPastTheLimit) {
  EXPECT_EQ(FormatTensorElements(Iota({2, 2}), 0), "[...]");
  EXPECT_EQ(FormatTensorElements(Iota({2, 2}), 2), "[[0, 1], ...]");
  EXPECT_EQ(FormatTensorElements(Iota({2, 2}), 3), "[[0, 1], [2, ...]]");
  EXPECT_EQ(FormatTensorElements(Iota({1 << 30, 0}), 2), "[[], [], ...]");
}

}  // namespace
}  // namespace weft
