#include "checking/fuzz/random_network.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace weft {
namespace {

// Nested lists of eighths, from `least` on.
std::string Elements(Dice& dice, const std::vector<int>& shape, size_t axis,
                     int least) {
  if (axis == shape.size()) return absl::StrCat(dice.Between(least, 8) / 8.0);
  std::vector<std::string> items(shape[axis]);
  for (std::string& item : items) item = Elements(dice, shape, axis + 1, least);
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string Weights(Dice& dice, const std::vector<int>& shape, int least = -8) {
  return absl::StrCat("const f32[", absl::StrJoin(shape, ", "), "] ",
                      Elements(dice, shape, 0, least));
}

std::string Convolution(Dice& dice, int& channels) {
  const int groups = dice.OneIn(4) ? channels : 1;
  const int outputs = groups > 1 ? channels : dice.Pick({2, 3, 5, 17});
  const int window = channels * outputs < 32 && dice.OneIn(2) ? 3 : 1;
  const int stride = dice.Pick({1, 1, 2});
  const std::string weights =
      Weights(dice, {outputs, channels / groups, window, window});
  channels = outputs;
  return absl::Substitute(
      "conv(t, $0, pads = [$1, $1, $1, $1], strides = [$2, $2], groups = $3)",
      weights, window / 2, stride, groups);
}

std::string Pointwise(Dice& dice, int inputs, int outputs) {
  return absl::StrCat("conv(t, ", Weights(dice, {outputs, inputs, 1, 1}), ")");
}

std::string Branches(Dice& dice, int& channels) {
  const int left = dice.Between(1, 9);
  const int right = dice.Between(1, 9);
  const std::string first = Pointwise(dice, channels, left);
  const std::string second = Pointwise(dice, channels, right);
  channels += left + right;
  return absl::Substitute("concat(sigmoid($0), t, $1, axis = 1)", first,
                          second);
}

// Only the first layer knows its input's size.
std::string FirstLayer(Dice& dice, const std::string& batch,
                       const std::string& height, const std::string& width,
                       int& channels) {
  const int inputs = channels;
  if (dice.OneIn(16)) {
    channels = 16;  // Enough for Winograd's method.
    const std::string widened = Pointwise(dice, inputs, channels);
    if (dice.OneIn(2))
      return absl::Substitute("conv($0, $1, pads = [3, 3, 3, 3])", widened,
                              Weights(dice, {channels, channels, 3, 3}));
    const int taps = dice.Pick({5, 7});
    const std::string weights = Weights(dice, {channels, channels, 1, taps});
    return absl::Substitute(
        "conv($0, $1, pads = [0, 14, 0, 14], dilations = [1, $2])", widened,
        weights, dice.Between(1, 2));
  }
  const int groups = dice.Between(2, 3);
  const int each = dice.Pick({2, 9});
  channels = groups * each;
  return absl::Substitute(
      "reshape(transpose(reshape($0, [$1, $2, $3, $4, $5]), order = [0, 2, 1, "
      "3, 4]), [$1, $6, $4, $5])",
      Pointwise(dice, inputs, channels), batch, groups, each, height, width,
      channels);
}

std::string Layer(Dice& dice, int& channels) {
  switch (dice.Below(14)) {
    case 0: {
      std::string text = "batch_norm(t";
      for (const int least : {-8, -8, -8, 1})
        absl::StrAppend(&text, ", ", Weights(dice, {channels}, least));
      return text + ")";
    }
    case 1:
      return absl::StrCat(dice.Pick({"add", "mul"}), "(t, ",
                          Weights(dice, {channels, 1, 1}), ")");
    case 2:
      return dice.Pick({"relu(t)", "add(t, relu(t))", "softmax(t, axis = 1)"});
    case 3:
      return "max_pool(t, kernel = [2, 2], pads = [1, 1, 0, 0])";
    case 4:
      return absl::StrCat("pad(t, pads = [0, 0, 1, 0, 0, 0, 0, 1])");
    case 5: {
      const std::string product = Convolution(dice, channels);
      return absl::StrCat("mul(", product, ", ",
                          Weights(dice, {channels, 1, 1}), ")");
    }
    case 6:
      return Branches(dice, channels);
    case 7: {
      const std::string factor = Weights(dice, {channels, 1, 1});
      const std::string shift = Weights(dice, {channels, 1, 1});
      return absl::Substitute("t * $0 + $1\nlet t = $2", factor, shift,
                              Convolution(dice, channels));
    }
    case 8:
      return "t - reduce_mean(t, axes = [2, 3], keep_dims = true)";
    case 9:
      // These turn an error that is too small to see into a step.
      return absl::Substitute(
          dice.Pick({"op floor($0)", "$0 + 12582912 + -12582912"}),
          Convolution(dice, channels));
    default:
      return Convolution(dice, channels);
  }
}

}  // namespace

std::string RandomConvolutions(Dice& dice) {
  int channels = dice.Between(2, 3);
  std::string text = absl::Substitute(
      "func @main(t: f32[n, $0, h, w]) -> f32[?, ?, ?, ?] {\n", channels);
  for (int layers = dice.Between(2, 3); layers > 0; --layers)
    absl::StrAppend(&text, "let t = relu(", Convolution(dice, channels), ")\n");
  return text + "return t\n}\n";
}

std::string RandomNetwork(Dice& dice) {
  int channels = dice.Between(1, 3);
  const std::string batch = dice.Pick({"1", "1", "2", "n"});
  const std::string height = dice.Pick({"1", "2", "3", "h"});
  const std::string width = dice.Pick({"1", "2", "3", "w"});
  std::string text = absl::Substitute(
      "func @main(t: f32[$0, $1, $2, $3]) -> f32[?, ?, ?, ?] {\n", batch,
      channels, height, width);
  if (dice.OneIn(3))
    absl::StrAppend(&text, "let t = ",
                    FirstLayer(dice, batch, height, width, channels), "\n");
  for (int layers = dice.Between(1, 4); layers > 0; --layers)
    absl::StrAppend(&text, "let t = ", Layer(dice, channels), "\n");
  return text + "return t\n}\n";
}

std::string RandomTransformer(Dice& dice) {
  const std::string batch = dice.Pick({"1", "2", "n"});
  const std::string tokens = dice.Pick({"1", "5", "25", "m"});
  const std::string width = dice.Pick({"1", "3", "9", "k"});
  std::string text = absl::Substitute(
      "func @main(x: f32[$0, $1, $2]) -> f32[?, ?, ?] {\nlet t = x\n", batch,
      tokens, width);
  for (int layers = dice.Between(1, 3); layers > 0; --layers) {
    absl::StrAppend(
        &text, "let t = ",
        dice.Pick({"softmax(t)", "softmax(t, axis = 1)", "log_softmax(t)",
                   "gelu(t)", "t + x",
                   "t - reduce_mean(t, axes = [2], keep_dims = true)",
                   "t / sqrt(reduce_mean(t * t, axes = [2], keep_dims = true) "
                   "+ 1)",
                   "matmul(softmax(matmul(t, transpose(x, order = [0, 2, 1])) "
                   "* 0.125), t)"}),
        "\n");
  }
  return text + "return t\n}\n";
}

}  // namespace weft
