// Any value of an ONNX graph. The IR has only tensors, so the other kinds are
// made of them, and no pass or back end knows of these.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_GRAPH_VALUE_H_
#define WEFT_FRONTENDS_ONNX_VALUES_GRAPH_VALUE_H_

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "frontends/onnx/file/value_type.h"
#include "frontends/onnx/values/sequence.h"
#include "frontends/onnx/values/tensor_value.h"

namespace weft::onnx_import {

// One map, or a sequence of maps that have the same keys.
struct Maps {
  TensorValue keys;
  // A value for each key. A sequence has a row of them for each map.
  Array values;
};

struct GraphValue {
  // An input or an output that is left out.
  GraphValue() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  GraphValue(const Array& plain) : content(TensorValue(plain)) {}
  GraphValue(TensorValue tensor) : content(std::move(tensor)) {}
  GraphValue(Sequence sequence) : content(std::move(sequence)) {}
  GraphValue(Maps maps) : content(std::move(maps)) {}
  // NOLINTEND(google-explicit-constructor)

  // To and from the tensors that `ValueType::PortNames` names. What is known of
  // a sequence's items may be more than its ports show.
  static GraphValue FromPorts(const ValueType& type, const Arrays& ports,
                              const ItemShape& items);
  Arrays ToPorts(int64_t item_rank = 0) const;

  explicit operator bool() const {
    const auto* tensor = std::get_if<TensorValue>(&content);
    return tensor == nullptr || tensor->array;
  }
  ValueType type() const;

  // These check that an optional holds a value, and give that.
  GraphValue Held() const;
  TensorValue AsTensor() const;
  Array AsArray() const;
  Sequence AsSequence() const;
  Maps AsMap() const;

  // The value itself, as an optional.
  GraphValue AsOptional() const;

  // If an optional is empty, this is a stand-in of the right type.
  std::variant<TensorValue, Sequence, Maps> content;
  // Null unless it is an optional. Otherwise a bool of rank 0.
  Array is_present;
};

using GraphValues = std::vector<GraphValue>;

Arrays AsArrays(const GraphValues& values);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_GRAPH_VALUE_H_
