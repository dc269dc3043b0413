// Every row of the instruction table, on any host: its schedule is interpreted,
// and its instruction must stand in the assembly.

#include "target/instructions.h"

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "driver/compile.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interp/interpreter.h"
#include "ir/test_support.h"
#include "runtime/numbers/compare.h"
#include "transforms/registry.h"

namespace weft {
namespace {

// For each feature, a processor that has it and no cheaper instruction.
const std::map<std::string_view, std::string> kProcessors = {
    {"x86_64", "x86-64"},          {"avx2", "x86-64-v3"},
    {"avx512bw", "x86-64-v4"},     {"avxvnni", "alderlake"},
    {"avx512vnni", "cascadelake"}, {"dotprod", "cortex-a76"},
    {"i8mm", "neoverse-v1"}};

// Half of the values are the extremes, where an instruction would saturate.
Tensor RandomTensor(DType dtype, const std::vector<int64_t>& shape,
                    std::mt19937& random) {
  Tensor tensor = *Tensor::Allocate(dtype, shape);
  const int64_t count = int64_t{1} << BitWidth(dtype);
  const int64_t least = dtype == DType::kU8 ? 0 : -count / 2;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto any = static_cast<int64_t>(random() % count);
    tensor.Set(
        i, {.i = least + (random() % 2 == 0 ? any : any % 2 * (count - 1))});
  }
  return tensor;
}

TEST(InstructionsTest, EachIsChosenAndGivesTheExactSum) {
  std::mt19937 random(1);
  for (const DotInstruction& dot : AllDotInstructions()) {
    SCOPED_TRACE(absl::StrCat(dot.name, " of ", dot.feature));
    // Weights of 7 bits prove that no pair of products saturates.
    const char* const weight =
        dot.saturates ? "floordiv(b[k, j], 2)" : "b[k, j]";
    const Module module = ParseOrDie(
        absl::Substitute(R"(
      kernel @product(a: $0[9, 23], b: $1[23, 37], c: mut i32[9, 37]) {
        for i in 0..9 { for j in 0..37 {
          c[i, j] = 0
          for k in 0..23 { c[i, j] = c[i, j] + i32(a[i, k]) * i32($2) }
        } }
      }
      func @f(a: $0[9, 23], b: $1[23, 37]) -> i32[9, 37] { return @product(a, b, empty(i32[9, 37])) })",
                         DTypeName(dot.first), DTypeName(dot.second), weight));
    const std::vector<Value> args = {
        RandomTensor(dot.first, {9, 23}, random),
        RandomTensor(dot.second, {23, 37}, random)};
    const Tensor expected = std::get<Tensor>(*Interpret(module, "f", args));
    const auto expect_same = [&](const absl::StatusOr<Value>& actual) {
      ASSERT_EQ(actual.status(), absl::OkStatus());
      EXPECT_EQ(CompareTensors(std::get<Tensor>(*actual), expected, {}),
                absl::OkStatus());
    };
    CompileOptions options;
    expect_same((*Compile(module, "f", options))->Run(args));

    options.cpu = kProcessors.at(dot.feature);
    EXPECT_THAT(*EmitStage(module, Stage::kAsm, options),
                testing::HasSubstr(absl::StrCat("\t", dot.name, "\t")));
    Module scheduled = module;
    ASSERT_EQ(RunPipeline(*ParsePipeline(*PassesTo(Stage::kLoops, options),
                                         AllPasses()),
                          scheduled, *MakePassContext(options), {}),
              absl::OkStatus());
    expect_same(Interpret(scheduled, "f", args));
  }
}

TEST(InstructionsTest, ASumOfBlocksKeepsItsBitsOnEachProcessor) {
  std::mt19937 random(1);
  for (const bool has_nibbles : {true, false}) {
    // Smaller weights would be unpacked ahead of the schedule.
    const int length = has_nibbles ? 32 : 64;
    const Tensor bytes = RandomTensor(DType::kU8, {131, 2, length}, random);
    const Module module = ParseOrDie(absl::Substitute(
        R"weft(
      func @f(x: f32[n, 120]) -> f32[n, 131] {
        let zeros = cast(random_uniform(const u64[] 2, [131, 2]) * 16.0, to = u8)
        return quantized_matmul(x, $0, random_uniform(const u64[] 3, [131, 2]), zeros)
      }
      const $$bytes: u8[131, 2, $1] = "$2")weft",
        has_nibbles ? "unpack_bits($bytes)" : "$bytes", length,
        absl::Base64Escape(
            {bytes.data_as<char>(), static_cast<size_t>(bytes.size())})));
    CompileOptions options;
    options.strict_fp = true;
    const std::unique_ptr<Executable> on_host = *Compile(module, "f", options);
    for (const auto& [feature, processor] : kProcessors) {
      SCOPED_TRACE(
          absl::StrCat(processor, has_nibbles ? ", 4 bits" : ", 8 bits"));
      std::string remarks;
      options.cpu = processor;
      options.on_remark = [&](Span /*span*/, std::string_view remark) {
        remarks += remark;
      };
      Module scheduled = module;
      ASSERT_EQ(RunPipeline(*ParsePipeline(*PassesTo(Stage::kLoops, options),
                                           AllPasses()),
                            scheduled, *MakePassContext(options), {}),
                absl::OkStatus());
      EXPECT_THAT(remarks, testing::HasSubstr(has_nibbles ? "nibbles = true"
                                                          : "k_unroll"));
      for (const int64_t rows : {1, 5}) {
        // The extreme codes are where a sum in 16 bits would overflow.
        Tensor x = *Tensor::Allocate(DType::kF32, {rows, 120});
        for (int64_t i = 0; i < x.size(); ++i)
          x.Set(i,
                {.f = i < 32 ? -1.0 : static_cast<double>(random() % 99) - 49});
        const Value expected = *Interpret(module, "f", {x});
        EXPECT_EQ(CompareValues(*Interpret(scheduled, "f", {x}), expected, {}),
                  absl::OkStatus());
        EXPECT_EQ(CompareValues(*on_host->Run({x}), expected, {}),
                  absl::OkStatus());
      }
    }
  }
}

}  // namespace
}  // namespace weft
