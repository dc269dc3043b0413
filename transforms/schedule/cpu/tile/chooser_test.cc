// The plans that common reductions get on several targets. A change that sends
// one of them down a slow path fails here.

#include <algorithm>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "target/target.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"
#include "transforms/schedule/plan.h"

namespace weft {
namespace {

using testing::HasSubstr;

const InstructionSet kAvx2 = {"x86_64", {"avx", "avx2"}};
const InstructionSet kAvx512 = {
    "x86_64", {"avx", "avx2", "avx512f", "avx512bw", "avx512vnni"}};
const InstructionSet kNeon = {"aarch64", {"dotprod"}};

struct Scheduled {
  std::vector<Plan> plans;
  std::string text;

  // The first with a tile. The sums that guard a regrouping have none.
  Plan Tiles() const {
    const auto found = std::ranges::find_if(
        plans, [](const Plan& plan) { return plan.tile_rows > 0; });
    return found == plans.end() ? Plan() : *found;
  }
};

Scheduled ScheduleFor(const std::string& program,
                      const InstructionSet& instructions,
                      bool strict_fp = false) {
  Scheduled scheduled;
  PassContext context = {.strict_fp = strict_fp,
                         .target = std::make_shared<const TargetDescription>(
                             TargetDescription::Of(instructions))};
  context.on_remark = [&](Span /*where*/, std::string_view remark) {
    if (const absl::StatusOr<Plan> plan = ParsePlan(remark); plan.ok())
      scheduled.plans.push_back(*plan);
  };
  Module module = ParseOrDie(program);
  EXPECT_EQ(RunPipeline(
                *ParsePipeline(
                    "choose-layout, fuse-ops, lower-ops, raise-loops, schedule",
                    AllPasses()),
                module, context, {}),
            absl::OkStatus());
  scheduled.text = Print(module);
  return scheduled;
}

// Three loops that add `term` to c[i, j].
std::string Loops(std::string_view term, std::string_view a = "f32",
                  std::string_view b = "f32", std::string_view c = "f32") {
  return absl::StrCat("kernel @f(a: ", a, "[512, 256], b: ", b,
                      "[256, 512], s: f32[512], c: mut ", c, "[512, 512]) {",
                      "for i in 0..512 { for j in 0..512 { for k in 0..256 { "
                      "c[i, j] = c[i, j] + ",
                      term, " } } } }");
}

std::string Outline(const Plan& plan) {
  return PrintPlan({.tile_rows = plan.tile_rows,
                    .tile_columns = plan.tile_columns,
                    .lanes = plan.lanes,
                    .b = plan.b,
                    .dot = plan.dot});
}

TEST(ChooserTest, AProductGetsAPackedTileThatFillsTheRegisters) {
  const std::string product = Loops("a[i, k] * b[k, j]");
  EXPECT_EQ(Outline(ScheduleFor(product, kAvx2).Tiles()),
            "plan(tile = [6, 16], lanes = 8, b = panels)");
  EXPECT_EQ(Outline(ScheduleFor(product, kAvx512).Tiles()),
            "plan(tile = [8, 32], lanes = 16, b = panels)");
  EXPECT_EQ(Outline(ScheduleFor(product, kNeon).Tiles()),
            "plan(tile = [8, 12], lanes = 4, b = panels)");
  EXPECT_TRUE(ScheduleFor(product, kAvx2).Tiles().threads);
}

TEST(ChooserTest, ItsFactorsMayBeOrderedGroupedNegatedAndScaled) {
  for (const InstructionSet& target : {kAvx2, kAvx512, kNeon}) {
    const std::string plain =
        Outline(ScheduleFor(Loops("a[i, k] * b[k, j]"), target).Tiles());
    for (const char* term :
         {"b[k, j] * a[i, k]", "a[i, k] * b[k, j] * 2.0",
          "2.0 * a[i, k] * b[k, j]", "a[i, k] * (b[k, j] * 2.0)",
          "-(a[i, k] * b[k, j])", "a[i, k] * b[k, j] / 3.0",
          "s[i] * b[k, j] * a[i, k]", "a[i, k] * s[j] * b[k, j]",
          "a[i, k] * b[k, j] * s[k]", "a[i, k] * b[k, j] / 3.0 * s[k]",
          "a[i, k] * (b[k, j] / s[i])"})
      EXPECT_EQ(Outline(ScheduleFor(Loops(term), target).Tiles()), plain)
          << term;
  }
}

TEST(ChooserTest, AScaleStaysInTheSumIfFloatsAreStrict) {
  const std::string product = Loops("a[i, k] * b[k, j] * 2.0");
  EXPECT_THAT(ScheduleFor(product, kAvx2).text, HasSubstr("unscaled"));
  const Scheduled strict = ScheduleFor(product, kAvx2, /*strict_fp=*/true);
  EXPECT_THAT(strict.text, testing::Not(HasSubstr("unscaled")));
  EXPECT_EQ(strict.Tiles().b, Source::kPanels);
}

TEST(ChooserTest, NarrowIntegersGetTheCheapestInstructionThatHoldsThem) {
  const auto dot = [](std::string_view a, std::string_view b,
                      const InstructionSet& target) {
    return ScheduleFor(Loops("i32(a[i, k]) * i32(b[k, j])", a, b, "i32"),
                       target)
        .Tiles()
        .dot;
  };
  EXPECT_EQ(dot("u8", "i8", kAvx2), "vpmaddwd");
  EXPECT_EQ(dot("u8", "i8", kAvx512), "vpdpbusd");
  EXPECT_EQ(dot("i8", "u8", kAvx512), "vpdpbusd");
  EXPECT_EQ(dot("i16", "i8", kAvx512), "vpdpwssd");
  EXPECT_EQ(dot("i8", "i8", kNeon), "sdot");
  EXPECT_EQ(dot("u16", "i8", kAvx512), "");
}

// A constant of that type, with `value` throughout.
std::string Filled(std::string_view dtype, List<int> shape, int value) {
  std::string items = absl::StrCat(value);
  for (const int extent : std::views::reverse(shape))
    items =
        absl::StrCat("[", absl::StrJoin(std::vector(extent, items), ", "), "]");
  return absl::StrCat("const ", dtype, "[", absl::StrJoin(shape, ", "), "] ",
                      items);
}

TEST(ChooserTest, NarrowWeightsAreDecodedOnceForManyRows) {
  for (const std::string& weights :
       {Filled("f16", {256, 256}, 1),
        absl::StrCat("unpack_bits(", Filled("u8", {256, 128}, 1), ")")}) {
    const auto source = [&](int rows) {
      return ScheduleFor(
                 absl::StrCat("func @f(a: f32[", rows, ", 256]) -> f32[", rows,
                              ", 256] { return matmul(a, cast(", weights,
                              ", to = f32)) }"),
                 kAvx2)
          .Tiles()
          .b;
    };
    EXPECT_EQ(source(1), Source::kPanels);
    EXPECT_EQ(source(128), Source::kStaged);
  }
}

TEST(ChooserTest, AnInstructionThatSaturatesNeedsMostlySmallWeights) {
  const auto plan = [](int weight) {
    return ScheduleFor(
               absl::StrCat(
                   "func @f(a: u8[64, 32]) -> i32[64, 32] { return matmul(a, ",
                   Filled("i8", {32, 32}, weight), ", to = i32) }"),
               kAvx2)
        .Tiles();
  };
  EXPECT_EQ(plan(64).dot, "vpmaddubsw");
  EXPECT_TRUE(plan(64).guards_dot);
  EXPECT_EQ(plan(65).dot, "vpmaddwd");
}

TEST(ChooserTest, BytesTakeWinogradsMethodWhereNoInstructionMultipliesThem) {
  const auto side = [](const InstructionSet& target) {
    return ScheduleFor(
               absl::StrCat("func @f(x: u8[1, 16, 18, 18]) -> i32[1, 16, 16, "
                            "16] { return conv(x, ",
                            Filled("i8", {16, 16, 3, 3}, 100), ", to = i32) }"),
               target)
        .plans.at(0)
        .winograd;
  };
  EXPECT_EQ(side(kAvx2), 2);
  EXPECT_EQ(side(kAvx512), 0);
}

TEST(ChooserTest, FewRowsSweepALargeInputAndManyBlockIt) {
  const auto product = [](int rows) {
    return ScheduleFor(absl::StrCat("func @f(a: f32[", rows,
                                    ", 4096], b: f32[4096, 4096]) -> f32[",
                                    rows, ", 4096] { return matmul(a, b) }"),
                       kAvx2)
        .Tiles();
  };
  EXPECT_EQ(product(1).b, Source::kSwept);
  const Plan many = product(1024);
  EXPECT_EQ(many.b, Source::kPanels);
  EXPECT_GT(many.m_block, 1);
  EXPECT_GT(many.k_block, 0);
  EXPECT_TRUE(many.prefetches);
}

TEST(ChooserTest, ASumAlongRowsIsFactoredOverTheLanes) {
  const std::string sum =
      "func @f(x: f32[64, 1024]) -> f32[64] { return reduce_sum(x, axes = [1]) "
      "}";
  EXPECT_EQ(ScheduleFor(sum, kAvx2).plans.at(0).rfactor, 32);
  EXPECT_EQ(ScheduleFor(sum, kAvx512).plans.at(0).rfactor, 64);
}

TEST(ChooserTest, AFunctionInTheEpilogueGoesOverTheWholeTileAtOnce) {
  EXPECT_THAT(ScheduleFor("func @f(a: f32[60, 64], b: f32[64, 64]) -> f32[60, "
                          "64] { return tanh(matmul(a, b)) }",
                          kAvx2)
                  .text,
              HasSubstr("alloc stage: f32[6, 2, 8]"));
}

TEST(ChooserTest, WhatALargeEpilogueReadsIsPrefetched) {
  const auto residual = [](int rows) {
    return ScheduleFor(absl::StrCat("func @f(a: f32[", rows,
                                    ", 64], b: f32[64, 256], skip: f32[", rows,
                                    ", 256]) -> f32[", rows,
                                    ", 256] { return matmul(a, b) + skip }"),
                       kAvx2)
        .text;
  };
  EXPECT_THAT(residual(4096), HasSubstr("prefetch skip"));
  EXPECT_THAT(residual(64), testing::Not(HasSubstr("prefetch skip")));
}

}  // namespace
}  // namespace weft
