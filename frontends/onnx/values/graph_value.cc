#include "frontends/onnx/values/graph_value.h"

#include <cstdint>
#include <string_view>
#include <variant>

#include "frontends/onnx/errors.h"

namespace weft::onnx_import {
namespace {

using enum ValueType::Kind;

GraphValue HeldAs(ValueType::Kind kind, std::string_view noun,
                  const GraphValue& value) {
  if (value.type().kind != kind)
    Fail("expected ", noun, ", but got ", value.type().ToString());
  return value.Held();
}

}  // namespace

GraphValue GraphValue::FromPorts(const ValueType& type, const Arrays& ports,
                                 const ItemShape& items) {
  GraphValue value;
  if (type.kind == kTensor) {
    value = TensorValue::FromPort(ports[0], type.element);
  } else if (type.kind == kSequence) {
    value = Sequence(ports[0], ports[1], items);
  } else {
    const TensorValue keys = TensorValue::FromPort(ports[0], type.key);
    value =
        Maps{keys,
             ports[1].OfShape(Join({ports[1].dims(0, -1), keys.array.dims()}))};
  }
  if (type.is_optional) value.is_present = ports.back();
  return value;
}

Arrays GraphValue::ToPorts(int64_t item_rank) const {
  Arrays ports;
  if (const auto* sequence = std::get_if<Sequence>(&content)) {
    ports = {sequence->Elements(), sequence->Shapes(item_rank)};
  } else if (const auto* maps = std::get_if<Maps>(&content)) {
    ports = {maps->keys.ToPort(), maps->values};
  } else {
    ports = {std::get<TensorValue>(content).ToPort()};
  }
  if (is_present) ports.push_back(is_present);
  return ports;
}

ValueType GraphValue::type() const {
  const bool is_optional = !!is_present;
  if (const auto* sequence = std::get_if<Sequence>(&content))
    return {kSequence, ElementTypeOf(sequence->dtype()), nullptr, is_optional};
  if (const auto* maps = std::get_if<Maps>(&content))
    return {maps->values.rank() == 1 ? kMap : kSequenceOfMaps,
            ElementTypeOf(maps->values.dtype()), maps->keys.type, is_optional};
  return {kTensor, std::get<TensorValue>(content).type, nullptr, is_optional};
}

GraphValue GraphValue::Held() const {
  if (is_present) Require(is_present.Element(), "the optional holds no value");
  GraphValue held = *this;
  held.is_present = Array();
  return held;
}

TensorValue GraphValue::AsTensor() const {
  return std::get<TensorValue>(HeldAs(kTensor, "a tensor", *this).content);
}

Array GraphValue::AsArray() const {
  const TensorValue tensor = AsTensor();
  if (tensor.array && !tensor.type->is_plain())
    Unsupported("the element type ", tensor.type->name, " in this op");
  return tensor.array;
}

Sequence GraphValue::AsSequence() const {
  if (type().kind == kSequenceOfMaps)
    Unsupported("a sequence of maps in this op");
  return std::get<Sequence>(HeldAs(kSequence, "a sequence", *this).content);
}

Maps GraphValue::AsMap() const {
  return std::get<Maps>(HeldAs(kMap, "a map", *this).content);
}

GraphValue GraphValue::AsOptional() const {
  GraphValue optional = *this;
  if (!is_present) optional.is_present = Array::Of(1.0, DType::kBool);
  return optional;
}

Arrays AsArrays(const GraphValues& values) {
  Arrays arrays;
  for (const GraphValue& value : values) arrays.push_back(value.AsArray());
  return arrays;
}

}  // namespace weft::onnx_import
