// The activations that recurrent ops and ONNX Runtime's fused ops name in an
// attribute.

#ifndef WEFT_FRONTENDS_ONNX_OPS_NAMED_ACTIVATIONS_H_
#define WEFT_FRONTENDS_ONNX_OPS_NAMED_ACTIVATIONS_H_

#include <optional>
#include <string_view>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

struct NamedActivation {
  // Letter case does not matter.
  static const NamedActivation& Find(std::string_view name);

  std::string_view name;
  Array (*apply)(const Array& x, double first, double second);
  // The default of each parameter that it has.
  std::optional<float> first = std::nullopt;
  std::optional<float> second = std::nullopt;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_NAMED_ACTIVATIONS_H_
