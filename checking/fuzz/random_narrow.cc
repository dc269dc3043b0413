#include "checking/fuzz/random_narrow.h"

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace weft {
namespace {

std::string Literal(std::string_view dtype, const std::vector<int>& shape,
                    absl::FunctionRef<double()> element) {
  const std::function<std::string(size_t)> elements = [&](size_t axis) {
    if (axis == shape.size()) return absl::StrCat(element());
    std::vector<std::string> items(shape[axis]);
    for (std::string& item : items) item = elements(axis + 1);
    return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
  };
  return absl::StrCat("const ", dtype, "[", absl::StrJoin(shape, ", "), "] ",
                      elements(0));
}

// Extremes are where an instruction would saturate, and small weights are where
// one is chosen that might.
std::string Codes(Dice& dice, bool is_signed, const std::vector<int>& shape) {
  const int extremes = dice.Pick({1, 3, 40});
  return Literal(is_signed ? "i8" : "u8", shape, [&] {
    const int code =
        dice.OneIn(extremes) ? dice.Pick({-128, 127}) : dice.Between(-30, 30);
    return is_signed ? code : code + 128;
  });
}

std::string Scales(Dice& dice, const std::vector<int>& shape) {
  return Literal("f32", shape, [&] { return dice.Between(1, 9) / 64.0; });
}

std::string Rounded(Dice& dice, std::string_view value) {
  const std::string scale = Scales(dice, {});
  const std::string zero = Codes(dice, dice.OneIn(3), {});
  return absl::Substitute("dequantize(quantize($0, $1, $2), $1, $2)", value,
                          scale, zero);
}

std::string Weights(Dice& dice, std::vector<int> shape, int outputs_axis) {
  if (dice.OneIn(6)) {
    return absl::StrCat("cast(",
                        Literal(dice.Pick({"f16", "bf16"}), shape,
                                [&] { return dice.Between(-8, 8) / 8.0; }),
                        ", to = f32)");
  }
  if (shape.back() % 2 == 0 && dice.OneIn(2)) {
    std::vector<int> blocks = shape;
    blocks[0] = (blocks[0] + 1) / 2;
    shape.back() /= 2;
    const std::string bytes = Codes(dice, /*is_signed=*/false, shape);
    return absl::Substitute(
        "dequantize(unpack_bits($0, signed = true), $1, axis = 0, block_size = "
        "2)",
        bytes, Scales(dice, blocks));
  }
  const bool is_signed = !dice.OneIn(3);
  const std::vector<int> each =
      dice.OneIn(2) ? std::vector{shape[outputs_axis]} : std::vector<int>();
  const std::string codes = Codes(dice, is_signed, shape);
  const std::string scales = Scales(dice, each);
  return absl::Substitute(
      "dequantize($0, $1$2, axis = $3)", codes, scales,
      dice.OneIn(2) ? ", " + Codes(dice, is_signed, each) : "", outputs_axis);
}

std::string Layer(Dice& dice, int& channels) {
  const int inputs = channels;
  switch (dice.Below(7)) {
    case 0:
      return "max_pool(t, kernel = [2, 2], pads = [1, 1, 0, 0])";
    case 1:
      channels *= 2;
      return "concat(t, relu(t), axis = 1)";
    case 2:
      return absl::Substitute(
          "let half = cast(t, to = $0)\nlet t = cast(half * half + half, to = "
          "f32)",
          dice.Pick({"f16", "bf16"}));
    case 3:
      channels = dice.Pick({2, 6, 17});
      return absl::Substitute(
          "transpose(matmul(transpose(t, order = [0, 2, 3, 1]), $0), order = "
          "[0, 3, 1, 2])",
          Weights(dice, {inputs, channels}, 1));
    default: {
      const int groups = dice.OneIn(4) ? inputs : 1;
      if (groups == 1) channels = dice.Pick({2, 4, 5, 17});
      const int window = channels * inputs < 32 && dice.OneIn(2) ? 3 : 1;
      const std::string weights =
          Weights(dice, {channels, inputs / groups, window, window}, 0);
      return absl::Substitute(
          "conv(t, $0, pads = [$1, $1, $1, $1], strides = [$2, $2], groups = "
          "$3)",
          weights, window / 2, dice.Pick({1, 1, 2}), groups);
    }
  }
}

}  // namespace

std::string RandomNarrowNetwork(Dice& dice) {
  int channels = dice.Between(1, 5);
  const std::string batch = dice.Pick({"1", "1", "2", "n"});
  const std::string height = dice.Pick({"1", "2", "3", "h"});
  const std::string width = dice.Pick({"1", "2", "3", "w"});
  std::string text = absl::Substitute(
      "func @main(t: f32[$0, $1, $2, $3]) -> f32[?, ?, ?, ?] {\n", batch,
      channels, height, width);
  for (int layers = dice.Between(1, 3); layers > 0; --layers) {
    if (!dice.OneIn(5))
      absl::StrAppend(&text, "let t = ", Rounded(dice, "t"), "\n");
    const std::string layer = Layer(dice, channels);
    absl::StrAppend(&text, layer.starts_with("let ") ? "" : "let t = ", layer,
                    "\n");
  }
  return text + "return t\n}\n";
}

}  // namespace weft
