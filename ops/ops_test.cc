// The calls that the type rules refuse, and the `permute` rules. The values of
// the ops are tested in tests/files/ops/.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

namespace weft {
namespace {

absl::StatusOr<Module> ParseCall(const std::string& call) {
  return ParseModule(
      absl::StrCat("func @f(x: f32[1, 4, 5], w: f32[6, 2, 3], v: f32[n], ",
                   "u: f32[m], i: i32[4], bytes: u8[16], none: f32[0]) ",
                   "-> object {\n  return ", call, "\n}"),
      "call.weft");
}

TEST(OpsTest, RefuseWrongCalls) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"add(x, w)", "cannot broadcast [1, 4, 5] with [6, 2, 3]"},
      {"add(v, u)", "may differ: n and m"},
      {"add(v, i)", "different dtypes, f32 and i32"},
      {"sigmoid(i)", "expected floats, but got i32"},
      {"where(v, v, v)", "must hold bools"},
      {"cast(v, to = f32x8)", "must be a dtype"},
      {"reshape(x, [3, 7])", "sizes differ: 20 and 21"},
      {"reshape(x, [-4, -5])", "negative dimension"},
      {"transpose(x, order = [0, 0, 1])", "each of the 3 axes once"},
      {"concat(x, w)", "other dimensions must be equal"},
      {"concat(x, x, axis = 3)", "no axis 3"},
      {"broadcast_to(x, [4, 5])", "cannot broadcast"},
      {"broadcast_to(x, [4611686018427387904, 4, 5])", "too large"},
      {"full([2], v)", "must have rank 0"},
      {"tensor_of([n], i64[2])", "a tensor of 1 elements"},
      {"slice(v, axes = [0], starts = [0], ends = [1], steps = [0])",
       "a step is 0"},
      {"pad(x, pads = [1, 1])", "expected 6 pads"},
      {"pad(i, pads = [-3, -2])", "negative dimension"},
      {"pad(i, pads = [9223372036854775807, 1])", "beyond the limit"},
      {"pad(none, pads = [1, 1], mode = \"edge\")", "no elements to pad with"},
      {"matmul(x, w)", "inner dimensions differ: 5 and 2"},
      {"conv(x, w)", "weights expect differ: 4 and 2"},
      {"conv(x, w, groups = 4)", "6 output channels into 4 groups"},
      {"conv(x, w, groups = 2, dilations = [3])", "window spans 7 elements"},
      {"max_pool(x, kernel = [2], strides = [0])", "strides must be from 1"},
      {"max_pool(x, kernel = [2, 2])", "the kernel has 2"},
      {"reduce_sum(x, axes = [2, -1])", "axis 2 is listed twice"},
      {"batch_norm(x, v, v, v, v)", "scale must have a value for each channel"},
      {"lrn(x, size = 0)", "size must be from 1"},
      {"empty(f32[?])", "all its dimensions"},
      {"place(bytes, 4, f32[4])", "does not fit in 16 bytes"},
  };
  for (const auto& [call, message] : cases) {
    EXPECT_THAT(ParseCall(call).status().ToString(),
                testing::HasSubstr(message));
  }
}

// `call` with the attributes that suit channels-last operands.
std::string Permuted(const std::string& text) {
  const absl::StatusOr<Module> module = ParseCall(text);
  if (!module.ok()) return module.status().ToString();
  const Call& call = module->Find("f")->body().As<Return>().value().As<Call>();
  const std::optional<Attributes> attributes =
      call.op()->permute(OpCall(call), {0, 2, 1});
  if (!attributes) return "none";
  return Print(Call(call.type(), call.callee(), call.args(), *attributes));
}

TEST(OpsTest, PermuteTheirAttributes) {
  EXPECT_EQ(Permuted("concat(x, x, axis = -1)"), "concat(x, x, axis = 1)");
  EXPECT_EQ(Permuted("lrn(x, size = 3)"), "lrn(x, axis = 2, size = 3)");
  EXPECT_EQ(Permuted("pad(x, pads = [0, 1, 2, 3, 4, 5])"),
            "pad(x, pads = [0, 2, 1, 3, 5, 4])");
  EXPECT_EQ(Permuted("slice(x, axes = [1], ends = [3], starts = [1])"),
            "slice(x, axes = [2], ends = [3], starts = [1])");
  EXPECT_EQ(Permuted("reduce_max(x, axes = [2], keep_dims = true)"),
            "reduce_max(x, axes = [1], keep_dims = true)");
  EXPECT_EQ(Permuted("reduce_max(x, axes = [2])"), "none");
}

}  // namespace
}  // namespace weft
