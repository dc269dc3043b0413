#include "runtime/tensor_forms.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

Tensor Retyped(const Tensor& tensor, DType dtype) {
  return Tensor::Wrap(dtype, tensor.shape(), tensor.data(), tensor.owner());
}

}  // namespace

absl::StatusOr<Tensor> ToTensorForm(const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value))
    return tensor->dtype() == DType::kIndex ? Retyped(*tensor, DType::kI64)
                                            : *tensor;
  if (const auto* scalar = std::get_if<ScalarValue>(&value)) {
    WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(scalar->dtype, {}));
    tensor.Set(0, scalar->scalar);
    return ToTensorForm(tensor);
  }
  if (const auto* shape = std::get_if<ShapeValue>(&value)) {
    WEFT_ASSIGN_OR_RETURN(
        Tensor tensor,
        Tensor::Allocate(DType::kI64, {std::ssize(shape->dims)}));
    std::ranges::copy(shape->dims, tensor.data_as<int64_t>());
    return tensor;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("a ", FormatValueType(value), " is no tensor"));
}

Value FromTensorForm(Tensor tensor, Port::Form form, DType dtype) {
  const bool is_i64 = tensor.dtype() == DType::kI64;
  if (form == Port::Form::kShape) {
    if (!is_i64 || tensor.rank() != 1) return tensor;
    const int64_t* dims = tensor.data_as<int64_t>();
    return ShapeValue{{dims, dims + tensor.size()}};
  }
  if (is_i64 && dtype == DType::kIndex) tensor = Retyped(tensor, dtype);
  if (form == Port::Form::kScalar && tensor.defined() && tensor.rank() == 0)
    return ScalarValue{tensor.dtype(), tensor.Get(0)};
  return tensor;
}

}  // namespace weft
