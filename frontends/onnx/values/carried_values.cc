#include "frontends/onnx/values/carried_values.h"

#include <variant>
#include <vector>

#include "frontends/onnx/errors.h"

namespace weft::onnx_import {

CarriedValues::Form CarriedValues::Form::Of(const GraphValue& value) {
  Form form = {value.type()};
  if (const auto* tensor = std::get_if<TensorValue>(&value.content))
    form.rank = tensor->array.rank();
  if (const auto* sequence = std::get_if<Sequence>(&value.content))
    form.items = sequence->item_shape().OnlyNumbers();
  return form;
}

bool CarriedValues::Form::Include(const Form& other) {
  const Form before = *this;
  ValueType theirs = other.type;
  type.is_optional = theirs.is_optional =
      type.is_optional || theirs.is_optional;
  if (type != theirs)
    Fail("a value is both ", before.type.ToString(), " and ",
         other.type.ToString());
  if (rank != other.rank) throw RanksDiffer();
  items = items.Shared(other.items);
  return type != before.type || items.Precision() != before.items.Precision();
}

Arrays CarriedValues::Flatten(const GraphValues& values) {
  std::vector<Form> given;
  for (const GraphValue& value : values) given.push_back(Form::Of(value));
  if (!forms_) forms_ = given;
  if (forms_->size() != given.size())
    Fail("there are both ", forms_->size(), " and ", given.size(), " values");
  bool has_changed = false;
  for (size_t i = 0; i < given.size(); ++i)
    has_changed |= (*forms_)[i].Include(given[i]);
  if (has_changed) throw Unsettled();

  Arrays arrays;
  for (size_t i = 0; i < values.size(); ++i) {
    const Form& form = (*forms_)[i];
    const Arrays ports =
        (form.type.is_optional ? values[i].AsOptional() : values[i])
            .ToPorts(form.items.rank());
    arrays.insert(arrays.end(), ports.begin(), ports.end());
  }
  return arrays;
}

GraphValues CarriedValues::Rebuild(const Arrays& arrays) const {
  GraphValues values;
  auto next = arrays.begin();
  for (const Form& form : forms_.value_or(std::vector<Form>())) {
    const auto end = next + std::ssize(form.type.PortNames(""));
    values.push_back(GraphValue::FromPorts(form.type, {next, end}, form.items));
    next = end;
  }
  return values;
}

}  // namespace weft::onnx_import
