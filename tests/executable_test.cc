// What a caller may rely on from a compiled executable: it keeps its arena
// between calls, several threads may call it at once, and it calls the host's
// external functions.

#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <cstdint>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

#include "checking/weft_case.h"
#include "driver/compile.h"
#include "driver/load.h"
#include "runtime/device_tensor.h"
#include "runtime/externs.h"

namespace weft {
namespace {

// The tensor between the two kernels is planned, and `visit` is shown it.
constexpr std::string_view kProgram = R"(
extern kernel @visit(a: i32[n])

kernel @double(a: i32[n], b: mut i32[n]) {
  for i in 0..n parallel { b[i] = 2 * a[i] }
}

kernel @visit_and_double(a: i32[n], b: mut i32[n]) {
  @visit(a)
  @double(a, b)
}

func @main(x: i32[n]) -> i32[n] {
  let between = @double(x, empty(i32[n]))
  let y = @visit_and_double(between, empty(i32[n]))
  return y
})";

constexpr int64_t kLength = 1024;

Tensor Filled(int64_t length, int32_t element) {
  Tensor tensor = Tensor::Allocate(DType::kI32, {length}).value();
  std::fill_n(tensor.data_as<int32_t>(), length, element);
  return tensor;
}

void ExpectFilled(const Value& value, int32_t element) {
  const auto& tensor = std::get<Tensor>(value);
  const int32_t* data = tensor.data_as<int32_t>();
  EXPECT_EQ(std::count(data, data + tensor.size(), element), tensor.size());
}

class ExecutableTest : public testing::Test {
 protected:
  void Build(ExternFunction visit, void* state) {
    RegisterExtern("visit", visit, state);
    const absl::StatusOr<Module> module = LoadText(kProgram, "program");
    ASSERT_TRUE(module.ok()) << module.status();
    CompileOptions options;
    options.threads = 2;
    auto compiled = Compile(*module, "main", options);
    ASSERT_TRUE(compiled.ok()) << compiled.status();
    executable_ = *std::move(compiled);
  }

  Value Call(const Tensor& x) { return executable_->Run({x}).value(); }

 private:
  std::unique_ptr<Executable> executable_;
};

TEST_F(ExecutableTest, KeepsItsArenaButNotItsResults) {
  std::vector<void*> addresses;
  ASSERT_NO_FATAL_FAILURE(Build(
      [](ExternCall* call) {
        static_cast<std::vector<void*>*>(call->state)
            ->push_back(call->args[0].pointer);
        return 0;
      },
      &addresses));

  // These would take the memory of an arena that had been freed.
  std::vector<Tensor> inputs;
  std::vector<Value> results;
  for (const int64_t length : {kLength, kLength, kLength / 2, kLength}) {
    inputs.push_back(Filled(length, static_cast<int32_t>(inputs.size())));
    results.push_back(Call(inputs.back()));
  }
  EXPECT_EQ(addresses, std::vector(4, addresses.at(0)));
  for (int i = 0; i < 4; ++i) ExpectFilled(results[i], 4 * i);
  ExpectFilled(Call(Filled(64 * kLength, 5)), 20);
}

TEST_F(ExecutableTest, ServesTwoThreadsAtOnce) {
  // Each call waits, with its arena written, until the other's is too.
  std::barrier<> both_inside(2);
  ASSERT_NO_FATAL_FAILURE(Build(
      [](ExternCall* call) {
        static_cast<std::barrier<>*>(call->state)->arrive_and_wait();
        return 0;
      },
      &both_inside));

  const auto call_often = [this](int32_t first) {
    for (int32_t element = first; element < first + 100; ++element) {
      ExpectFilled(Call(Filled(kLength, element)), 4 * element);
    }
  };
  std::thread other(call_often, 1000);
  call_often(0);
  other.join();
}

TEST(ExternTest, AFuncCallsOneDirectlyAndAsAValue) {
  RegisterExtern("twice", [](ExternCall* call) {
    call->result =
        ExternValue::OfScalar(DType::kI32, {.i = 2 * call->args[0].i});
    return 0;
  });
  const absl::StatusOr<int> runs =
      CheckWeftText(R"(
    extern func @double(x: i32) -> i32 = "twice"
    extern func @misdeclared(x: i32) -> f32 = "twice"

    // run: @main(3) == (6, 12)
    func @main(x: i32) -> (i32, i32) {
      let f = @double
      return (@double(x), f(f(x)))
    }

    // run: @wrong(3) fails "twice"
    func @wrong(x: i32) -> f32 { return @misdeclared(x) })",
                    "program", {Target::kInterp, Target::kCpu}, {});
  EXPECT_TRUE(runs.ok()) << runs.status();
}

TEST(DeviceTensorTest, PassesBetweenExecutablesOfEveryTarget) {
  const Module module =
      LoadText("func @main(x: i32[n], y: i32[n]) -> i32[n] { return x + y }",
               "program")
          .value();
  Tensor host = Filled(kLength, 1);
  DeviceTensor sum = DeviceTensor::From(host).value();
  std::fill_n(host.data_as<int32_t>(), kLength, 10);
  for (const Target target : {Target::kOpenCl, Target::kInterp, Target::kOpenCl,
                              Target::kCpu, Target::kOpenCl}) {
    CompileOptions options;
    options.target = target;
    const auto executable = Compile(module, "main", options).value();
    sum = RunOnDevice(*executable, {sum, host}).value().at(0);
  }
  ExpectFilled(sum.ToHost().value(), 51);
}

}  // namespace
}  // namespace weft
