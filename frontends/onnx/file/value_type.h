// The types of ONNX's values, without their shapes.

#ifndef WEFT_FRONTENDS_ONNX_FILE_VALUE_TYPE_H_
#define WEFT_FRONTENDS_ONNX_FILE_VALUE_TYPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/file/element_types.h"

namespace weft::onnx_import {

struct ValueType {
  enum class Kind : uint8_t { kTensor, kSequence, kMap, kSequenceOfMaps };

  // Reads what `ToString` gives.
  static std::optional<ValueType> Parse(std::string_view text);
  // As ONNX Runtime writes it, such as "seq(map(int64,tensor(float)))".
  std::string ToString() const;

  bool is_plain() const {
    return kind == Kind::kTensor && !is_optional && element->is_plain();
  }
  // The names of the tensors as which an input or an output `name` passes.
  std::vector<std::string> PortNames(const std::string& name) const;

  bool operator==(const ValueType&) const = default;

  Kind kind = Kind::kTensor;
  const ElementType* element = nullptr;
  const ElementType* key = nullptr;  // Only maps have one.
  bool is_optional = false;
};

// Ends the name of the port that holds the shapes of a sequence's items.
inline constexpr std::string_view kShapesSuffix = ".shapes";

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_VALUE_TYPE_H_
