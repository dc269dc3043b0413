// The types in which `--weights` can store the weights of an `f32` model.

#ifndef WEFT_TRANSFORMS_GRAPH_NARROW_WEIGHT_FORMAT_H_
#define WEFT_TRANSFORMS_GRAPH_NARROW_WEIGHT_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

enum class WeightFormat : uint8_t { kAsStored, kF16, kBF16, kInt8, kInt4 };

constexpr std::optional<WeightFormat> WeightFormatNamed(std::string_view name) {
  if (name == "f16") return WeightFormat::kF16;
  if (name == "bf16") return WeightFormat::kBF16;
  if (name == "int8") return WeightFormat::kInt8;
  if (name == "int4") return WeightFormat::kInt4;
  return std::nullopt;
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NARROW_WEIGHT_FORMAT_H_
