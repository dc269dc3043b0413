#include "frontends/onnx/ops/subscripts.h"

#include <string>

#include "frontends/onnx/errors.h"

namespace weft::onnx_import {

Array WrapIndex(const Array& indices, const Dim& extent) {
  return CallOf("wrap_index", {Shape({Extent(extent)}), indices.expr()});
}

Array FlatPositions(const Array& x, const Array& indices, int64_t axis) {
  const int64_t rank = x.rank();
  axis = AxisAmong(axis, rank);
  Array flat = WrapIndex(indices.OfRank(rank, "the indices"), x.dim(axis)) *
               Product(x.dims(axis + 1));
  for (int64_t d = 0; d < rank; ++d) {
    if (d == axis) continue;
    Require(
        Le(indices.dim(d), x.dim(d)),
        absl::StrCat("the indices are longer than the data along axis ", d));
    flat =
        flat +
        (Array::Iota(indices.dim(d)) * Product(x.dims(d + 1))).Along(d, rank);
  }
  return flat;
}

Array GatherElements(const Array& x, const Array& indices, int64_t axis) {
  return x.Flat().Gather(FlatPositions(x, indices, axis));
}

Array RunningSum(const Array& x) {
  return x.Cast(DType::kI64).Reshape({1, x.size(), 1}).Map("accumulate").Flat();
}

Array ScatterRows(const Array& x, const Array& rows, const Array& updates,
                  const Dims& width, std::string_view with) {
  const Dim height = Product(x.dims(0, x.rank() - std::ssize(width)));
  return Apply("scatter",
               {x.Reshape({height, Product(width)}),
                updates.Reshape({rows.size(), Product(width)}), rows.Flat()},
               {{"with", String(std::string(with))}})
      .Reshape(x.dims());
}

}  // namespace weft::onnx_import
