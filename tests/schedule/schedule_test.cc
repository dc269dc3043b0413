// Random operators at awkward sizes, through the whole pipeline. The inputs are
// small integers, so sums are exact in any order, and results must be equal
// unless a test states a tolerance.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "driver/compile.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interp/interpreter.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/numbers/compare.h"
#include "target/target.h"
#include "transforms/registry.h"

namespace weft {
namespace {

using testing::HasSubstr;
using Dims = std::vector<int64_t>;

// AVX2, AVX-512, and caches so small that every kind of blocking happens.
const TargetDescription kTargets[] = {
    {},
    {.vector_bytes = 64, .vector_registers = 32},
    {.vector_bytes = 16,
     .vector_registers = 16,
     .l1_bytes = 512,
     .l2_bytes = 2048}};

constexpr int kEveryAxisButChannels = -2;

class ScheduleTest : public testing::Test {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool Sometimes() { return Between(0, 2) == 0; }

  Dims Order(size_t rank) {
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    return order;
  }

  // A parameter, whose `symbolic` axis, if any, is left to run time.
  std::string Input(const Dims& dims, int symbolic = -1,
                    DType dtype = DType::kF32) {
    std::vector<std::string> texts;
    for (int i = 0; i < std::ssize(dims); ++i) {
      texts.push_back(i == symbolic ||
                              (symbolic == kEveryAxisButChannels && i != 1)
                          ? absl::StrCat("n", dims[i])
                          : absl::StrCat(dims[i]));
    }
    const std::string name = absl::StrCat("x", params_.size());
    params_.push_back(absl::StrCat(name, ": ", Print(ScalarType(dtype)), "[",
                                   absl::StrJoin(texts, ", "), "]"));
    args_.emplace_back(RandomTensor(dtype, dims));
    return name;
  }

  std::string Weights(const Dims& dims) {
    return Sometimes() ? Input(dims) : Literal(dims);
  }

  std::string Literal(const Dims& dims) {
    return absl::StrCat(
        "const ", FormatTensorType(DType::kF32, dims), " ",
        FormatTensorElements(RandomTensor(DType::kF32, dims), INT64_MAX));
  }

  // From here on values have all their digits, so that any change of order
  // shows.
  void UseFractions() { uses_fractions_ = true; }
  void UseStrictFloats() { strict_fp_ = true; }

  // All the scheduled programs since the last call, as text.
  std::string TakeSchedules() { return std::exchange(schedules_, ""); }

  // Checks `expression`, over the parameters made since the last check.
  void Check(const std::string& expression, Tolerance tolerance = {}) {
    const std::string header =
        absl::StrCat("func @f(", absl::StrJoin(params_, ", "), ")");
    SCOPED_TRACE(header + " " + expression.substr(0, 40) + " ... " +
                 expression.substr(expression.size() -
                                   std::min<size_t>(expression.size(), 120)));
    const Module module = ParseOrDie(
        absl::StrCat(header, " -> tensor[..] { return ", expression, " }"));
    const absl::StatusOr<Value> expected = Interpret(module, "f", args_);
    ASSERT_EQ(expected.status(), absl::OkStatus());
    const auto expect_same = [&](const absl::StatusOr<Value>& actual) {
      ASSERT_EQ(actual.status(), absl::OkStatus());
      EXPECT_EQ(CompareTensors(std::get<Tensor>(*actual),
                               std::get<Tensor>(*expected), tolerance),
                absl::OkStatus());
    };
    // The interpreter also sees accesses out of range, and races between
    // threads.
    const auto interpret_scheduled = [&](const TargetDescription& target,
                                         std::optional<GroupLimits> groups) {
      SCOPED_TRACE(groups ? groups->items : target.vector_bytes);
      Module scheduled = module;
      PassContext context;
      context.target = std::make_shared<const TargetDescription>(target);
      context.strict_fp = strict_fp_;
      PipelineOptions options;
      options.verify_each = true;
      ASSERT_EQ(
          RunPipeline(*ParsePipeline(PassesTo(Stage::kLoops, true, groups),
                                     AllPasses()),
                      scheduled, context, options),
          absl::OkStatus());
      expect_same(Interpret(scheduled, "f", args_));
      for (const auto& [name, function] : scheduled.entries()) {
        if (function.is_kernel() && !groups) schedules_ += Print(function);
      }
    };
    for (const TargetDescription& target : kTargets)
      interpret_scheduled(target, std::nullopt);
    interpret_scheduled({}, GroupLimits{64, 32 << 10});
    interpret_scheduled({}, GroupLimits{12, 512});
    CompileOptions options;
    options.threads = 2;
    options.strict_fp = strict_fp_;
    const auto compiled = Compile(module, "f", options);
    expect_same(compiled.ok() ? (*compiled)->Run(args_) : compiled.status());
    params_.clear();
    args_.clear();
  }

 private:
  Tensor RandomTensor(DType dtype, const Dims& dims) {
    Tensor tensor = *Tensor::Allocate(dtype, dims);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t value = Between(-3, 3);
      const float fraction =
          uses_fractions_ ? std::generate_canonical<float, 24>(random_) : 0;
      tensor.Set(i, IsFloat(dtype)
                        ? Scalar{.f = static_cast<float>(value) - fraction}
                        : Scalar{.i = value});
    }
    return tensor;
  }

  std::mt19937 random_{1};
  std::vector<std::string> params_;
  std::vector<Value> args_;
  std::string schedules_;
  bool uses_fractions_ = false;
  bool strict_fp_ = false;
};

TEST_F(ScheduleTest, Products) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    const int64_t m = Sometimes() ? Between(0, 2) : Between(3, 30);
    const int64_t k = Sometimes() ? Between(130, 150) : Between(0, 9);
    const int64_t n = Sometimes() ? Between(1, 3) : Between(4, 70);
    const int symbolic = Sometimes() ? static_cast<int>(Between(0, 2)) : -1;
    const std::string a = Input({m, k}, symbolic);
    const std::string b =
        symbolic > 0 ? Input({k, n}, symbolic - 1)
        : k * n == 0 ? Input({k, n})
        : Sometimes()
            ? absl::StrCat("transpose(", Weights({n, k}), ", order = [1, 0])")
            : Weights({k, n});
    const std::string product = absl::Substitute("matmul($0, $1)", a, b);
    Check(symbolic == 2 || Sometimes()
              ? product
              : absl::Substitute("relu($0 + $1)", product, Weights({n})));
  }
}

TEST_F(ScheduleTest, BatchedProductsOfEachType) {
  for (const DType dtype :
       {DType::kF32, DType::kF64, DType::kF16, DType::kI32, DType::kI8}) {
    const int64_t k = Between(1, 12);
    const std::string a = Input({2, Between(1, 3), Between(1, 12), k},
                                Sometimes() ? 2 : -1, dtype);
    Check(absl::Substitute(
        "matmul($0, $1)", a,
        Input({Between(1, 2), 1, k, Between(1, 20)}, -1, dtype)));
  }
}

TEST_F(ScheduleTest, Convolutions) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    const int64_t groups = Sometimes() ? Between(2, 18) : 1;
    const int64_t inputs = groups > 4 ? 1 : Between(1, 18 / groups);
    const int64_t outputs =
        groups * (groups > 4 ? Between(1, 2) : Between(1, 20 / groups));
    const std::string x =
        Input({Between(1, 2), groups * inputs, Between(5, 7), Between(3, 6)},
              Sometimes() ? static_cast<int>(2 * Between(0, 1)) : -1);
    const std::string w =
        Weights({outputs, inputs, Between(1, 3), Between(1, 3)});
    const std::string conv = absl::Substitute(
        "conv($0, $1, groups = $2, strides = [$3, $4], dilations = [$5, 1], "
        "pads = [$6, $7, $7, 0])",
        x, w, groups, Between(1, 2), Between(1, 2), Between(1, 2),
        Between(0, 1), Between(0, 2));
    Check(Sometimes()
              ? absl::Substitute(
                    "max_pool($0, kernel = [2, 2], pads = [1, 1, 1, 0])", conv)
              : absl::Substitute("relu($0 * $1 + 1)", conv,
                                 Weights({outputs, 1, 1})));
  }
}

TEST_F(ScheduleTest, ImagesOfSymbolicSize) {
  for (const int64_t channels : {5, 20, 70}) {
    const std::string x =
        Input({2, 3, Between(3, 9), Between(10, 15)}, kEveryAxisButChannels);
    Check(absl::Substitute(
        "conv(relu(conv(conv($0, $1, strides = [2, 2]), $2)), $3, groups = 12, "
        "pads = [1, 1, 1, 1])",
        x, Literal({channels, 3, 3, 3}), Literal({12, channels, 1, 1}),
        Literal({12, 1, 3, 3})));
  }
}

TEST_F(ScheduleTest, FewRowsTimesALargeInput) {
  for (const int64_t rows : {1, 3, 11}) {
    const int64_t k = Between(17, 35);
    const int64_t n = Between(64, 110);
    const std::string a = Input({rows, k});
    const std::string b = Input({k, n});
    Check(absl::Substitute("relu(matmul($0, $1) + $2)", a, b, Weights({n})));
    EXPECT_THAT(TakeSchedules(), HasSubstr("alloc registers"));
  }
}

TEST_F(ScheduleTest, ConvolutionsByWinogradsMethod) {
  // Sums reach 200, so this is a millionth of them.
  constexpr Tolerance kRounding = {.rtol = 0, .atol = 2e-4};
  const std::pair<Dims, int> inputs[] = {{{1, 16, 12, 11}, -1},
                                         {{2, 19, 7, 8}, -1},
                                         {{1, 16, 3, 5}, 2},
                                         {{0, 16, 8, 8}, 0}};
  UseFractions();
  for (const auto& [dims, symbolic] : inputs) {
    const int64_t outputs = Between(16, 21);
    const std::string x = Input(dims, symbolic);
    Check(absl::Substitute("relu(conv($0, $1, pads = [1, 1, 1, $2]) + 1)", x,
                           Literal({outputs, dims[1], 3, 3}), Between(1, 2)),
          kRounding);
    EXPECT_THAT(TakeSchedules(), HasSubstr("alloc samples"));
  }
}

TEST_F(ScheduleTest, LinesOfTapsAndDilationsByWinogradsMethod) {
  // The sizes of a sum's 224 terms add up to about 700, and this is 6 ε of
  // that.
  constexpr Tolerance kRounding = {.rtol = 0, .atol = 4.8e-4};
  struct Case {
    Dims input;
    int symbolic;
    Dims weights;
    const char* window;
  };
  const Case cases[] = {
      {{1, 32, 23}, 2, {33, 32, 5}, "pads = [4, 0]"},
      {{2, 32, 41}, -1, {32, 32, 7}, "pads = [3, 9], dilations = [2]"},
      {{1, 32, 2, 20}, -1, {32, 32, 1, 7}, "pads = [0, 3, 0, 3]"},
      {{1, 16, 13, 9},
       2,
       {16, 16, 3, 3},
       "pads = [3, 1, 3, 1], dilations = [3, 2]"}};
  UseFractions();
  for (const auto& [input, symbolic, weights, window] : cases) {
    const std::string x = Input(input, symbolic);
    Check(absl::Substitute("relu(conv($0, $1, $2) + 1)", x, Literal(weights),
                           window),
          kRounding);
    EXPECT_THAT(TakeSchedules(), HasSubstr("alloc samples")) << window;
  }
}

TEST_F(ScheduleTest, WinogradsMethodLeavesExactSumsToTheDirectOne) {
  const std::string x = Input({1, 16, 9, 10}, 2);
  Check(absl::Substitute("conv($0, $1, pads = [1, 1, 1, 1])", x,
                         Literal({32, 16, 3, 3})));
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc rejected"));
}

class LongSumTest : public ScheduleTest,
                    public testing::WithParamInterface<bool> {
 protected:
  // Strict sums must have the interpreter's bits, whatever the values.
  void SetUp() override {
    if (!GetParam()) return;
    UseFractions();
    UseStrictFloats();
  }
};

TEST_P(LongSumTest, Products) {
  for (const int symbolic : {-1, 1}) {
    for (const int64_t k : {256, 257, 777}) {
      const int64_t n = Between(8, 19);
      const std::string a = Input({Between(8, 9), k}, symbolic);
      Check(
          absl::Substitute("matmul($0, $1)", a,
                           symbolic > 0 ? Input({k, n}, 0) : Literal({k, n})));
    }
  }
  const std::string row = Input({1, 530});
  Check(absl::Substitute("matmul($0, $1)", row, Input({530, 66})));
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc excess"));
}

TEST_P(LongSumTest, Windows) {
  const std::string x = Input({1, 70, 7, 5});
  Check(absl::Substitute("conv($0, $1, strides = [2, 1])", x,
                         Literal({9, 70, 3, 3})));
  Check(absl::Substitute("sum_pool($0, kernel = [23, 24], pads = [1, 0, 0, 1])",
                         Input({1, 3, 23, 25})));
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc partial"));
}

TEST_P(LongSumTest, Reductions) {
  for (const char* axes : {"0", "0, 2", "0, 1, 2"}) {
    Check(absl::Substitute("reduce_sum($0, axes = [$1])",
                           Input({520, 2, 9}, Sometimes() ? 0 : -1), axes));
  }
  Check(absl::Substitute("reduce_sum($0, axes = [1])", Input({2, 33'000}, 1)));
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc excess"));
}

INSTANTIATE_TEST_SUITE_P(StrictOrNot, LongSumTest, testing::Bool());

TEST_F(ScheduleTest, BlocksOfRows) {
  constexpr const char* kForms[] = {
      "softmax($0 * 0.5)",
      "($0 - reduce_mean($1, axes = [2], keep_dims = true)) / "
      "sqrt(reduce_mean($0 * $0, axes = [2], keep_dims = true) + 1)",
      "matmul(softmax(matmul($0, transpose($1, "
      "order = [0, 2, 1])) * 0.125), $1)"};
  for (int round = 0; round < 12 && !HasFailure(); ++round) {
    const Dims dims = {Between(1, 2), round < 3 ? 1 : Between(2, 27),
                       round % 3 == 2 ? Between(2, 18) : Between(2, 150)};
    const int symbolic = static_cast<int>(Between(-1, 2));
    const std::string x = Input(dims, symbolic);
    const std::string y = Input(dims, symbolic);
    Check(absl::Substitute(kForms[round % 3], x, y),
          {.rtol = 1e-5, .atol = 1e-5});
  }
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc rows"));
}

TEST_F(ScheduleTest, Transposes) {
  for (int round = 0; round < 8 && !HasFailure(); ++round) {
    const std::string x = Input({Between(1, 2), Between(8, 35), Between(8, 35)},
                                static_cast<int>(Between(-1, 2)),
                                round % 2 == 0 ? DType::kF32 : DType::kI8);
    Check(absl::Substitute("transpose($0, order = [0, 2, 1]) + 1", x));
    EXPECT_THAT(TakeSchedules(), HasSubstr("alloc tile"));
  }
  Check(absl::Substitute("transpose($0, order = [1, 0])", Input({37, 21})));
  EXPECT_THAT(TakeSchedules(), HasSubstr("prefetch out"));
}

TEST_F(ScheduleTest, Reductions) {
  constexpr const char* kOps[] = {"reduce_sum", "reduce_max", "reduce_min"};
  constexpr const char* kAxes[] = {"0", "1", "2", "1, 2", "0, 2", "0, 1, 2"};
  for (int round = 0; round < 18 && !HasFailure(); ++round) {
    const std::string x = Input(
        {Between(1, 4), Between(1, 9), Sometimes() ? 530 : Between(1, 40)},
        Sometimes() ? static_cast<int>(Between(0, 2)) : -1);
    Check(absl::Substitute("$0($1, axes = [$2]) * 2", kOps[round % 3], x,
                           kAxes[round / 3]));
  }
}

TEST_F(ScheduleTest, Maps) {
  constexpr const char* kForms[] = {"relu($0 - $1)",
                                    "transpose($0 * $1, order = [2, 0, 1])",
                                    "pad($0 + $1, pads = [0, 1, 2, 1, 0, 3])",
                                    "concat($0, $0 + $1, $0, axis = 2)"};
  for (int round = 0; round < 16 && !HasFailure(); ++round) {
    const Dims dims = {Between(0, 3), Between(1, 5),
                       Between(0, 5) == 0 ? 4200 : Between(1, 40)};
    const int symbolic = Sometimes() ? static_cast<int>(Between(0, 2)) : -1;
    const std::string x = Input(dims, symbolic);
    Check(absl::Substitute(
        kForms[round % 4], x,
        Input({dims[1], Sometimes() || symbolic == 2 ? 1 : dims[2]},
              symbolic == 1 ? 0 : -1)));
  }
}

TEST_F(ScheduleTest, ReductionsStoreStraightIntoConcatsAndPads) {
  constexpr const char* kForms[] = {
      "concat(relu(conv($0, $1)), conv($0, $2) + 1, $0, axis = 1)",
      "conv(relu(conv($0, $1)), $3, groups = $4, pads = [1, 0, 2, 1])",
      "pad(concat(conv($0, $1), -conv($0, $2), axis = 1), const f32[] 7, "
      "pads = [0, 1, 0, 2, 1, 0, 0, 1])",
      "concat(reduce_sum($0, axes = [2], keep_dims = true), $0 * $0, axis = "
      "2)"};
  for (int round = 0; round < 12 && !HasFailure(); ++round) {
    const Dims dims = {Between(1, 2), Between(1, 9), Between(3, 5),
                       Between(3, 6)};
    const int64_t outputs = Between(1, 21);
    const std::string x =
        Input(dims, Sometimes() ? static_cast<int>(2 * Between(0, 1)) : -1);
    const std::string first = Weights({outputs, dims[1], 1, 1});
    const std::string second = Weights({Between(1, 12), dims[1], 1, 1});
    Check(absl::Substitute(kForms[round % 4], x, first, second,
                           Weights({outputs, 1, 3, 3}), outputs));
  }
}

TEST_F(ScheduleTest, AConcatInsideAMapNeedsNoMasks) {
  const std::string x = Input({3, 32});
  Check(absl::Substitute("relu(concat($0, $1, $0, axis = 1) + 1)", x,
                         Input({3, 16})));
  EXPECT_THAT(TakeSchedules(), testing::Not(HasSubstr("where")));
}

TEST_F(ScheduleTest, Shuffles) {
  for (int round = 0; round < 12 && !HasFailure(); ++round) {
    const int64_t groups = Between(2, 4);
    const int64_t each = Between(4, 37);
    const int64_t rows = Between(1, 3);
    const DType dtype = round % 3 == 0 ? DType::kI8 : DType::kF32;
    const std::string x = Input({rows, each}, -1, dtype);
    Check(absl::Substitute(
        "reshape(transpose(reshape(concat($0, $1, axis = 1), [$2, $3, $4]), "
        "order = [0, 2, 1]), [$2, $5]) + 1",
        x, Input({rows, (groups - 1) * each}, -1, dtype), rows, groups, each,
        groups * each));
    EXPECT_THAT(TakeSchedules(), HasSubstr("alloc woven"));
  }
  Check(absl::Substitute("transpose($0, order = [1, 2, 0])",
                         Input({3, 2, 21}, 2)));
  EXPECT_THAT(TakeSchedules(), HasSubstr("alloc woven"));
}

TEST_F(ScheduleTest, FunctionsAfterAProduct) {
  constexpr const char* kForms[] = {"sigmoid($0)", "gelu($0)",
                                    "tanh(exp($0 * 0.1)) + $0"};
  for (int round = 0; round < 9 && !HasFailure(); ++round) {
    const int64_t k = round < 3 ? 140 : Between(1, 9);
    const int64_t n = Between(9, 70);
    const std::string a = Input({Between(2, 20), k}, Sometimes() ? 0 : -1);
    const std::string b = Literal({k, n});
    Check(absl::Substitute(kForms[round % 3],
                           absl::Substitute("(matmul($0, $1) * 0.125 + $2)", a,
                                            b, Weights({n}))),
          {.rtol = 1e-6, .atol = 1e-6});
    EXPECT_THAT(TakeSchedules(), HasSubstr("view stage"));
  }
}

TEST_F(ScheduleTest, TransposesAroundAReshape) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    Dims fine(Between(2, 5));
    for (int64_t& dim : fine) dim = Between(1, 3);
    Dims coarse = {1};
    for (const int64_t dim : fine) {
      if (Sometimes()) coarse.push_back(1);
      coarse.back() *= dim;
    }
    const Dims& before = round % 2 == 0 ? fine : coarse;
    const Dims& after = round % 2 == 0 ? coarse : fine;
    const Dims first = Order(before.size());
    Dims dims(before.size());
    for (size_t i = 0; i < dims.size(); ++i) dims[first[i]] = before[i];
    Check(absl::Substitute(
        "transpose(reshape(transpose($0, order = [$1]), [$2]), order = [$3])",
        Input(dims), absl::StrJoin(first, ", "), absl::StrJoin(after, ", "),
        absl::StrJoin(Order(after.size()), ", ")));
  }
}

}  // namespace
}  // namespace weft
