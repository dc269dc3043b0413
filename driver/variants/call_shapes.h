// What to declare and to assume, so that an ONNX model serves one call.

#ifndef WEFT_DRIVER_VARIANTS_CALL_SHAPES_H_
#define WEFT_DRIVER_VARIANTS_CALL_SHAPES_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontends/onnx/import.h"
#include "runtime/interface.h"
#include "runtime/tensor.h"

namespace weft {

// The shapes that the interface has, with an empty one where the rank is open.
DeclaredShapes ShapesOf(const Interface& interface);
// The same, with no more changes than `inputs` need: an open rank is theirs,
// and the axes of one name that differ in size get different names. Fails if an
// input contradicts a number, a rank or a dtype.
absl::StatusOr<DeclaredShapes> ShapesFor(const Interface& interface,
                                         absl::Span<const Tensor> inputs);
DeclaredShapes ExactShapes(const Interface& interface,
                           absl::Span<const Tensor> inputs);

// Adds to `source.assumed` the outcome of each condition for these inputs, as
// far as their sizes and their few integers show it, and guesses the others.
absl::Status AssumeAsIn(const Interface& interface,
                        absl::Span<const Tensor> inputs, OnnxSource& source,
                        const BeforeReading& before_reading = nullptr);

}  // namespace weft

#endif  // WEFT_DRIVER_VARIANTS_CALL_SHAPES_H_
