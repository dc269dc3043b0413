// Ops that only move elements work on strings and on small numbers too, by
// moving what stands for them.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_MOVED_ELEMENTS_H_
#define WEFT_FRONTENDS_ONNX_VALUES_MOVED_ELEMENTS_H_

#include <optional>
#include <string_view>

#include "frontends/onnx/values/graph_value.h"

namespace weft::onnx_import {

// If `op_type` is such an op and its data is not plain, puts plain arrays in
// place of that data, and gives a value of the type that its outputs have.
std::optional<TensorValue> UnwrapMovedElements(std::string_view op_type,
                                               GraphValues& inputs);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_MOVED_ELEMENTS_H_
