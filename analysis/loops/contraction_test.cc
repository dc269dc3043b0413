// What the analysis says of sums of products, however they are written.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/loops/reduction_nest.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"

namespace weft {
namespace {

// The analysis of a sum of `term` over k, in loops over n, i and j.
std::string Describe(std::string_view term) {
  Stmt body = ParseFunction(absl::StrCat(R"(
    kernel @f(x: f32[2, 9, 9], w: i8[2, 9, 9], a: f32[9, 9], b: f32[9, 9], s: f32[9], c: mut f32[2, 9, 9]) {
      for n in 0..2 { for i in 0..9 { for j in 0..9 {
        c[n, i, j] = reduce(k in 0..9, init = 0.0) { )",
                                         term, " } } } } }"))
                  .body();
  std::vector<Loop> loops;
  while (const auto* loop = body.TryAs<For>()) {
    loops.push_back({loop->var(), loop->end()});
    body = Stmt(loop->body());
  }
  const std::optional<Contraction> found =
      ReductionNest::Of(loops, body).value().contraction;
  if (!found) return "none";
  const auto names = [](List<Loop> some) {
    return absl::StrJoin(some, "", [](std::string* out, const Loop& loop) {
      *out += loop.var.name();
    });
  };
  return absl::StrCat(names(found->batch), "|", names(found->rows), "|",
                      names(found->columns), "; ", Print(found->a.value), "; ",
                      Print(found->b.value), "; ", found->scales.size(),
                      " scales", found->is_regrouped ? "; regrouped" : "");
}

TEST(ContractionTest, SortsTheAxes) {
  EXPECT_EQ(Describe("x[n, i, k] * f32(w[n, k, j])"),
            "n|i|j; x[n, i, k]; f32(w[n, k, j]); 0 scales");
  EXPECT_EQ(Describe("x[n, i, k] * b[k, j]"),
            "|ni|j; x[n, i, k]; b[k, j]; 0 scales");
}

TEST(ContractionTest, IsIndifferentToOrderAndSigns) {
  for (const char* term :
       {"a[i, k] * b[k, j]", "b[k, j] * a[i, k]", "-a[i, k] * -b[k, j]",
        "let p = a[i, k]; p * b[k, j]"})
    EXPECT_EQ(Describe(term), "|ni|j; a[i, k]; b[k, j]; 0 scales") << term;
  EXPECT_EQ(Describe("-(a[i, k] * b[k, j])"),
            "|ni|j; a[i, k]; -b[k, j]; 0 scales");
}

TEST(ContractionTest, SetsScalesApart) {
  for (const char* term :
       {"a[i, k] * b[k, j] * 2.0", "s[i] * (b[k, j] * a[i, k])",
        "a[i, k] * b[k, j] / s[j]"})
    EXPECT_EQ(Describe(term), "|ni|j; a[i, k]; b[k, j]; 1 scales") << term;
}

TEST(ContractionTest, SaysWhenItRegroups) {
  EXPECT_EQ(Describe("a[i, k] * s[k] * b[k, j]"),
            "|ni|j; a[i, k] * s[k]; b[k, j]; 0 scales");
  EXPECT_EQ(Describe("a[i, k] * b[k, j] * s[k]"),
            "|ni|j; a[i, k]; b[k, j] * s[k]; 0 scales; regrouped");
  EXPECT_EQ(Describe("a[i, k] * (b[k, j] / s[i])"),
            "|ni|j; a[i, k]; b[k, j]; 1 scales; regrouped");
}

TEST(ContractionTest, LeavesOtherSums) {
  for (const char* term :
       {"a[i, k]", "a[i, k] + b[k, j]", "abs(a[i, k] * b[k, j])",
        "a[i, k] / b[k, j]", "a[i, k] * b[k, j] / s[k]"})
    EXPECT_EQ(Describe(term), "none") << term;
}

}  // namespace
}  // namespace weft
