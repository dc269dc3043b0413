// Reads the `.pb` files that hold the inputs and the outputs of ONNX's tests.

#ifndef WEFT_FRONTENDS_ONNX_TEST_DATA_H_
#define WEFT_FRONTENDS_ONNX_TEST_DATA_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/interface.h"
#include "runtime/tensor.h"

namespace weft {

// Gives the tensor as it passes to a model: strings have an axis of bytes, and
// a type of fewer than 8 bits has a byte for each element. An element type that
// Weft lacks gives kUnimplemented. The result does not refer to `bytes`.
absl::StatusOr<Tensor> ParseTensorProto(std::string_view bytes);
// Empty if it has none, or is no tensor.
std::string NameInTensorProto(std::string_view bytes);

// The same for any value, which gives a tensor for each of its `ports`.
absl::StatusOr<std::vector<Tensor>> ParseValueProto(
    std::string_view bytes, const PortGroup& group,
    absl::Span<const Port> ports);

// Rewrites the tensors of a value so that equal values have equal tensors, and
// the tolerance of floats applies to small floats too.
absl::StatusOr<std::vector<Tensor>> InComparableForm(
    std::vector<Tensor> tensors, const PortGroup& group);

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_TEST_DATA_H_
