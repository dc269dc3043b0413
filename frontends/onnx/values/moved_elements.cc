#include "frontends/onnx/values/moved_elements.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace weft::onnx_import {
namespace {

// The inputs from `first` to `end` are its data.
struct Mover {
  std::string_view op_type;
  size_t first = 0;
  size_t end = 1;
};

constexpr auto kMovers = std::to_array<Mover>({
    {"Compress"},
    {"Concat", 0, SIZE_MAX},
    {"Expand"},
    {"Flatten"},
    {"Gather"},
    {"GatherElements"},
    {"GatherND"},
    {"Reshape"},
    {"Slice"},
    {"Split"},
    {"Squeeze"},
    {"Tile"},
    {"Transpose"},
    {"Unsqueeze"},
    {"Where", 1, 3},
    {"ai.onnx.ml.ArrayFeatureExtractor"},
});

}  // namespace

std::optional<TensorValue> UnwrapMovedElements(std::string_view op_type,
                                               GraphValues& inputs) {
  const auto* const mover =
      std::ranges::find(kMovers, op_type, &Mover::op_type);
  if (mover == kMovers.end()) return std::nullopt;
  std::vector<TensorValue> data;
  for (size_t i = mover->first; i < std::min(mover->end, inputs.size()); ++i) {
    if (!inputs[i]) return std::nullopt;
    data.push_back(inputs[i].AsTensor());
  }
  if (data.empty() || data[0].type->is_plain()) return std::nullopt;
  ShareStrings(data);
  for (size_t i = 0; i < data.size(); ++i)
    inputs[mover->first + i] = data[i].array;
  return data[0];
}

}  // namespace weft::onnx_import
