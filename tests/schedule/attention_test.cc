// Attention takes memory that is linear in its length.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "driver/compile.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/test_support.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string LoopsOf(int key_heads, std::string_view body) {
  const std::string keys = absl::StrCat("f32[1, ", key_heads, ", 2000, 64]");
  return *EmitStage(
      ParseOrDie(absl::StrCat(
          "func @f(q: f32[1, 8, 2000, 64], k: ", keys, ", v: ", keys,
          ", padding: bool[1, 1, 1, 2000]) -> f32[1, 8, 2000, 64] { return ",
          body, " }")),
      Stage::kLoops, {});
}

TEST(AttentionTest, IsOneKernelThatNeverHoldsTheScoresOrTheMask) {
  for (const int key_heads : {8, 2, 1}) {
    for (const char* rest : {"", ", causal = true", ", left_window = 100",
                             ", padding, causal = true", ", softcap = 30.0"}) {
      SCOPED_TRACE(absl::StrCat(key_heads, " heads of keys", rest));
      const std::string loops =
          LoopsOf(key_heads, absl::StrCat("attention(q, k, v", rest, ")"));
      EXPECT_THAT(loops, HasSubstr("= @rows_with_products("));
      EXPECT_THAT(loops, Not(HasSubstr("2000, 2000]")));
    }
  }
}

TEST(AttentionTest, ThatIsWrittenOutWithRepeatedHeadsIsTheSame) {
  const auto repeated = [](std::string_view name) {
    return absl::StrCat(
        "reshape(broadcast_to(reshape(", name,
        ", [1, 2, 1, 2000, 64]), [1, 2, 4, 2000, 64]), [1, 8, 2000, 64])");
  };
  const std::string loops = LoopsOf(
      2,
      absl::StrCat("matmul(softmax(matmul(q, transpose(", repeated("k"),
                   ", order = [0, 1, 3, 2])) * 0.125), ", repeated("v"), ")"));
  EXPECT_THAT(loops, Not(HasSubstr("2000, 2000]")));
  EXPECT_THAT(loops, Not(HasSubstr("@broadcast_to")));
}

TEST(AttentionTest, WithGroupedHeadsDoesNotCopyItsBias) {
  const std::string loops = *EmitStage(ParseOrDie(R"(
    func @f(q: f32[8, 2000, 64], k: f32[2, 2000, 64], bias: f32[8, 2000, 2000]) -> f32[8, 2000, 64] {
      return attention(q, k, k, bias)
    })"),
                                       Stage::kLoops, {});
  EXPECT_THAT(loops, Not(HasSubstr("4, 2000, 2000]")));
}

TEST(AttentionTest, WhoseWeightsAreAResultHoldsThem) {
  EXPECT_THAT(
      LoopsOf(
          8,
          R"w(matmul(transpose(attention(q, k, v, stage = "weights"), order = [0, 1, 3, 2]), v))w"),
      HasSubstr("2000, 2000]"));
}

}  // namespace
}  // namespace weft
