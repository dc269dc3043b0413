// The C API, on two models that `weft_library` has linked into this program.

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <numeric>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/library/allocation_count.h"
#include "tests/library/decoder.h"
#include "tests/library/lookup.h"
#include "tests/library/step.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
struct Array {
  DLTensor View() {
    return {
        .data = items.data(),
        .device = {kDLCPU, 0},
        .ndim = static_cast<int>(shape.size()),
        .dtype = {std::is_integral_v<T> ? kDLInt : kDLFloat, sizeof(T) * 8, 1},
        .shape = shape.data(),
        .strides = nullptr,
        .byte_offset = 0};
  }
  std::vector<int64_t> shape;
  std::vector<T> items;
};

std::vector<float> Take(DLManagedTensor*& tensor) {
  const DLTensor& view = tensor->dl_tensor;
  EXPECT_EQ(view.strides[0], view.shape[1]);
  EXPECT_EQ(view.strides[1], 1);
  const auto* first = static_cast<const float*>(view.data);
  std::vector<float> items(first, first + (view.shape[0] * view.shape[1]));
  tensor->deleter(std::exchange(tensor, nullptr));
  return items;
}

class ApiTest : public testing::Test {
 protected:
  ~ApiTest() override {
    weft_.delete_context(context_);
    weft_.unload(model_);
  }

  int Run() {
    return weft_.run(context_, inputs_.data(), 3, outputs_.data(), 2);
  }
  std::string Error() { return Run() != 0 ? weft_.error() : ""; }

  void UseLargeCache() {
    cache_ = {{256, 4}, std::vector<float>(1024, 1)};
    inputs_[0] = cache_.View();
  }

  const WeftApi& weft_ = *step_library();
  WeftModel* model_ = weft_.load(nullptr);
  WeftContext* context_ = weft_.new_context(model_, 2);
  Array<float> cache_ = {{1, 4}, {1, 2, 3, 4}};
  Array<float> row_ = {{1, 4}, {5, 6, 7, 8}};
  Array<float> scale_ = {{}, {10}};
  std::array<DLTensor, 3> inputs_ = {cache_.View(), row_.View(), scale_.View()};
  std::array<DLManagedTensor*, 2> outputs_ = {};
};

TEST_F(ApiTest, ListsThePorts) {
  EXPECT_EQ(weft_.version, WEFT_API_VERSION);
  EXPECT_EQ(weft_.input_count(model_), 3);
  EXPECT_EQ(weft_.output_count(model_), 2);
  const WeftPort& cache = *weft_.input(model_, 0);
  EXPECT_STREQ(cache.name, "cache");
  ASSERT_EQ(cache.rank, 2);
  EXPECT_THAT(std::vector(cache.shape, cache.shape + 2), ElementsAre(-1, 4));
  EXPECT_STREQ(weft_.output(model_, 0)->dim_names[0], "n + 1");
  EXPECT_EQ(weft_.input(model_, 3), nullptr);
}

TEST_F(ApiTest, OutputsOutliveLaterCallsAndTheModel) {
  ASSERT_EQ(Error(), "");
  auto first = std::exchange(outputs_, {});
  cache_.items[0] = 0;
  weft_.unload(std::exchange(model_, nullptr));
  ASSERT_EQ(Error(), "");
  weft_.delete_context(std::exchange(context_, nullptr));
  EXPECT_THAT(Take(first[0]), ElementsAre(1, 2, 3, 4, 50, 60, 70, 80));
  EXPECT_THAT(Take(first[1]), ElementsAre(30));
  EXPECT_EQ(Take(outputs_[0])[0], 0);
  EXPECT_THAT(Take(outputs_[1]), ElementsAre(29));
}

TEST_F(ApiTest, FillsTheCallersBuffers) {
  Array<float> next = {{2, 4}, std::vector<float>(8)};
  DLManagedTensor offered = {next.View(), nullptr, nullptr};
  outputs_[0] = &offered;
  ASSERT_EQ(Error(), "");
  EXPECT_THAT(next.items, ElementsAre(1, 2, 3, 4, 50, 60, 70, 80));
  EXPECT_THAT(Take(outputs_[1]), ElementsAre(30));

  next.shape[0] = 1;
  EXPECT_THAT(Error(), HasSubstr("is f32[2, 4], but its buffer is f32[1, 4]"));
  EXPECT_EQ(outputs_[1], nullptr);
  offered.dl_tensor = cache_.View();
  offered.dl_tensor.byte_offset = sizeof(float);
  EXPECT_THAT(Error(), HasSubstr("overlaps the input `cache`"));
}

TEST_F(ApiTest, RefusesWrongArgumentsAndGoesOn) {
  const DLTensor right = inputs_[0];
  const auto error_after = [&](auto change) {
    change(inputs_[0]);
    const std::string error = Error();
    inputs_[0] = right;
    return error;
  };
  std::array<int64_t, 2> other = {2, 2};
  EXPECT_THAT(error_after([](DLTensor& t) { t.dtype.code = kDLInt; }),
              HasSubstr("i32[1, 4]"));
  EXPECT_THAT(error_after([&](DLTensor& t) { t.shape = other.data(); }),
              HasSubstr("f32[2, 2]"));
  EXPECT_THAT(error_after([&](DLTensor& t) { t.strides = other.data(); }),
              HasSubstr("the input `cache`"));
  EXPECT_THAT(error_after([](DLTensor& t) { t.data = nullptr; }),
              HasSubstr("the input `cache`"));
  EXPECT_THAT(error_after([](DLTensor& t) { t.byte_offset = 1; }),
              HasSubstr("aligned"));
  EXPECT_THAT(error_after([](DLTensor& t) { t.device.device_type = kDLCUDA; }),
              HasSubstr("CPU"));
  EXPECT_NE(weft_.run(context_, inputs_.data(), 2, outputs_.data(), 2), 0);
  EXPECT_STREQ(weft_.error(), "the model has 3 inputs, but got 2");
  EXPECT_NE(weft_.run(nullptr, inputs_.data(), 3, outputs_.data(), 2), 0);
  EXPECT_EQ(weft_.new_context(model_, -1), nullptr);
  ASSERT_EQ(Error(), "");
  Take(outputs_[0]);
  EXPECT_THAT(Take(outputs_[1]), ElementsAre(30));
}

TEST_F(ApiTest, ASecondModelReportsItsOwnErrors) {
  const WeftApi& lookup = *lookup_library();
  WeftModel* const model = lookup.load(nullptr);
  EXPECT_EQ(lookup.input(model, 0)->shape[0], 3);
  WeftContext* const context = lookup.new_context(model, 1);
  Array<int32_t> table = {{3}, {7, 8, 9}};
  Array<int64_t> at = {{1}, {3}};
  const std::array inputs = {table.View(), at.View()};
  EXPECT_NE(lookup.run(context, inputs.data(), 2, outputs_.data(), 1), 0);
  EXPECT_THAT(lookup.error(), HasSubstr("lookup.weft:2"));
  EXPECT_THAT(weft_.error(), testing::Not(HasSubstr("lookup.weft")));
  lookup.delete_context(context);
  lookup.unload(model);
}

TEST_F(ApiTest, MemoryDoesNotGrowWithCalls) {
  UseLargeCache();
  const auto bytes_after = [&](int calls) {
    for (int i = 0; i < calls && Run() == 0; ++i) {
      for (DLManagedTensor*& output : outputs_)
        output->deleter(std::exchange(output, nullptr));
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t warm = bytes_after(100);
  EXPECT_LE(bytes_after(10'000), warm);
  EXPECT_EQ(Error(), "");
}

TEST_F(ApiTest, ARepeatedCallIntoBuffersAllocatesNothing) {
  UseLargeCache();
  ASSERT_EQ(Error(), "");
  // A worker takes its scratch memory in the first loop that it joins.
  weft_.delete_context(std::exchange(context_, weft_.new_context(model_, 1)));
  for (int i = 0; i < 2; ++i) ASSERT_EQ(Run(), 0);
  const int64_t before = AllocationCount();
  for (int i = 0; i < 10; ++i) ASSERT_EQ(Run(), 0);
  EXPECT_EQ(AllocationCount(), before);
  // New results are counted, so the counter works.
  EXPECT_EQ(Take(outputs_[0]).back(), 80);
  EXPECT_EQ(Take(outputs_[1]).back(), 4);
  const int64_t after_taking = AllocationCount();
  ASSERT_EQ(Run(), 0);
  EXPECT_GT(AllocationCount(), after_taking);
  for (DLManagedTensor* output : outputs_) output->deleter(output);
}

TEST(StateTest, AStepAllocatesNothingAndMayBeRewound) {
  const WeftApi& weft = *decoder_library();
  WeftModel* const model = weft.load(nullptr);
  WeftContext* const context = weft.new_context(model, 1);
  EXPECT_EQ(weft.state_count(model), 1);
  Array<float> row = {{1, 1, 8}, std::vector<float>(8)};
  Array<float> mean = row;
  const DLTensor input = row.View();
  DLManagedTensor buffer = {mean.View(), nullptr, nullptr};
  DLManagedTensor* output = &buffer;
  const auto step = [&](int64_t position) {
    row.items[0] = static_cast<float>(position);
    EXPECT_EQ(weft.run(context, &input, 1, &output, 1), 0);
    EXPECT_NEAR(mean.items[0], row.items[0] / 2, 1e-3);
  };
  for (int i = 0; i < 300; ++i) step(i);
  const int64_t before = AllocationCount();
  for (int i = 300; i < 400; ++i) step(i);
  EXPECT_EQ(AllocationCount(), before);

  EXPECT_EQ(weft.state_length(context), 400);
  EXPECT_EQ(weft.rewind(context, 401), 1);
  EXPECT_EQ(weft.rewind(context, 10), 0);
  step(10);
  weft.delete_context(context);
  weft.unload(model);
}

TEST_F(ApiTest, AForkedChildUsesItsParentsContext) {
  UseLargeCache();
  const auto is_right = [&] {
    return Run() == 0 && Take(outputs_[0]).back() == 80 &&
           Take(outputs_[1]) == std::vector<float>(size_t{256} * 256, 4);
  };
  ASSERT_TRUE(is_right());
  const pid_t child = fork();
  if (child == 0) {
    const bool was_right = is_right();
    weft_.delete_context(context_);
    _exit(was_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(is_right());
}

}  // namespace

}  // namespace weft
