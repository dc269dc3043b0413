// Files and callers have only tensors, and no `index`. These convert.

#ifndef WEFT_RUNTIME_TENSOR_FORMS_H_
#define WEFT_RUNTIME_TENSOR_FORMS_H_

#include "absl/status/statusor.h"
#include "runtime/interface.h"
#include "runtime/value.h"

namespace weft {

// A scalar, a shape or a tensor, with `i64` for `index`.
absl::StatusOr<Tensor> ToTensorForm(const Value& value);

// The scalar, the shape or the `index` tensor that is wanted, if `tensor` can
// stand for one, and otherwise `tensor`.
Value FromTensorForm(Tensor tensor, Port::Form form, DType dtype);

}  // namespace weft

#endif  // WEFT_RUNTIME_TENSOR_FORMS_H_
