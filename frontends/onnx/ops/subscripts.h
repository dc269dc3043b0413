// Reading and writing at positions that are data, which several families do.

#ifndef WEFT_FRONTENDS_ONNX_OPS_SUBSCRIPTS_H_
#define WEFT_FRONTENDS_ONNX_OPS_SUBSCRIPTS_H_

#include <cstdint>
#include <string_view>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// Counts negative indices from the end. One that is out of range is an error.
Array WrapIndex(const Array& indices, const Dim& extent);
// Where in `x`, flattened, each index points: along `axis` to its value, and
// along the other axes to its own position.
Array FlatPositions(const Array& x, const Array& indices, int64_t axis);
Array GatherElements(const Array& x, const Array& indices, int64_t axis);
// Of a tensor's elements in row-major order, as `i64`.
Array RunningSum(const Array& x);
// `x` and `updates` as matrices with rows of `width`. `with` is as for
// `scatter`.
Array ScatterRows(const Array& x, const Array& rows, const Array& updates,
                  const Dims& width = {}, std::string_view with = "new");

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_SUBSCRIPTS_H_
