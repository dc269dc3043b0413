// Random operators at awkward sizes, through the whole pipeline. The inputs are
// small integers, so sums are exact in any order and results must be equal.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "driver/compile.h"
#include "gtest/gtest.h"
#include "interp/interpreter.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/compare.h"
#include "transforms/registry.h"

namespace weft {
namespace {

using Dims = std::vector<int64_t>;

// AVX2, AVX-512, and caches so small that every kind of blocking happens.
constexpr TargetDescription kTargets[] = {
    {},
    {.vector_bytes = 64, .vector_registers = 32},
    {.vector_bytes = 16,
     .vector_registers = 16,
     .l1_bytes = 512,
     .l2_bytes = 2048}};

class ScheduleTest : public testing::Test {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool Sometimes() { return Between(0, 2) == 0; }

  // A parameter, whose `symbolic` axis, if any, is left to run time.
  std::string Input(const Dims& dims, int symbolic = -1,
                    DType dtype = DType::kF32) {
    std::vector<std::string> texts;
    for (int i = 0; i < std::ssize(dims); ++i) {
      texts.push_back(i == symbolic ? absl::StrCat("n", dims[i])
                                    : absl::StrCat(dims[i]));
    }
    const std::string name = absl::StrCat("x", params_.size());
    params_.push_back(absl::StrCat(name, ": ", Print(ScalarType(dtype)), "[",
                                   absl::StrJoin(texts, ", "), "]"));
    args_.emplace_back(RandomTensor(dtype, dims));
    return name;
  }

  std::string Weights(const Dims& dims) {
    return Sometimes() ? Input(dims)
                       : absl::StrCat(
                             "const ", FormatTensorType(DType::kF32, dims), " ",
                             FormatTensorElements(
                                 RandomTensor(DType::kF32, dims), INT64_MAX));
  }

  // Checks `expression`, over the parameters made since the last check.
  void Check(const std::string& expression) {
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
                               std::get<Tensor>(*expected), {}),
                absl::OkStatus());
    };
    // The interpreter also sees accesses out of range, and races between
    // threads.
    const auto interpret_scheduled = [&](const TargetDescription& target,
                                         std::optional<GroupLimits> groups) {
      SCOPED_TRACE(groups ? groups->items : target.vector_bytes);
      Module scheduled = module;
      PassContext context;
      context.target = target;
      PipelineOptions options;
      options.verify_each = true;
      ASSERT_EQ(
          RunPipeline(*ParsePipeline(PassesTo(Stage::kLoops, true, groups),
                                     AllPasses()),
                      scheduled, context, options),
          absl::OkStatus());
      expect_same(Interpret(scheduled, "f", args_));
    };
    for (const TargetDescription& target : kTargets)
      interpret_scheduled(target, std::nullopt);
    interpret_scheduled({}, GroupLimits{64, 32 << 10});
    interpret_scheduled({}, GroupLimits{12, 512});
    CompileOptions options;
    options.threads = 2;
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
      tensor.Set(i, IsFloat(dtype) ? Scalar{.f = static_cast<double>(value)}
                                   : Scalar{.i = value});
    }
    return tensor;
  }

  std::mt19937 random_{1};
  std::vector<std::string> params_;
  std::vector<Value> args_;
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

}  // namespace
}  // namespace weft
